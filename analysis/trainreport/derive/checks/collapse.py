"""A score that falls far and stays down."""

import numpy as np

from trainreport.derive.checks.curve import Curve, change_point, median, noise, quantile, running_median
from trainreport.derive.checks.subject import Subject, check
from trainreport.tables.findings import Finding
from trainreport.tables.numbers import number

FEWEST_POINTS = 8


@check
def collapse(subject: Subject, threshold: float) -> list[Finding]:
    """Judged on the main metric, where higher is better. The threshold is the share of its peak that it must lose."""
    main = subject.run.main
    if not main or main.direction != "higher" or len(curve := Curve(subject.run.series_of(main))) < FEWEST_POINTS:
        return []
    starts, medians = curve.blocks(width := max(len(curve) // 40, 1))
    levels = running_median(medians, 3)
    top, tail = int(levels.argmax()), medians[-max(len(medians) // 8, 3) :]
    peak, final = float(levels[top]), median(tail)
    # A reward may be negative, so what it had gained counts as well as how high it stood.
    stake = max(peak, peak - float(levels[: top + 1].min())) or abs(final)
    if peak - quantile(tail, 0.8) <= max(threshold * max(stake, abs(peak)), 6 * noise(medians)):
        return []
    onset = int(starts[top]) + change_point(curve.values[starts[top] :] < (peak + final) / 2)
    onset = int(np.clip(onset, 0, len(curve) - width))
    message = (
        f"{curve.name} fell from about {number(peak, 3)} at {curve.at(onset)} and stayed down: it ends near "
        f"{number(final, 3)}. Use a checkpoint from before the fall, and look at what changed there."
    )
    return [curve.finding(onset, "collapse", "info", message)]
