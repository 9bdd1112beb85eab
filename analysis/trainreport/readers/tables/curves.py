"""The columns of a table as series."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from trainreport.frameworks import HOME_MADE, frameworks
from trainreport.frameworks.base.framework import Framework
from trainreport.parsing.columns import kind_of
from trainreport.parsing.curve import Curve
from trainreport.parsing.detection import mark_unmeasured
from trainreport.parsing.first_epoch import first_epoch
from trainreport.parsing.positions import SPLITS, RowPositions
from trainreport.parsing.table import Column, Table
from trainreport.parsing.trainings import cut, mark_closing, training_starts
from trainreport.readers.tables import shapes
from trainreport.tables.findings import Problem
from trainreport.tables.media import flat_hparams
from trainreport.tables.names import role_of, split_and_metric
from trainreport.tables.run import Fact, Log
from trainreport.tables.scalars import PLACEHOLDER, Floats, Ints, Series


def logs_of(table: Table, source: str, kind: str, named: bool) -> list[Log]:
    """A log for each training in a table; none if it is some other table, unless the user `named` its file."""
    logs = []
    table = next((known for one in frameworks() if (known := one.translate_table(table))), table)
    for labels, rows in shapes.trainings(shapes.widened(table, source)) if table.columns else []:
        framework = next((one for one in frameworks() if one.wrote_table(rows, source)), HOME_MADE)
        if (framework.name and not framework.common_columns) or shapes.is_training_log(rows, source, named):
            for log in _reruns(rows, source, framework, kind):
                log.hparams += flat_hparams(labels, source)
                logs.append(log)
    for number, log in enumerate(logs, 1):
        log.part = number if len(logs) > 1 else 0
    for log in logs[:1]:
        log.problems += [Problem(source, complaint) for complaint in table.complaints]
    return logs


def _reruns(table: Table, source: str, framework: Framework, kind: str) -> list[Log]:
    """One log, or several where trainings were appended to one file."""
    log, curves = _read(table, source, framework, kind)
    if not log.series:
        return []
    answers = training_starts(curves, [])
    starts = [answer.value for answer in answers]
    # In a table sorted by tag, the rows of one training do not stand together.
    if not starts or all(2 * len(part) <= len(curves) for part in cut(curves, starts)):
        return [log]
    parts = (table.take(np.arange(*bounds)) for bounds in pairwise([0, *starts, table.size]))
    logs = [_read(part, source, framework, kind)[0] for part in parts]
    for log, answer in zip(logs, answers[:1] + answers, strict=True):
        log.decisions.append(answer.decision("restart", source))
    return logs


def _read(table: Table, source: str, framework: Framework, kind: str) -> tuple[Log, list[Curve]]:
    axis = RowPositions.of(table)
    framework.correct_axis(table, axis)
    first = first_epoch(framework.first_epoch, _lowest_trained_epoch(table, axis))
    axis.count_epochs(first.value, framework.first_step)
    curves = [
        curve
        for tag, column in table.columns.items()
        if kind_of(tag) in ("value", "clock") and tag not in axis.clocks and tag not in framework.other_columns
        for curve in _curves(tag, column, axis, source)
    ]
    reader = f"{framework.title} {kind}".strip()
    log = Log(reader=reader, medium="table", framework=framework.name or None, notes=axis.notes)
    log.series, log.hparams = [curve.series for curve in curves], flat_hparams(table.settings, source)
    if np.isnan(axis.step).all() and np.isnan(axis.epoch).all():
        _number_rows(log, table.size)
    elif any(series.step_unit == "line" for series in log.series):
        log.notes.append("Rows with no step of their own are numbered in order.")
    if not np.isnan(axis.epoch).all():
        log.decisions.append(first.decision("first epoch", source))
    if table.text_columns:
        log.notes.append(f"Columns that hold no numbers are left out: {', '.join(table.text_columns[:10])}.")
    if curves:
        mark_closing(curves)
    for series in log.series:
        mark_unmeasured(series)
        _mark_skipped_validations(series)
    log.facts += _facts(table, axis, source)
    framework.finish_table(table, source, log)
    return log, curves


def _facts(table: Table, axis: RowPositions, source: str) -> Iterator[Fact]:
    """The length of an epoch, and the planned length where a column repeats it in every row."""
    if axis.steps_per_epoch:
        yield Fact("steps_per_epoch", axis.steps_per_epoch, source)
    for name in table.named("ignored"):
        plan, values = re.fullmatch(r"(?i)(?:max|total)[_ ](epoch|step|iter)s?", name), table.columns[name].values
        if plan and 0 < values[0] == values[-1] < 1e15:
            yield Fact("total_epochs" if plan[1].lower() == "epoch" else "total_steps", float(values[0]), source)


def _lowest_trained_epoch(table: Table, axis: RowPositions) -> float:
    """The lowest with a training loss, or the lowest of all in a table that has no such column."""
    losses = [name for name in table.named("value") if role_of(name) == "loss"]
    trained = [table.columns[name].rows for name in losses if split_and_metric(name)[0] in (None, "train")]
    rows = np.concatenate(trained) if trained else np.arange(table.size)
    rows = rows[axis.split[rows] <= SPLITS.index("train")] if trained else rows
    has_stepped = (axis.step[axis.epoch == 0] > 1).any()  # Then epoch 0 trained, even if its loss is missing.
    return 0 if has_stepped or (axis.epoch[rows] == 0).any() else 1


def _curves(tag: str, column: Column, axis: RowPositions, source: str) -> Iterator[Curve]:
    """A curve for each split and unit that a column's rows have."""
    splits = axis.split[column.rows]
    for code in np.flatnonzero(np.bincount(splits)):
        rows, values = column.rows[splits == code], column.values[splits == code]
        for unit, picked, step, epoch in _placings(rows, axis):
            series = Series.of(tag, source, step, values[picked], wall_time=axis.time[rows[picked]], epoch=epoch)
            series.split, series.step_unit = SPLITS[code], unit
            yield Curve(series, rows[picked])


def _placings(rows: Ints, axis: RowPositions) -> Iterator[tuple[str, NDArray[np.bool_], Floats | Ints, Floats]]:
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


def _number_rows(log: Log, rows: int) -> None:
    """With no counter, rows that pair training with validation are epochs, as in a Keras history."""
    validates = any((series.split or split_and_metric(series.tag)[0]) == "val" for series in log.series)
    if (rows > 1 or validates) and any(series.held_out and 2 * len(series) >= rows for series in log.series):
        for series in log.series:
            series.step_unit, series.epoch = "epoch", series.step.astype(np.float64)
        log.notes.append("The table has no counter, so its rows are taken to be epochs.")
    else:
        log.notes.append("The table has no counter, so its rows are numbered in order.")


def _mark_skipped_validations(series: Series) -> None:
    """NaN between validations that come at a steady interval means "not validated"."""
    measured = np.flatnonzero(~np.isnan(series.value))
    if series.held_out and 1 < len(measured) <= len(series) / 2 + 1:
        interval = int(np.median(np.diff(measured)))
        if interval > 1:
            unmeasured = np.isnan(series.value)
            unmeasured[measured[-1] + interval :: interval] = False  # A validation was due there, and gave NaN.
            series.state[unmeasured] = PLACEHOLDER
