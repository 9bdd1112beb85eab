"""The folder of one run of Sacred's FileStorageObserver."""

import json
import math
from typing import Any

from trainreport.config import Config
from trainreport.discovery.files import Source
from trainreport.readers.documents import Unreadable, read_document, read_text
from trainreport.readers.trackers import runs
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log, Tracked
from trainreport.tables.scalars import Series

_CAUSES = {"COMPLETED": "finished", "FAILED": "exception", "INTERRUPTED": "interrupted", "TIMEOUT": "time limit"}


def read(source: Source, config: Config) -> list[Log]:
    tracked = Tracked(f"sacred:{source.folder}", source.folder, [source.folder])
    log = runs.new_log("Sacred", tracked)
    for file in source.files:
        try:
            if file.name == "config.json":
                log.hparams = runs.hparams_in(read_document(file), file.path)
            elif file.name == "run.json":
                _read_status(read_document(file), file.path, log, tracked)
            else:
                for tag, metric in json.loads(read_text(file) or "{}").items():
                    log.series += _series(tag, metric, file.path)
        except (Unreadable, ValueError, RecursionError) as error:
            log.problems.append(Problem(file.path, f"not read: {error}"))
        except (TypeError, KeyError, AttributeError):
            log.problems.append(Problem(file.path, "not read: it is not laid out as Sacred's are"))
    return [runs.completed(log)]


def _read_status(run: dict[str, Any], source: str, log: Log, tracked: Tracked) -> None:
    status, trace = run["status"], "".join(run.get("fail_trace") or [])[-2000:].strip()
    runs.add_ending(log, _CAUSES.get(status), source, trace or f"Sacred recorded the status {status}.")
    times = (runs.seconds_of(run.get(key)) for key in ("start_time", "heartbeat"))
    tracked.started, tracked.ended = (None if math.isnan(time) else time for time in times)
    tracked.notes = str(run.get("meta", {}).get("comment") or "")
    runs.describe(log, {"experiment": str(run["experiment"]["name"])})


def _series(tag: str, metric: dict[str, Any], source: str) -> list[Series]:
    """A NumPy number may be pickled as {"value": X, ...}."""
    values = (runs.number_of(value.get("value") if isinstance(value, dict) else value) for value in metric["values"])
    points = [
        (runs.step_of(step, at), value, runs.seconds_of(time))
        for at, (step, value, time) in enumerate(zip(metric["steps"], values, metric["timestamps"], strict=True))
        if value is not None
    ]
    if not points:
        return []
    steps, numbers, times = zip(*points, strict=True)
    return [Series.of(tag, source, steps, numbers, wall_time=times)]
