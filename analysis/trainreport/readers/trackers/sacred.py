"""The folder of one run of Sacred's FileStorageObserver."""

import json
import math
from typing import Any

from trainreport.config import Config
from trainreport.discovery.files import File, Source
from trainreport.readers import lines, tables
from trainreport.readers.documents import Unreadable, read_document, read_text
from trainreport.readers.trackers import runs
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log, Tracked
from trainreport.tables.scalars import Series

_CAUSES = {"COMPLETED": "finished", "FAILED": "exception", "INTERRUPTED": "interrupted", "TIMEOUT": "time limit"}


def read(source: Source, config: Config) -> list[Log]:
    tracked = Tracked(f"sacred:{source.folder}", source.folder, [source.folder])
    log = runs.new_log("Sacred", tracked)
    others = []
    for file in sorted(source.files, key=lambda file: file.name == "info.json"):
        try:
            if file.name == "config.json":
                log.hparams = runs.hparams_in(read_document(file), file.path)
            elif file.name == "run.json":
                _read_status(read_document(file), file.path, log, tracked)
            elif file.name == "info.json":
                others = _read_info(file, log)
            else:
                for tag, metric in json.loads(read_text(file) or "{}").items():
                    log.series += _series(tag, metric, file.path)
        except (Unreadable, ValueError, RecursionError) as error:
            log.problems.append(Problem(file.path, f"not read: {error}"))
        except (TypeError, KeyError, AttributeError):
            log.problems.append(Problem(file.path, "not read: it is not laid out as Sacred's are"))
    return [runs.completed(log), *others]


def _read_status(run: dict[str, Any], source: str, log: Log, tracked: Tracked) -> None:
    status, error = run["status"], "".join(run.get("fail_trace") or []).strip().rpartition("\n")[2][:300]
    runs.add_ending(log, _CAUSES.get(status), source, f"Sacred recorded the status {status}{': ' * bool(error)}{error}")
    times = (runs.seconds_of(run.get(key)) for key in ("start_time", "heartbeat"))
    tracked.started, tracked.ended = (None if math.isnan(time) else time for time in times)
    tracked.notes = str(run.get("meta", {}).get("comment") or "")
    runs.describe(log, {"experiment": str(run["experiment"]["name"])})


def _read_info(file: File, log: Log) -> list[Log]:
    """PyMARL keeps each metric there, with its steps under the name + "_T". Other scripts may keep a table."""
    info, known = json.loads(read_text(file) or "{}"), {series.tag for series in log.series}
    timed = [tag for tag in info if isinstance(info.get(f"{tag}_T"), list)]
    for tag in (tag for tag in timed if tag not in known):
        metric = {"steps": info[f"{tag}_T"], "values": info[tag], "timestamps": [None] * len(info[tag])}
        log.series += _series(tag, metric, file.path)
    found = None if timed else tables.read(file, lines.head(file) or "", False)
    return [one for one in found or () if one.series]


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
