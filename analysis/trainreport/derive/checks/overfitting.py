"""Validation that worsens for good while training improves."""

import numpy as np

from trainreport.derive.checks.curve import Curve, median, noise, quantile, running_median
from trainreport.derive.checks.subject import Subject, check
from trainreport.tables.findings import Finding
from trainreport.tables.names import direction_of, metric_key
from trainreport.tables.numbers import number
from trainreport.tables.vocabulary import HELD_OUT

FEWEST_POINTS = 6
NOISE_MARGIN = 4


@check
def overfitting(subject: Subject, threshold: float) -> list[Finding]:
    """Judged on the held-out loss, or on the first held-out score where there is no such loss."""
    scores = [score for score in subject.scores if score.series.split in HELD_OUT]
    curves = subject.held_out_losses or scores[:1]
    found = []
    if scores and _stays_excellent(scores[0]):
        threshold *= 4
    for held_out in curves if subject.losses else []:
        key = metric_key(held_out.series.metric)
        training = next((one for one in subject.losses if metric_key(one.series.metric) == key), subject.losses[0])
        best = _turning_point(held_out, training, threshold) if len(held_out) >= FEWEST_POINTS else None
        if best is not None and (levels := _training_gain(training, held_out, best)):
            found.append(_finding(held_out, best, training, *levels))
    return found[:1] if 2 * len(found) >= len(curves) else []


def _stays_excellent(score: Curve) -> bool:
    """Whether it ends above 90% and at about its best, so that a rising loss has cost nothing yet."""
    top = float(score.values.max())
    return median(score.values[-3:]) > max(0.9 if top <= 1 else 90, 0.985 * top)


def _turning_point(held_out: Curve, training: Curve, threshold: float) -> int | None:
    """The index of the best value, if the curve has been clearly worse for a good while since."""
    lower = (held_out.series.goal or direction_of(held_out.series.metric)) != "higher"
    values, size = held_out.values if lower else -held_out.values, len(held_out)
    starts, medians = held_out.blocks(width := max(size // 200, 1))
    coarse = medians if lower else -medians
    levels = running_median(coarse, len(coarse) // 20 * 2 + 1)
    turn, best = int(starts[levels.argmin()]), int(values.argmin())
    tail = coarse[-max(len(coarse) // 6, 3) :]
    floor, rise = float(levels.min()), median(tail) - float(levels.min())
    lasting = size - 1 - min(turn, best) >= max(size / 4, 3) and size - best > len(tail) * width
    clear = quantile(tail, 0.1) - floor >= rise / 2 and rise > NOISE_MARGIN * noise(coarse[levels.argmin() // 2 :])
    if not (lasting and clear):
        return None
    if not lower:
        return best if rise > threshold / 2 * abs(floor) else None
    # A loss near zero creeps up by a large ratio as the model grows confident, at no cost to its answers.
    comparable = metric_key(training.series.metric) == metric_key(held_out.series.metric)
    fall = max(held_out.fall_to(floor), training.fall_to(floor) if comparable else 0)
    return best if rise > threshold * max(abs(floor), min(0.6 * fall, 20 * abs(floor))) else None


def _training_gain(training: Curve, held_out: Curve, best: int) -> tuple[float, float] | None:
    """The training loss at the best held-out point and at the end, if it went on falling."""
    size = len(training)
    ends_together = 0.5 < (training.steps[-1] + 1) / max(held_out.steps[-1], 1) < 2
    if ends_together and training.series.step_unit == held_out.series.step_unit:
        at = int(np.searchsorted(training.steps, held_out.steps[best]).clip(max=size - 1))
    else:  # They count differently, such as steps and epochs, over the same training.
        at = (best + 1) * (size - 1) // len(held_out)
    reach = size // 40
    then, final = training.values[max(at - reach, 0) : at + reach + 1], training.values[-2 * reach - 1 :]
    doubt = np.sqrt(then.var() / len(then) + final.var() / len(final))
    fell = then.mean() - final.mean() > max(0.02 * abs(then.mean()), doubt)
    return (float(then.mean()), float(final.mean())) if fell else None


def _finding(held_out: Curve, best: int, training: Curve, then: float, final: float) -> Finding:
    message = (
        f"{held_out.name} was best at {held_out.at(best)} ({number(held_out.values[best], 3)}) and has since worsened "
        f"to {number(held_out.values[-1], 3)}, while {training.name} fell from {number(then, 3)} to "
        f"{number(final, 3)}. Use a checkpoint from near the best; stop earlier, regularise or add data."
    )
    return held_out.finding(best, "overfitting", "warning", message)
