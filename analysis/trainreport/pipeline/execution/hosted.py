"""As a module of the user's workflow. The process is the host's: a failure here is that of a job, and nothing more."""

import threading
from dataclasses import replace

from trainreport.errors import InputError
from trainreport.pipeline.execution.rules import Setting
from trainreport.pipeline.execution.schedule import MainRules
from trainreport.pipeline.plan import Request, WorkList, list_work
from trainreport.pipeline.progress import say
from trainreport.pipeline.storage.receipts import has_receipt

_SECONDS_BETWEEN_LOOKS = 0.1


class HostedRules(MainRules):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._closing = threading.Event()
        self._releaser = threading.Thread(target=self._release_when_done, daemon=True)

    def close(self) -> None:
        if self._releaser.is_alive():
            self._closing.set()
            self._releaser.join()
        super().close()

    def _request(self) -> Request:
        targets = ["reports", *(job for job in ("review", "nightly") if job in self._follow_ups)]
        force = bool(self.setting.workflow.dag_settings.forceall)
        return replace(self.build.request(targets, force=force), hosted=True)

    def _look(self) -> WorkList | None:
        try:
            return list_work(self._request(), self.outdir)
        except InputError as error:  # The host may be about to write them. If not, `list_logs` fails with this.
            if self.setting.workflow.dryrun and not self.after:
                say(f"trainreport: {error}")
            return None

    def _is_done(self, follow_up: str) -> bool:
        return has_receipt(self.outdir, follow_up, self.build.config)

    def _take_outdir(self) -> None:
        self.build.keep_work = True  # Snakemake still looks at a job's inputs when it has ended.
        super()._take_outdir()
        self._releaser.start()

    def _release_when_done(self) -> None:
        """The host may go on for days, and a module has no hook for the end of its own jobs."""
        while True:
            is_last_look = self._closing.wait(_SECONDS_BETWEEN_LOOKS)
            if all(self.outdir.note(job).exists() for job in ("index", *self._follow_ups)):
                if outcome := self.build.outcome():
                    outcome.announce()
                self.build.close()
                return
            if is_last_look:
                return
