"""Logged numbers, held as one set of arrays per series."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trainreport.tables.names import metric_key, split_and_metric
from trainreport.tables.record import Record
from trainreport.tables.vocabulary import HELD_OUT

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

# What `Series.state` says of a row. The table's `superseded` column is true for REWRITTEN and REPEATED.
LIVE = 0
REWRITTEN = 1  # A restart went back and logged this stretch again.
REPEATED = 2  # A more exact file, or another rank, has the same point.
PLACEHOLDER = 3  # Logged to mean "not measured", like the NaN between two validations.

_ROW_ARRAYS = ("step", "value", "wall_time", "epoch", "state")


@dataclass(eq=False)
class Series(Record):
    """The points of one tag, in file order. Steps may repeat or go back."""

    tag: str
    step: Ints
    value: Floats
    wall_time: Floats  # Unix seconds; NaN where the log has no time.
    epoch: Floats  # Epochs completed, possibly fractional; NaN where unknown.
    state: NDArray[np.uint8]
    sources: list[str]  # The files that the rows came from, in order,
    source_starts: list[int]  # and the first row of each.
    split: str | None = None  # "train", "val" or "test". A reader sets it only where the file says so.
    step_unit: str = "step"  # Also "epoch", "sample", "batch", "second", "evaluation", or "line" for mere order.
    variant: str = ""  # Tells apart series that agree in all else, such as the keys of `add_scalars`.
    metric: str = ""  # The tag less its split: series that share it share a chart. Left empty, it is worked out.
    record: int = 0  # In a console log, the series that are printed on the same lines share it.
    closing: bool = False  # All its points were written after the training's last.
    split_guessed: bool = False  # Nothing says which data it was measured on.
    stream: int = 0  # In a run, the place of its log among the others, the most exact first,
    medium: str = ""  # and the kind of that log.
    goal: str | None = None  # "lower" or "higher", where the script told its tracker which is better.

    @classmethod
    def of(
        cls,
        tag: str,
        source: str,
        step: ArrayLike,
        value: ArrayLike,
        *,
        wall_time: ArrayLike | None = None,
        epoch: ArrayLike | None = None,
        split: str | None = None,
        step_unit: str = "step",
        variant: str = "",
        metric: str = "",
    ) -> Self:
        """A series read from one file, with every row live."""
        values = np.asarray(value, np.float64)
        times = np.full(len(values), np.nan) if wall_time is None else np.asarray(wall_time, np.float64)
        epochs = np.full(len(values), np.nan) if epoch is None else np.asarray(epoch, np.float64)
        steps, state = np.asarray(step, np.int64), np.zeros(len(values), np.uint8)
        return cls(tag, steps, values, times, epochs, state, [source], [0], split, step_unit, variant, metric)

    def __len__(self) -> int:
        return len(self.value)

    @property
    def source(self) -> str:
        return self.sources[0]

    @property
    def key(self) -> tuple[str, str | None, str, str]:
        return self.tag, self.split, self.step_unit, self.variant

    @property
    def held_out(self) -> bool:
        """As far as is known yet: a reader may ask before the splits are decided."""
        return (self.split or split_and_metric(self.tag)[0]) in HELD_OUT

    @property
    def epoch_shift(self) -> int:
        """1 where its steps are epochs that count from 0, which pages count as completed instead."""
        return int(self.step_unit == "epoch" and len(self) > 0 and self.epoch[-1] == self.step[-1] + 1)

    def take(self, rows: NDArray[np.bool_] | NDArray[np.integer]) -> Self:
        """The rows picked by a mask or by rising indexes."""
        picked = rows.nonzero()[0] if rows.dtype == bool else rows
        columns = {name: getattr(self, name)[picked] for name in _ROW_ARRAYS}
        return type(self)(**vars(self) | columns | {"source_starts": picked.searchsorted(self.source_starts).tolist()})

    def live(self) -> Self:
        """The rows to draw and judge."""
        return self.take(self.state == LIVE) if np.count_nonzero(self.state) else self

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        """The pieces' rows one after another, under the first piece's names."""
        if len(pieces) == 1:
            return pieces[0]
        offsets = np.cumsum([0, *map(len, pieces)]).tolist()
        arrays: dict = {name: np.concatenate([getattr(piece, name) for piece in pieces]) for name in _ROW_ARRAYS}
        return replace(
            pieces[0],
            sources=[source for piece in pieces for source in piece.sources],
            source_starts=[at + row for piece, at in zip(pieces, offsets, strict=False) for row in piece.source_starts],
            **arrays,
        )


@dataclass
class Restart(Record):
    """A place where training went back, or went on in a new folder."""

    step: int  # The first step logged afterwards.
    step_unit: str
    source: str
    tags: list[str] = field(default_factory=list)  # The series that show it.
    hidden: int = 0  # How many points it rewrote.
    declared_at: float | None = None  # When the writer itself said so, as `purge_step` does, in Unix seconds.


@dataclass
class Result(Record):
    """The best and last live value of a series."""

    tag: str
    split: str | None
    step_unit: str
    variant: str
    metric: str
    direction: str | None  # "lower" or "higher" is better; None where neither is, and then there is no best.
    count: int
    last: float  # May be NaN or infinite.
    last_step: int
    last_epoch: float | None
    best: float | None = None
    best_step: int | None = None
    best_epoch: float | None = None

    @property
    def key(self) -> tuple[str, str | None, str, str]:
        return self.tag, self.split, self.step_unit, self.variant

    @property
    def measure(self) -> tuple[str, str]:
        """What is measured, in a spelling that runs of different scripts can share."""
        return metric_key(self.metric), self.split or "train"

    @property
    def label(self) -> str:
        return " ".join(part for part in dict.fromkeys((self.split, self.metric, self.variant)) if part)


def last_epoch(series: list[Series]) -> float | None:
    """The most epochs that any live row has completed."""
    ends = [np.fmax.reduce(one.live().epoch, initial=0) for one in series]
    return float(max(ends, default=0)) or None


def interval(counter: np.ndarray) -> float:
    """The usual rise from one row to the next."""
    rises = np.diff(counter[-1000:])
    return float(np.median(rises[rises > 0])) if (rises > 0).any() else 0.0
