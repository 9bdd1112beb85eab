"""Both histogram encodings to edges, counts and moments."""

import math
from typing import Any, NamedTuple

import numpy as np

from trainreport.readers.events.tensors import numbers
from trainreport.tables.scalars import Floats


class Bins(NamedTuple):
    edges: Floats
    counts: Floats
    min: float
    max: float
    mean: float
    std: float


def _empty() -> Bins:
    return Bins(np.empty(0), np.empty(0), math.nan, math.nan, math.nan, math.nan)


def from_legacy(histo: Any) -> Bins:
    """Each bucket has its right edge only, and the outer ones may reach 1.8e308: `min` and `max` bound them instead."""
    limits, counts = (np.array(field[:], np.float64) for field in (histo.bucket_limit, histo.bucket))
    if len(limits) == len(counts) + 1:  # Written by hand from np.histogram, with the first left edge too.
        limits = limits[1:]
    if len(limits) != len(counts):
        raise ValueError(f"it has {len(limits)} edges for {len(counts)} buckets")
    filled = np.flatnonzero(counts)
    if not len(filled):
        return _empty()
    first, last = filled[0], filled[-1]
    low, high = histo.min, histo.max
    edges = np.concatenate([[low], limits[first:last], [high]])
    if low <= high:
        edges = edges.clip(low, high)
    counts = counts[first : last + 1]
    if histo.num > 0 and (histo.sum or histo.sum_squares):
        mean = histo.sum / histo.num
        variance = histo.sum_squares / histo.num - mean * mean
        return Bins(edges, counts, low, high, mean, 0.0 if variance < 0 or low == high else math.sqrt(variance))
    return _estimated(edges, counts)


def from_tensor(tensor: Any) -> Bins:
    """Rows of left edge, right edge and count."""
    rows = numbers(tensor).reshape(-1, 3)
    return from_edges(np.append(rows[:, 0], rows[-1:, 1]), rows[:, 2].copy())


def from_edges(edges: Floats, counts: Floats) -> Bins:
    if not np.isfinite(edges).all():
        return _estimated(edges, counts)
    filled = np.flatnonzero(counts)
    return (
        _estimated(edges[filled[0] : filled[-1] + 2], counts[filled[0] : filled[-1] + 1]) if len(filled) else _empty()
    )


def _estimated(edges: Floats, counts: Floats) -> Bins:
    with np.errstate(all="ignore"):
        centres, shares = edges[:-1] / 2 + edges[1:] / 2, counts / counts.sum()
        mean = float(centres @ shares)
        std = float(np.sqrt((centres - mean) ** 2 @ shares))
    return Bins(edges, counts, float(edges[0]), float(edges[-1]), mean, std)
