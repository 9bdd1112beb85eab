"""The rules' input functions, in the Snakemake that schedules the jobs. It also holds the lock for them.

Snakemake judges by files' times, and cannot see a log that was deleted or is remote, or a status that changes by the
clock. So the logdirs are compared with the last build while the graph is made. If they differ, one input of the rule
`lock` is dated after our outputs. The listing that counts is that of the rule `list_logs`, once `after` are made.
"""

import json
import os
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any

from trainreport.pipeline.build import Build
from trainreport.pipeline.execution.rules import Rules, Setting
from trainreport.pipeline.plan import BuildPlan, Request, WorkList
from trainreport.pipeline.preview import preview
from trainreport.pipeline.progress import say


class MainRules(Rules, ABC):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._follow_ups: set[str] = set()  # Those that are in the graph.
        self._is_due = self._has_begun = False

    @cached_property
    def build(self) -> Build:
        return Build(self.setting.config)

    def changes(self, wildcards: Any) -> list[str]:
        return [str(self._stamp)]

    def locked(self, wildcards: Any) -> list[str]:
        self._begin()
        return [self.paths.start(self.build.id)]

    def parsed(self, wildcards: Any) -> list[str]:
        plan = self._plan()
        return [self.paths.work("plan.json"), *self._batches("parse", plan.parse_batches if plan else 0)]

    def rendered(self, wildcards: Any) -> list[str]:
        plan = self._plan()
        batches = min(plan.render_batches, plan.unread or plan.render_batches) if plan else 0
        if self._executes:
            self.setting.checkpoints.assemble.get()
            batches = json.loads(self.outdir.note("assemble").read_bytes())["batches"]
        return [self.paths.work("assemble.json"), *self._batches("render", batches)]

    def tables(self, wildcards: Any) -> list[str]:
        if self._request().pages:
            return self.paths.pages
        return [] if self._seen and self._seen.current else self._indexed()

    def exported(self, wildcards: Any) -> list[str]:
        return [self.paths.receipt("export")] if self.setting.config.csv else []

    def gated_review(self, wildcards: Any) -> list[str]:
        return self.paths.review if "regression" in self.setting.config.fail_on else []

    def for_review(self, wildcards: Any) -> list[str]:
        return self._follow_up("review")

    def for_nightly(self, wildcards: Any) -> list[str]:
        return self._follow_up("nightly")

    def for_export(self, wildcards: Any) -> list[str]:
        return self._follow_up("export")

    def for_gates(self, wildcards: Any) -> list[str]:
        return self._follow_up("gates")

    def close(self) -> None:
        self.build.close()

    @abstractmethod
    def _request(self) -> Request:
        """As far as the graph is known."""

    @abstractmethod
    def _look(self) -> WorkList | None:
        """The logs as they are while the graph is made. None if they cannot be listed yet."""

    @abstractmethod
    def _is_done(self, follow_up: str) -> bool:
        """Whether it need not run again, if the logs have not changed."""

    def _take_outdir(self) -> None:
        self.build.begin(self._request())

    @property
    def _executes(self) -> bool:
        """Not so for `--dry-run`, `--dag`, `--touch` and the like."""
        workflow = self.setting.workflow
        return workflow.execution_settings is not None and not (workflow.dryrun or workflow.touch)

    @cached_property
    def _stamp(self) -> Path:
        stamp = self.setting.workflow.snakemake_tmp_dir / f"changed-logs-{self.build.id}"
        stamp.touch()
        os.utime(stamp, (0, 0))
        return stamp

    @cached_property
    def _seen(self) -> WorkList | None:
        found = self._look()
        if found is None or found.current is None:
            self._mark_due()
        if found and self.setting.workflow.dryrun:
            say(preview(found, self.outdir))
        return found

    def _mark_due(self) -> None:
        """Dated by the outdir's own files, as the clock of a file server may differ from ours."""
        outputs = [self.outdir.root / Path(path).name for path in (*self.paths.pages, *self.paths.review)]
        outputs += [*self.outdir.receipts.glob("*"), self.outdir.work / "plan.json"]
        times = [file.stat().st_mtime for file in outputs if os.path.exists(file)]
        os.utime(self._stamp, (0, max(times, default=0) + 0.001))
        self._is_due = True

    def _follow_up(self, job: str) -> list[str]:
        self._follow_ups.add(job)
        if self._seen and not self._is_due and not self._is_done(job):
            self._mark_due()
        return [self.rendered(None)[0], *self._indexed()]

    def _indexed(self) -> list[str]:
        is_declared = self._request().pages and not self.has_gate_rule
        return self.paths.pages if is_declared else [self.paths.work("index.json")]

    def _begin(self) -> None:
        """Raises, as any unfinished checkpoint does, until the rule `lock` has run."""
        if self._seen and self._is_due and not self._executes:
            return  # A dry run shows the jobs that the logs would need as they are now.
        self.setting.checkpoints.lock.get(build=self.build.id)
        if self._executes and not self._has_begun:
            self._has_begun = True
            self._take_outdir()

    def _plan(self) -> BuildPlan | None:
        self._begin()
        if not self._executes:
            return self._seen.plan if self._seen else None
        self.setting.checkpoints.list_logs.get()
        return BuildPlan.load(self.outdir)

    def _batches(self, job: str, count: int) -> list[str]:
        return [self.paths.work(f"{job}-{batch}.json") for batch in range(count)]

    def _carry_out(self, job: str, batch: int | None, log: Path) -> None:
        self.build.workers.run(job, batch, log)
