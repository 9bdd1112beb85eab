"""Fewer points that draw the same picture."""

import numpy as np

from trainreport.tables.scalars import Floats, Ints

POINTS_A_MB = 30_000  # Of a page. With their steps and times, so many take about half of it.


def kept_rows(values: Floats, limit: int) -> Ints:
    """Rising indexes of about `limit` rows: both ends, and each bucket's lowest, highest and first non-finite value.

    One spike in a million points therefore survives, as does a lone NaN.

    >>> kept_rows(np.array([3.0, 2, 2, 9, 2, 2, 1, 2, 2, 2]), 4).tolist()
    [0, 1, 3, 5, 6, 9]
    """
    count = len(values)
    if count <= limit:
        return np.arange(count)
    width = -(-count // max(limit // 2, 1))
    buckets = np.concatenate([values, values[-1:].repeat(-count % width)]).reshape(-1, width)
    finite = np.isfinite(buckets)
    if finite.all():
        picks = [buckets.argmin(axis=1), buckets.argmax(axis=1)]
    else:
        lowest, highest = np.where(finite, buckets, np.inf), np.where(finite, buckets, -np.inf)
        picks = [lowest.argmin(axis=1), highest.argmax(axis=1), finite.argmin(axis=1)]
    kept = np.zeros(buckets.size, bool)
    kept[np.arange(0, buckets.size, width) + picks] = True  # Never the padding, which only repeats the last value.
    kept[0] = kept[count - 1] = True
    return kept.nonzero()[0]
