"""What the Snakefile's rules call. It runs inside Snakemake, so it imports nothing heavy."""

import atexit
import json
import logging
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from trainreport.config import load_config
from trainreport.errors import InputError
from trainreport.pipeline.build import PUBLISHED, Build
from trainreport.pipeline.execution.workers import Workers
from trainreport.pipeline.gates import NOT_BUILT
from trainreport.pipeline.plan import BuildPlan
from trainreport.pipeline.progress import Progress, complain
from trainreport.pipeline.settings import typed_settings
from trainreport.pipeline.storage.outdir import Outdir

SNAKEMAKE_LOG = logging.getLogger("snakemake.logging")
_FAILURE = "failure.txt"  # Carries a cluster job's message home.
_handed_over: list[Build] = []


class Rules:
    """As seen from one job on a cluster: the plan is fixed already."""

    def __init__(self, outdir: Outdir, workers: Workers) -> None:
        self.outdir, self._workers = outdir, workers

    def plan(self) -> BuildPlan:
        return BuildPlan.load(self.outdir)

    # The rules' input functions.

    def published(self, wildcards: Any) -> str:
        self.plan()  # Every target starts here, and the plan must be made before Snakemake looks for this file.
        return PUBLISHED

    def reviewed(self, wildcards: Any) -> list[str]:
        return ["review.json"] if "review" in self.plan().targets else []

    def exported(self, wildcards: Any) -> list[str]:
        return ["csv.json"] if self.plan().config.csv else []

    def parsed(self, wildcards: Any) -> list[str]:
        return [f"parsed/{batch}.json" for batch in range(self.plan().parse_batches)]

    def rendered(self, wildcards: Any) -> list[str]:
        return [f"rendered/{batch}.json" for batch in range(self.plan().render_batches)]

    def run(self, job: str, output: Any, batch: str | None = None) -> None:
        """A rule's action."""
        try:
            if job == "render" and int(batch or 0) >= json.loads(Path("runs.json").read_bytes())["batches"]:
                self.outdir.publish(self.outdir.work / output[0], "null")  # No run is left for it: spare a worker.
            else:
                self._workers.run(job, None if batch is None else int(batch), output[0])
        except InputError as error:
            self._fail(str(error))
            raise

    def _fail(self, message: str) -> None:
        with suppress(InputError):
            self.outdir.publish(self.outdir.work / _FAILURE, message)


class MainRules(Rules):
    """As seen from the Snakemake that schedules the jobs: it makes the plan."""

    def __init__(self, build: Build, workflow: Any) -> None:
        super().__init__(build.outdir, build.workers)
        self._build, self._workflow = build, workflow
        self._plan: BuildPlan | None = None

    def plan(self) -> BuildPlan:
        """Made when a rule first asks, because only then does Snakemake know its targets and whether to force them."""
        if self._plan is None:
            asked = self._workflow.dag_settings
            with _exit_on_wrong_input():
                found = self._build.make_plan(asked.targets, force=bool(asked.forceall or asked.forcerun))
                self._build.prepare()
                if found.current:  # Shows Snakemake that the rule `index`, and all before it, need not run.
                    Path(PUBLISHED).parent.mkdir()
                    Path(PUBLISHED).touch()
            self._plan = found.plan
        return self._plan

    def failed(self) -> None:
        """For `onerror`."""
        build, file = self._build, self.outdir.work / _FAILURE
        if getattr(self._workflow.scheduler, "_user_kill", None):  # Only its scheduler remembers a SIGTERM.
            build.interrupted = True
            build.failure = "interrupted"
        elif build.failure is None and file.exists():
            build.failure = file.read_text("utf-8")
        elif build.failure is None:
            build.failure = f"a job did not finish. Snakemake's logs are in {self.outdir.work} until the next build"
            build.keep_work = True

    def _fail(self, message: str) -> None:
        self._build.failure = self._build.failure or message
        SNAKEMAKE_LOG.disabled = True  # It would bury the message under a traceback.


def attach(workflow: Any, config: Mapping[str, Any]) -> Rules:
    """Check the settings, and move Snakemake into the work folder, where no path needs quoting."""
    if _handed_over:
        return MainRules(_handed_over[-1], workflow)
    with _exit_on_wrong_input():
        beside = Path(workflow.basedir) / "config.yaml"
        typed = typed_settings(workflow.config_settings.config_args or ())
        settings = load_config(beside if beside.is_file() else None, {**config, **typed})
        if not workflow.is_main_process:
            outdir = Outdir(settings.outdir)
            os.chdir(outdir.work)
            return Rules(outdir, Workers(outdir, Progress(), None))
        cleanup = ExitStack()
        build = cleanup.enter_context(Build(settings, dry=workflow.output_settings.dryrun))
    os.chdir(cleanup.enter_context(tempfile.TemporaryDirectory()) if build.dry else build.outdir.work)
    atexit.register(_conclude, build, cleanup, workflow)
    return MainRules(build, workflow)


@contextmanager
def handed_over(build: Build) -> Iterator[None]:
    """Make the Snakefile carry out a build that the installed command has begun in this process."""
    _handed_over.append(build)
    try:
        yield
    finally:
        _handed_over.pop()


@contextmanager
def _exit_on_wrong_input() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        complain(str(error))
        raise SystemExit(NOT_BUILT) from None


def _conclude(build: Build, cleanup: ExitStack, workflow: Any) -> None:
    """Runs as Snakemake exits. Its own hooks cannot set the status, and are skipped when nothing is to be done."""
    with cleanup:
        executed = workflow.execution_settings is not None and not build.dry  # Not so for `--dag` and the like.
        outcome = build.outcome() if executed else None
        os.chdir(build.cwd)
    if build.failure:
        complain(build.failure)
    status = NOT_BUILT if build.failure else outcome and outcome.announce()
    if status:
        os._exit(status)
