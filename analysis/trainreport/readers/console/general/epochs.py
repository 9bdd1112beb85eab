"""Which epoch each row of a log belongs to."""

from dataclasses import dataclass

import numpy as np

from trainreport.parsing.first_epoch import first_epoch
from trainreport.readers.console.general import labels
from trainreport.readers.console.general.shapes import Shape
from trainreport.tables.decisions import Answer
from trainreport.tables.scalars import Floats, Ints
from trainreport.tables.vocabulary import EPOCH_WORDS, HELD_OUT


@dataclass
class Epochs:
    """The rows that state an epoch."""

    rows: Ints
    logged: Floats  # As printed.
    completed: Floats  # By the end of that epoch.
    totals: Floats
    unit: str  # Or "episode", "round" or "generation".
    summaries: bool  # The first such row has metrics, so it may close its epoch instead of opening it.
    first: Answer[int]  # What the log calls its first epoch.

    def __len__(self) -> int:
        return len(self.rows)

    def at(self, rows: Ints, held_out: bool = False) -> tuple[Floats, Floats]:
        """The epoch of rows that state none: as printed, and completed by its end."""
        closing = rows[0] < self.rows[0] and (self.summaries or self.logged[0] <= 1)
        if closing and not (held_out and rows[-1] > self.rows[-1]):
            index = np.searchsorted(self.rows, rows)
            beyond = index == len(self)
            index = np.minimum(index, len(self) - 1)
            return self.logged[index] + beyond, self.completed[index] + beyond
        index = np.searchsorted(self.rows, rows, "right") - 1
        before = index < 0
        index = np.maximum(index, 0)
        return self.logged[index] - before, self.completed[index] - before


def find_epochs(shapes: list[Shape], declared: int | None) -> Epochs:
    """Adds the slot "completed" to each shape that has an epoch, and returns the rows that others may go by."""
    numbered = [shape for shape in shapes if "epoch" in shape.slots]
    start = min((shape.rows[0] for shape in shapes if len(shape) > 1 and _has_quality(shape)), default=0)
    changes = {one: np.count_nonzero(np.diff(one.slots["epoch"])) for one in numbered if not _is_setting(one, start)}
    most = max(changes.values(), default=0)
    # Settings and asides such as "epoch: 300" or "Epoch 26: reducing learning rate" do not mark where training is.
    marks = [shape for shape in changes if 2 * changes[shape] >= most and (most or _is_lone_mark(shape))]
    if any("epochs" in shape.slots for shape in marks):  # Remarks beside "Epoch 3/10" may count in another way.
        marks = [shape for shape in marks if "epochs" in shape.slots or _has_quality(shape)]
    training = [shape for shape in marks if shape.form.split not in HELD_OUT] or marks
    first = first_epoch(declared, min((shape.slots["epoch"].min() for shape in training), default=1))
    # A bar gains metrics after its first epoch, and so changes shape, but goes on counting as it began.
    bars_from_zero = first.value == 0 and any(shape.form.bar and shape.slots["epoch"].min() == 0 for shape in numbered)
    for shape in numbered:
        follows_bar = bars_from_zero and bool(shape.form.bar) and not (shape.slots["epoch"] % 1).any()
        shape.slots["completed"] = shape.slots["epoch"] + (follows_bar or _counts_from_zero(shape, first.value))
    kept = [shape.take(_where_it_matters(shape)) for shape in marks]
    rows = np.concatenate([np.zeros(0, np.int64), *(shape.rows for shape in kept)])
    order = np.argsort(rows, kind="stable")
    logged, completed, totals = (
        np.concatenate([np.zeros(0), *(shape.slots.get(slot, np.full(len(shape), np.nan)) for shape in kept)])[order]
        for slot in ("epoch", "completed", "epochs")
    )
    if ((logged == totals) & (completed > totals)).any():
        totals = totals + 1  # "Epoch 0/24" to "Epoch 24/24".
    unit = EPOCH_WORDS.get(marks[0].form.outer, "epoch") if marks else "epoch"
    return Epochs(rows[order], logged, completed, totals, unit, bool(marks and marks[0].form.metrics), first)


def _has_quality(shape: Shape) -> bool:
    return any(labels.is_quality(metric.tag) for metric in shape.form.metrics)


def _is_setting(shape: Shape, start: int) -> bool:
    if _has_quality(shape) or "epochs" in shape.slots:
        return False
    only_before_training = shape.rows[-1] < start and shape.slots["epoch"].max() > 1
    return bool(only_before_training or (shape.form.outer.endswith("s") and len(shape) < 10))


def _is_lone_mark(shape: Shape) -> bool:
    return _has_quality(shape) or "epochs" in shape.slots or (not shape.form.metrics and shape.slots["epoch"][0] <= 1)


def _counts_from_zero(shape: Shape, first: int) -> bool:
    """A script may print `epoch` on some lines and `epoch + 1` on others."""
    epochs = shape.slots["epoch"]
    if (epochs % 1).any():
        return False  # A fraction is a count of epochs done.
    if epochs.min() == 0:
        return first == 0 or shape.form.split not in HELD_OUT  # Else an evaluation before any training.
    return first == 0 and epochs.min() != 1


def _where_it_matters(shape: Shape) -> Ints:
    """The first and last row of each epoch."""
    change = np.diff(shape.slots["epoch"]) != 0
    return np.flatnonzero(np.append(True, change) | np.append(change, True))
