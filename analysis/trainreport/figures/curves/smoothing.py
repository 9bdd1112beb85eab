"""The trend of a noisy curve."""

from functools import cache

import numpy as np

from trainreport.figures.curves.chart import Line
from trainreport.figures.curves.ranges import usual_range
from trainreport.tables.names import role_of
from trainreport.tables.scalars import Floats, Ints, Series
from trainreport.tables.vocabulary import HELD_OUT

_FEWEST = 50  # A shorter curve is read point by point.
_MANY_EVALUATIONS = 150
_NOISY = 5  # A curve is noisy if it travels this many times its own range.
_EXPLOSION = 1e4
_BUCKETS = 1000
_REACH = 1 / 45  # The share of the curve that is averaged on each side of a point.


def _may_smooth(series: Series) -> bool:
    """A cyclic learning rate is not noise, and each of a few evaluations is a result in itself."""
    evaluations = series.split in HELD_OUT and len(series) < _MANY_EVALUATIONS
    return not evaluations and role_of(series.metric) not in ("lr", "counter")


class _Sample:
    """The finite values among those that are drawn."""

    def __init__(self, values: Floats) -> None:
        self.values = values[np.isfinite(values)]
        self.ordered = np.sort(self.values)

    @property
    def is_noisy(self) -> bool:
        """
        >>> fall = np.linspace(2, 1, 200)
        >>> _Sample(fall).is_noisy, _Sample(fall + np.resize([0.1, -0.1], 200)).is_noisy
        (False, True)
        """
        count = len(self.values)
        if count < _FEWEST:
            return False
        # The first steep fall of a loss, or its explosion, hides the noise that a log axis will show.
        return self._wanders(count // 20) or bool(self.ordered[0] > 0 and self.logarithms()._wanders(count // 6))

    @property
    def explodes(self) -> bool:
        """True for a positive curve with a stretch, not just a point, far above its usual level."""
        ordered = self.ordered
        return bool(ordered[0] > 0 and ordered[-1 - len(ordered) // 33] / _EXPLOSION > ordered[len(ordered) // 4])

    def logarithms(self) -> "_Sample":
        return _Sample(np.log(self.values))

    def _wanders(self, ignored: int) -> bool:
        """`ignored` is how many of the lowest values, and of the highest, do not count."""
        low, high = self.ordered[ignored], self.ordered[-1 - ignored]
        inside = self.values.clip(low, high)
        return bool(np.abs(inside[1:] - inside[:-1]).sum() > _NOISY * (high - low))


@np.errstate(all="ignore")
def add_trend(line: Line, series: Series, rows: Ints) -> None:
    """Give a noisy line, which holds those rows of the series, a smooth one to draw over it."""
    if not _may_smooth(series):
        return
    sample = _Sample(line.y)
    if (sample if len(rows) >= _FEWEST else _Sample(series.value)).is_noisy:
        if sample.explodes:  # A plain average would show an explosion well before it began.
            line.smooth = np.exp(_trend(np.log(series.value), rows, sample.logarithms()))
        else:
            line.smooth = _trend(series.value, rows, sample)
        line.smoothing = 1 - 1 / max(len(rows) * _REACH * 0.75, 2)


def _trend(values: Floats, rows: Ints, sample: _Sample) -> Floats:
    """A centred moving average of all the values, at the given rows. Unlike an exponential one, it does not lag."""
    finite = np.isfinite(values)
    places = finite.nonzero()[0]
    means = values[places].clip(*usual_range(sample.ordered))  # One wild point must not drag its neighbours away.
    if len(places) > _BUCKETS:
        starts = np.arange(0, len(places), -(-len(places) // _BUCKETS))
        sizes = np.diff(starts, append=len(places))
        means, places = np.add.reduceat(means, starts) / sizes, places[starts + sizes // 2]
    reach = max(round(len(means) * _REACH), 2)
    # Mirroring the start through its first point keeps the steep first fall of a loss.
    padded = np.concatenate([2 * means[0] - means[reach:0:-1], means, means[: -reach - 1 : -1]])
    smooth = np.convolve(padded, _triangle(reach), "valid")
    return np.where(finite[rows], np.interp(rows, places, smooth), np.nan)


@cache
def _triangle(reach: int) -> Floats:
    weights = np.bartlett(2 * reach + 3)[1:-1]
    return weights / weights.sum()
