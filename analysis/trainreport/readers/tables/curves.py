"""The columns of a table as series."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from trainreport.parsing.axis import SPLITS, Axis
from trainreport.parsing.columns import kind_of
from trainreport.parsing.curve import Curve
from trainreport.parsing.table import Column, Table
from trainreport.readers.console.parts import cut, part_starts
from trainreport.readers.console.roles import settle_roles
from trainreport.readers.detection import mark_unmeasured
from trainreport.readers.tables import shapes
from trainreport.readers.tables.writers import Writer, writer_of
from trainreport.tables.findings import Problem
from trainreport.tables.media import flat_hparams
from trainreport.tables.names import metric_key, role_of, split_and_metric
from trainreport.tables.run import Fact, Log
from trainreport.tables.scalars import PLACEHOLDER, Floats, Ints, Series

_MOST_RERUNS = 30  # A counter that returns more often than this is one that starts again each epoch.


def logs_of(table: Table, source: str, kind: str) -> list[Log]:
    """A log for each training in a table; none if it is some other table. `kind` names the format."""
    logs = []
    for labels, rows in shapes.trainings(shapes.widened(table, source)) if table.columns else []:
        writer = writer_of(rows, source)
        if writer.is_unmistakable or shapes.is_training_log(rows, source):
            for log in _reruns(writer, kind):
                log.hparams += flat_hparams(labels, source)
                logs.append(log)
    for number, log in enumerate(logs, 1):
        log.part = number if len(logs) > 1 else 0
    for log in logs[:1]:
        log.problems += [Problem(source, complaint) for complaint in table.complaints]
    return logs


def _reruns(writer: Writer, kind: str) -> list[Log]:
    """One log, or several where trainings were appended to one file."""
    log, curves = _read(writer, kind)
    if not log.series:
        return []
    starts = part_starts(curves, [])
    # In a table sorted by tag, the rows of one training do not stand together.
    if not 0 < len(starts) < _MOST_RERUNS or any(2 * len(part) <= len(curves) for part in cut(curves, starts)):
        return [log]
    tables = (writer.table.take(np.arange(*bounds)) for bounds in pairwise([0, *starts, writer.table.size]))
    return [_read(type(writer)(table, writer.source), kind)[0] for table in tables]


def _read(writer: Writer, kind: str) -> tuple[Log, list[Curve]]:
    table, axis = writer.table, Axis.of(writer.table)
    writer.correct(axis)
    first_epoch = _first_epoch(table, axis) if writer.first_epoch is None else writer.first_epoch
    axis.count_epochs(first_epoch, writer.first_step)
    curves = [
        curve
        for tag, column in table.columns.items()
        if kind_of(tag) in ("value", "clock") and tag not in axis.clocks and tag not in writer.left_out
        for curve in _curves(tag, column, axis, writer.source)
    ]
    log = Log(reader=f"{writer.name} {kind}".strip(), medium="table", framework=writer.framework, notes=axis.notes)
    log.series = [curve.series for curve in curves]
    _name_splits(log.series, writer)
    log.notes += settle_roles(curves)
    if np.isnan(axis.step).all() and np.isnan(axis.epoch).all():
        _number_rows(log, table.size)
    elif any(series.step_unit == "line" for series in log.series):
        log.notes.append("Rows with no step of their own are numbered in order.")
    if table.text_columns:
        log.notes.append(f"Columns that hold no numbers are left out: {', '.join(table.text_columns[:10])}.")
    for series in log.series:
        mark_unmeasured(series)
        _mark_skipped_validations(series)
    if axis.steps_per_epoch:
        log.facts.append(Fact("steps_per_epoch", axis.steps_per_epoch, writer.source))
    writer.finish(log)
    return log, curves


def _first_epoch(table: Table, axis: Axis) -> int:
    """0 if epoch 0 is one of training. An epoch 0 with no training loss is the evaluation before the first."""
    zero = axis.epoch == 0
    losses = [name for name in table.named("value") if role_of(name) == "loss"]
    trained = [table.columns[name] for name in losses if split_and_metric(name)[0] in (None, "train")]
    training = zero & (axis.split <= SPLITS.index("train"))
    return 0 if (any(training[column.rows].any() for column in trained) if trained else zero.any()) else 1


def _curves(tag: str, column: Column, axis: Axis, source: str) -> Iterator[Curve]:
    """A curve for each split and unit that a column's rows have."""
    splits = axis.split[column.rows]
    for code in np.flatnonzero(np.bincount(splits)):
        rows, values = column.rows[splits == code], column.values[splits == code]
        for unit, picked, step, epoch in _placings(rows, axis):
            series = Series.of(tag, source, step, values[picked], wall_time=axis.time[rows[picked]], epoch=epoch)
            series.split, series.step_unit = SPLITS[code], unit
            yield Curve(series, rows[picked])


def _placings(rows: Ints, axis: Axis) -> Iterator[tuple[str, NDArray[np.bool_], Floats | Ints, Floats]]:
    """Places rows by step where they have one, and else by epoch. Yields the unit, a mask, steps and epochs."""
    stepped = ~np.isnan(axis.step[rows])
    by_epoch = ~stepped & ~np.isnan(axis.epoch[rows])
    if stepped.any():
        yield "step", stepped, axis.step[rows[stepped]], axis.done[rows[stepped]]
    if by_epoch.any():
        logged, done = axis.epoch[rows[by_epoch]], axis.done[rows[by_epoch]]
        if np.any(logged % 1 > 0):
            yield "line", by_epoch, np.arange(1, len(done) + 1), done
        elif np.sum(np.diff(logged) == 0) >= len(logged) / 2:
            yield "line", by_epoch, np.arange(1, len(done) + 1), _spread(done)
        else:
            yield "epoch", by_epoch, logged, done
    if not stepped.any() and not by_epoch.any():
        counted = np.flatnonzero(~np.isnan(axis.step) | ~np.isnan(axis.epoch))
        if len(counted):  # A closing test score, say. It belongs where the training had got to.
            yield from _placings(counted[np.maximum(np.searchsorted(counted, rows) - 1, 0)], axis)
        else:
            peers = np.flatnonzero(axis.split == axis.split[rows[0]])
            yield "line", ~stepped, np.searchsorted(peers, rows) + 1, axis.done[rows]


def _spread(done: Floats) -> Floats:
    """Spreads the rows of each epoch evenly over it, taking the last epoch to be as long as the longest."""
    starts = np.flatnonzero(np.diff(done, prepend=np.nan) != 0)
    counts = np.diff(starts, append=len(done))
    lengths = np.append(counts[:-1], counts.max())
    return done - 1 + (np.arange(1, len(done) + 1) - np.repeat(starts, counts)) / np.repeat(lengths, counts)


def _name_splits(all_series: list[Series], writer: Writer) -> None:
    for series in all_series:
        named, series.metric = split_and_metric(series.tag)
        if re.match(writer.validation, series.tag):
            named, series.metric = "val", series.metric.removeprefix("metrics/")
        series.split = named or series.split
    # A plain name is training, unless the table spells out "train" elsewhere: then `accuracy` could be either.
    spelt_out = any(split_and_metric(series.tag)[0] == "train" for series in all_series)
    held_out = {metric_key(series.metric) for series in all_series if series.split in ("val", "test")}
    all_plain = not any(series.split for series in all_series) and any(
        role_of(one.metric) == "loss" for one in all_series
    )
    for series in all_series:
        unsure = role_of(series.metric) in ("score", "error") and not (writer.framework or all_plain)
        if metric_key(series.metric) in held_out or not (unsure or (spelt_out and role_of(series.metric) == "loss")):
            series.split = series.split or "train"


def _number_rows(log: Log, rows: int) -> None:
    """With no counter, rows that pair training with validation are epochs, as in a Keras history."""
    if any(series.split in ("val", "test") and 2 * len(series) >= rows for series in log.series):
        for series in log.series:
            series.step_unit, series.epoch = "epoch", series.step.astype(np.float64)
        log.notes.append("The table has no counter, so its rows are taken to be epochs.")
    else:
        log.notes.append("The table has no counter, so its rows are numbered in order.")


def _mark_skipped_validations(series: Series) -> None:
    """NaN between validations that come at a steady interval means "not validated"."""
    measured = np.flatnonzero(~np.isnan(series.value))
    if series.split in ("val", "test") and 1 < len(measured) <= len(series) / 2 + 1:
        interval = int(np.median(np.diff(measured)))
        if interval > 1:
            unmeasured = np.isnan(series.value)
            unmeasured[measured[-1] + interval :: interval] = False  # A validation was due there, and gave NaN.
            series.state[unmeasured] = PLACEHOLDER
