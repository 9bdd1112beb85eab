"""Trackio's runs, from a project's database or from the JSON Lines that it writes on a network disk."""

import json
import posixpath
import sqlite3
from collections.abc import Iterator
from typing import Any

import numpy as np

from trainreport.config import Config
from trainreport.discovery.files import Source
from trainreport.readers.documents import read_text
from trainreport.readers.trackers import runs
from trainreport.readers.trackers.history import History, Media
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log, SourceFile, Tracked

TABLES = {"metrics", "configs"}
_BAD_VALUE = (ValueError, TypeError, AttributeError, KeyError, RecursionError)


class _Run:
    def __init__(self, project: str, id: str, name: str) -> None:
        self.project, self.id, self.name = project, id, name
        self.history, self.system = History(), History()
        self.config: Any = {}
        self.faulty = 0

    def add(self, source: str, step: Any, time: Any, metrics: Any) -> None:
        """A row with no step is of the machine."""
        history = self.system if step is None else self.history
        try:
            values = runs.leaves(metrics if isinstance(metrics, dict) else json.loads(metrics))
        except _BAD_VALUE:
            self.faulty += 1
            return
        if history.sources[-1:] != [source]:
            history.begin(source)
        history.add({"_step": float(runs.step_of(step, 0)), "_timestamp": runs.seconds_of(time)}, values)

    def log(self, source: Source) -> Log:
        history, config = self.history, self.config if isinstance(self.config, dict) else {}
        folder = "/".join(filter(None, (source.folder, self.project, self.name)))
        log = runs.new_log("Trackio", Tracked(self.id, folder, [], str(config.get("_Group") or "")), self.name)
        axis, times = history.own_step() or "_step", history.column("_timestamp")
        steps = np.zeros(0, np.int64) if (counts := history.counts(axis)) is None else counts
        tags = [tag for tag in history.points if tag != axis and not tag.startswith("_")]
        log.series = [history.series(tag, steps, times) for tag in tags]
        media, root = Media(log, source.files), posixpath.join(source.folder, "media")
        for row, tag, value in history.media:
            media.add(tag, value, int(steps[row]), "step", float(times[row]), history.source_of(row), root)
        media.finish()
        first = (history.sources or [source.files[0].path])[0]
        log.hparams, log.system = runs.hparams_in(config, first), self.system.system_series()
        log.problems += [Problem(first, f"{self.faulty:,} rows of '{self.name}' cannot be read")] * bool(self.faulty)
        own = [
            *(file for file in source.files if file.path in history.sources and source.kind != "database"),
            *media.used,
        ]
        log.files = [SourceFile(file.path, log.reader, file.size, file.modified) for file in own]
        return runs.completed(log)


def read_database(database: sqlite3.Connection, source: Source) -> Iterator[Log]:
    """Before version 0.24, a run has only its name."""
    project, found = posixpath.splitext(source.files[0].name)[0], dict[str, _Run]()
    database.row_factory = sqlite3.Row

    def rows(table: str) -> Iterator[tuple[_Run, dict[str, Any]]]:
        is_there = database.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", [table]).fetchone()
        for row in map(dict, database.execute(f"SELECT * FROM {table} ORDER BY rowid") if is_there else ()):
            name = str(row.get("run_name"))
            if (id := str(row.get("run_id") or f"{project}/{name}")) not in found:
                found[id] = _Run(project, id, name)
            yield found[id], row

    for table in ("metrics", "system_metrics"):
        for run, row in rows(table):
            run.add(source.path, row.get("step"), row.get("timestamp"), row.get("metrics"))
    for run, row in rows("configs"):
        try:
            run.config = json.loads(row["config"])
        except _BAD_VALUE:
            run.faulty += 1
    return (run.log(source) for run in found.values())


def read(source: Source, config: Config) -> list[Log]:
    found: dict[str, _Run] = {}
    seen, problems = set(), []
    for file in (file for file in source.files if file.path.endswith(".jsonl")):
        for number, line in enumerate(read_text(file).split("\n"), 1):
            try:
                row = json.loads(line) if line.strip() else {}
                if row.get("kind") in ("metric", "system_metric") and (row.get("log_id") or line) not in seen:
                    seen.add(row.get("log_id") or line)
                    project, name = str(row["project"]), str(row["run"])
                    id = str(row.get("run_id") or f"{project}/{name}")
                    run = found.setdefault(id, _Run(project, id, name))
                    run.add(file.path, row.get("step"), row.get("timestamp"), row["metrics"])
                    run.config = row.get("config") or run.config
            except _BAD_VALUE:
                problems.append(Problem(file.path, f"line {number} is no record of Trackio's"))
    logs = [run.log(source) for run in found.values()] or [Log.given_up("it holds no metrics of Trackio's")]
    logs[0].problems += problems[:20]
    return logs
