"""What the Snakefile's rules call, as one job sees it in a Snakemake of its own. It imports nothing heavy."""

from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from trainreport.config import Config
from trainreport.errors import InputError
from trainreport.pipeline.execution.paths import Paths
from trainreport.pipeline.execution.workers import Workers
from trainreport.pipeline.progress import Progress
from trainreport.pipeline.storage.outdir import Outdir

FAILURE = "failure.txt"  # In the work folder. Carries a cluster job's message home.


@dataclass(frozen=True)
class Setting:
    """What the Snakefile was read with."""

    workflow: Any
    checkpoints: Any
    config: Config
    outdir: str  # As the rules name it.
    after: Any
    is_alone: bool  # Not a module of another workflow.
    by_command: bool = False  # Started by the installed command.


class Rules:
    """Such a job needs no inputs: the Snakemake that started it has seen to them."""

    def __init__(self, setting: Setting) -> None:
        self.setting, self.is_alone = setting, setting.is_alone
        self.paths = Paths(setting.outdir, by_command=setting.by_command, single_file=setting.config.single_file)
        self.has_table_rule = setting.is_alone and not setting.by_command
        self.has_gate_rule = not setting.is_alone and bool(setting.config.fail_on or setting.config.strict)
        self.after = setting.after if setting.workflow.is_main_process else []

    def _nothing(self, wildcards: Any) -> list[str]:
        return []

    changes = locked = parsed = rendered = tables = exported = gated_review = _nothing
    for_review = for_nightly = for_export = for_gates = _nothing

    @cached_property
    def outdir(self) -> Outdir:
        return Outdir(self.setting.config.outdir)  # Not sooner: a `workdir` directive may follow the module.

    def run(self, job: str, log: Any, batch: str | None = None) -> None:
        """A rule's action."""
        file = Path(log[0]).absolute()
        try:
            self._carry_out(job, None if batch is None else int(batch), file)
        except InputError as error:
            from snakemake.exceptions import WorkflowError

            with suppress(OSError), file.open("a", encoding="utf-8", errors="replace") as out:
                print(error, file=out)
            self._fail(str(error))
            raise WorkflowError(f"trainreport: {error}") from None

    def close(self) -> None:
        """When the process ends."""

    def _carry_out(self, job: str, batch: int | None, log: Path) -> None:
        with closing(Workers(self.outdir, Progress())) as workers:
            workers.run(job, batch, log)

    def _fail(self, message: str) -> None:
        with suppress(InputError):
            self.outdir.publish(self.outdir.work / FAILURE, message)
