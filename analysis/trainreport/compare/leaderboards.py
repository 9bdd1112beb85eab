"""Leaderboards: runs ranked by a main metric that they share, with their seeds grouped."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from trainreport.compare.groups import spread
from trainreport.derive.results import result_for, shared_main
from trainreport.tables.run import Run
from trainreport.tables.scalars import Result

_MOST_BOARDS = 8


@dataclass(eq=False)
class Entry:
    run: Run
    result: Result | None  # For the board's metric.

    @property
    def score(self) -> float | None:
        return score_of(self.result)


@dataclass(eq=False)
class Group:
    """Runs that differ only by seed, best first; or one run by itself."""

    name: str  # As pages call it.
    entries: list[Entry]
    place: int = 0  # On its board, from 0.

    @property
    def runs(self) -> list[Run]:
        return [entry.run for entry in self.entries]

    @property
    def scores(self) -> list[float]:
        return [score for entry in self.entries if (score := entry.score) is not None]

    @property
    def mean(self) -> float | None:
        return spread(self.scores).mean if self.scores else None

    @property
    def spread(self) -> float | None:
        """The sample standard deviation."""
        return spread(self.scores).deviation if self.scores else None


@dataclass(eq=False)
class Board:
    metric: Result | None  # None on the board of runs that share no metric, each of which shows its own.
    entries: list[Entry] = field(default_factory=list)  # Best first,
    groups: list[Group] = field(default_factory=list)  # as are these.
    task: str | None = None  # The environment or dataset, where the logdir holds several.

    @property
    def runs(self) -> list[Run]:
        return [entry.run for entry in self.entries]

    @property
    def ranked(self) -> bool:
        return bool(self.metric and self.metric.direction)

    def dominates(self, total: int) -> bool:
        """Whether it holds most of a logdir of that many runs, and so can speak for it."""
        return len(self.entries) == total or (
            self.metric is not None and not self.task and len(self.entries) * 2 > total
        )

    @property
    def sides(self) -> dict[str, list[Run]]:
        """For a chart, in the order of their colours."""
        return {group.name: group.runs for group in self.groups}

    @property
    def has_seeds(self) -> bool:
        return len(self.groups) < len(self.entries)


def score_of(result: Result | None) -> float | None:
    """The best value, or the last of a metric that has no better direction. None unless it is finite."""
    value = None if result is None else result.best if result.direction else result.last
    return value if value is not None and math.isfinite(value) else None


def make_boards(runs: Sequence[Run]) -> list[Board]:
    """One board for a logdir of related runs. Other tasks and other metrics make more, the largest first."""
    tasks = list(dict.fromkeys(run.task for run in runs if run.task))
    if len(tasks) > 1:
        shares = [[run for run in runs if run.task == task] for task in (*tasks, None)]
        boards = [replace(board, task=own[0].task) for own in shares if len(own) > 1 for board in _by_metric(own)]
    else:
        boards = _by_metric(runs)
    boards = sorted(boards, key=lambda board: -len(board.entries))[:_MOST_BOARDS]
    ranked = {run.name for board in boards for run in board.runs}
    others = [run for run in runs if run.name not in ranked]
    return boards + ([_board(None, others)] if others else [])


def _by_metric(runs: Sequence[Run]) -> list[Board]:
    """A run that shares its metric with no other is on none of them."""
    boards: list[Board] = []
    rest = list(runs)
    while len(boards) < _MOST_BOARDS and (metric := shared_main(rest)):
        members = _related(rest, metric, len(runs))
        names = {run.name for run in members}
        rest = [run for run in rest if run.name not in names]
        if len(members) == len(runs) or (len(members) > 1 and (metric.direction or len(members) * 2 > len(runs))):
            boards.append(_board(metric, members))
    return boards


def _related(runs: list[Run], metric: Result, total: int) -> list[Run]:
    """The runs whose main metric it is, and their sibling seeds.

    Where those are half the logdir, it is taken for one experiment. Then any run that has the metric belongs, as does
    one of the same framework that logs nothing but what they do: it has not come to its first validation.
    """
    members = {run.name for run in runs if run.main and run.main.measure == metric.measure}
    if len(members) * 2 >= total:
        known = {(run.framework, one.measure) for run in runs if run.name in members for one in run.results}
        for run in runs:
            if result_for(run, metric) or all((run.framework, one.measure) in known for one in run.results):
                members.add(run.name)
    groups = {run.group for run in runs if run.name in members and run.group}
    return [run for run in runs if run.name in members or run.group in groups]


def _board(metric: Result | None, runs: list[Run]) -> Board:
    board = Board(metric, [Entry(run, result_for(run, metric) if metric else run.main) for run in runs])

    def rank(score: float | None) -> tuple[bool, float]:
        if metric is None or not metric.direction or score is None:
            return score is None, 0
        return False, score if metric.direction == "lower" else -score

    board.entries.sort(key=lambda entry: rank(entry.score))
    members: dict[str, list[Entry]] = {}
    for entry in board.entries:
        members.setdefault((metric and entry.run.group) or entry.run.name, []).append(entry)
    groups = [Group((metric and own[0].run.group_title) or own[0].run.title, own) for own in members.values()]
    board.groups = sorted(groups, key=lambda group: rank(group.mean))
    for place, group in enumerate(board.groups):
        group.place = place
    return board
