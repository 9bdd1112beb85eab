"""One build, from taking the lock to the exit status. The Snakefile and the installed command both use it."""

import os
import shutil
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Self

from trainreport.config import Config
from trainreport.pipeline import gates
from trainreport.pipeline.execution.workers import Workers
from trainreport.pipeline.plan import BuildPlan, Request, WorkList, list_work
from trainreport.pipeline.progress import Progress
from trainreport.pipeline.storage.lock import locked
from trainreport.pipeline.storage.outdir import Outdir


class Build:
    """It writes nothing until it is locked. As a context manager it is locked, and closed at the end."""

    def __init__(self, config: Config, *, live: bool = False) -> None:
        self.config, self.live = config, live
        self.id = uuid.uuid4().hex  # Several builds may be waiting for one outdir.
        self.outdir = Outdir(config.outdir)
        self.progress = Progress()
        self.workers = Workers(self.outdir, self.progress)
        self.work_list: WorkList | None = None
        self.failure: str | None = None
        self.interrupted = False
        self.keep_work = False
        self._held: ExitStack | None = None

    def __enter__(self) -> Self:
        self.lock()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def lock(self) -> None:
        if self._held is None:
            held = ExitStack()
            self.workers = Workers(self.outdir, self.progress, held.enter_context(locked(self.outdir)))
            self._held = held

    def close(self) -> None:
        with suppress(OSError):
            (self.outdir.starts / self.id).unlink()
        held, self._held = self._held, None
        if held:
            with held:
                self.workers.close()
                self.progress.clear()
                if not self.keep_work:
                    shutil.rmtree(self.outdir.work, ignore_errors=True)

    def request(self, targets: Sequence[str], *, force: bool = False) -> Request:
        return Request(self.config, os.getcwd(), list(targets), live=self.live, force=force, hosted=False)

    def list_work(self, request: Request) -> WorkList:
        self.work_list = list_work(request, self.outdir)
        return self.work_list

    def begin(self, request: Request) -> None:
        """Take the outdir, and tell the jobs what is asked of them."""
        self.lock()
        shutil.rmtree(self.outdir.logs, ignore_errors=True)
        request.save(self.outdir)

    @property
    def has_work(self) -> bool:
        assert self.work_list
        targets = self.work_list.plan.targets
        follows_up = "review" in targets or "nightly" in targets or ("tables" in targets and self.config.csv)
        return follows_up or not self.work_list.current

    def outcome(self) -> gates.Outcome | None:
        """None if a target was not reached."""
        if not self.outdir.note("index").exists():
            found = self.work_list
            if found is None or found.current is None or self.has_work:
                return None
            return gates.judge(found.plan, self.outdir, found.current, {}, rebuilt=False)
        return gates.judge_finished(BuildPlan.load(self.outdir), self.outdir)
