"""Finds rows that a second rank or a doubled logger printed again."""

import numpy as np
from numpy.typing import NDArray

from trainreport.readers.console.general import labels
from trainreport.readers.console.general.streams import Stream
from trainreport.tables.scalars import Ints

_REACH = 8  # How many rows of other steps may come between a row and its repeat.


def originals(stream: Stream) -> Ints | None:
    """For each row, the index of the first that says the same. None if no row is repeated."""
    counters = [stream.slots[slot] for slot in ("step", "epoch") if slot in stream.slots]
    telling = [column for metric, column in stream.values.items() if labels.is_quality(metric.tag)]
    if not (counters or telling):
        return None
    # Bits are compared, so that one NaN equals another.
    first, *others = [column.view(np.int64) for column in (*(telling or stream.values.values()), *counters)]
    original = np.arange(len(stream))
    for lag in range(1, _REACH + 1 if counters else 2):
        later = np.flatnonzero(first[lag:] == first[:-lag]) + lag
        for column in others:
            later = later[column[later] == column[later - lag]]
        if "step" in stream.slots and "epoch" not in stream.slots and lag > 1:
            later = later[stream.rows[later] - stream.rows[later - lag] <= 2 * lag]  # Else it is the next epoch's.
        original[later] = later - lag
    repeated = original != np.arange(len(stream))
    # Without a step, a value may just have stayed the same, unless nearly every row comes twice.
    if not repeated.any() or not ("step" in stream.slots or _one_an_epoch(stream, repeated) or _doubled(repeated)):
        return None
    while (original[original] != original).any():
        original = original[original]
    return original


def _one_an_epoch(stream: Stream, repeated: NDArray[np.bool_]) -> bool:
    return "epoch" in stream.slots and bool(np.diff(stream.slots["epoch"][~repeated]).all())


def _doubled(repeated: NDArray[np.bool_]) -> bool:
    """Whether the repeats are copies of every row, and not a value that stopped changing, such as NaN."""
    copies = np.diff(np.flatnonzero(~repeated), append=len(repeated))
    return bool(len(copies) > 1 and np.median(copies) >= 2 and copies.max() <= 2 * np.median(copies))
