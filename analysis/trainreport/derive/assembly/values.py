"""Whether two logs hold the same series, however each names and rounds it."""

from enum import IntEnum
from itertools import product

import numpy as np

from trainreport.derive.assembly.digests import Digest, Sample
from trainreport.derive.rounding import matching, roughest_rounding, rounding_of
from trainreport.tables.scalars import Floats
from trainreport.tables.vocabulary import HELD_OUT


class Overlap(IntEnum):
    NONE = 0
    START = 1  # One was cut short, or is a rerun with the same seed.
    END = 2  # One is the last launch of the other.
    WHOLE = 3


def overlap(one: Digest, other: Digest) -> Overlap:
    return max((_overlap(*pair) for pair in product(one.samples, other.samples)), default=Overlap.NONE)


def contradict(one: Digest, other: Digest) -> bool:
    """Whether both hold an evaluation by the same metric, and no value of one is in the other."""
    pairs = [
        (ours, theirs)
        for ours, theirs in product(one.samples, other.samples)
        if ours.metric == theirs.metric and ours.split == theirs.split == "val"
    ]
    return bool(pairs) and not any(
        _agree(np.full(len(theirs), value), theirs, every=False)
        for ours, sample in pairs
        for value, theirs in ((ours.head[0], sample.head), (ours.tail[-1], sample.tail), (ours.head[-1], sample.head))
    )


def _overlap(one: Sample, other: Sample) -> Overlap:
    length = min(len(one.head), len(other.head))
    same_name = one.metric == other.metric and (one.split in HELD_OUT) == (other.split in HELD_OUT)
    # Under another name it takes more values to rule out chance.
    if length < (2 if same_name or one.count == other.count else 4):
        return Overlap.NONE
    if same_name and one.count != other.count and _agree_where_both_logged(one, other):
        return Overlap.WHOLE
    start, end = _same(one.head[:length], other.head[:length]), _same(one.tail[-length:], other.tail[-length:])
    if start and one.count == other.count:
        return Overlap.WHOLE if _agree(one.tail, other.tail) else Overlap.NONE
    return Overlap.END if end else Overlap.START if start else Overlap.NONE


def _agree_where_both_logged(one: Sample, other: Sample) -> bool:
    """A script prints every tenth epoch, and saves them all. One of the two may count from 0."""
    if one.step_unit != other.step_unit or one.step_unit == "line" or abs(int(one.steps[-1] - other.steps[-1])) > 10:
        return False
    for shift in (0, 1, -1):
        _, ours, theirs = np.intersect1d(one.steps + shift, other.steps, return_indices=True)
        if len(ours) > 2 and _same(np.r_[one.head, one.tail][ours], np.r_[other.head, other.tail][theirs]):
            return True
    return False


def _same(one: Floats, other: Floats) -> bool:
    """A reward that stays at 0 is the same in many runs."""
    if not _is_near(float(one[0]), float(other[0])):
        return False
    return all(len(set(values.tolist())) > min(2, len(one) - 1) for values in (one, other)) and _agree(one, other)


def _is_near(one: float, other: float) -> bool:
    """Nearly all pairs end here, cheaply."""
    return min(abs(one - other), abs(one * 100 - other), abs(one * 0.01 - other)) <= 0.006 * max(1, abs(other))


def _agree(one: Floats, other: Floats, *, every: bool = True) -> bool:
    enough = np.all if every else np.any
    return any(
        all(enough(matching(exact, rough, rounding(rough))) for rounding in (roughest_rounding, rounding_of))
        for exact, rough in ((one, other), (other, one))
    )
