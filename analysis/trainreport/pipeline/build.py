"""One build, from taking the lock to the exit status. The Snakefile and the installed command both use it."""

import json
import shutil
from collections.abc import Collection
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import Any, Self

from trainreport.config import Config
from trainreport.pipeline import gates
from trainreport.pipeline.execution.workers import Workers
from trainreport.pipeline.plan import WorkList, list_work
from trainreport.pipeline.progress import Progress
from trainreport.pipeline.storage.lock import locked
from trainreport.pipeline.storage.manifest import Manifest, manifest_file
from trainreport.pipeline.storage.outdir import Outdir

PUBLISHED = "index/done.json"  # The output of the rule `index`, in the work folder.


class Build:
    """A context manager. A dry run takes no lock and writes nothing."""

    def __init__(self, config: Config, *, live: bool = False, dry: bool = False) -> None:
        self.config, self.live, self.dry = config, live, dry
        self.cwd = Path.cwd()
        self.outdir = Outdir(config.outdir)
        self.progress = Progress()
        self.work_list: WorkList | None = None
        self.failure: str | None = None
        self.interrupted = False
        self.keep_work = False  # For the logs of a job that failed without saying why.
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        lock = None if self.dry else self._cleanup.enter_context(locked(self.outdir))
        self.workers = Workers(self.outdir, self.progress, lock)
        return self

    def __exit__(self, *_: object) -> None:
        with self._cleanup:
            self.workers.close()
            self.progress.clear()
            if not (self.dry or self.keep_work):
                shutil.rmtree(self.outdir.work, ignore_errors=True)

    def make_plan(self, targets: Collection[str], *, force: bool = False) -> WorkList:
        if self.work_list is None:
            with chdir(self.cwd):
                self.work_list = list_work(self.config, self.outdir, targets, live=self.live, force=force)
        return self.work_list

    def prepare(self) -> None:
        """Write the plan where the jobs will find it."""
        assert self.work_list
        if not self.dry and not (self.outdir.work / "plan.json").exists():
            self.work_list.save(self.outdir)

    @property
    def has_work(self) -> bool:
        assert self.work_list
        return not self.work_list.current or ("tables" in self.work_list.plan.targets and self.config.csv)

    def outcome(self) -> gates.Outcome | None:
        """None if a target was not reached."""
        if self.work_list is None:
            return None
        plan, work, manifest = self.work_list.plan, self.outdir.work, self.work_list.current
        if manifest is None and (work / PUBLISHED).exists():
            manifest = Manifest.load(manifest_file(self.outdir))
        extras = {target: work / f"{target}.json" for target in plan.targets if target in ("review", "nightly")}
        if manifest is None or not all(file.exists() for file in extras.values()):
            return None
        results: dict[str, Any] = {target: json.loads(file.read_bytes()) for target, file in extras.items()}
        return gates.judge(plan, self.outdir, manifest, results, rebuilt=not self.work_list.current)
