"""What it means when a log's counter returns to its start: a new training, a false start, or just the next epoch.

A reader needs the answer to hand over one log for each training, so this question has its home here.
"""

from bisect import bisect
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

import numpy as np

from trainreport.parsing.curve import Curve
from trainreport.tables.decisions import Answer, first_answer
from trainreport.tables.names import is_reward, role_of
from trainreport.tables.scalars import LIVE, Floats, Ints, interval

BRIEF_LAUNCH = 120  # Seconds.
_ROLE_MERIT = {"loss": 2, "error": 1, "score": 1}
_MANY_RETURNS = 30
_FEW_POINTS = 20


class Meaning(Enum):
    NEW_TRAINING = auto()
    RESTART = auto()  # What follows rewrites what came before.
    NEXT_EPOCH = auto()


@dataclass
class Return:
    """One place where the counter goes back to its start."""

    points: int  # Since the return before.
    seconds: float  # That those points took. Infinite where the times are not to be judged by.
    next_points: int  # Until the return after.
    later_points: int  # Until the end.
    is_only: bool  # The log has no other.
    round_epochs: bool
    at_new_fold: bool
    goes_round: bool  # The counter does this at every epoch.


def _new_fold(back: Return) -> Answer[Meaning] | None:
    return Answer(Meaning.NEW_TRAINING, "a new fold, trial or seed begins") if back.at_new_fold else None


def _counter_of_an_epoch(back: Return) -> Answer[Meaning] | None:
    return Answer(Meaning.NEXT_EPOCH, "the counter starts again, but the loss goes on") if back.goes_round else None


def _false_start(back: Return) -> Answer[Meaning] | None:
    """A launch that was stopped early, mended and run for good is not worth a page. Ten epochs may be a plan."""
    was_mended = back.is_only and back.points < back.later_points / 2.5 and not back.round_epochs
    is_brief = back.points < 2 or (back.seconds < BRIEF_LAUNCH and back.points < max(back.next_points / 2, _FEW_POINTS))
    return Answer(Meaning.RESTART, "it had only just begun") if is_brief or was_mended else None


def _new_start(_: Return) -> Answer[Meaning]:
    return Answer(Meaning.NEW_TRAINING, "the counter starts again from its first value")


_RULES = (_new_fold, _counter_of_an_epoch, _false_start, _new_start)


def main_curve(curves: list[Curve]) -> Curve:
    """The curve that shows best how far the training has got."""

    def merit(curve: Curve) -> tuple[bool, bool, bool, int, int]:
        series = curve.series
        role = _ROLE_MERIT.get(role_of(series.metric or series.tag), 0)
        live = int((series.state == LIVE).sum())
        return live > 1, series.step_unit != "line", role > 0 and not series.held_out, live, role

    return max(curves, key=merit)


def returns_in(step: Floats | Ints) -> Ints:
    """The rows at which a counter is back at its start."""
    return np.flatnonzero((step[1:] < step[:-1]) & (step[1:] < step.min() + interval(step))) + 1


def goes_round(step: Floats | Ints, values: Floats, returns: Ints) -> bool:
    """Whether a counter starts again with each epoch: always from the same height, while the metric carries on."""
    many = len(returns) >= _MANY_RETURNS
    if not len(returns) or (np.ptp(step[returns - 1]) > interval(step) and not many):
        return False
    width = max(int(returns[0]) // 5, 1)

    def level(start: int) -> float:
        return float(np.nan_to_num(values[max(start, 0) : start + width]).clip(-1e300, 1e300).mean())

    first, turns = level(0), [(level(at - width), level(at)) for at in returns[:_MANY_RETURNS].tolist()]
    carried = sum(abs(after - before) < abs(after - first) for before, after in turns)
    began_again = sum(abs(after - first) < abs(after - before) for before, after in turns)
    return carried > began_again if carried or began_again else many


def training_starts(curves: list[Curve], fold_starts: list[int], *, timed: bool = False) -> list[Answer[int]]:
    """The first row of each training after the first. With `timed`, how long a launch lasted counts too."""
    main = main_curve(curves)
    main = main.take(main.series.state == LIVE)
    series = main.series
    # Points that are only numbered in order never go back, though their epochs do.
    counter = series.epoch if series.step_unit == "line" and np.isfinite(series.epoch).all() else series.step
    if len(series) < 3 or not len(returns := returns_in(counter)):
        return []
    bounds = [0, *returns.tolist(), len(series)]
    may_go_round = series.step_unit == "step" and len(returns) > 1 and not is_reward(series.tag)
    rounds = may_go_round and goes_round(series.step, series.value, returns)
    starts, folds = [], sorted(fold_starts)
    for start, at, end in zip(bounds, bounds[1:], bounds[2:], strict=False):
        before, after = int(main.rows[at - 1]), int(main.rows[at])
        seconds = float(series.wall_time[at - 1] - series.wall_time[start]) if timed else np.inf
        at_new_fold = bisect(folds, before) < bisect(folds, after)
        round_epochs = series.step_unit == "epoch" and (at - start) % 5 == 0
        back = Return(
            at - start, seconds, end - at, len(series) - at, len(returns) == 1, round_epochs, at_new_fold, rounds
        )
        answer = first_answer(_RULES, back)
        if answer.value is Meaning.NEW_TRAINING:
            starts.append(Answer(first_row(curves, before, after), answer.reason, answer.rule))
    return starts


def first_row(curves: list[Curve], before: int, after: int) -> int:
    """The first row between two of the main curve's at which any curve goes back: it may evaluate before it trains."""
    first = after
    for curve in curves if before < after else ():
        start, end = np.searchsorted(curve.rows, [before, after], "right").tolist()
        backs = np.flatnonzero(np.diff(curve.series.step[max(start - 1, 0) : end]) < 0) + max(start, 1)
        first = min([first, *curve.rows[backs[:1]].tolist()])
    return first


def cut(curves: list[Curve], starts: list[int]) -> list[list[Curve]]:
    """The curves of each training, given the first row of all but the first."""
    parts: list[list[Curve]] = [[] for _ in range(len(starts) + 1)]
    for curve in curves:
        bounds = [0, *np.searchsorted(curve.rows, starts).tolist(), len(curve.rows)]
        for part, (start, end) in zip(parts, pairwise(bounds), strict=True):
            if end - start == len(curve.rows):
                part.append(curve)
            elif end > start:
                part.append(Curve(curve.series.take(np.arange(start, end)), curve.rows[start:end], curve.label))
    return parts


def mark_closing(curves: list[Curve]) -> None:
    """Notes which curves of one training begin only after its last point."""
    main = main_curve(curves)
    for curve in curves:
        curve.series.closing = bool(curve.rows[0] > main.rows[-1] > main.rows[0])
