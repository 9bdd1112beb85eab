"""The mean and spread of several curves that may have different steps and lengths."""

from collections.abc import Sequence

import numpy as np

from trainreport.figures.curves.chart import Band, Line


def band_of(label: str, lines: Sequence[Line], colour: int, most_points: int) -> Band | None:
    """The mean and one standard deviation either side, of the lines' trends. None if no stretch has two lines.

    A line counts only between its own ends. The band stops where fewer than two are left.

    >>> short, long = Line("a", np.array([0.0, 2]), np.array([1.0, 3])), Line("b", np.arange(5.0), np.full(5, 5.0))
    >>> band_of("both", [short, long], 0, 100).mean.tolist()
    [3.0, 3.5, 4.0]
    """
    curves = []
    for line in lines:
        y = line.y if line.smooth is None else line.smooth
        if (finite := np.isfinite(y) & np.isfinite(line.x)).any():
            curves.append((line.x[finite], y[finite]))
    if len(curves) < 2:
        return None
    x = np.unique(np.concatenate([own for own, _ in curves]))
    if len(x) > most_points:
        x = x[np.linspace(0, len(x) - 1, most_points).round().astype(np.int64)]
    with np.errstate(all="ignore"):  # A diverged seed may overflow the sums.
        values = np.array([np.interp(x, own, y, left=np.nan, right=np.nan) for own, y in curves])
        shared = np.isfinite(values).sum(axis=0) >= 2
        if shared.sum() < 2:
            return None
        mean, spread = np.nanmean(values[:, shared], axis=0), np.nanstd(values[:, shared], axis=0, ddof=1)
        # A loss's band must not reach zero, which a log axis cannot show; so it stops at half the lowest line.
        lowest = np.nanmin(values[:, shared], axis=0)
        low = np.where((lowest > 0) & (mean - spread < lowest / 2), lowest / 2, mean - spread)
        return Band(label, x[shared], mean, low, mean + spread, colour, len(curves))
