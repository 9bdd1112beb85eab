"""A loss that jumps far beyond its own noise, then recovers."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trainreport.derive.checks.curve import Curve, median, noise, quantile, ratio_noise
from trainreport.derive.checks.subject import Subject, check
from trainreport.tables.findings import Finding
from trainreport.tables.numbers import number
from trainreport.tables.scalars import Floats

FEWEST_POINTS = 10
MOST_EXAMINED = 12
MOST_REPORTED = 3
MOST_TOGETHER = 5  # More jumps of one size than this, close together, are the loss's own noise.
LOOK_BACK = 7  # Blocks.
NEIGHBOURS = 60  # Blocks on each side.


@dataclass
class Jump:
    """A stretch above the level before it. Positions are indexes into the curve."""

    start: int
    peak: int
    end: int  # The first point that is back near the level; the curve's length if none is.
    level: float
    height: float
    rivals: Floats  # The heights of the other rises nearby, highest first.


@check
def spike(subject: Subject, threshold: float) -> list[Finding]:
    """The largest few, in the loss that shows the most."""
    found = [(curve, _spikes_in(subject, curve, threshold)) for curve in subject.losses if len(curve) >= FEWEST_POINTS]
    found = [(curve, jumps) for curve, jumps in found if jumps]
    if not found or 2 * len(found) < len(subject.losses):
        return []
    curve, jumps = max(found, key=lambda pair: len(pair[1]))
    reported = sorted(jumps[:MOST_REPORTED], key=lambda jump: jump.start)
    others = len(jumps) - len(reported)
    return [_finding(subject, curve, jump, others if jump is reported[0] else 0) for jump in reported]


def _spikes_in(subject: Subject, curve: Curve, threshold: float) -> list[Jump]:
    """Highest first."""
    found = [jump for jump in _jumps(curve) if _stands_out(curve, jump, threshold)]
    if _periodic(found):
        return []
    return [jump for jump in found if not (_by_resume(subject, curve, jump) or _by_schedule(subject, curve, jump))]


def _jumps(curve: Curve) -> list[Jump]:
    """The highest few rises above the recent level, found block by block so that long curves cost little."""
    width = max(min(len(curve) // 200, max(len(curve) // 5000, 25)), 1)
    starts, levels = curve.blocks(width)
    recent = sliding_window_view(np.concatenate([np.full(LOOK_BACK, levels[0]), levels[:-1]]), LOOK_BACK)
    before = np.sort(recent)[:, LOOK_BACK // 2]
    heights = np.maximum.reduceat(curve.values, starts) - before
    summits = (heights >= np.roll(heights, 1)) & (heights > np.roll(heights, -1))  # So that a long bump counts once.
    settled = starts >= min(max(len(curve) // 20, 3), 200)  # The first updates often overshoot.
    large = np.flatnonzero(settled & (heights > np.maximum(0.2 * np.abs(before), 0.05 * (curve.start - before))))

    jumps: list[Jump] = []
    for block in large[np.argsort(-heights[large])][: 10 * MOST_EXAMINED]:
        peak = int(starts[block] + curve.values[starts[block] : starts[block] + width].argmax())
        if any(jump.start - 2 * width <= peak <= jump.end + 2 * width for jump in jumps):
            continue
        start, end = _extent(curve, peak, quantile(levels[max(block - 2 * LOOK_BACK, 0) : block], 0.4))
        level = median(curve.values[max(start - max(min(len(curve) // 25, 50), 3), 0) : start])
        near = slice(max(block - NEIGHBOURS, 0), block + NEIGHBOURS)
        others = heights[near][summits[near] & ((starts[near] + width <= start) | (starts[near] > end))]
        jumps.append(Jump(start, peak, end, level, float(curve.values[peak] - level), np.sort(others)[::-1]))
        if len(jumps) == MOST_EXAMINED:
            break
    return jumps


def _extent(curve: Curve, peak: int, level: float) -> tuple[int, int]:
    values = curve.values
    line = level + 0.25 * min(values[peak] - level, max(abs(level), curve.fall_to(level)))
    start = max(peak - int((values[:peak][::-1] <= line).argmax()), 1)
    back = values[peak:] <= line
    calm = back[:-1] & back[1:] if len(back) > 2 else back  # Two in a row: a loss thrashes about as it recovers.
    return start, peak + int(calm.argmax()) if calm.any() else len(values)


def _stands_out(curve: Curve, jump: Jump, threshold: float) -> bool:
    """Whether it is far beyond the scatter around it, and large beside what the run has learned."""
    if jump.start == 1 and jump.end == len(curve):
        return False  # It is the first point that stands out.
    reach = min(max(len(curve) // 8, 8), 200)
    sides = curve.values[max(jump.start - reach, 0) : jump.start], curve.values[jump.end : jump.end + reach]
    margin = threshold * (1 + 4 / sum(map(len, sides)))  # Few points say little about the noise.
    if jump.height <= max(margin * noise(*sides), 0.2 * abs(jump.level)):
        return False
    scatter = ratio_noise(*sides) if jump.level > 0 else 0
    # On a smooth curve, the other rises nearby are spikes too, and not its noise.
    if not (_towers(jump, threshold / 3) or (0 < scatter < 0.1 and jump.height > 3 * jump.level)):
        return False
    if scatter and np.log1p(jump.height / jump.level) <= 0.4 * margin * scatter:
        return False
    return jump.height > _share_to_undo(curve, jump, noisy=scatter > 0.15) * curve.fall_to(jump.level)


def _share_to_undo(curve: Curve, jump: Jump, noisy: bool) -> float:
    """Warm restarts make long bumps and small batches short ones. The largest come early, while the loss falls fast."""
    if jump.start < min(len(curve) / (4 if noisy else 8), 2000):
        return 1.5
    longest = len(curve) // (20 if jump.height > 3 * abs(jump.level) else 50)
    brief = jump.end - jump.start <= max(longest, 1) and jump.end < len(curve)
    return 0.2 if brief and not noisy else 0.7


def _towers(jump: Jump, ratio: float) -> bool:
    """Whether it is `ratio` times as high as every rise nearby, alone or as one of a few. Noise has no such gap."""
    rivals = jump.rivals[: min(1 + len(jump.rivals) // 5, MOST_TOGETHER)]
    lowest_of_few = np.minimum(jump.height, np.concatenate([[jump.height], rivals[:-1]]))
    return not len(rivals) or bool((lowest_of_few > ratio * rivals).any())


def _by_resume(subject: Subject, curve: Curve, jump: Jump) -> bool:
    """A short jolt is usual there. One that undoes half the learning and lasts shows that some state was not loaded."""
    is_setback = jump.height > curve.fall_to(jump.level) / 2 and jump.end - jump.start > 2
    return subject.just_resumed(curve, jump.start) and not is_setback


def _by_schedule(subject: Subject, curve: Curve, jump: Jump) -> bool:
    """A new cycle of the learning rate may undo the learning, but not more."""
    return jump.level + jump.height < curve.start and subject.rate_went_back_up(curve, jump.peak)


def _periodic(jumps: list[Jump]) -> bool:
    """Evenly spaced jumps belong to the routine, such as a small last batch in each epoch."""
    gaps = np.diff(sorted(jump.peak for jump in jumps))
    if len(gaps) < 3:
        return False
    periods = gaps / gaps.min()
    return bool((np.abs(periods - periods.round()) < 0.02).all())


def _finding(subject: Subject, curve: Curve, jump: Jump, others: int) -> Finding:
    outcome = f"was back by {curve.at(jump.end)}" if jump.end < len(curve) else "was not fully back when the log ends"
    more = f" Smaller spikes that are not listed: at least {others}." if others else ""
    advice = "Look at the batches there; if it recurs, clip gradients or lower the learning rate."
    if subject.just_resumed(curve, jump.start):
        advice = "The run had just been resumed: check that it loaded the weights, the optimizer and the schedule."
    message = (
        f"{curve.name} jumped from {number(jump.level, 3)} to {number(curve.values[jump.peak], 3)} at "
        f"{curve.at(jump.start)} and {outcome}.{more} {advice}"
    )
    return curve.finding(jump.start, "spike", "warning", message)
