"""Gives a split to rows that name none, from an earlier row such as "Validating..."."""

import numpy as np
from numpy.typing import NDArray

from trainreport.readers.console.general import labels
from trainreport.readers.console.general.epochs import Epochs
from trainreport.readers.console.general.shapes import Shape
from trainreport.tables.scalars import Ints
from trainreport.tables.vocabulary import HELD_OUT

_SPLITS = ("train", "val", "test")
_REACH = 40  # Rows.


def apply_phases(shapes: list[Shape], epochs: Epochs) -> list[Shape]:
    announcing = [shape for shape in shapes if not shape.form.metrics and shape.form.split]
    evaluating = [shape for shape in shapes if shape.form.metrics and shape.form.split in HELD_OUT]
    # "Test: [10/11] ..." announces the bare " * Acc@1 76.1" after it as well as a heading would.
    batches = [shape for shape in evaluating if "step" in shape.slots]
    if not any(shape.form.split != "train" for shape in announcing + batches):
        return shapes
    headings, headings_and_batches = _in_order(announcing), _in_order(announcing + batches)
    # The first epoch is left out, since the untrained model may be scored under its number.
    new_epochs = epochs.rows[1:][np.diff(epochs.completed) != 0]
    result = []
    for shape in shapes:
        if shape.form.bar or any(metric.split for metric in shape.form.metrics) or not shape.form.metrics:
            result.append(shape)
            continue
        rows, splits = headings if shape.form.inner else headings_and_batches
        split = _announced(shape, rows, splits, new_epochs) if len(rows) else np.zeros(len(shape), np.int64)
        result += _held_out_apart(shape, split)
    return result


def _held_out_apart(shape: Shape, split: Ints) -> list[Shape]:
    """The shape cut by each row's index in `_SPLITS`. Rows at 0 are left with no split."""
    if not split.any():
        return [shape]
    pieces = [shape.take(split == 0), *(shape.take(split == code).with_split(_SPLITS[code]) for code in (1, 2))]
    return [piece for piece in pieces if len(piece)]


def by_totals(shapes: list[Shape]) -> list[Shape]:
    """Where one print serves training and evaluation, the shorter loop shows by its total: "9/614", then "9/88"."""
    announced = _in_order([one for one in shapes if not one.form.metrics and one.form.split in HELD_OUT])
    return [piece for shape in shapes for piece in _by_total(shape, *announced)]


def _by_total(shape: Shape, heading_rows: Ints, splits: Ints) -> list[Shape]:
    totals, form = shape.slots.get("steps"), shape.form
    if totals is None or form.bar or not form.metrics or any(metric.split for metric in form.metrics):
        return [shape]
    starts = np.flatnonzero(np.diff(totals)) + 1
    starts = starts[totals[starts] < totals.max()]
    if not len(starts) or (shape.slots["step"][starts] > shape.slots["step"][starts - 1]).any():
        return [shape]
    split = np.zeros(len(shape), np.int64)
    for total in np.unique(totals[starts])[:2]:
        own = starts[totals[starts] == total]
        heading = np.searchsorted(heading_rows, shape.rows[own[0]]) - 1
        if heading >= 0 and heading_rows[heading] > shape.rows[own[0] - 1]:
            split[totals == total] = splits[heading]
        elif len(own) > 1 and _stays_in_its_epoch(shape, own):  # Else it is another training, on other data.
            split[totals == total] = _SPLITS.index("val")
    return _held_out_apart(shape, split)


def _stays_in_its_epoch(shape: Shape, starts: Ints) -> bool:
    epoch = shape.slots.get("epoch")
    return epoch is None or bool((epoch[starts] == epoch[starts - 1]).all())


def carry_splits(shapes: list[Shape]) -> list[Shape]:
    """Scores on rows of their own belong with the row just above: "Val loss: 0.4", and then "Accuracy: 0.9"."""
    bare = [shape for shape in shapes if _is_bare_score(shape)]
    naming = [shape for shape in shapes if shape.form.metrics and shape.form.metrics[-1].split and not shape.form.bar]
    if not bare or not any(shape.form.metrics[-1].split != "train" for shape in naming):
        return shapes
    rows, splits = _in_order(naming, [shape.form.metrics[-1].split for shape in naming])
    bare_rows = np.unique(np.concatenate([shape.rows for shape in bare]))
    result = [shape for shape in shapes if shape not in bare]
    for shape in bare:
        above = np.searchsorted(rows, shape.rows) - 1
        between = np.searchsorted(bare_rows, shape.rows) - np.searchsorted(bare_rows, rows[above], "right")
        split = np.where((above >= 0) & (shape.rows - rows[above] - 1 == between), splits[above], -1)
        if not (split > 0).any():  # After a training loss alone, a score is as likely to be an evaluation's.
            result.append(shape)
            continue
        result += [shape.take(split == code).with_split(name) for code, name in enumerate(_SPLITS)]
        result.append(shape.take(split < 0))
    return sorted((shape for shape in result if len(shape)), key=lambda shape: shape.rows[0])


def _is_bare_score(shape: Shape) -> bool:
    form, roles = shape.form, {labels.role_of(metric.tag) for metric in shape.form.metrics}
    named = form.bar or "step" in shape.slots or "epoch" in shape.slots or any(one.split for one in form.metrics)
    return not named and "loss" not in roles and bool(roles & {"score", "error"})


def _in_order(announcing: list[Shape], splits: list[str | None] | None = None) -> tuple[Ints, Ints]:
    """The rows of some shapes, and the index in `_SPLITS` of the split that each names."""
    rows = np.concatenate([np.zeros(0, np.int64), *(shape.rows for shape in announcing)])
    codes = np.array(
        [_SPLITS.index(str(split)) for split in splits or (one.form.split for one in announcing)], np.int64
    )
    order = np.argsort(rows, kind="stable")
    return rows[order], np.repeat(codes, [len(shape) for shape in announcing])[order]


def _announced(shape: Shape, rows: Ints, splits: Ints, new_epochs: Ints) -> Ints:
    """For each row, the index in `_SPLITS` of the held-out split that it falls under, or 0."""
    heading = np.searchsorted(rows, shape.rows, "right") - 1
    under = (heading >= 0) & (splits[heading] > 0)
    under &= np.searchsorted(new_epochs, shape.rows, "right") == np.searchsorted(new_epochs, rows[heading], "right")
    if "epoch" in shape.slots and np.isin(shape.rows[under], new_epochs).any():
        under[:] = False
    # Unless the return to training is announced too, a heading covers one row of each shape.
    trainings, evaluations = np.count_nonzero(splits == 0), np.count_nonzero(np.diff(splits, prepend=0) > 0)
    if not (trainings > 1 and 2 * trainings >= evaluations and (evaluations > 1 or splits[-1] == 0)):
        under &= (np.diff(heading, prepend=-1) != 0) & (shape.rows - rows[heading] <= _REACH)
        under &= _pauses(shape, under)
    return np.where(under, splits[heading], 0)


def _pauses(shape: Shape, under: NDArray[np.bool_]) -> bool:
    """Whether the rows under headings break the shape's rhythm, and are not just the training going on."""
    if under.all() or not under.any():
        return True
    for counter in ("step", "epoch"):
        if counter in shape.slots:
            return bool((np.diff(shape.slots[counter], prepend=np.nan)[under] == 0).mean() >= 0.5)
    return bool(under.mean() >= 0.4)
