"""Gives every row of a stream a rising step and its epochs completed, from whatever counters the log has."""

from dataclasses import dataclass, replace

import numpy as np

from trainreport.parsing.curve import MAX_STEP
from trainreport.parsing.trainings import goes_round
from trainreport.readers.console.general import labels
from trainreport.readers.console.general.epochs import Epochs
from trainreport.readers.console.general.streams import Stream
from trainreport.tables.names import is_reward
from trainreport.tables.scalars import Floats, interval
from trainreport.tables.vocabulary import EPOCH_WORDS


@dataclass(eq=False)
class Placement:
    stream: Stream
    step: np.ndarray
    unit: str
    epoch: Floats | None
    per_epoch: float | None = None  # Set where the log's counter starts again with each epoch.

    def __post_init__(self) -> None:
        self.step = np.minimum(self.step, MAX_STEP, out=np.empty(len(self.step), np.int64), casting="unsafe")


class Placer:
    """Place the training streams that count steps first: the others go by them."""

    def __init__(self, epochs: Epochs) -> None:
        self.epochs = epochs
        self.counting: list[Placement] = []

    def place(self, stream: Stream) -> Placement:
        if "step" not in stream.slots:
            return self._without_steps(stream)
        axis = self._with_steps(stream)
        if axis.unit in ("step", "sample") and len(stream) > 1 and not stream.held_out and _is_training(stream):
            self.counting.append(axis)
        return axis

    def counts_own_batches(self, stream: Stream) -> bool:
        """Whether a held-out stream's counter runs through the evaluation's batches, not the training's."""
        if not stream.held_out or "step" not in stream.slots:
            return False
        step = stream.slots["step"]
        goes_back = bool((np.diff(step) <= 0).any())
        if not self.counting:
            logged = self._epoch_of(stream)[0]
            return goes_back and logged is not None and _restarts(step, logged)
        training = max(self.counting, key=lambda axis: len(axis.step)).stream
        if "steps" in stream.slots and "steps" in training.slots:
            return not np.isin(stream.slots["steps"], training.slots["steps"]).any() and (
                goes_back or not _keeps_pace(stream, training)
            )
        return goes_back and not _keeps_pace(stream, training)

    def _epoch_of(self, stream: Stream) -> tuple[Floats, Floats] | tuple[None, None]:
        if "epoch" in stream.slots:
            return stream.slots["epoch"], stream.slots["completed"]
        return self.epochs.at(stream.rows, stream.held_out) if len(self.epochs) else (None, None)

    def _outer_unit(self, stream: Stream) -> str:
        return EPOCH_WORDS.get(stream.form.outer, "epoch") if "epoch" in stream.slots else self.epochs.unit

    def _by_epoch(self, stream: Stream, logged: Floats, completed: Floats) -> Placement:
        unit = self._outer_unit(stream)
        return Placement(stream, logged, unit, completed if unit == "epoch" else None)

    def _with_steps(self, stream: Stream) -> Placement:
        step, total = stream.slots["step"], stream.slots.get("steps")
        unit = "sample" if _counts_samples(stream) else "step"
        logged, completed = self._epoch_of(stream)
        if logged is None or completed is None:
            laps = _laps(stream)
            return Placement(stream, step, unit, None) if laps is None else self._within_epochs(stream, laps, unit)
        if (completed % 1).any():
            return Placement(stream, step, unit, completed)
        if not stream.form.inner and "epoch" not in stream.slots and (step == logged).all():
            return self._by_epoch(stream, logged, completed)
        turns, in_epochs = np.diff(logged) != 0, self._outer_unit(stream) == "epoch"
        restarts = _restarts(step, logged) if turns.any() else total is not None
        unfinished = total is not None and (step < total).all() and total.max() > 1
        # "epoch: 7 step: 437" gives the length of an episode, which falls about as often as it rises.
        wanders = 4 * np.count_nonzero((np.diff(step) < 0) & (np.diff(logged) > 0)) > len(turns)
        if len(stream) > 1 and turns.all() and not unfinished and (restarts or wanders or not in_epochs):
            return self._by_epoch(stream, logged, completed)
        if restarts:
            axis = self._within_epochs(stream, completed, unit)
            return axis if in_epochs else replace(axis, epoch=None, per_epoch=None)
        return Placement(stream, step, unit, _spread(step, completed) if in_epochs else None)

    def _within_epochs(self, stream: Stream, completed: Floats, unit: str) -> Placement:
        step, total = stream.slots["step"], stream.slots.get("steps")
        shared = next((axis.per_epoch for axis in self.counting if axis.per_epoch and axis.unit == unit), None)
        if total is not None and (longest := float(np.nan_to_num(total).max())) >= max(step.max(), 1):
            length = longest
        elif shared and shared >= step.max():
            length = shared
        else:  # The log does not say, so the epoch is taken to end with the last step that it prints.
            length = max(float(step.max()) + (interval(step) if step.min() == 0 else 0), 1)
        # In place, since these arrays may have ten million rows.
        epoch = step / (length if total is None else np.where((total >= step) & (total > 0), total, length))
        rising = completed - 1
        epoch += np.maximum(rising, 0, out=rising)
        rising *= length
        rising += step
        return Placement(stream, rising, unit, epoch, length)

    def _without_steps(self, stream: Stream) -> Placement:
        logged, completed = self._epoch_of(stream)
        fractional = completed is not None and bool((completed % 1).any())
        if logged is not None and completed is not None and not fractional and _mostly_moves(logged):
            return self._by_epoch(stream, logged, completed)
        if borrowed := self._borrowed(stream):
            return borrowed
        order = np.arange(1.0, len(stream) + 1)
        if completed is None or self._outer_unit(stream) != "epoch":
            once_a_bar = "bar length" in stream.slots and len(stream) > 1
            return Placement(stream, order, "epoch", order) if once_a_bar else Placement(stream, order, "line", None)
        return Placement(stream, order, "line", completed if fractional else _spread(order, completed))

    def _borrowed(self, stream: Stream) -> Placement | None:
        """The steps of the counting stream whose rows come closest before this one's."""
        options = []
        for axis in self.counting:
            index = np.searchsorted(axis.stream.rows, stream.rows, "right") - 1
            if _mostly_moves(index) and index[-1] >= 0:
                options.append((np.median((stream.rows - axis.stream.rows[index])[index >= 0]), index, axis))
        if not options:
            return None
        _, index, axis = min(options, key=lambda option: option[0])
        start = max(axis.step[0] - interval(axis.step), 0)
        epoch = None if axis.epoch is None else np.where(index >= 0, axis.epoch[index], np.floor(axis.epoch[0]))
        return Placement(stream, np.where(index >= 0, axis.step[index], start), axis.unit, epoch)


def last_of_each_pass(stream: Stream) -> Stream:
    """One row for each evaluation: the last batch's, with the mean over all batches where that is printed."""
    step, total = stream.slots["step"], stream.slots.get("steps")
    last = np.append(np.diff(step) <= 0, True)
    if total is not None and last[:-1].any() and step[-1] < step[last][-2]:
        last[-1] = False  # The log stops inside it.
    passes = stream.take(last)
    slots = {name: column for name, column in passes.slots.items() if name not in ("step", "steps")}
    return replace(passes, slots=slots, values=passes.values | passes.means)


def _restarts(step: Floats, epoch: Floats) -> bool:
    """Whether the step goes back at most changes of epoch."""
    at_turns = np.diff(step)[np.diff(epoch) != 0]
    return bool(2 * np.count_nonzero(at_turns <= 0) > len(at_turns))


def _is_training(stream: Stream) -> bool:
    return bool(stream.form.inner) or any(labels.is_quality(metric.tag) for metric in stream.values)


def _mostly_moves(counter: np.ndarray) -> bool:
    stays = np.diff(counter) == 0
    # A closing evaluation often shares the place of the last regular one.
    return bool(stays[:-1].sum() <= len(counter) // 5 and (len(counter) == 1 or not stays.all()))


def _keeps_pace(stream: Stream, training: Stream) -> bool:
    index = np.maximum(np.searchsorted(training.rows, stream.rows, "right") - 1, 0)
    lead = stream.slots["step"] - training.slots["step"][index]
    return bool(((lead >= -1) & (lead <= interval(training.slots["step"]) + 1)).mean() > 0.6)


def _counts_samples(stream: Stream) -> bool:
    """A counter with no name that rises by whole batches, as in "[6400/60000]"."""
    if stream.form.inner or stream.form.bar or "steps" not in stream.slots:
        return False
    rise = interval(stream.slots["step"])
    return rise >= 64 and rise % 32 == 0


def _laps(stream: Stream) -> Floats | None:
    """Numbers the epochs of a log that only shows them by its counter starting again while the loss carries on."""
    step = stream.slots["step"]
    starts = np.flatnonzero(np.diff(step) < 0) + 1
    if not len(starts) or step[starts].max() > step[0] + interval(step):
        return None
    # A reward may end where it began, so it cannot show that one training goes on.
    judged = [metric for metric in stream.values if labels.is_quality(metric.tag)]
    if judged and (is_reward(judged[0].tag) or not goes_round(step, stream.values[judged[0]], starts)):
        return None
    if not judged and np.ptp(step[starts - 1]) > interval(step):
        return None
    return np.cumsum(np.diff(step, prepend=np.inf) < 0).astype(float)


def _spread(step: Floats, completed: Floats) -> Floats:
    """Epochs completed at each step, taking each epoch to end at its last row."""
    turn = np.diff(completed, prepend=np.nan) != 0
    firsts = np.flatnonzero(turn)
    if len(firsts) == len(step):
        return completed
    if len(firsts) == 1:
        return np.full(len(step), np.nan)  # Nothing shows how long an epoch is.
    begins = np.maximum(step[firsts] - interval(step), 0)
    lengths = step[np.append(firsts[1:], len(step)) - 1] - begins
    lengths[-1] = max(lengths[-2:])  # The last may be cut short.
    # In place, since a long log has tens of millions of rows.
    counts = np.diff(firsts, append=len(step))
    done = step - begins.repeat(counts)
    done /= np.maximum(lengths, 1).repeat(counts)
    done.clip(0, 1, out=done)
    done += (completed[firsts] - 1).repeat(counts)
    return done
