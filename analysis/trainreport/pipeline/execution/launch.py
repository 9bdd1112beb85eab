"""Carries out a build for the installed command: with the Snakefile, in this process, unless it is a small update."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from trainreport import bundled
from trainreport.config import Config
from trainreport.errors import InputError
from trainreport.pipeline.build import Build
from trainreport.pipeline.execution.alone import SNAKEMAKE_LOG
from trainreport.pipeline.execution.attach import BY_COMMAND, handed_over
from trainreport.pipeline.execution.update import is_small_update, update
from trainreport.pipeline.gates import Outcome

# What profiles/default says. Snakemake parses its command line twice to read a profile, and announces that it did.
LOCAL_DEFAULTS = ("--cores", "all", "--scheduler", "greedy", "--force-use-threads", "--nolock", "--rerun-incomplete")


@dataclass(frozen=True)
class Launch:
    """How Snakemake is to run."""

    cores: int | None = None
    profile: str | None = None
    force: bool = False
    verbose: bool = False

    @property
    def shows_snakemake(self) -> bool:
        return self.verbose or self.profile is not None


def build_once(config: Config, target: str, launch: Launch) -> Outcome:
    with Build(config) as build:
        build.list_work(build.request([target], force=launch.force))
        return finish(build, target, launch)


def finish(build: Build, target: str, launch: Launch) -> Outcome:
    """Carry out a planned build. Snakemake takes far longer to start than the plan took, so it starts only for work."""
    if build.has_work and (found := build.work_list):
        build.begin(found.plan.request)
        build.progress.redraw = sys.stdout.isatty() and not launch.shows_snakemake
        if not launch.shows_snakemake and is_small_update(found, build.outdir):
            update(build, found)
        else:
            _run_snakemake(build, target, launch)
    outcome = None if build.failure else build.outcome()
    if outcome is None:
        raise InputError(build.failure or "Snakemake stopped before the end")
    return outcome


def _run_snakemake(build: Build, target: str, launch: Launch) -> None:
    arguments = [target, "--directory", str(build.outdir.work), *_arguments(launch)]
    build.workers.warm_up()
    gc.disable()  # Imports make many objects and no garbage.
    try:
        from snakemake.cli import main
    finally:
        gc.freeze()
        gc.enable()
    with (
        handed_over(build),
        _cache_in_work_folder(build),
        _noting_signals(build),
        _muffled(build, launch.shows_snakemake),
    ):
        try:
            main(arguments)
        except SystemExit:
            build.progress.clear()
    if build.interrupted:
        raise KeyboardInterrupt


def _arguments(launch: Launch) -> list[str]:
    arguments = ["--snakefile", str(bundled.SNAKEFILE)]
    if launch.profile:
        arguments += ["--profile", _find_profile(launch.profile)]
    else:  # "none" also sets aside a $SNAKEMAKE_PROFILE that was meant for other workflows.
        arguments += ["--profile", "none", "--workflow-profile", "none", *LOCAL_DEFAULTS]
    if launch.cores:
        arguments += ["--cores", str(launch.cores)]
    return [*arguments, "--config", "outdir=../..", f"{BY_COMMAND}=1"]  # Snakemake stands in the work folder.


def _find_profile(name: str) -> str:
    """A path from where the user stands, one of ours, or a name in Snakemake's own config folders."""
    for place in (Path(name).expanduser(), bundled.PROFILES / name):
        if place.is_file() or any(place.glob("*.yaml")):
            return str(place.absolute())
    from snakemake.cli import get_profile_dir

    if get_profile_dir(name) is None:
        raise InputError(f"no Snakemake profile '{name}': give 'slurm', or a folder that holds a config.yaml")
    return name


@contextmanager
def _cache_in_work_folder(build: Build) -> Iterator[None]:
    """Else Snakemake would stop where the home folder is read-only, as in many pods."""
    users = os.environ.get("XDG_CACHE_HOME")
    os.environ["XDG_CACHE_HOME"] = str(build.outdir.work)
    try:
        yield
    finally:
        del os.environ["XDG_CACHE_HOME"]
        os.environ.update({"XDG_CACHE_HOME": users} if users else {})


@contextmanager
def _noting_signals(build: Build) -> Iterator[None]:
    """Snakemake swallows Ctrl-C, and never gives SIGTERM back."""

    def note(*_: object) -> None:
        build.interrupted = True
        raise KeyboardInterrupt

    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    for number, handler in handlers.items():
        if handler is signal.default_int_handler:
            signal.signal(number, note)
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def _muffled(build: Build, talkative: bool) -> Iterator[None]:
    """Hold back Snakemake's messages. If it fails by itself, the last line of its error says why."""
    errors: list[str] = []

    def is_shown(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            errors.extend(line for line in record.getMessage().strip().splitlines() if not line.startswith("  File "))
        return talkative

    SNAKEMAKE_LOG.addFilter(is_shown)
    try:
        yield
    finally:
        SNAKEMAKE_LOG.removeFilter(is_shown)
        SNAKEMAKE_LOG.disabled = False
    if errors and not build.failure and not build.outcome():
        build.failure = f"Snakemake stopped: {errors[-1]}"
