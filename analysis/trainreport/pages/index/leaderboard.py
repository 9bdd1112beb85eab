"""A board as tables, overlaid curves and sweep charts."""

from collections import Counter
from dataclasses import dataclass

from markupsafe import Markup

from trainreport.compare.groups import differing_hparams
from trainreport.compare.leaderboards import Board, Entry, Group, score_of
from trainreport.derive.results import result_for
from trainreport.figures.curves.chart import Chart, colour_at
from trainreport.figures.curves.overlay import overlay_charts
from trainreport.figures.curves.ranges import may_log
from trainreport.figures.curves.svg import colour_class
from trainreport.figures.curves.sweeps import Trial, sweep_chart
from trainreport.figures.labels import shortened
from trainreport.pages.answer import best_place, duration_of, status_of, troubles
from trainreport.pages.section import Context
from trainreport.tables.names import is_incidental, role_of, words
from trainreport.tables.run import Run
from trainreport.tables.scalars import Result

_MOST_HPARAM_COLUMNS = 6
_MOST_OTHER_METRICS = 2
_MOST_SWEEP_CHARTS = 12
_MOST_ROWS = 5000
_NAME_LENGTH = 44
_HEADING_LENGTH = 24


@dataclass
class _Row:
    entry: Entry
    rank: int | None
    name: str  # Shortened.
    colour: str
    status: str
    troubles: dict[str, str]
    place: str  # Of the best value.
    others: list[float | None]
    seconds: float | None
    settings: list[str]


def board_tables(board: Board, context: Context) -> Markup:
    hparams = varying_hparams(board)
    columns = hparams[:_MOST_HPARAM_COLUMNS]
    others = _other_metrics(board)
    colours = {entry: colour_class(colour_at(group.place)) for group in board.groups for entry in group.entries}
    entries = context.first(board.entries, _MOST_ROWS, "leaderboard row", "runs")
    names = shortened([entry.run.name for entry in entries], _NAME_LENGTH)
    rows = [
        _Row(
            entry,
            rank if board.ranked and entry.score is not None else None,
            name,
            colours[entry],
            status_of(entry.run),
            troubles(entry.run),
            best_place(entry.result, brief=True),
            [score_of(result_for(entry.run, other)) for other in others],
            duration_of(entry.run),
            _settings(entry.run, columns),
        )
        for rank, (entry, name) in enumerate(zip(entries, names, strict=True), 1)
    ]
    groups = context.first(board.groups, _MOST_ROWS, "seed group") if board.has_seeds else []
    return context.render(
        "sections/leaderboard.html",
        board=board,
        rows=rows,
        groups=list(zip(groups, shortened([group.name for group in groups], _NAME_LENGTH), strict=True)),
        group_settings=lambda group: _shared_settings(group, columns),
        others=others,
        columns=list(zip(columns, _headings(columns), strict=True)),
        more_hparams=hparams[_MOST_HPARAM_COLUMNS:],
        timed=any(row.seconds for row in rows),
    )


def varying_hparams(board: Board) -> list[str]:
    """Those that half the runs have. Not paths and the like, and seeds only if nothing else differs."""
    if not board.metric:
        return []
    holders = Counter(hparam.name for run in board.runs for hparam in run.hparams)
    names = [name for name in differing_hparams(board.runs) if holders[name] * 2 >= len(board.entries)]
    names = [name for name in names if not is_incidental(name)]
    return [name for name in names if "seed" not in words(name)] or names


def _headings(names: list[str]) -> list[str]:
    """Long nested names are known by their last part, where that is enough."""
    lasts = [name.rpartition(".")[2] if len(name) > _HEADING_LENGTH else name for name in names]
    telling = len(set(lasts)) == len(names) and not any(last.isdigit() or not last for last in lasts)
    return shortened(lasts if telling else names, _HEADING_LENGTH)


def _settings(run: Run, names: list[str]) -> list[str]:
    values = {hparam.name: hparam.value for hparam in run.hparams}
    return [values.get(name, "") for name in names]


def _shared_settings(group: Group, names: list[str]) -> list[str]:
    columns = zip(*(_settings(entry.run, names) for entry in group.entries), strict=True)
    return [values[0] if len(set(values)) == 1 else "varies" for values in columns]


def _other_metrics(board: Board) -> list[Result]:
    """The next results that most of the runs have."""
    if not board.metric:
        return []
    votes = Counter(measure for run in board.runs for measure in {result.measure for result in run.results})
    common = {board.metric.measure: board.metric}
    for result in board.runs[0].results:
        if result.direction and votes[result.measure] * 2 > len(board.entries):
            common.setdefault(result.measure, result)
    return list(common.values())[1 : 1 + _MOST_OTHER_METRICS]


def board_curves(board: Board, limit: int, points: float = 1.0) -> list[Chart]:
    """The overlays. Runs with no metric in common get none."""
    if not board.metric:
        return []
    sides = {group.name: [entry.run for entry in group.entries] for group in board.groups}
    return overlay_charts(sides, limit, points=points, main=board.metric, fewest_runs=min(len(board.entries), 2))


def board_sweeps(board: Board, share: float = 1.0) -> list[Chart]:
    """The main metric against each setting that varies. `share` is of the usual number of charts."""
    if not board.metric or len(board.entries) < 3:
        return []
    hparams = varying_hparams(board)[: round(_MOST_SWEEP_CHARTS * share)]
    trials: dict[str, list[Trial]] = {hparam: [] for hparam in hparams}
    for group in board.groups:
        for entry in group.entries:
            for hparam, setting in zip(hparams, _settings(entry.run, hparams), strict=True):
                if setting and entry.score is not None:
                    trials[hparam].append(Trial(entry.run.name, colour_at(group.place), setting, entry.score))
    metric = f"{'best' if board.ranked else 'last'} {board.metric.label}"
    log = may_log(role_of(board.metric.metric))
    return [chart for hparam, own in trials.items() if (chart := sweep_chart(hparam, metric, own, may_log=log))]
