"""The .wandb files of one run of Weights & Biases: one for each launch."""

import json
import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from google.protobuf.message import DecodeError

from trainreport.config import Config
from trainreport.discovery.files import File, HeldFile, Source
from trainreport.limits import MAX_DOCUMENT_BYTES, MAX_NESTING
from trainreport.readers.trackers import runs
from trainreport.readers.trackers.history import History, Media
from trainreport.readers.trackers.leveldb import HEADER_BYTES, MAGIC, Records
from trainreport.readers.trackers.wandb_axes import OF_TRAINERS, Axes
from trainreport.readers.trackers.wandb_copies import Copies
from trainreport.readers.trackers.wandb_records import Record
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log, Tracked

_CAUSES = {0: "finished", 255: "interrupted"}  # By exit code. Any other is an exception, or the script's own.
_MOST_PICTURES = 108  # In one list, as in W&B.
_NO_END = "has no exit record, so its run is live or was killed. W&B then lacks up to 32 KiB of what was logged last"
_ONLY_SUMMARY = (
    "Its .wandb file is absent or holds nothing, and W&B's summary has only the last value of each metric. "
    "Where no other log has the curve, that value stands for the best."
)
_STAND_IN = re.compile(r"(?:(.*)/)?(?:files/(?:config\.yaml|wandb-\w+\.json)|logs/debug\.log)", re.DOTALL)


def read(source: Source, config: Config) -> list[Log]:
    launches = _launches(source)
    tracked = Tracked(source.run_id, source.folder, list(launches))
    run = _Run(runs.new_log("W&B", tracked), tracked, keeps_console=not source.has_console)
    for files in launches.values():
        run.read_launch(files)
    last = launches[tracked.homes[-1]][0]
    log = run.finished(last.path, source.files)
    if not run.console:
        return [log]
    from trainreport.readers.console import read_console

    console = HeldFile(last, bytes(run.console))
    printed = [
        one for one in read_console(console, config.patterns, named=False, to_the_end=True) if not one.passed_over
    ]
    for one in printed:
        one.reader = "the console in W&B's file"
    return [log, *printed]


def _launches(source: Source) -> dict[str, list[File]]:
    """The files of each, by its folder, without the media."""
    found = defaultdict(list)
    for file in (file for file in source.files if "/files/media/" not in f"/{file.path}"):
        if file.path.endswith(".wandb"):
            found[posixpath.dirname(file.path)].append(file)
        elif match := _STAND_IN.fullmatch(file.path):
            found[match[1] or ""].append(file)
    return found


class _Run:
    def __init__(self, log: Log, tracked: Tracked, *, keeps_console: bool) -> None:
        self._log, self._tracked, self._keeps_console = log, tracked, keeps_console
        self._history, self._stats, self._axes = History(), History(), Axes()
        self._config: dict[str, Any] = {}
        self._summary: dict[str, Any] = {}
        self._about: dict[str, str] = {}
        self._exit_code: int | None = None
        self._copies = Copies()  # Of the last launch,
        self.console = bytearray()  # and so is this.

    def read_launch(self, files: list[File]) -> None:
        self._exit_code, self._copies, self.console = None, Copies(), bytearray()
        self._history.begin(files[0].path)
        self._stats.begin(files[0].path)
        for file in files:
            (self._read if file.path.endswith(".wandb") else self._copies.read)(file)
        self._config |= self._copies.config
        self._summary |= self._copies.summary
        self._log.problems += self._copies.problems
        self._tracked.started = self._tracked.started or self._copies.started
        self._exit_code = self._copies.exit_code if self._exit_code is None else self._exit_code

    def _read(self, file: File) -> None:
        with file.open() as stream:
            if not MAGIC.startswith((head := stream.read(32))[: len(MAGIC)]):
                is_pointer = head.startswith(b"version https://git-lfs")
                message = "is a Git LFS pointer. Run `git lfs pull`" if is_pointer else "lacks the header of a W&B file"
                self._log.problems.append(Problem(file.path, message))
            stream.seek(0)
            faulty = self._take_all(records := Records(stream))
        if len(head) <= HEADER_BYTES:
            self._log.problems.append(Problem(file.path, "holds no record: W&B was stopped before it wrote any"))
        elif MAGIC in head and records.damage:
            places = f"{len(records.damage):,} places from offset" if records.damage[1:] else "offset"
            message = f"damaged data (a checksum fails) at {places} {records.damage[0]}; the sound records were read"
            self._log.problems.append(Problem(file.path, message))
        if faulty:
            self._log.problems.append(Problem(file.path, f"{faulty:,} of its records cannot be read"))
        if self._exit_code is None:
            self._log.notes.append(f"{file.name} {'ends inside a record and ' * records.is_cut}{_NO_END}.")

    def _take_all(self, payloads: Iterable[bytes]) -> int:
        """Returns how many make no sense."""
        faulty, last_summary = 0, None
        for payload in payloads:
            try:
                record = Record.FromString(payload)
                kind = record.WhichOneof("kind")
                if kind == "history":
                    self._row(record.history)
                elif kind == "summary" and b"_runtime" in payload:
                    last_summary = record.summary  # One follows each row. Only in old files does the last add anything.
                elif kind:
                    self._take(kind, getattr(record, kind))
            except (DecodeError, ValueError, RecursionError):
                faulty += 1
        with suppress(ValueError, RecursionError):
            self._summary = _nested(last_summary.updates if last_summary else ()) | self._summary
        return faulty

    def _row(self, row: Any) -> None:
        history, plain, rest = self._history, {}, []
        for item in row.items:
            path = item.path
            try:
                if len(path) < 2:
                    plain[path[0] if path else item.key] = float(item.json)
                    continue
            except ValueError:
                pass
            rest.append(item)
        if "_step" not in plain and row.HasField("step"):
            plain["_step"] = float(row.step.value)
        history.add(plain, runs.leaves(_nested(rest)) if rest else {})

    def _take(self, kind: str, record: Any) -> None:
        if kind.endswith("console"):
            self.console += record.text * (self._keeps_console and len(self.console) < MAX_DOCUMENT_BYTES)
        elif kind in ("config", "summary"):
            _apply(record, self._config if kind == "config" else self._summary)
        elif kind == "stats":
            self._stats.add({"_timestamp": float(record.time.value)}, runs.leaves(_nested(record.items)))
        elif kind == "metric":
            self._axes.declare(record)
        elif kind == "tensorboard":
            self._axes.follows_tensorboard = True
        elif kind == "exit" and not record.not_complete:
            self._exit_code = record.code
        elif kind == "run":
            _apply(record.config, self._config)
            tracked, self._log.display_name = self._tracked, record.name or self._log.display_name
            tracked.group, tracked.notes = record.group or tracked.group, record.notes or tracked.notes
            tracked.started = tracked.started or float(record.start.value) or None
            self._about = {"project": record.project, "job type": record.job_type, "sweep": record.sweep}
            self._about["tags"] = ", ".join(record.tags)

    def finished(self, source: str, files: Sequence[File]) -> Log:
        log, history, axes = self._log, self._history, self._axes
        times = history.column("_timestamp")
        axes.lay_out(history)
        log.series = [axes.series(tag, times) for tag in history.points if not tag.startswith("_")]
        media, calls = Media(log, files), history.column("_step")
        for row, tag, value in history.media:
            steps, unit = axes.of(tag)
            root = posixpath.join(posixpath.dirname(own := history.source_of(row)), "files")
            if value["_type"] == "images/separated":
                value.setdefault("filenames", _old_names(tag, value, calls[row]))
            media.add(tag, value, int(steps[row]), unit, float(times[row]), own, root)
        media.finish()
        log.hparams = runs.hparams_in(self._config, self._copies.sources.get("config.yaml", source))
        self._add_summary(self._copies.sources.get("wandb-summary.json", source))
        runs.completed(log)
        log.series = axes.without_mere_axes(log.series)
        log.system += self._stats.system_series()
        measured = self._stats.column("_timestamp")
        summed_up = runs.number_of(self._copies.summary.get("_timestamp")) or math.nan
        latest = filter(math.isfinite, (*times[-1:], *measured[-1:], summed_up))
        self._tracked.ended = max(latest, default=self._tracked.started)
        if (code := self._exit_code) is not None:
            place = self._copies.sources.get("debug.log", source)
            runs.add_ending(log, _CAUSES.get(code, "exception"), place, f"W&B recorded the exit code {code}")
        runs.describe(log, {"run": self._tracked.id} | self._about)
        return log

    def _add_summary(self, source: str) -> None:
        log, values = self._log, runs.leaves(self._summary)
        counters = [values[key] for key in (*OF_TRAINERS, "_step") if key in values]
        runs.add_summary(log, values, source, runs.step_of(counters[0], 0) if counters else 0)
        log.notes += [_ONLY_SUMMARY] * bool(self._copies.summary and log.series)
        if self._copies.sources and not self._history.size:
            # Last values give way to a curve of any other log, even of the console.
            log.medium, log.splits_declared = "other", True


def _old_names(tag: str, value: dict[str, Any], step: float) -> list[str]:
    """Before version 0.12, the files of a list of pictures go unnamed."""
    count = min(runs.step_of(value.get("count"), 0), _MOST_PICTURES)
    return [f"media/images/{tag}_{step:.0f}_{index}.{value.get('format')}" for index in range(count)]


def _apply(changes: Any, values: dict[str, Any]) -> None:
    _nested(changes.updates, values)
    for item in changes.removals:
        *above, name = item.path or [item.key]
        _inner(values, above).pop(name, None)


def _nested(items: Iterable[Any], values: dict[str, Any] | None = None) -> dict[str, Any]:
    """The Go backend splits every dict, media included, into one item for each leaf."""
    values = {} if values is None else values
    for item in items:
        *above, name = item.path or [item.key]
        text, typed = item.json or item.typed_json, item.WhichOneof("kind")
        _inner(values, above)[name] = json.loads(text) if text else typed and getattr(item, typed)
    return values


def _inner(values: dict[str, Any], path: list[str]) -> dict[str, Any]:
    if len(path) > MAX_NESTING:
        raise ValueError
    for name in path:
        if not isinstance(values.get(name), dict):
            values[name] = {}
        values = values[name]
    return values
