"""What earlier builds read and derived. Anything here may be missing or damaged, and is then made again."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from trainreport.config import Config
from trainreport.derive.assembly import Digest, RunPlan, digest
from trainreport.derive.build import build_run
from trainreport.discovery.files import File, Source
from trainreport.discovery.remote import is_remote
from trainreport.pipeline.storage.keys import key_of
from trainreport.pipeline.storage.outdir import Outdir, Sizes
from trainreport.readers import read_source
from trainreport.tables import codec
from trainreport.tables.record import Record
from trainreport.tables.run import Log, Run

_COPY_BYTES = 16 << 20


@dataclass
class RunInputs(Record):
    """How to make one run from the cache."""

    key: str  # Changes if anything that the run's tables or page depend on does.
    plan: RunPlan
    sources: list[str]  # For each member of the plan: the key of its source,
    positions: list[int]  # and its place among that source's logs.
    names: dict[str, Any] = field(default_factory=dict)  # Fields of the run that the user's settings give.


@dataclass
class Rendered(Record):
    """What was published for one run."""

    inputs: RunInputs
    summary: Run
    tables: Sizes
    pages: Sizes  # Empty after a build of the tables alone.
    is_published: bool = True  # Not if it was derived only to see whether it is chosen.


class Cache:
    def __init__(self, outdir: Outdir, config: Config) -> None:
        self._outdir, self._config = outdir, config

    def read(self, source: Source) -> list[Log]:
        return read_source(self._local(source), self._config)

    def keep(self, key: str, source: Source, logs: list[Log]) -> list[Digest]:
        digests = [digest(source, log) for log in logs]
        for position, log in enumerate(logs):  # Apart, as each run of a database needs only its own.
            self._store("logs", f"{key}-{position}", log)
        self._store("digests", key, digests)  # Last, as it marks the source as parsed.
        return digests

    def digests(self, key: str, source: Source) -> list[Digest]:
        return self._load("digests", key) or self.keep(key, source, self.read(source))

    def forget_sources(self, keys: Iterable[str]) -> None:
        """Have the next build parse them again. Their logs stay for this one."""
        for key in keys:
            self._path("digests", key).unlink(missing_ok=True)

    def run(self, inputs: RunInputs, sources: dict[str, Source], now: float) -> Run:
        members = [self._log(key, at, sources[key]) for key, at in zip(inputs.sources, inputs.positions, strict=True)]
        return replace(build_run(inputs.plan, members, self._config, now), **inputs.names)

    def rendered(self, name: str) -> Rendered | None:
        return self._load("runs", key_of(name))

    def derived(self, inputs: RunInputs, now: float) -> Rendered | None:
        """What was made of these inputs, if its summary still holds."""
        rendered = self.rendered(inputs.plan.name)
        if rendered is None or rendered.inputs.key != inputs.key:
            return None
        if (rendered.inputs.sources, rendered.inputs.positions) != (inputs.sources, inputs.positions):
            # Another run of its database has changed.
            rendered.inputs.sources, rendered.inputs.positions = inputs.sources, inputs.positions
            self.keep_rendered(rendered)
        expires = rendered.summary.status_expires
        return rendered if expires is None or expires > now else None

    def keep_rendered(self, rendered: Rendered) -> None:
        self._store("runs", key_of(rendered.summary.name), rendered)

    def forget_rendered(self, name: str) -> None:
        self._path("runs", key_of(name)).unlink(missing_ok=True)

    def prune(self, sources: dict[str, Source], names: Iterable[str]) -> None:
        """Drop all but what these sources and runs need."""
        copies = {key_of(file) for source in sources.values() if _is_copied(source) for file in source.files}
        needed = {"logs": sources, "digests": sources, "runs": set(map(key_of, names)), "copies": copies}
        for shelf, keys in needed.items():
            for file in (self._outdir.state / shelf).glob("*"):
                if file.name.partition("-")[0] not in keys:
                    file.unlink()

    def discard_if_unused(self) -> None:
        """A first build that is refused leaves nothing in the user's folder."""
        if not (self._outdir.root / "tables").exists():
            for shelf in ("logs", "digests", "copies", "runs"):
                shutil.rmtree(self._outdir.state / shelf, ignore_errors=True)

    def _log(self, key: str, position: int, source: Source) -> Log:
        self._local(source)  # Images are read from the copy when their page is drawn.
        if (log := self._load("logs", f"{key}-{position}")) is None:
            self.keep(key, source, logs := self.read(source))
            log = logs[position]
        return log

    def _local(self, source: Source) -> Source:
        if not _is_copied(source):
            return source
        copies = [(file, self._copy(file)) for file in source.files]
        files = tuple(replace(file, location=str(copy)) for file, copy in copies if copy.exists())
        return replace(source, files=files or source.files)

    def _copy(self, file: File) -> Path:
        copy = self._path("copies", key_of(file))
        if not self._outdir.holds({str(copy): file.size}):
            with (
                suppress(FileNotFoundError),  # Deleted since it was listed.
                file.open() as remote,
                self._outdir.replacing(copy) as scratch,
                scratch.open("wb") as out,
            ):
                shutil.copyfileobj(remote, out, _COPY_BYTES)
                out.truncate(min(out.tell(), file.size))  # It may have grown since.
        return copy

    def _path(self, shelf: str, key: str) -> Path:
        return self._outdir.state / shelf / key

    def _load(self, shelf: str, key: str) -> Any:
        try:
            return codec.load(self._path(shelf, key))
        except codec.DamagedCache:
            return None

    def _store(self, shelf: str, key: str, value: Any) -> None:
        store(self._outdir, self._path(shelf, key), value)


def store(outdir: Outdir, path: Path, value: Any) -> None:
    with outdir.replacing(path) as scratch, scratch.open("wb") as out:
        codec.dump(value, out)


def _is_copied(source: Source) -> bool:
    """Remote files that are read together are copied, so that a change to one does not fetch the others again."""
    return source.kind in ("events", "dumps") and is_remote(source.logdir.location)
