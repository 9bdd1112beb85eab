"""What only all the rows of a shape together can show about its numbers."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from trainreport.parsing.block import spans
from trainreport.readers.console.general.forms import Metric
from trainreport.readers.console.general.shapes import Shape
from trainreport.readers.console.general.titles import UNNAMED
from trainreport.tables.names import split_in
from trainreport.tables.scalars import interval
from trainreport.tables.vocabulary import HELD_OUT

_MAX_ITEMS = 200


def with_titles(shapes: list[Shape]) -> list[Shape]:
    """Names the numbers that stand alone, by the row above them. Those under no title or counter are dropped."""
    named = [shape for shape in shapes if shape.form != UNNAMED and not shape.form.title]
    for alone in (shape for shape in shapes if shape.form == UNNAMED):
        starts = np.flatnonzero(np.diff(alone.rows, prepend=-2) > 1)
        above, lengths = alone.rows[starts] - 1, np.diff(starts, append=len(alone))
        for shape in shapes:
            form = shape.form
            if form.metrics or form.bar or not (form.title or form.outer or form.inner):
                continue
            runs = np.minimum(np.searchsorted(above, shape.rows), len(above) - 1)
            runs = runs[(above[runs] == shape.rows) & ((lengths[runs] == 1) | bool(form.title))]
            if len(runs):
                metric = Metric(form.title or "value", split_in(form.title) or form.split)
                under = alone.take(spans(starts[runs], lengths[runs]))
                named.append(replace(under, form=UNNAMED._replace(metrics=(metric,))))
    return named


def settle_lists(shapes: list[Shape]) -> None:
    """Gives a score that is printed as a list its value: the mean, where the list is one of classes."""
    lengths: dict[str, list[int]] = defaultdict(list)
    for shape in shapes:
        for at, length in _lists_in(shape):
            lengths[shape.form.metrics[at].tag] += [length] * min(len(shape), 2)
    for shape in shapes:
        metrics = list(shape.form.metrics)
        for at, length in reversed(_lists_in(shape)):
            seen, members = lengths[metrics[at].tag], slice(at + 1, at + 1 + length)
            del shape.slots[f"classes {at}"]
            if len(set(seen)) > 2:  # A list that grows is the history so far.
                shape.values[at] = shape.values[at + length]
                del metrics[members], shape.values[members]
            elif len(seen) > 1 or shape.form.outer or shape.form.inner:
                scores = np.array(shape.values[members])  # NaN is a class that the data does not hold.
                shape.values[at] = np.nansum(scores, axis=0) / (~np.isnan(scores)).sum(axis=0)
            else:  # Printed once, it may as well be a history, or Keras's [loss, accuracy].
                del metrics[at : members.stop], shape.values[at : members.stop]
        shape.form = shape.form._replace(metrics=tuple(metrics))


def _lists_in(shape: Shape) -> list[tuple[int, int]]:
    """The index of each metric that is a list, and its length."""
    return [(int(slot.split()[1]), int(one[0])) for slot, one in shape.slots.items() if slot.startswith("classes ")]


def refine(shape: Shape) -> list[Shape]:
    _find_outer_steps(shape)
    _find_tallies(shape)
    _drop_false_counters(shape)
    _find_unnamed_epochs(shape)
    _count_single_epochs(shape)
    for index, values in enumerate(shape.values):
        if (whole := shape.slots.pop(f"of {index}", None)) is not None:  # "Accuracy: 912/1000"
            shape.values[index] = values / whole
        elif shape.form.context.startswith("Averaged"):  # "Averaged stats: loss: 6.21 (6.50)" closes an epoch.
            shape.values[index] = shape.slots.get(f"mean {index}", values)
    return _by_item(shape)


def _find_outer_steps(shape: Shape) -> None:
    """In "iteration 2, step 50/100", a first counter that waits for the second to go round counts epochs."""
    slots = shape.slots
    inner, total = slots.pop("inner step", None), slots.pop("inner steps", None)
    if inner is None or "epoch" in slots or shape.form.bar:
        return
    waits = (np.diff(slots["step"]) == 0) & (np.diff(inner) > 0)
    if 3 * np.count_nonzero(waits) >= max(len(waits), 1):
        slots["epoch"], slots["step"] = slots["step"], inner
        if "steps" in slots:
            slots["epochs"] = slots.pop("steps")
        if total is not None:
            slots["steps"] = total


def _find_tallies(shape: Shape) -> None:
    """In "Epoch 3: 9120 / 10000", printed once an epoch and moving unevenly, the count is of right answers."""
    form, slots = shape.form, shape.slots
    if form.metrics or form.inner or form.bar or not {"epoch", "steps"} <= slots.keys() or len(shape) < 3:
        return
    uneven = len(np.unique(np.diff(slots["step"]))) > 1 and np.count_nonzero(np.diff(slots["step"])) >= len(shape) / 2
    if uneven and np.diff(slots["epoch"]).all() and not np.ptp(slots["steps"]):
        shape.form = form._replace(metrics=(Metric("value", form.split),))
        shape.values = [slots.pop("step") / slots.pop("steps")]


def _drop_false_counters(shape: Shape) -> None:
    """A number with no name is no counter if it never moves: it is a process id, or a rank."""
    for slot, word in (("step", shape.form.inner), ("epoch", shape.form.outer)):
        unnamed = slot in shape.slots and not word and f"{slot}s" not in shape.slots and not shape.form.bar
        if unnamed and len(shape) > 2 and not np.ptp(shape.slots[slot]) and shape.slots[slot][0] > (slot == "epoch"):
            del shape.slots[slot]


def _find_unnamed_epochs(shape: Shape) -> None:
    """In "[3/20] train_loss: 0.4 val_loss: 0.5", what is validated at every count is an epoch."""
    form, slots = shape.form, shape.slots
    unnamed = "steps" in slots and "epoch" not in slots and not (form.inner or form.bar)
    both_splits = len({metric.split in HELD_OUT for metric in form.metrics}) == 2
    if unnamed and both_splits and interval(slots["step"]) <= 1:
        slots["epoch"], slots["epochs"] = slots.pop("step"), slots.pop("steps")


def _count_single_epochs(shape: Shape) -> None:
    """A loop around `fit(epochs=1)` prints "Epoch 1/1" each time."""
    if len(shape) > 2 and "step" not in shape.slots and (shape.slots.get("epochs", np.zeros(1)) == 1).all():
        shape.slots["epoch"] = np.arange(1.0, len(shape) + 1)
        del shape.slots["epochs"]


def _by_item(shape: Shape) -> list[Shape]:
    """One shape for each class, client or task, where their rows take turns: "class 3 IoU: 0.4"."""
    items = shape.slots.pop("item", None)
    if items is None:
        return [shape]
    distinct, turns = np.unique(items), int(np.count_nonzero(np.diff(items)))
    if not 1 < len(distinct) <= min(_MAX_ITEMS, turns):
        return [shape]
    shapes = []
    for item in distinct:
        metrics = tuple(one._replace(tag=f"{shape.form.item} {item:.0f} {one.tag}") for one in shape.form.metrics)
        shapes.append(replace(shape.take(items == item), form=shape.form._replace(metrics=metrics)))
    return shapes
