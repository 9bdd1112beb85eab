"""The trend of a noisy curve."""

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


def is_noisy(values: Floats) -> bool:
    """
    >>> is_noisy(np.linspace(2, 1, 200)), is_noisy(np.linspace(2, 1, 200) + np.resize([0.1, -0.1], 200))
    (False, True)
    """
    finite = values[np.isfinite(values)]
    if len(finite) < _FEWEST:
        return False
    # The first steep fall of a loss, or its explosion, hides the noise that a log axis will show.
    return _wanders(finite, len(finite) // 20) or bool(finite.min() > 0 and _wanders(np.log(finite), len(finite) // 6))


def _wanders(values: Floats, ignored: int) -> bool:
    """`ignored` is how many of the lowest values, and of the highest, do not count."""
    ordered = np.sort(values)
    low, high = ordered[ignored], ordered[-1 - ignored]
    with np.errstate(over="ignore"):
        return bool(np.abs(np.diff(np.clip(values, low, high))).sum() > _NOISY * (high - low))


def add_trend(line: Line, series: Series, rows: Ints) -> None:
    """Give a noisy line, which holds those rows of the series, a smooth one to draw over it."""
    if _may_smooth(series) and is_noisy(line.y if len(rows) >= _FEWEST else series.value):
        if _explodes(line.y):
            # A plain average would show an explosion well before it began.
            with np.errstate(all="ignore"):
                line.smooth = np.exp(_trend(np.log(series.value), rows, np.log(line.y)))
        else:
            line.smooth = _trend(series.value, rows, line.y)
        line.smoothing = 1 - 1 / max(len(rows) * _REACH * 0.75, 2)


def _explodes(values: Floats) -> bool:
    """True for a positive curve with a stretch, not just a point, far above its usual level."""
    ordered = np.sort(values[np.isfinite(values)])
    return bool(ordered[0] > 0 and ordered[-1 - len(ordered) // 33] / _EXPLOSION > ordered[len(ordered) // 4])


def _trend(values: Floats, rows: Ints, sample: Floats) -> Floats:
    """A centred moving average of all the values, at the given rows. Unlike an exponential one, it does not lag."""
    places = np.flatnonzero(np.isfinite(values))
    # One wild point must not drag its neighbours off the chart.
    low, high = usual_range(sample)
    starts = np.arange(0, len(places), -(-len(places) // _BUCKETS))
    sizes = np.diff(starts, append=len(places))
    means = np.add.reduceat(np.clip(values[places], low, high), starts) / sizes
    reach = max(round(len(means) * _REACH), 2)
    # Mirroring the start through its first point keeps the steep first fall of a loss.
    padded = np.concatenate([2 * means[0] - means[reach:0:-1], means, means[: -reach - 1 : -1]])
    weights = np.bartlett(2 * reach + 3)[1:-1]
    smooth = np.convolve(padded, weights / weights.sum(), "valid")
    return np.where(np.isfinite(values[rows]), np.interp(rows, places[starts + sizes // 2], smooth), np.nan)
