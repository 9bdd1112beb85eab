"""What one build is to do. It is fixed once, as logs grow meanwhile and every cluster job reads the Snakefile anew."""

import datetime
import heapq
import json
import os
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from trainreport.config import Config
from trainreport.discovery import find_sources, nothing_to_read
from trainreport.discovery.files import File, Logdir, Source
from trainreport.errors import InputError
from trainreport.pipeline.storage.keys import index_key, key_of, reading_key, run_key
from trainreport.pipeline.storage.manifest import Manifest, manifest_file
from trainreport.pipeline.storage.outdir import Outdir
from trainreport.pipeline.storage.ownership import refuse_to_overwrite
from trainreport.tables.ledger import PASSED_OVER, Ledger

T = TypeVar("T")

TARGETS = ("reports", "tables", "review", "nightly")
NIGHTS_INDEX = "nightly/index.html"
_MAX_DEFAULT_BATCHES = 32
_BYTES_WORTH_A_WORKER = 4_000_000
_OVERHEAD_BYTES = 200_000  # However small, a source takes about as long as reading this much.


@dataclass(frozen=True)
class Request:
    """What is asked for, before the logs are listed."""

    FILE: ClassVar[str] = "request.json"

    config: Config
    cwd: str  # Where the user stands; jobs run there, so that relative paths hold.
    targets: list[str]
    live: bool  # Pages refresh themselves, for `--watch`.
    force: bool  # Trust nothing in the cache.
    hosted: bool  # By a workflow that uses ours as a module.

    @property
    def pages(self) -> bool:
        return self.targets != ["tables"]

    def save(self, outdir: Outdir) -> None:
        config = self.config.model_dump(exclude_unset=True, by_alias=True)
        outdir.publish(outdir.work / self.FILE, json.dumps(vars(self) | {"config": config}, default=str))

    @classmethod
    def load(cls, outdir: Outdir) -> Self:
        stored = json.loads((outdir.work / cls.FILE).read_bytes())
        return cls(**stored | {"config": Config.model_validate(stored["config"])})


@dataclass(frozen=True)
class BuildPlan(Request):
    FILE: ClassVar[str] = "plan.json"

    now: float
    has_nights: bool  # The index links to them.
    key: str  # Of the whole build.
    run_key: str  # Of what a run depends on, besides its sources.
    unread: int  # How many sources there are to parse.
    parse_batches: int
    render_batches: int  # At most.

    @property
    def request(self) -> Request:
        return Request(**{field.name: getattr(self, field.name) for field in fields(Request)})


@dataclass(frozen=True)
class WorkList:
    """A plan, with the parts of it that only some jobs need."""

    plan: BuildPlan
    sources: dict[str, Source]  # By key, less those known to hold nothing.
    blank: dict[str, str]  # The keys of those, and why each is passed over.
    ledger: Ledger  # Of every file that is not in `sources`.
    batches: list[list[str]]  # The keys of the sources to parse.
    current: Manifest | None  # The last build's manifest, if all that it published still stands.

    @property
    def suits_one_worker(self) -> bool:
        """Whether the sources to parse are too little to share out."""
        weights = [weight_of(self.sources[key]) for batch in self.batches for key in batch]
        return len(weights) == 1 or sum(weights) < _BYTES_WORTH_A_WORKER

    def save(self, outdir: Outdir) -> None:
        def write(name: str, value: Any) -> None:
            outdir.publish(outdir.work / name, json.dumps(value, default=vars))

        write("sources.json", self.sources)
        write("blank.json", self.blank)
        write("ledger.json", self.ledger)
        for batch, keys in enumerate(self.batches):
            write(f"sources-{batch}.json", {key: self.sources[key] for key in keys})
        self.plan.save(outdir)


def list_work(request: Request, outdir: Outdir) -> WorkList:
    """List the logdirs and compare them with the cache. Opens only the samples of crowds, and writes nothing."""
    config, force = request.config, request.force
    wanted = _checked_targets(request.targets, config)
    if "nightly" in wanted and config.date is None:
        config = config.model_copy(update={"date": datetime.date.today()})
    reading = reading_key(config)
    earlier, blank = {} if force else _known_blank(outdir), {}
    parsed = set() if force else {file.name for file in (outdir.state / "digests").glob("*")}

    def trial(source: Source) -> str | None:
        key = key_of(reading, source)
        if reason := None if key in parsed else earlier.get(key) or _why_blank(source, config):
            blank[key] = reason
        return reason

    found = find_sources(config, trial)
    if any(logdir.location == os.path.realpath(outdir.root) for logdir in found.logdirs):
        raise InputError(f"'{config.outdir}' is the logdir. Choose another outdir; it may be inside the logdir")
    if not found.sources:
        raise nothing_to_read(found.logdirs, found.ledger)
    refuse_to_overwrite(outdir, _fixed_paths(wanted, config), config)
    sources = {key_of(reading, source): source for source in found.sources}
    runs = run_key(config, reading, request.live)
    has_nights = "nightly" in wanted or (outdir.root / NIGHTS_INDEX).is_file()
    build_key = key_of(runs, has_nights, index_key(config), sorted(sources), found.ledger)
    blank |= {key: earlier[key] for key in sources.keys() & earlier.keys()}
    for key in [key for key in sources if key in blank]:
        found.ledger.files += sources.pop(key).rows(PASSED_OVER, blank[key])
    unread = [key for key in sources if key not in parsed]
    limit = config.batches or _default_batches(sources.values())
    batches = share(unread, limit, lambda key: weight_of(sources[key]))
    plan = BuildPlan(
        **vars(replace(request, config=config, targets=wanted)),
        now=time.time(),
        has_nights=has_nights,
        key=build_key,
        run_key=runs,
        unread=len(unread),
        parse_batches=len(batches),
        render_batches=max(1, min(limit, len(sources))),
    )
    return WorkList(plan, sources, blank, found.ledger, batches, _current_manifest(plan, outdir))


def share(items: Sequence[T], batches: int, weight: Callable[[T], int]) -> list[list[T]]:
    """At most so many batches of about equal weight, the heaviest items first.

    >>> share([1, 9, 2, 5], 2, int)
    [[9], [5, 2, 1]]
    """
    shares: list[list[T]] = [[] for _ in items[:batches]]
    loads = [(0, batch) for batch in range(len(shares))]
    for item in sorted(items, key=weight, reverse=True):
        load, batch = loads[0]
        shares[batch].append(item)
        heapq.heapreplace(loads, (load + weight(item), batch))
    return shares


def weight_of(source: Source) -> int:
    return _OVERHEAD_BYTES + (0 if source.kind == "weights" else sum(file.size for file in source.files))


def load_sources(file: Path) -> dict[str, Source]:
    return {
        key: replace(Source(**kept), logdir=Logdir(**kept["logdir"]), files=tuple(File(**one) for one in kept["files"]))
        for key, kept in json.loads(file.read_bytes()).items()
    }


def blank_file(outdir: Outdir) -> Path:
    """Lists the sources that hold nothing, such as a dataset's label files, so that they cost no file each."""
    return outdir.state / "blank.json"


def _default_batches(sources: Collection[Source]) -> int:
    """Two a core, so that no core waits long for the last; fewer if the work would not repay starting the workers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(2 * cores, _MAX_DEFAULT_BATCHES, 2 + sum(map(weight_of, sources)) // _BYTES_WORTH_A_WORKER)


def _checked_targets(targets: Collection[str], config: Config) -> list[str]:
    asked = {target for target in TARGETS if target in targets} or {"reports"}
    if "regression" in config.fail_on:
        asked.add("review")
    if "review" in asked and not config.baseline:
        needy = "a review" if "review" in targets else "a gate on regressions"
        raise InputError(f"{needy} needs `baseline`, a glob over the runs to beat. `candidate` may name those to judge")
    return [target for target in TARGETS if target in asked]


def _fixed_paths(targets: list[str], config: Config) -> list[str]:
    """Patterns of what the build will write, whichever runs it finds."""
    paths = ["tables/*/all.parquet", "tables/*/columns.parquet"]
    if targets != ["tables"]:
        paths += ["index.html", "summary.md", "summary.json", *["report.html"] * config.single_file]
    if "tables" in targets and config.csv:
        from trainreport.tables.run import TABLES

        paths += [f"tables/{table}.csv" for table in TABLES]
    if "review" in targets:
        paths += ["review.html", "review.md", "review.json"]
    if "nightly" in targets:
        paths += [NIGHTS_INDEX, *(f"nightly/{config.date}.{kind}" for kind in ("html", "md", "json"))]
    return paths


def _why_blank(source: Source, config: Config) -> str | None:
    from trainreport.readers import read_source, why_blank  # Only now, as most logdirs hold no new crowd.

    return why_blank(read_source(source, config))


def _known_blank(outdir: Outdir) -> dict[str, str]:
    try:
        return {key: str(reason) for key, reason in json.loads(blank_file(outdir).read_bytes()).items()}
    except (OSError, ValueError, AttributeError):
        return {}


def _current_manifest(plan: BuildPlan, outdir: Outdir) -> Manifest | None:
    if plan.force:
        return None
    manifest = Manifest.load(manifest_file(outdir))
    if manifest is None or manifest.key != plan.key or (plan.pages and not manifest.pages):
        return None
    expired = manifest.expires is not None and manifest.expires <= plan.now
    return manifest if not expired and outdir.holds(manifest.files) else None
