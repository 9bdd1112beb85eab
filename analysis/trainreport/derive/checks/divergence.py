"""A loss that leaves its level and does not come back."""

import numpy as np

from trainreport.derive.checks.curve import Curve, change_point, median, noise, quantile, ratio_noise, running_median
from trainreport.derive.checks.subject import Subject, check
from trainreport.tables.findings import Finding
from trainreport.tables.numbers import number
from trainreport.tables.scalars import Floats

FEWEST_POINTS = 5
NOISE_MARGIN = 6
ADVICE = "Lower the learning rate or clip gradients, check the data there, and resume from an earlier checkpoint."


@check
def divergence(subject: Subject, threshold: float) -> list[Finding]:
    """Where the loss has parts and no total, at least half of the parts must diverge."""
    curves = subject.losses or subject.held_out_losses
    found = [
        finding
        for curve in curves
        if len(curve) >= FEWEST_POINTS
        and (finding := _blown_up_at_once(curve, threshold) or _left_its_level(subject, curve, threshold))
        and not _learns_on(subject, curve, finding.step or 0)
    ]
    return [min(found, key=lambda finding: finding.step or 0)] if found and 2 * len(found) >= len(curves) else []


def _learns_on(subject: Subject, curve: Curve, step: int) -> bool:
    """A detector's loss starts low, and climbs in warm-up as it begins to match boxes.

    spaCy's first loss is that of one batch, and each later one the sum over many.
    """
    onset = int(np.searchsorted(curve.steps, step))
    if onset > max(len(curve) / 10, 1):
        return False
    held_out = [score for score in subject.scores if score.series.held_out and len(score) > 2]
    if held_out:
        scores, full_marks = held_out[0].values, held_out[0].full_marks
        return bool(median(scores[-3:]) > max(1.2 * scores[0], 0.9 * scores.max(), 0.3 * full_marks))
    levels = curve.blocks(max(len(curve) // 20, 1))[1]
    return subject.is_warming_up(curve, onset) and curve.start < levels[-1] < 0.7 * levels.max() < 10 * curve.start


def _blown_up_at_once(curve: Curve, threshold: float) -> Finding | None:
    """A loss that never had a level: nearly every value is far above the first."""
    first, later = float(curve.values[0]), curve.values[1:]
    final = median(later[-max(len(curve) // 20, 3) :])
    if first <= 0 or final <= first * (1 + 3 * threshold) or quantile(later, 0.05) <= first * (1 + threshold):
        return None
    if np.log(final) - np.log(first) <= 4 * ratio_noise(later):
        return None
    return _finding(curve, int((curve.values > first * (1 + threshold)).argmax()), first, final)


def _left_its_level(subject: Subject, curve: Curve, threshold: float) -> Finding | None:
    values, size = curve.values, len(curve)
    width = max(min(size // 50, max(size // 2000, 50)), 1)  # Narrow: people stop a run soon after it diverges.
    starts, medians = curve.blocks(width)
    levels = running_median(medians, 3 if size >= 20 else 1)
    lowest = int(levels.argmin())
    best, final = float(levels[lowest]), median(values[-max(width, 3) :])
    rise, fall = final - best, curve.fall_to(best)
    if rise <= threshold * max(abs(best), fall / 2):
        return None

    stake = max(abs(best), fall)
    around_best = values[max(starts[lowest] - max(4 * width, 8), 0) : starts[lowest] + max(width, 2)]
    scatter = noise(around_best)
    if rise <= NOISE_MARGIN * scatter / np.sqrt(width):
        return None

    last_good = _last_good_block(levels - best, 3 * scatter / np.sqrt(width), 0.05 * min(rise, stake))
    onset = int(starts[last_good]) + _first_high(values[starts[last_good] :][: 3 * width], levels[last_good:], scatter)
    if not 0 < onset < size - 1 or not _stepped_up(values[onset * 3 // 4 : onset], values[(onset + size) // 2 - 1 :]):
        return None
    if curve not in subject.losses and final < curve.start:
        return None  # A held-out loss that stays below its start may only be overfitting.
    if rise < 0.6 * stake and _may_come_back(subject, curve, onset, rise, levels[: last_good + 1]):
        return None
    return _finding(curve, onset, best, final)


def _last_good_block(rises: Floats, scatter: float, slight: float) -> int:
    """The last block that has risen only slightly or, where the rise gathers pace smoothly, the foot of that slope."""
    block = int(np.flatnonzero(rises <= max(scatter, slight))[-1])
    while 0 < block < len(rises) - 1 and max(scatter, rises[block + 1] / 5, rises[block - 1]) < rises[block]:
        block -= 1
    return block


def _first_high(values: Floats, levels: Floats, scatter: float) -> int:
    """Where the points of three blocks leave the first one's level."""
    # A high line places a sudden jump exactly; a low one finds the foot of a slope.
    margin = np.clip((levels[:3][-1] - levels[0]) / 4, scatter, 3 * scatter)
    level = max(levels[0], values[0]) if len(values) <= 3 else levels[0]
    return change_point(values > level + margin)


def _stepped_up(before: Floats, after: Floats) -> bool:
    """The lowest level of a noisy curve is partly luck, so whole stretches must differ too."""
    if min(before.min(), after.min()) > 0:
        before, after = np.log(before), np.log(after)
    doubt = noise(before, after) * np.sqrt(1 / len(before) + 1 / len(after))
    return bool(median(after) - median(before) > 5 * doubt)


def _may_come_back(subject: Subject, curve: Curve, onset: int, rise: float, earlier_levels: Floats) -> bool:
    """Whether a moderate rise is too recent to call, is already on its way down, or is one of a schedule's cycles."""
    since = curve.values[onset:]
    if len(since) < max(len(curve) // 10, 3):
        return True
    _, middle, last = map(median, np.array_split(since, 3))
    earlier_rise = (earlier_levels - np.minimum.accumulate(earlier_levels)).max()
    peak = onset + int(since.argmax())
    return middle - last > rise / 4 or earlier_rise > rise / 2 or subject.rate_went_back_up(curve, peak)


def _finding(curve: Curve, onset: int, before: float, final: float) -> Finding:
    message = (
        f"{curve.name} left its level of {number(before, 3)} at {curve.at(onset)} and did not come back: "
        f"it ends near {number(final, 3)}. {ADVICE}"
    )
    return curve.finding(onset, "divergence", "error", message)
