"""What a training's curves show of whether it came to its end, where no message says so."""

import numpy as np

from trainreport.parsing.curve import Curve
from trainreport.readers.console.general import labels
from trainreport.readers.console.general.axes import interval
from trainreport.tables.run import Fact

_MANY = 20  # Epochs or steps.


def closing_row(curves: list[Curve], main: Curve, facts: list[Fact], just_begun: bool) -> int | None:
    """The row of a point that shows the training to be over."""
    return _declared_end(curves, facts) or (None if just_begun else _closing_score(curves, main))


def has_just_begun(curves: list[Curve], main: Curve, facts: list[Fact]) -> bool:
    """Whether more was planned and nothing has been evaluated yet, so that a score or a save is only the first."""
    totals = {fact.name: fact.value for fact in facts}
    if "total_epochs" in totals:
        epochs = main.series.epoch[np.isfinite(main.series.epoch)]
        return totals["total_epochs"] > 1 and not (len(epochs) and epochs[-1] > epochs[0] + 0.999)
    evaluated = any(one.series.split in ("val", "test") and one.rows[0] < main.rows[-1] for one in curves)
    return not evaluated and main.series.step_unit == "step" and main.series.step[-1] < totals.get("total_steps", 0) / 2


def _closing_score(curves: list[Curve], main: Curve) -> int | None:
    """The first row of a test score, or of any score that is new, if that comes after all the training."""
    if main.rows[0] == main.rows[-1]:
        return None
    scores = [curve for curve in curves if labels.is_quality(curve.series.tag)]
    earlier = [curve for curve in scores if curve.rows[0] <= main.rows[-1]]
    late = [curve for curve in scores if curve not in earlier]
    tests = [curve for curve in late if curve.series.split == "test"]
    # Another kind of score may be due only every so many epochs, unless the log has shown its routine.
    has_routine = any(one.series.split in ("val", "test") and len(one.rows) > 1 for one in earlier)
    news = [curve for curve in late if has_routine and curve.series.split != "train"]
    return min((int(curve.rows[0]) for curve in news + tests), default=None)


def _declared_end(curves: list[Curve], facts: list[Fact]) -> int | None:
    """The row of a point that reaches the last epoch or step that the log declared, or leaves no room for another."""
    totals = {fact.name: fact.value for fact in facts}
    for curve in curves:
        series = curve.series
        for name, reached in (("total_epochs", series.epoch), ("total_steps", series.step)):
            if name not in totals or (name == "total_steps" and series.step_unit != "step"):
                continue
            rise = interval(reached) if series.split not in ("val", "test") else 0
            left = totals[name] - reached[-1]
            # A counter from 0 ends one short. A log that lost its head is far more often that than cut just there.
            headless = left == 1 and reached[0] > max(1, rise) and totals[name] >= _MANY and series.split == "train"
            left -= headless or (name == "total_steps" and reached[0] == 0)
            if left >= -1 and (left <= 1e-6 or left < min(0.999 * rise, 0.1 * totals[name])):
                return int(curve.rows[-1])
    return None
