"""The reader for logs that nobody has seen: any rows in which named numbers recur.

Rows are read into forms (`template`), gathered into arrays (`shapes`), joined where they print the same series
(`streams`), given steps and epochs (`axes`), and sifted (`choice`).
"""

from dataclasses import dataclass, field

import numpy as np

from trainreport.parsing.curve import BAR, LAST_BATCH, Curve
from trainreport.readers.console.general import choice, labels, repeats
from trainreport.readers.console.general.axes import Placement, Placer, last_of_each_pass
from trainreport.readers.console.general.bars import settle_bars
from trainreport.readers.console.general.epochs import Epochs, find_epochs
from trainreport.readers.console.general.forms import Metric
from trainreport.readers.console.general.phases import apply_phases, by_totals, carry_splits
from trainreport.readers.console.general.refine import refine, settle_lists, with_titles
from trainreport.readers.console.general.shapes import Shape
from trainreport.readers.console.general.streams import Stream, join_shapes
from trainreport.tables.decisions import Decision
from trainreport.tables.names import split_in
from trainreport.tables.scalars import REPEATED, Floats, Ints, Series

_MAX_SINGLES = 500


@dataclass
class Reading:
    curves: list[Curve] = field(default_factory=list)
    shows_training: bool = False
    doubt: str = "no loss or score recurs in it"  # Why it shows none.
    facts: list[tuple[str, float, int]] = field(default_factory=list)  # Name, value and row.
    fold_starts: list[int] = field(default_factory=list)  # Rows.
    folds: list[Shape] = field(default_factory=list)  # The lines that count folds or seeds.
    notes: list[str] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)


def read_shapes(shapes: list[Shape], source: str, declared_first_epoch: int | None) -> Reading:
    reading = Reading(
        fold_starts=_fold_starts(shapes), folds=[one for one in shapes if one.form.part in ("fold", "seed")]
    )
    settle_lists(shapes)
    shapes = [refined for shape in with_titles(shapes) for refined in refine(shape)]
    epochs = find_epochs(shapes, declared_first_epoch)
    bars_alone = [shape for shape in shapes if shape.form.bar and not shape.form.metrics and shape.form.split]
    shapes = carry_splits(apply_phases(by_totals(settle_bars(shapes, epochs) + bars_alone), epochs))
    streams = _step_headings(shapes) + join_shapes(shapes, epochs)
    start = _start(streams, epochs)
    for stream in sorted(streams, key=len):  # The longest has the last word on why the text is no log.
        answers = {metric: choice.is_curve(choice.Candidate(stream, metric, start)) for metric in stream.values}
        stream.values = {metric: values for metric, values in stream.values.items() if answers[metric].value}
        for metric, answer in answers.items():
            verdict = choice.shows_training(choice.Candidate(stream, metric, start)) if answer.value else answer
            reading.doubt = reading.doubt if verdict.value else verdict.reason
    streams = choice.without_closing_lists(streams)
    placer = Placer(epochs)
    for stream in sorted(streams, key=lambda one: ("step" not in one.slots, one.held_out, -len(one))):
        if stream.values or not stream.form.metrics:
            reading.shows_training |= any(
                choice.shows_training(choice.Candidate(stream, metric, start)).value for metric in stream.values
            )
            _add_stream(reading, stream, placer, source)
    if epochs.unit == "epoch":
        reading.facts += _changes("total_epochs", epochs.totals, epochs.rows)
        reading.decisions += [epochs.first.decision("first epoch", source)] if len(epochs) else []
    singles = [curve for curve in reading.curves if len(curve.rows) == 1]
    if len(singles) > _MAX_SINGLES:  # Free text before a number makes a new name each time.
        reading.curves = [curve for curve in reading.curves if len(curve.rows) > 1]
        _note(reading, f"{len(singles):,} names with one value each were left out.")
    reading.curves = _without_summarised(reading.curves)
    return reading


def _add_stream(reading: Reading, stream: Stream, placer: Placer, source: str) -> None:
    original = repeats.originals(stream) if stream.values else None
    fresh = stream if original is None else stream.take(original == np.arange(len(stream)))
    label = BAR if stream.form.bar else stream.form.context
    if placer.counts_own_batches(fresh):
        stream = fresh = last_of_each_pass(fresh)
        original, label = None, BAR if stream.form.bar else LAST_BATCH
        _note(reading, "Of the lines printed during each evaluation, only the last is a point.")
    axis = placer.place(fresh)
    if axis.unit == "line" and 1 < len(fresh) < 4 and not (stream.held_out or stream.form.wanted) and reading.curves:
        return  # A few closing scores that happen to share a name.
    reading.shows_training |= axis.unit != "line" and choice.follows_headings(fresh)
    step, epoch = axis.step, np.full(len(fresh), np.nan) if axis.epoch is None else axis.epoch
    state = np.full(len(stream), 0 if stream.other_rank is None else REPEATED, np.uint8)
    if original is not None:
        repeated = original != np.arange(len(stream))
        index = (np.cumsum(~repeated) - 1)[original]
        step, epoch, state[repeated] = step[index], epoch[index], REPEATED
    time = stream.slots["time"] if "time" in stream.slots else np.broadcast_to(np.nan, len(stream))
    for metric, values in stream.values.items():
        series = Series(metric.tag, step, values, time, epoch, state.copy(), [source], [0], step_unit=axis.unit)
        series.split, series.record = _stated_split(stream, metric), int(stream.rows[0]) + 1
        rank = "" if stream.other_rank is None else f"rank {stream.other_rank}"
        reading.curves.append(Curve(series, stream.rows, rank or label))
    if any(labels.is_quality(metric.tag) for metric in stream.values) and stream.other_rank is None:
        _describe(reading, axis)


def _stated_split(stream: Stream, metric: Metric) -> str | None:
    """In "loss 0.3 | Val Loss 0.4 | lr 0.1 | time 5s", the word "Val" does not reach the rate and the time."""
    role = labels.role_of(metric.tag)
    times_training = role == "resource" and stream.has_training_loss and not split_in(metric.tag)
    return "train" if role == "lr" or times_training else metric.split


def _describe(reading: Reading, axis: Placement) -> None:
    """Adds what an axis shows of the training's length, and what was guessed to make it."""
    stream = axis.stream
    if axis.unit == "line" and len(stream) > 1:
        _note(reading, "Some lines have no counter of their own, so their points are numbered in order.")
    if stream.held_out:
        # "step:250/1000 val_loss:3.1" may be the only line with a metric. Training lines are described first.
        is_first = not any(name == "total_steps" for name, _, _ in reading.facts)
        if is_first and axis.unit == "step" and not axis.per_epoch and "steps" in stream.slots and stream.form.inner:
            reading.facts += _changes("total_steps", stream.slots["steps"], stream.rows)
        return
    if axis.per_epoch and "steps" not in stream.slots:
        _note(reading, f"The log's counter restarts each epoch. An epoch is taken to be {axis.per_epoch:,.0f} steps.")
    elif axis.per_epoch:
        reading.facts.append((f"{axis.unit}s_per_epoch", axis.per_epoch, int(stream.rows[0])))
    elif axis.unit == "step" and "steps" in stream.slots:
        reading.facts += _changes("total_steps", stream.slots["steps"], stream.rows)


def _note(reading: Reading, sentence: str) -> None:
    if sentence not in reading.notes:
        reading.notes.append(sentence)


def _changes(name: str, totals: Floats, rows: Ints) -> list[tuple[str, float, int]]:
    known = np.flatnonzero(totals > 0)
    changed = known[np.diff(totals[known], prepend=0) != 0][:1000]
    return [(name, float(totals[at]), int(rows[at])) for at in changed]


def _step_headings(shapes: list[Shape]) -> list[Stream]:
    """Rows such as "Iteration 100" that only say where training is."""
    return [
        Stream(shape.form, shape.rows, shape.slots, {}, {})
        for shape in shapes
        if shape.form.inner and not shape.form.metrics and not shape.form.bar and _mostly_rises(shape.slots["step"])
    ]


def _mostly_rises(step: Floats) -> bool:
    return bool(2 * np.count_nonzero(np.diff(step) > 0) >= len(step))


def _start(streams: list[Stream], epochs: Epochs) -> int | None:
    counting = [one.rows[0] for one in streams if len(one) > 1 and (one.form.inner or one.form.bar)]
    return min([*epochs.rows[:1], *counting], default=None)


def _fold_starts(shapes: list[Shape]) -> list[int]:
    folds = [shape for shape in shapes if "part" in shape.slots]
    return [int(row) for shape in folds for row in shape.rows[1:][np.diff(shape.slots["part"]) != 0]]


def _without_summarised(curves: list[Curve]) -> list[Curve]:
    """A bar's last redraw, or an evaluation's last batch, adds nothing where the same metric is printed after each."""
    partial = (BAR, LAST_BATCH)
    printed = {(one.series.tag, one.series.split, len(one.rows)) for one in curves if one.label not in partial}
    return [
        one
        for one in curves
        if one.label not in partial
        # The log may stop inside a bar.
        or printed.isdisjoint((one.series.tag, one.series.split, len(one.rows) - cut) for cut in (0, 1))
    ]
