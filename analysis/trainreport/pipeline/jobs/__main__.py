"""A worker: reads a job a line from its input, and answers with progress and then the outcome, a JSON line each."""

import json
import os
import select
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from trainreport.garbage import seldom_collected
from trainreport.pipeline.jobs.job import carry_out
from trainreport.pipeline.plan import Request
from trainreport.pipeline.storage.outdir import Outdir

_MODULES = ("readers.events", "pipeline.jobs.assemble", "pipeline.jobs.render", "pipeline.jobs.index")
_SECTIONS = ("leaderboard", "charts", "metrics", "files")
_TEMPLATES = ("base", "macros", "chart", "run", "index", *(f"sections/{name}" for name in _SECTIONS))


@seldom_collected()
def main() -> None:
    for stop in (signal.SIGINT, signal.SIGPIPE):  # Ctrl-C, or the build is gone. Either way there is nothing to say.
        signal.signal(stop, signal.SIG_DFL)
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a library prints must not be taken for a reply.

    def reply(**message: Any) -> None:
        print(json.dumps(message), file=replies, flush=True)

    outdir = Outdir(sys.argv[1])
    if "--warm" in sys.argv[2:]:
        _warm_up(Request.load(outdir))
    for job in map(json.loads, sys.stdin):
        reply(error=carry_out(outdir, tell=reply, **job))


def _warm_up(request: Request) -> None:
    """Until the first job comes, do what nearly every build needs."""
    steps: list[Callable[[], object]] = [partial(import_module, f"trainreport.{module}") for module in _MODULES]
    steps.append(_register)
    if request.pages:
        steps += [partial(_compile, template, request) for template in _TEMPLATES]
    for step in steps:
        if select.select([sys.stdin], [], [], 0)[0]:
            break
        with suppress(Exception):  # The job that needs it will say what is wrong.
            step()


def _register() -> None:
    from trainreport.derive.checks import checks
    from trainreport.frameworks import frameworks

    frameworks()
    checks()


def _compile(template: str, request: Request) -> None:
    from trainreport.pages.templating import precompile

    precompile(f"{template}.html", request.config)


if __name__ == "__main__":
    main()
