"""Rows for checkpoints, and the evidence that places them in the training."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from trainreport.tables.record import INTERNAL, Record
from trainreport.tables.scalars import Floats

MAX_STEP = 1 << 62  # What a damaged file says may not fit the step column.


def short_name(source: str) -> str:
    """A source file as a basis names it."""
    name = source.rpartition("/")[2]
    return "the event files" if "tfevents" in name else name


@dataclass
class Clues(Record):
    """What the files of a checkpoint, and those beside it, say apart from its name."""

    source: str = ""  # The metadata file that states the next three.
    step: int | None = None
    epoch: float | None = None
    samples: int | None = None  # Training samples seen.
    saved_at: float | None = None  # Unix seconds, as a pointer file records them. File times do not survive copying.
    same_as: str | None = None  # The path of a numbered checkpoint that this one is a link to.
    writer: str | None = None  # The framework that the folder's contents point to.


@dataclass
class Reading(Record):
    """The value of one metric at a checkpoint."""

    label: str
    value: float
    step: int  # Where it was logged, in the steps of its series.
    epoch: float | None
    nearby: bool  # It was logged near the checkpoint, not at it.


@dataclass
class Checkpoint(Record):
    """One checkpoint, however many files."""

    path: str  # From the logdir.
    step: int | None = None  # Steps completed.
    epoch: float | None = None  # Epochs completed.
    basis: str = "unknown"  # How the epoch is known, in words; or "unknown: " and what would decide it.
    best: bool = False
    size: int | None = None  # Bytes, over all its files.
    missing: bool = False  # A log names it, but it is gone.
    value: float | None = None  # The run's main metric at this point.
    nearby: bool = False  # The value was logged near the checkpoint, not at it.
    conflict: str | None = None  # What less trusted evidence says, where it differs.
    numbered: bool = field(default=False, metadata=INTERNAL)  # Its name holds a step, an epoch or a save counter.
    unusable: str = field(default="", metadata=INTERNAL)  # Why it must not be recommended.
    files: int = field(default=1, metadata=INTERNAL)
    clues: Clues = field(default_factory=Clues, metadata=INTERNAL)
    readings: list[Reading] = field(default_factory=list, metadata=INTERNAL)  # In the order of `run.results`.
    mark: float | None = field(default=None, metadata=INTERNAL)  # Its place on the step axis of the main curve.

    @property
    def is_placed(self) -> bool:
        return self.step is not None or self.epoch is not None


@dataclass
class Save(Record):
    """A log line or event saying that a checkpoint was written, with how far the training had got."""

    name: str  # The path or name as logged; empty if the line gives none.
    source: str
    line: int | None = None
    step: int | None = None  # The step that the line states, or else the last one logged before it.
    epoch: float | None = None  # Likewise, in epochs completed.
    text: str = ""  # The line itself.
    stated: bool = False  # The line itself gives the position, so it outranks the checkpoint's name.
    best: bool = False  # The trainer calls this one its best.


@dataclass(eq=False)
class EpochMap(Record):
    """One source's account of how steps completed turn into epochs completed."""

    basis: str  # The evidence, in words.
    steps_per_epoch: float | None = None
    steps: Floats = field(default_factory=lambda: np.empty(0))  # Where epochs differ in length: rising steps,
    epochs: Floats = field(default_factory=lambda: np.empty(0))  # and the epochs completed at each.
    lag: int = 0  # 1 where the log counts from 0, so that its step 499 is written after 500 steps.
    exact: bool = True  # Else it is right only to within the logging interval: enough for an axis, not a checkpoint.
    configured: bool = False

    def epochs_at(self, steps: NDArray[np.number]) -> Floats:
        """NaN where this source does not say."""
        epochs = np.divide(steps, self.steps_per_epoch or np.nan, dtype=np.float64)
        if len(self.steps):
            inside = (steps >= self.steps[0]) & (steps <= self.steps[-1])
            epochs[inside] = np.interp(steps[inside].astype(np.float64), self.steps, self.epochs)
        return epochs

    def epoch_at(self, step: int) -> float | None:
        epoch = float(self.epochs_at(np.array([step]))[0])
        return None if np.isnan(epoch) else epoch

    def step_at(self, epoch: float) -> int | None:
        """None where the listed epochs are rounded, since a step worked out from them would only be close."""
        if not len(self.steps):
            step = epoch * (self.steps_per_epoch or np.nan)
            return round(step) if step < MAX_STEP else None
        at = np.flatnonzero(self.epochs == epoch)
        return int(self.steps[at[0]]) if len(at) and not (self.epochs % 1).any() else None


@dataclass(frozen=True)
class Position:
    """Where a checkpoint stands, and how that is known."""

    basis: str
    epoch: float | None = None
    step: int | None = None
