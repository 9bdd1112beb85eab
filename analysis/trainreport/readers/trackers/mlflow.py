"""MLflow's runs, from a folder of its file store or from its SQLite database."""

import posixpath
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from trainreport.config import Config
from trainreport.discovery.files import File, Source
from trainreport.readers.documents import Unreadable, read_document, read_text
from trainreport.readers.trackers import runs
from trainreport.tables.findings import Problem
from trainreport.tables.media import Hparam
from trainreport.tables.run import Log, Tracked
from trainreport.tables.scalars import Series

TABLES = {"runs", "metrics", "params", "tags", "experiments"}
_STATUSES = {1: "RUNNING", 2: "SCHEDULED", 3: "FINISHED", 4: "FAILED", 5: "KILLED"}
_CAUSES = {"FINISHED": "finished", "FAILED": "exception", "KILLED": "interrupted"}
_SHOWN_TAGS = ("mlflow.runName", "mlflow.note.content", "mlflow.parentRunId")  # Its others name the user and host.
_ARROW_FROM = 20_000  # Bytes. For fewer, starting its reader costs more than it saves.
_COLUMNS = np.dtype([("time", "f8"), ("value", "f8"), ("step", "i8")])


@dataclass
class _Run:
    id: str
    folder: str
    source: str  # Of its status.
    meta: dict[str, Any]  # Under the names of meta.yaml.
    series: list[Series] = field(default_factory=list)
    params: list[Hparam] = field(default_factory=list)
    tags: dict[str, str] = field(default_factory=dict)
    models: list[str] = field(default_factory=list)  # The ids of those that it logged.
    problems: list[Problem] = field(default_factory=list)

    def log(self) -> Log:
        meta, tags = self.meta, self.tags
        start, end = ((runs.number_of(meta.get(key)) or 0) / 1000 or None for key in ("start_time", "end_time"))
        notes, is_deleted = tags.get("mlflow.note.content", ""), meta.get("lifecycle_stage") == "deleted"
        tracked = Tracked(self.id, self.folder, [self.folder], "", notes, self.models, start, end, is_deleted)
        log = runs.new_log("MLflow", tracked, str(tags.get("mlflow.runName") or meta.get("run_name") or ""))
        log.series, log.hparams, log.problems = self.series, self.params, self.problems
        status = str(_STATUSES.get(runs.step_of(meta.get("status"), 0)) or meta.get("status"))
        runs.add_ending(log, _CAUSES.get(status), self.source, f"MLflow recorded the status {status}")
        own = ", ".join(f"{name}={text[:80]}" for name, text in tags.items() if not name.startswith("mlflow."))
        about = {"run": self.id, "experiment": meta.get("experiment", ""), "nested in": tags.get(_SHOWN_TAGS[2], "")}
        runs.describe(log, about | {"tags": own})
        return runs.completed(log)


def read(source: Source, config: Config) -> list[Log]:
    meta = posixpath.join(source.folder, "meta.yaml")
    run = _Run(posixpath.basename(source.folder) or source.logdir.title, source.folder, meta, {})
    for file in source.files:
        part, _, key = file.path[len(source.folder) + bool(source.folder) :].partition("/")
        try:
            if part == "meta.yaml":
                run.meta = document if isinstance(document := read_document(file), dict) else {}
            elif part == "outputs":
                run.models.append(key.partition("/")[0])
            elif file.name.startswith("."):
                continue
            elif part == "metrics":
                run.series += _series_in(file, key, run.problems)
            elif part == "params":
                run.params.append(Hparam(key, read_text(file).strip(), file.path))
            elif part == "tags" and (key in _SHOWN_TAGS or not key.startswith("mlflow.")):
                run.tags[key] = read_text(file).strip()
        except Unreadable as error:
            run.problems.append(Problem(file.path, f"not read: {error}"))
    return [run.log()]


def _series_in(file: File, tag: str, problems: list[Problem]) -> list[Series]:
    """A line is "milliseconds value step". Old ones have no step, and a dataset's name and digest may follow."""
    if file.size > _ARROW_FROM and (columns := _plain_columns(file)):
        return [_series(tag, file.path, columns)]
    points, lost = [], 0
    *lines, last = read_text(file).split("\n")
    if lines and 0 < len(last.split()) < len(lines[-1].split()):  # Cut short, it would pass for an old line.
        last, lost = "", 1
    for line in (*lines, last):
        if words := line.split():
            try:
                points.append((int(words[0][:18]), float(words[1]), int(words[2][:18]) if words[2:] else 0))
            except (ValueError, IndexError):
                lost += 1
    if lost:
        problems.append(Problem(file.path, f"{lost:,} of its lines are no points of a metric"))
    return [_series(tag, file.path, np.array(points, _COLUMNS))] if points else []


def _plain_columns(file: File) -> dict[str, np.ndarray] | None:
    """None unless every line has just the three numbers."""
    import pyarrow
    from pyarrow import csv

    types = {"time": pyarrow.int64(), "value": pyarrow.float64(), "step": pyarrow.int64()}
    layout = csv.ReadOptions(use_threads=False, column_names=list(types)), csv.ParseOptions(delimiter=" ")
    try:
        with file.open() as stream:
            table = csv.read_csv(stream, *layout, csv.ConvertOptions(column_types=types, null_values=[]))
    except pyarrow.ArrowInvalid:
        return None
    return {name: np.from_dlpack(table[name].combine_chunks()) for name in types} if len(table) else None


def _series(tag: str, source: str, points: np.ndarray | dict[str, np.ndarray]) -> Series:
    step, value = points["step"].copy(), points["value"].copy()
    return Series.of(tag, source, step, value, wall_time=points["time"] / 1000)


def read_database(database: sqlite3.Connection, source: Source) -> Iterator[Log]:
    """A run is named after the folder that holds its artifacts, as it would be in a file store."""
    path, found = source.path, {}
    for id, experiment_id, *meta, stage, experiment_stage in database.execute(
        "SELECT run_uuid, r.experiment_id, r.name, status, start_time, end_time, e.name, r.lifecycle_stage,"
        " e.lifecycle_stage FROM runs r LEFT JOIN experiments e USING (experiment_id) ORDER BY start_time, run_uuid"
    ):
        named = dict(zip(("run_name", "status", "start_time", "end_time", "experiment"), meta, strict=True))
        named["lifecycle_stage"] = "deleted" if experiment_stage == "deleted" else stage
        found[id] = _Run(str(id), posixpath.join(source.folder, f"mlruns/{experiment_id}/{id}"), path, named)
    own: dict[str, _Run] = defaultdict(lambda: _Run("", "", "", {}), found)  # Rows of no run are dropped.
    for id, key, value in database.execute("SELECT run_uuid, key, value FROM params ORDER BY key"):
        own[id].params.append(Hparam(str(key), str(value), path))
    for id, key, value in database.execute("SELECT run_uuid, key, value FROM tags ORDER BY key"):
        own[id].tags[str(key)] = str(value or "")
    if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'logged_models'").fetchone():
        for id, model in database.execute("SELECT source_run_id, model_id FROM logged_models"):
            own[id].models.append(str(model))
    columns = {name for (name,) in database.execute("SELECT name FROM pragma_table_info('metrics')")}
    is_nan, step = (name if name in columns else "0" for name in ("is_nan", "step"))  # Its first schema has neither.
    rows = database.execute(
        f"SELECT run_uuid, key, timestamp, CASE WHEN {is_nan} THEN NULL ELSE value END, {step} FROM metrics"
        " ORDER BY 1, 2, 3, 5"
    )
    for (id, key), group in groupby(rows, itemgetter(0, 1)):
        points = [row[2:] for row in group]
        try:
            series = _series(str(key), path, np.array(points, _COLUMNS))
        except (TypeError, ValueError):  # SQLite keeps any value in any column.
            sound = [
                point for point in points if isinstance(point[2], int) and not {str, bytes} & set(map(type, point))
            ]
            own[id].problems.append(Problem(path, f"{len(points) - len(sound):,} points of '{key}' cannot be read"))
            series = _series(str(key), path, np.array(sound, _COLUMNS))
        huge = np.abs(series.value) == sys.float_info.max  # It stores infinity so.
        series.value[huge] *= np.inf
        own[id].series += [series] * bool(len(series))
    return (run.log() for run in found.values())
