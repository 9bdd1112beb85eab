"""A series as the checks see it: finite points in step order, with a level and a noise that outliers do not move."""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trainreport.tables.findings import Finding
from trainreport.tables.numbers import count
from trainreport.tables.scalars import Floats, Ints, Series

LARGEST = 1e100  # Beyond this, sums and squares would overflow.
SAMPLE = 20_000  # Points that are enough for a median or a noise.
BLOCK_SAMPLE = 100


def _stride(values: Floats) -> int:
    return len(values) // SAMPLE + 1


def median(values: Floats) -> float:
    """The median of finite values, or of an even sample if they are many."""
    return float(_medians(values[:: _stride(values)]))


def _medians(values: Floats) -> Floats:
    """Along the last axis. For a few finite values, this is quicker than `np.median`."""
    ordered, size = np.sort(values), values.shape[-1]
    return (ordered[..., (size - 1) // 2] + ordered[..., size // 2]) / 2


def quantile(values: Floats, share: float) -> float:
    """The value that this share of the values lie at or below."""
    place = int(share * (len(values) - 1))
    return float(np.partition(values, place)[place])


def noise(*stretches: Floats) -> float:
    """The standard deviation of the scatter about a trend, estimated from the differences between neighbours.

    >>> noise(np.array([5.0, 4, 3, 2, 90, 0, -1]))
    0.0
    """
    changes = np.concatenate([part[1 :: _stride(part)] - part[: -1 : _stride(part)] for part in stretches])
    # 1.048 = 1.4826 / sqrt(2): a median deviation as a normal sigma, and a difference has the noise of two points.
    return 1.048 * median(np.abs(changes - median(changes))) if len(changes) else 0.0


def ratio_noise(*stretches: Floats) -> float:
    """The noise of the logarithm, or 0 for values below zero.

    Small batches scatter by ratios: one hard example multiplies a loss that is near zero.
    """
    if any(stretch.min(initial=0) < 0 for stretch in stretches):
        return 0.0
    return noise(*(np.log(stretch[stretch > 0]) for stretch in stretches))


def change_point(changed: np.ndarray) -> int:
    """The index that best parts a stretch of mostly false from one of mostly true.

    >>> change_point(np.array([0, 1, 0, 0, 1, 1, 0, 1, 1], bool))
    4
    """
    return int(np.concatenate([[0], np.cumsum(np.where(changed, 1, -1))]).argmin())


def place(series: Series, step: int) -> str:
    """A position in words, such as "step 1,200" or, with seven completed, "epoch 7"."""
    return f"{series.step_unit} {count(step + series.epoch_shift)}"


def name_of(series: Series) -> str:
    return " ".join(part for part in (series.split, series.metric or series.tag, series.variant) if part)


def finding_on(series: Series, step: int, kind: str, severity: str, message: str) -> Finding:
    return Finding(kind, severity, series.tag, int(step), message, series.split, series.step_unit)


class Curve:
    """The finite points of a live series."""

    def __init__(self, series: Series) -> None:
        self.series, self.name = series, name_of(series)
        steps, values = series.step, series.value
        if not (finite := np.isfinite(values)).all():
            steps, values = steps[finite], values[finite]
        if (steps[1:] < steps[:-1]).any():
            order = np.argsort(steps, kind="stable")
            steps, values = steps[order], values[order]
        first = _first_measured(steps, values)
        self.steps: Ints = steps[first:]
        self.values: Floats = values[first:].clip(-LARGEST, LARGEST)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def start(self) -> float:
        """The level at which it begins."""
        return median(self.values[: min(max(len(self) // 100, 1), 50)])

    @property
    def full_marks(self) -> float:
        """Of a score, which is logged as a fraction or in percent."""
        return 1.0 if self.values.max() <= 1 else 100.0

    def blocks(self, width: int) -> tuple[Ints, Floats]:
        """Where each block of `width` points starts, and its median. The last block may overlap its neighbour."""
        starts = np.minimum(np.arange(0, len(self), width), len(self) - width)
        return starts, _medians(self.values[starts[:, None] + np.arange(0, width, width // BLOCK_SAMPLE + 1)])

    def fall_to(self, level: float) -> float:
        """How far it has come down from its start."""
        return max(self.start - level, 0.0)

    def at(self, index: int) -> str:
        return place(self.series, int(self.steps[index]))

    def finding(self, index: int, kind: str, severity: str, message: str) -> Finding:
        return finding_on(self.series, self.steps[index], kind, severity, message)


def _first_measured(steps: Ints, values: Floats) -> int:
    """The first index past the artefacts of a meter that starts from zero."""
    if len(values) > 3:
        first, second, third = values[:3].tolist()
        interval = int(steps[1]) - int(steps[0])
        if steps[0] <= 1 and interval >= 10 and second / 2 < first * interval < 4 * second:
            return 1  # One batch, divided by a whole logging interval.
        if 1.5 * first < second < 2.2 * first and second < third < 3.2 * first:
            peak = int(values.argmax())  # A moving average climbs from zero like this before it follows the loss down.
            return peak if peak < len(values) / 3 and values[-1] < 0.8 * values[peak] < 200 * first else 0
    return int((values != 0).argmax()) if len(values) else 0


def running_median(values: Floats, width: int) -> Floats:
    """Centred on each value, with an odd `width`; the ends repeat the nearest whole window."""
    if width < 3 or len(values) < width:
        return values
    middles = np.sort(sliding_window_view(values, width), axis=1)[:, width // 2]
    return middles[(np.arange(len(values)) - width // 2).clip(0, len(middles) - 1)]
