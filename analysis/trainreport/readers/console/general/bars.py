"""Progress bars show running values, thousands of times. Only some of their redraws are points."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from trainreport.readers.console.general.epochs import Epochs
from trainreport.readers.console.general.shapes import Shape
from trainreport.tables.names import metric_key, split_and_metric
from trainreport.tables.scalars import Floats
from trainreport.tables.vocabulary import HELD_OUT

Mask = NDArray[np.bool_]


def settle_bars(shapes: list[Shape], epochs: Epochs) -> list[Shape]:
    """Keeps the last redraw of each epoch's bar or, where one bar spans the training, the last at each step."""
    bars = [shape for shape in shapes if shape.form.bar and any((one % 1).any() for one in shape.values)]
    settled = [shape for shape in shapes if not shape.form.bar]
    printed = {measure for shape in settled for measure in _measures(shape)}
    bars = [shape for shape in bars if not (_is_part_of_an_evaluation(shape) and _measures(shape) <= printed)]
    for held_out in (False, True):
        if group := [shape for shape in bars if (shape.form.split in HELD_OUT) == held_out]:
            settled += _Bars(group, epochs).settled(held_out)
    return sorted((shape for shape in settled if len(shape)), key=lambda shape: shape.rows[0])


def _measures(shape: Shape) -> set[tuple[str | None, str]]:
    return {(metric.split, metric_key(split_and_metric(metric.tag)[1])) for metric in shape.form.metrics}


def _is_part_of_an_evaluation(shape: Shape) -> bool:
    """Saved output may keep only an early redraw, whose value is that of a few batches."""
    if any(one.split not in HELD_OUT for one in shape.form.metrics) or not {"step", "steps"} <= shape.slots.keys():
        return False
    return bool((shape.slots["step"] < shape.slots["steps"] / 2).all())


class _Bars:
    """The redraws of several shapes, in file order."""

    def __init__(self, shapes: list[Shape], epochs: Epochs) -> None:
        self.shapes = shapes
        rows = np.concatenate([shape.rows for shape in shapes])
        self.order = np.argsort(rows, kind="stable")
        self.step, self.total = self._slot("step"), self._slot("steps")
        self.has_epochs = len(epochs) > 0
        own = self._slot("completed")
        self.epoch = np.where(own >= 0, own, epochs.at(rows[self.order])[1]) if self.has_epochs else own
        # Keras adds the validation scores to the last redraw. Whatever follows under that epoch is `evaluate()`.
        self.closes = self._per_row([np.full(len(shape), _closes_epoch(shape)) for shape in shapes])

    def settled(self, held_out: bool) -> list[Shape]:
        new_epoch = np.diff(self.epoch, prepend=np.nan) != 0
        new_bar = new_epoch | (np.diff(self.step, prepend=0) < 0) | (np.diff(self.total, prepend=0) != 0)
        # A bar of unknown length learns it as it ends.
        new_bar[1:] &= ~((self.total[:-1] < 0) & (np.diff(self.step) >= 0) & ~new_epoch[1:])
        new_bar[1:] |= self.closes[:-1] & ~self.closes[1:] & (self.step[:-1] >= self.total[:-1])
        no_redraws_kept = (self.step >= self.total).all() and (self.total > 0).all()
        if no_redraws_kept and not self.has_epochs:
            new_bar[1:] |= np.diff(self._per_row([shape.values[0] for shape in self.shapes])) != 0
        last = np.append(new_bar[1:], True)
        whole = last & (self.step >= self.total)
        # A bar that goes on through the epochs does not start again.
        spanning = last.sum() == 1 or not (np.diff(self.step) <= 0)[last[:-1]].any()
        spanning &= self.shapes[0].form.bar == "tqdm" or not self.has_epochs  # Keras shows the epoch's mean so far.
        if (spanning or not whole.any()) and not held_out and not self.closes.any() and np.ptp(self.step):
            return self._picked(last | np.append(np.diff(self.step) != 0, True), keep_steps=True)
        last[-1] = (whole[-1] and not self._stops_in_validation()) or held_out or not last[:-1].any()
        if held_out or not self.has_epochs:
            return self._picked(last)
        training = self._training_bars(new_epoch, last, whole)
        others = last & whole & ~training & ~self.closes
        split = "val" if len(np.unique(self.epoch[others])) > 1 else "test"
        return self._picked(training) + [shape.with_split(split) for shape in self._picked(others)]

    def _stops_in_validation(self) -> bool:
        """Whether the last epoch alone lacks the validation scores that close each of the others."""
        if not (self.has_epochs and self.closes.any()):
            return False
        return bool(np.setdiff1d(self.epoch, self.epoch[self.closes]).tolist() == [self.epoch[-1]])

    def _training_bars(self, new_epoch: Mask, last: Mask, whole: Mask) -> Mask:
        """Of the bars of an epoch, the one with validation scores, or else the first."""
        ends = np.flatnonzero(last)
        epoch = np.cumsum(new_epoch)[ends]
        by_merit = np.lexsort((ends, ~self.closes[ends], ~(whole & self.closes)[ends], epoch))
        chosen = np.zeros(len(last), bool)
        chosen[ends[by_merit][np.diff(epoch[by_merit], prepend=0) != 0]] = True
        return chosen

    def _per_row(self, columns: list[np.ndarray]) -> np.ndarray:
        return np.concatenate(columns)[self.order]

    def _slot(self, name: str) -> Floats:
        return self._per_row([shape.slots.get(name, np.full(len(shape), -1.0)) for shape in self.shapes])

    def _picked(self, chosen: Mask, keep_steps: bool = False) -> list[Shape]:
        unsorted = np.zeros(len(chosen), bool)
        unsorted[self.order] = chosen
        masks = np.split(unsorted, np.cumsum([len(shape) for shape in self.shapes]))
        shapes = [shape.take(mask) for shape, mask in zip(self.shapes, masks, strict=False)]
        if not keep_steps:
            for shape in shapes:
                del shape.slots["step"]
                shape.slots["bar length"] = shape.slots.pop("steps", np.full(len(shape), np.nan))
        # The words before a bar often change as it goes, so they cannot tell bars apart.
        return [replace(shape, form=shape.form._replace(context="")) for shape in shapes]


def _closes_epoch(shape: Shape) -> bool:
    return any(metric.split == "val" for metric in shape.form.metrics)
