"""Cuts a file that holds several trainings, such as folds or a sweep, into one part for each."""

from itertools import pairwise

import numpy as np

from trainreport.parsing.curve import Curve
from trainreport.tables import names
from trainreport.tables.scalars import LIVE

MAX_PARTS = 500
_ROLE_MERIT = {"loss": 2, "error": 1, "score": 1}


def main_curve(curves: list[Curve]) -> Curve:
    """The curve that shows best how far the training has got."""

    def merit(curve: Curve) -> tuple[bool, bool, bool, int, int]:
        series = curve.series
        role = _ROLE_MERIT.get(names.role_of(series.metric or series.tag), 0)
        live = int((series.state == LIVE).sum())
        return live > 1, series.step_unit != "line", role > 0 and series.split not in ("val", "test"), live, role

    return max(curves, key=merit)


def part_starts(curves: list[Curve], fold_starts: list[int]) -> list[int]:
    """The first row of each training after the first.

    One begins where the counter returns to its start, after a stretch at least half as long as the longest or at
    a new fold. Anything shorter is a false start, and a return to the middle is a resumed run.
    """
    main = main_curve(curves)
    main = main.take(main.series.state == LIVE)
    step = main.series.step
    if len(step) < 3 or not (rises := np.diff(step)[np.diff(step) > 0]).size:
        return []
    returns = np.flatnonzero((np.diff(step) < 0) & (step[1:] < step.min() + np.median(rises))) + 1
    if not 0 < len(returns) < MAX_PARTS:
        return []
    lengths = np.diff([0, *returns, len(step)])
    gaps = [(int(main.rows[at - 1]), int(main.rows[at])) for at in returns]
    return [
        _first_row(curves, before, after)
        for (before, after), length in zip(gaps, lengths, strict=False)
        if length >= max(lengths.max() / 2, 2) or any(before < row <= after for row in fold_starts)
    ]


def _first_row(curves: list[Curve], before: int, after: int) -> int:
    """The first row between two of the main curve's at which any curve goes back: it may evaluate before it trains."""
    first = after
    for curve in curves:
        start, end = np.searchsorted(curve.rows, [before, after], "right").tolist()
        backs = np.flatnonzero(np.diff(curve.series.step[max(start - 1, 0) : end]) < 0) + max(start, 1)
        first = min([first, *curve.rows[backs[:1]].tolist()])
    return first


def cut(curves: list[Curve], starts: list[int]) -> list[list[Curve]]:
    if not starts:
        return [curves]
    parts = [
        [curve.take((curve.rows >= start) & (curve.rows < end)) for curve in curves]
        for start, end in pairwise([0, *starts, np.inf])
    ]
    return [[curve for curve in part if len(curve.rows)] for part in parts]
