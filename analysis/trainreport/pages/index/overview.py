"""What the front page and the Markdown summary say first about all the runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from trainreport.compare.groups import repeats_of
from trainreport.compare.leaderboards import Board, Group
from trainreport.figures.labels import clipped
from trainreport.pages.answer import Tile, best_checkpoint_tile, best_place, tone_of
from trainreport.tables.findings import SEVERITIES, Finding, Problem
from trainreport.tables.ledger import Ledger
from trainreport.tables.numbers import number, plural, plus_minus
from trainreport.tables.run import Run


@dataclass
class Overview:
    tone: str
    headline: str
    findings: list[tuple[Run, Finding]]  # Errors, then warnings.
    best_run: Tile | None = None  # None where the runs cannot be ranked together.
    best_group: Tile | None = None
    checkpoint: Tile | None = None


def overview_of(runs: Sequence[Run], boards: list[Board], ledger: Ledger) -> Overview:
    tones = Counter(map(tone_of, runs))
    tone = next((tone for tone in ("error", "warning", "good") if tones[tone]), "neutral")
    findings = [
        (run, finding)
        for severity in SEVERITIES[:2]
        for run in runs
        for finding in run.findings
        if finding.severity == severity
    ]
    overview = Overview(tone, _headline(tones, len(runs)), findings)
    if unread := ledger.unread_logs:
        overview.tone = "error" if tone == "error" else "warning"
        lack = f"{plural(len(unread), 'possible log')} gave nothing"
        judged = f"{plural(tones['good'], 'run')} judged" if tone == "good" else overview.headline
        overview.headline = f"{judged}, {'but' if tone == 'good' else 'and'} {lack}"
    if boards and boards[0].dominates(len(runs)):
        _add_leaders(overview, boards[0])
    return overview


def all_problems(runs: Sequence[Run], ledger: Ledger) -> list[tuple[str | None, Problem]]:
    """Each problem with its run's name, starting with those of no run."""
    return [(None, one) for one in ledger.problems] + [(run.name, one) for run in runs for one in run.problems]


def mean_and_spread(group: Group) -> str:
    return plus_minus(group.mean, group.spread)


def _headline(tones: Counter[str], total: int) -> str:
    errors, warnings = tones["error"], tones["warning"]
    worth_a_look = f"{'is' if warnings == 1 else 'are'} worth a look"
    if total == 1 and (errors or warnings):
        return f"The run {'went wrong' if errors else worth_a_look}"
    if errors:
        more = f", and {warnings:,} more {worth_a_look}" if warnings else ""
        return f"{errors:,} of {total:,} runs went wrong{more}"
    if warnings:
        return f"{warnings:,} of {total:,} runs {worth_a_look}"
    rest = f"; {tones['neutral']:,} more had no curves to judge" * bool(tones["neutral"])
    judged = f"No training problems found in {plural(tones['good'], 'run')}{rest}"
    return judged if tones["good"] else "No curves to judge"


def _add_leaders(overview: Overview, board: Board) -> None:
    entry, group = board.entries[0], board.groups[0]
    if not (board.ranked and board.metric and entry.result and entry.score is not None):
        return
    ties = sum(other.score == entry.score for other in board.entries[1:])
    about = [f"at {best_place(entry.result)}"] + [f"{plural(ties, 'other run')} reached the same"] * bool(ties)
    overview.best_run = Tile(f"Best {board.metric.label}", number(entry.score), about, entry.run.name, entry.run.title)
    overview.checkpoint = best_checkpoint_tile(board.runs, board.metric)
    if len(group.scores) > 1:
        kind = repeats_of(group.runs)
        seeds = f"{clipped(group.name, 80)}, {plural(len(group.scores), kind)}"
        details = [seeds] + [f"next: {clipped(one.name, 80)}, {mean_and_spread(one)}" for one in board.groups[1:2]]
        overview.best_group = Tile(f"Best mean over {kind}s", mean_and_spread(group), details)
