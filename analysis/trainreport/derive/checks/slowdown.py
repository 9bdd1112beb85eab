"""Throughput that fell for good."""

import numpy as np

from trainreport.derive.checks.curve import Curve, change_point, finding_on, median, place, quantile
from trainreport.derive.checks.subject import Subject, check
from trainreport.tables.findings import Finding
from trainreport.tables.names import words
from trainreport.tables.numbers import number
from trainreport.tables.scalars import Floats, Series

FEWEST_POINTS = 12
BLOCKS = 40
LEAST_LOST = 2  # Seconds. Less is the jitter of a busy machine.
ADVICE = "Look for a busy disk or data loader, a shared or throttled GPU, or a list that grows each step."


@check
def slowdown(subject: Subject, threshold: float) -> list[Finding]:
    """From a logged throughput, or else from the times at which the loss was logged."""
    for curve in (Curve(one) for one in subject.live("speed") if _is_throughput(one)):
        if len(curve) >= FEWEST_POINTS and curve.values.min() >= 0:
            return _slower(curve.series, curve.steps, curve.values, curve.name, threshold)
    timed = [one for one in subject.live("loss", "error") if one.split in ("train", None)]
    if not timed or len(series := max(timed, key=len)) <= FEWEST_POINTS:
        return []
    stride = max(len(series) // (10 * BLOCKS), 1)
    steps, times = series.step[::stride], series.wall_time[::stride]
    advances, waits = np.diff(steps.astype(float)), np.diff(times)
    usable = (advances > 0) & (waits > 0)
    if usable.sum() < max(FEWEST_POINTS, 0.9 * len(usable)):
        return []  # No times, or a clock too coarse for the pace.
    speeds = advances[usable] / waits[usable]
    fifth = len(speeds) // 5
    if advances[usable].sum() * (1 / median(speeds[-fifth:]) - 1 / median(speeds[:fifth])) < LEAST_LOST:
        return []
    return _slower(series, steps[1:][usable], speeds, f"The pace in {series.step_unit}s a second", threshold)


def _is_throughput(series: Series) -> bool:
    """A bare "speed" may as well be seconds a step."""
    return series.split in ("train", None) and "speed" not in words(series.tag)


def _slower(series: Series, steps: np.ndarray, speeds: Floats, name: str, threshold: float) -> list[Finding]:
    size = len(speeds)
    width = max(size // BLOCKS, 1)
    levels = np.median(speeds[size % width :].reshape(-1, width), axis=1)
    least = max(len(levels) // 6, 3)
    final, early = median(levels[-least:]), median(levels[: 2 * least])
    if final * threshold >= early:
        return []
    line = np.sqrt(final * early)
    turn = change_point(levels < line)
    if not least <= turn <= len(levels) - least or quantile(levels[turn:], 0.9) >= quantile(levels[:turn], 0.2):
        return []
    step = steps[min(change_point(speeds < line), size - 1)]
    message = (
        f"{name} fell from {number(early, 3)} to {number(final, 3)} at {place(series, step)} and stayed low. {ADVICE}"
    )
    return [finding_on(series, step, "slowdown", "info", message)]
