"""The value axis of a chart: linear or log, and clipped where a few outliers would flatten the rest."""

from collections.abc import Sequence

import numpy as np

from trainreport.figures.scales import HUGE, Axis, make_axis
from trainreport.tables.scalars import Floats

_PAD = 0.05
_OUTLIER_SHARE = 0.03  # At each end of a curve, at most this share of the points may be clipped,
_NEAR = 2  # and only if they lie more than this many times the range of the rest away from it.
_FAR = 4  # The same, for a point that is wild wherever it lies.
_FEW = 8  # A shorter curve has no outliers.
_LOG_RATIO = 20
_BLOW_UP = 1e5  # A curve that grows by this factor has exploded,
_BLOW_UP_SHOWN = 100  # and is followed only this far.


def value_axis(curves: Sequence[Floats], extras: Sequence[Floats] = (), *, allow_log: bool = True) -> Axis:
    """An axis that shows the bulk of every curve, and as much of `extras` as lies near them.

    >>> axis = value_axis([np.array([*np.linspace(2, 1, 50), 1e9])])
    >>> axis.log, axis.high < 3
    (False, True)
    """
    curves = [np.clip(finite, -HUGE, HUGE) for curve in curves if len(finite := curve[np.isfinite(curve)])]
    if not curves:
        return Axis("", 0, 1)
    values, start = np.concatenate(curves), _start(curves)
    bulks = [_bulk(np.sort(curve)) for curve in curves]
    low, high = min(bulk[0] for bulk in bulks), max(bulk[1] for bulk in bulks)
    # Even on a log axis, a loss that explodes to 1e35 would flatten all that came before.
    if allow_log and high > _BLOW_UP and 0 < start < high / _BLOW_UP and low < start * _BLOW_UP_SHOWN:
        ceiling = start * _BLOW_UP_SHOWN
        values = values[values <= ceiling]
        log = _suits_log(values, low, ceiling)
        return make_axis(values[values > 0].min() if log else values.min(), ceiling, log=log, pad=_PAD)
    # The steep first fall of a loss is no outlier, unless the rest is nearly flat.
    with_start = max(high, min(start, high * _BLOW_UP_SHOWN)) if high / 3 > low else high
    if log := allow_log and _suits_log(values, low, with_start):
        values, high = values[values > 0], with_start
    else:
        high = _without_runaway(bulks, low)
        high = start if high < start <= high + (high - low) * _FAR else high
    low, high = _widened(values, low, high, 1 if log else _NEAR, log)
    if _widened(values, low, high, 0.5, log) == (values.min(), values.max()):  # Clipping would gain too little.
        low, high = values.min(), values.max()
    return make_axis(*_widened(np.concatenate([[], *extras]), low, high, 0.5, log), log=log, pad=_PAD)


def may_log(role: str) -> bool:
    """Whether a metric of that role reads well on a log axis."""
    return role in ("loss", "error", "norm", "other")


def usual_range(ordered: Floats) -> tuple[float, float]:
    """The bounds beyond which a curve's values are outliers, given the finite ones in rising order."""
    low, high = _bulk(ordered.clip(-HUGE, HUGE))
    margin = (high - low) * _FAR
    return low - margin, high + margin


def _bulk(ordered: Floats) -> tuple[float, float]:
    cut = 0 if len(ordered) < _FEW else max(int(len(ordered) * _OUTLIER_SHARE), 1)
    low, high = ordered[cut], ordered[-1 - cut]
    return (low, high) if low < high else (ordered[0], ordered[-1])  # On a flat curve, the outliers are the story.


def _without_runaway(bulks: list[tuple[float, float]], low: float) -> float:
    """The top of the curves' bulk, less that of one among several that leaves all the others far below."""
    *others, (top_low, top_high) = sorted(bulks, key=lambda bulk: bulk[1])
    if len(others) > 1 and low < (high := others[-1][1]):
        in_sight = top_low < high + (high - low) * _NEAR
        if in_sight and top_high - low > (high - low) * _LOG_RATIO:
            return high
    return top_high


def _start(curves: Sequence[Floats]) -> float:
    """How high a typical curve begins."""
    starts = [curve[: len(curve) // 20 + 1].max() for curve in curves]
    return float(sorted(starts)[len(starts) // 2])


def _suits_log(values: Floats, low: float, high: float) -> bool:
    """True for positive values that span decades and would crowd the floor of a linear axis."""
    return bool(low > 0 and values.min() >= 0 and high / _LOG_RATIO > low and np.median(values) < high / 5)


def _widened(values: Floats, low: float, high: float, reach: float, log: bool) -> tuple[float, float]:
    """The range, widened to the values that lie no further from it than `reach` times its length."""
    with np.errstate(all="ignore"):
        places, bottom, top = (np.log(values), np.log(low), np.log(high)) if log else (values, low, high)
        margin = (top - bottom) * reach
        near = values[(places >= bottom - margin) & (places <= top + margin)]
    return near.min(initial=low), near.max(initial=high)
