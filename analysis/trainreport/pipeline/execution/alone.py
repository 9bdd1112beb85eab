"""As the whole workflow, under plain `snakemake` or the installed command. It sets the documented exit status."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

from trainreport.errors import InputError
from trainreport.pipeline.build import Build
from trainreport.pipeline.execution.rules import FAILURE, Setting
from trainreport.pipeline.execution.schedule import MainRules
from trainreport.pipeline.gates import GATE_FAILED, NOT_BUILT
from trainreport.pipeline.plan import TARGETS, Request, WorkList
from trainreport.pipeline.preview import preview
from trainreport.pipeline.progress import complain, say

SNAKEMAKE_LOG = logging.getLogger("snakemake.logging")


class AloneRules(MainRules):
    def __init__(self, setting: Setting, begun: Build | None = None) -> None:
        """`begun` is the installed command's build, which has its lock and its listing, and is ended by the command."""
        super().__init__(setting)
        if begun:
            self.build, self.outdir = begun, begun.outdir

    def started(self) -> None:
        """For `onstart`. On SIGTERM Snakemake lets its jobs end, and then fails without saying why."""
        stop = signal.getsignal(signal.SIGTERM)

        def note(number: int, frame: FrameType | None) -> None:
            self.build.interrupted = True
            if callable(stop):
                stop(number, frame)

        with suppress(ValueError):  # Not the main thread.
            signal.signal(signal.SIGTERM, note)

    def succeeded(self) -> None:
        """For `onsuccess`."""
        if (outcome := self.build.outcome()) and outcome.failures:
            self._exit(GATE_FAILED)

    def failed(self) -> None:
        """For `onerror`."""
        build, file = self.build, self.outdir.work / FAILURE
        if build.interrupted:
            build.failure = "interrupted"
        elif build.failure is None and file.exists():
            build.failure = file.read_text("utf-8")
        elif build.failure is None:
            build.failure = f"a job did not finish. Its logs are in {self.outdir.state} until the next build"
            build.keep_work = True
        self._exit(NOT_BUILT)

    def close(self) -> None:
        """Speaks after Snakemake has, and also when that had nothing to do."""
        outcome = self.build.outcome() if self._executes and not self.build.failure else None
        super().close()
        if self.build.failure:
            complain(self.build.failure)
        elif outcome:
            outcome.announce()

    def _request(self) -> Request:
        if self.setting.by_command and self.build.work_list:
            return self.build.work_list.plan.request
        asked = self.setting.workflow.dag_settings
        named = {target if target in TARGETS else "reports" for target in asked.targets or ["reports"]}
        targets = [target for target in TARGETS if target in named | self._follow_ups]
        return self.build.request(targets, force=bool(asked.forceall or asked.forcerun))

    def _look(self) -> WorkList | None:
        if self.setting.by_command:
            return self.build.work_list
        with exit_on_wrong_input():
            if self._executes:
                self.build.lock()
            found = self.build.list_work(self._request())
        if self._executes and not self.build.has_work and (outcome := self.build.outcome()) and outcome.failures:
            say("Nothing to be done, and a gate still fails.")  # With no job to run, Snakemake calls no hook.
            self._exit(GATE_FAILED)
        return found

    def _is_done(self, follow_up: str) -> bool:
        return False

    def _carry_out(self, job: str, batch: int | None, log: Path) -> None:
        found = self.build.work_list
        if job == "list_logs" and found and set(self._request().targets) <= set(found.plan.targets):
            found.save(self.outdir)  # No rule has run since they were listed, under the lock.
            log.write_text(preview(found, self.outdir) + "\n", "utf-8", "replace")
        else:
            super()._carry_out(job, batch, log)

    def _fail(self, message: str) -> None:
        self.build.failure = self.build.failure or message
        SNAKEMAKE_LOG.disabled = True  # It would bury the message under a traceback.

    def _exit(self, status: int) -> None:
        if not self.setting.by_command:
            raise SystemExit(status)


@contextmanager
def exit_on_wrong_input() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        complain(str(error))
        raise SystemExit(NOT_BUILT) from None
