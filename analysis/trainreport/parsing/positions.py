"""Where each row of a table stands in the training: its step, epoch, time and split."""

from dataclasses import dataclass, field
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from trainreport.parsing.columns import STEP_KINDS
from trainreport.parsing.curve import MAX_STEP
from trainreport.parsing.table import Table
from trainreport.tables.names import split_and_metric
from trainreport.tables.scalars import Floats

SPLITS = (None, "train", "val", "test")
_YEAR_2001, _YEAR_2286 = 1e9, 1e10  # In Unix seconds.


@dataclass
class RowPositions:
    """Arrays with one value a row, NaN where the row has none."""

    step: Floats
    epoch: Floats  # As logged.
    time: Floats
    split: NDArray[np.int8]  # Indexes SPLITS.
    clocks: list[str]  # The columns that gave the time.
    done: Floats = field(init=False)  # Epochs completed; set by `count_epochs`.
    steps_per_epoch: int | None = None  # Where the rows prove it.
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, table: Table) -> "RowPositions":
        counters = [_counter(table, kind) for kind in STEP_KINDS]
        moving = (one for one in counters if np.fmax.reduce(one) > np.fmin.reduce(one))
        step = next(moving, next((one for one in counters if not np.isnan(one).all()), counters[0]))
        clocks = [name for name in table.named("clock") if np.all(table.columns[name].values > _YEAR_2001)]
        time = table.dense(*clocks)
        time[time > _YEAR_2286] /= 1000
        return cls(np.floor(step), _counter(table, "epoch"), time, _splits(table), clocks)

    def count_epochs(self, first_epoch: int, first_step: int | None) -> None:
        """Works out `done`, given the numbers that the writer calls its first epoch and first step."""
        if np.any(self.epoch % 1 > 0):
            self.done = self.epoch  # Fractions count epochs completed already.
            return
        self.done = self.epoch + 1 - first_epoch
        both = ~np.isnan(self.step) & ~np.isnan(self.epoch)
        if not both.any():
            return
        epochs, which = np.unique(self.done[both], return_inverse=True)
        low, high = np.full(len(epochs), np.inf), np.zeros(len(epochs))
        np.minimum.at(low, which, self.step[both])
        np.maximum.at(high, which, self.step[both])
        lag = 1 - (int(low.min() > 0) if first_step is None else first_step)  # Step 0 is one step completed.
        if len(epochs) > 1 and np.all(low[1:] <= high[0]):
            self._join_epochs(both, high.max() + lag, lag)
        elif not self._fit_steps(epochs, low + lag, high + lag, lag):
            ends = (self.step[both] == high[which]) & ((which < len(epochs) - 1) | (low == high)[which])
            self.done[np.flatnonzero(both)[~ends]] = np.nan

    def _join_epochs(self, both: NDArray[np.bool_], length: float, lag: int) -> None:
        self.step[both] += (self.done[both] - 1) * length
        self.done[both] = (self.step[both] + lag) / max(length, 1)
        self.notes.append(
            f"Steps start again each epoch, so they were laid end to end, taking an epoch as {length:,.0f} steps "
            "(the most that were logged)."
        )

    def _fit_steps(self, epochs: Floats, low: Floats, high: Floats, lag: int) -> bool:
        """Places every step by the shortest epoch length that holds each step in its epoch, if there is one."""
        if len(epochs) < 2 or epochs[0] < 0:
            return False
        length = np.ceil(np.max(high / np.maximum(epochs, 1)))
        if length < 1 or np.any(low < (epochs - 1) * length) or np.any(high > epochs * length):
            return False
        stepped = ~np.isnan(self.step)
        self.done[stepped] = (self.step[stepped] + lag) / length
        if np.sum(high == epochs * length) >= max(2, len(epochs) / 2):
            self.steps_per_epoch = int(length)
        return True


def _counter(table: Table, kind: str) -> Floats:
    values = table.dense(*table.named(kind))
    values[np.abs(values) > MAX_STEP] = np.nan
    return values


def _splits(table: Table) -> NDArray[np.int8]:
    splits = np.zeros(table.size, np.int8)
    for name in table.named("split"):
        codes = np.array(
            [SPLITS.index(split_and_metric(normalize("NFKC", word))[0]) for word in table.labels[name]], np.int8
        )
        column = table.columns[name]
        splits[column.rows] = np.where(splits[column.rows], splits[column.rows], codes[column.values.astype(int)])
    return splits
