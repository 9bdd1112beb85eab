"""`--watch`: builds again whenever the logs, settings or templates change, and tells open pages."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from trainreport.config import Config
from trainreport.errors import InputError
from trainreport.pipeline.build import Build
from trainreport.pipeline.execution.launch import Launch, finish
from trainreport.pipeline.gates import Outcome
from trainreport.pipeline.progress import complain, say
from trainreport.pipeline.storage.outdir import LIVE_STAMP, Outdir

_PAUSES_AFTER_FAILURE = 3


def keep_building(
    settings: Callable[[], Config], launch: Launch, pause: float, on_first: Callable[[Outcome], None] | None
) -> None:
    """Until interrupted. A build that fails, or finds nothing yet, is reported once and tried again."""
    outdir, built, failure = Outdir(settings().outdir), False, None
    say("Watching for changes. Press Ctrl-C to stop.")
    with suppress(KeyboardInterrupt):
        while True:
            try:
                outcome, failure = _rebuild(settings(), launch, first=not built), None
            except InputError as error:
                if str(error) != failure:
                    complain(str(error))
                outcome, failure = None, str(error)
            if outcome:
                outcome.announce()
                if on_first and not built:
                    on_first(outcome)
                built, launch = True, replace(launch, force=False)
            time.sleep(pause * (_PAUSES_AFTER_FAILURE if failure else 1))
    if built:
        with suppress(OSError):  # Written in place: a rename needs the lock, and nobody should have to wait to stop.
            (outdir.root / LIVE_STAMP).write_text(_stamp("null"))


def _rebuild(config: Config, launch: Launch, *, first: bool) -> Outcome | None:
    with Build(config, live=True) as build:
        build.list_work(build.request(["reports"], force=launch.force))
        if not (first or build.has_work):
            return None
        outcome = finish(build, "reports", launch)
        build.outdir.claim(LIVE_STAMP)
        build.outdir.publish(LIVE_STAMP, _stamp(f'"{time.time_ns()}"'))
        return outcome


def _stamp(value: str) -> str:
    return f"trainreport.built({value});\n"
