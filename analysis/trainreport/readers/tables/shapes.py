"""Brings a table to one shape: a column for each metric, oldest row first, and one training at a time."""

import posixpath
import re
from dataclasses import replace

import numpy as np

from trainreport import limits
from trainreport.parsing.columns import (
    COUNTER_KINDS,
    describes_a_sample,
    is_surely_a_curve,
    is_training_metric,
    kind_of,
)
from trainreport.parsing.curve import MAX_STEP
from trainreport.parsing.table import Column, Table
from trainreport.tables.names import role_of, split_and_metric
from trainreport.tables.scalars import Floats

_FALLING_ROWS = 5
_NOISE_ROWS = 50  # So many are enough to tell a curve from noise.
_MOST_FALLS = 0.3  # The share of rows at which the counter may go back. A table of a sweep's results has about half.
_LOG_NAME = re.compile(r"log|metric|history|progress|loss|scalar|curve", re.IGNORECASE)


def widened(table: Table, source: str) -> Table:
    """A table of tags and values, as a column for each tag. TensorBoard's export has its one tag in the file name."""
    value = next((name for name in table.columns if name.lower() in ("value", "metric_value", "scalar")), None)
    if value is None:
        return table
    columns, cells = dict(table.columns), table.columns[value]
    if tag := next(iter(table.named("tag")), None):
        codes = table.dense(tag)[cells.rows]
        order = np.argsort(codes, kind="stable")
        bounds = np.searchsorted(codes[order], np.arange(len(table.labels[tag]) + 1))
        for name, start, end in zip(table.labels[tag], bounds, bounds[1:], strict=False):
            if end > start and kind_of(name) == "value":
                columns[name] = Column(cells.rows[order[start:end]], cells.values[order[start:end]])
    elif len(columns) <= 3 and table.named("clock") and table.named("step"):
        stem = re.sub(r"(?:\.(?:csv|tsv|json|txt|gz))+$", "", posixpath.basename(source), flags=re.IGNORECASE)
        columns[stem.rpartition("-tag-")[2] or "tag"] = cells
    else:
        return table
    del columns[value]
    return replace(table, columns=columns)


def trainings(table: Table) -> list[tuple[dict[str, str], Table]]:
    """The rows of each run, fold or seed, with the labels that pick them."""
    if exported := _exported_runs(table):
        return [({"run": run}, replace(table, columns=columns)) for run, columns in exported.items()]
    names = [name for name in table.named("group") if len(table.labels[name]) > 1]
    if not names:
        return [({}, _oldest_first(table))]
    keys, which = np.unique(np.nan_to_num([table.dense(name) for name in names], nan=-1), axis=1, return_inverse=True)
    if keys.shape[1] > table.size / 2:
        return []  # One row for each run: a sweep's results.
    if keys.shape[1] > limits.MAX_TRAININGS:
        table.complaints.append(f"holds {keys.shape[1]:,} trainings; only the first {limits.MAX_TRAININGS:,} were read")
    return [
        (
            {name: table.labels[name][int(code)] for name, code in zip(names, key, strict=True) if code >= 0},
            _oldest_first(table.take(np.flatnonzero(which == at))),
        )
        for at, key in enumerate(keys.T[: limits.MAX_TRAININGS])
    ]


def _exported_runs(table: Table) -> dict[str, dict[str, Column]]:
    """The columns of each run in a chart exported from Weights & Biases: "RUN - METRIC", with __MIN and __MAX."""
    own = [name for name in table.columns if " - " in name and table.has(f"{name}__MIN")]
    shared = {name: column for name, column in table.columns.items() if " - " not in name}
    runs: dict[str, dict[str, Column]] = {}
    for name in own:
        run, _, metric = name.rpartition(" - ")
        if kind_of(metric) == "value":
            runs.setdefault(run, dict(shared))[metric] = table.columns[name]
    return runs


def is_training_log(table: Table, source: str, named: bool) -> bool:
    values = table.named("value")
    counters = _counters(table)
    if named and values and table.size > 1:
        return True
    if not counters:
        known = sum(map(is_training_metric, values))
        return any(map(is_surely_a_curve, values)) and known > len(values) / 2 and not _compares_things(table)
    if any(map(describes_a_sample, values)) and not any(
        np.mean(np.diff(one) != 0) > 0.5 for one in counters if len(one) > 1
    ):
        return False  # Predictions, with the epoch that made them.
    in_first_epoch = any(map(is_surely_a_curve, values)) and all(np.ptp(one) == 0 and one[0] <= 1 for one in counters)
    if not (in_first_epoch or any(map(_advances, counters))):
        return False
    if _is_noise(table, values) and not _LOG_NAME.search(posixpath.basename(source)):
        return False
    if any(is_training_metric(name) or split_and_metric(name)[0] for name in values):
        return True
    # Names that say nothing: trust the file's name, or epochs that count up from the start.
    epochs = table.dense(*table.named("epoch"))
    counted = epochs[0] in (0, 1) and bool(np.all(epochs[1:] > epochs[:-1]))
    exported = bool(table.named("clock")) and (len(values) == 1 or bool(table.named("tag")))
    return bool(values) and (counted or exported or bool(_LOG_NAME.search(posixpath.basename(source))))


def _is_noise(table: Table, names: list[str]) -> bool:
    """A dataset may count episodes or epochs and have a "score", but no row of it follows from the one before."""
    metrics = list(filter(is_training_metric, names))
    if not 0 < len(metrics) <= len(names) / 2 or any(
        is_surely_a_curve(one) or split_and_metric(one)[0] for one in names
    ):
        return False
    with np.errstate(all="ignore"):
        columns = [table.columns[name].values for name in metrics]
        return all(len(one) >= _NOISE_ROWS and np.var(np.diff(one)) > 1.6 * np.var(one) for one in columns)


def _compares_things(table: Table) -> bool:
    """Whether rows are told apart by words or by their "support", as in a table of final scores by model or class."""
    is_itemised = (table.has_row_names and table.size > 1) or "support" in map(str.lower, table.columns)
    if is_itemised and not _has_falling_loss(table):
        return True
    return any(len(table.labels[name]) > 1 for name in table.named("tag") if not table.has(*table.labels[name][:1]))


def _has_falling_loss(table: Table) -> bool:
    """A history may name each row too, by its date or its checkpoint."""
    losses = (column.values for name, column in table.columns.items() if role_of(name) == "loss")
    return any(len(loss) >= _FALLING_ROWS and np.mean(loss[1:] < loss[:-1]) > 0.7 for loss in losses)


def _counters(table: Table) -> list[Floats]:
    counters = (column.values for name, column in table.columns.items() if kind_of(name) in COUNTER_KINDS)
    return [sound for values in counters if len(sound := values[np.abs(values) <= MAX_STEP])]


def _advances(counter: Floats) -> bool:
    changes = np.diff(counter)
    rises, falls = int(np.sum(changes > 0)), int(np.sum(changes < 0))
    return len(counter) == 1 or bool(rises and falls <= max(_MOST_FALLS * (rises + falls), rises > 1))


def _oldest_first(table: Table) -> Table:
    """Undoes a sort by falling step."""
    changes = [np.diff(counter) for counter in _counters(table)]
    if any(np.any(one < 0) for one in changes) and not any(np.any(one > 0) for one in changes):
        return table.take(np.arange(table.size)[::-1])
    return table
