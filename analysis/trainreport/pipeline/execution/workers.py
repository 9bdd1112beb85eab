"""Processes that carry out Snakemake's jobs, one job at a time each.

Snakemake decides what runs when. A new interpreter for every job would spend longer on imports than on most batches,
so a job is handed to an idle worker if there is one. `pipeline.jobs.__main__` is the other end of the pipe.
"""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from trainreport.errors import InputError
from trainreport.pipeline.plan import Request
from trainreport.pipeline.progress import Progress
from trainreport.pipeline.storage.outdir import Outdir

_CRASHES = (signal.SIGKILL, signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS)
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",  # As the rules declare.
    "OPENBLAS_NUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # Arrow's own allocator reserves address space that counts against `ulimit`.
}


class Workers:
    def __init__(self, outdir: Outdir, progress: Progress, lock: int | None = None) -> None:
        self._outdir, self._progress = outdir, progress
        # Workers inherit the lock: if only their parent is killed, the next build waits until they have stopped too.
        self._inherited = [] if lock is None else [lock]
        self._environment = os.environ | _ENVIRONMENT
        self._closed = False
        self._all: list[subprocess.Popen[str]] = []
        self._idle: list[subprocess.Popen[str]] = []

    def warm_up(self) -> None:
        """Let one worker do its imports while Snakemake does its own."""
        self._idle.append(self._start("--warm"))

    def run(self, job: str, batch: int | None, log: Path) -> None:
        """Safe to call from several threads. Raises InputError with the job's message if it fails.

        If its worker dies, the job starts again. An item that takes two workers with it is then left out.
        """
        suspects: set[str] = set()
        fatal: dict[str, str] = {}
        while True:
            worker = self._take()
            last = self._ask(worker, {"job": job, "batch": batch, "log": str(log), "fatal": fatal})
            if "error" in last:
                break
            status, item = worker.wait(), last.get("item")
            if item is None or item in fatal or -status not in _CRASHES or self._closed:
                raise InputError(f"the {job} job {_cause(status)}")
            if item in suspects:
                fatal[item] = f"its job {_cause(status)}"
            suspects.add(item)
        self._idle.append(worker)
        if last["error"]:
            raise InputError(last["error"])

    def close(self) -> None:
        self._closed = True
        for worker in self._all:
            worker.kill()  # Every file is published by a rename, so a worker may stop at any point.
        for worker in self._all:
            with suppress(OSError), worker:  # Closes its pipes and waits.
                pass

    def _take(self) -> subprocess.Popen[str]:
        try:
            return self._idle.pop()
        except IndexError:
            return self._start()

    def _start(self, *flags: str) -> subprocess.Popen[str]:
        worker = subprocess.Popen(
            # -P: a `random.py` of the user's must not stand in for the library's.
            [sys.executable, "-P", "-m", "trainreport.pipeline.jobs", self._outdir.root, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            pass_fds=self._inherited,
            env=self._environment,
            cwd=Request.load(self._outdir).cwd,
        )
        self._all.append(worker)
        return worker

    def _ask(self, worker: subprocess.Popen[str], request: dict[str, Any]) -> dict[str, Any]:
        """The worker's last word: the job's outcome or, if the worker died, the item that it was on."""
        assert worker.stdin and worker.stdout
        with suppress(BrokenPipeError):
            print(json.dumps(request), file=worker.stdin, flush=True)
        last = {}
        for reply in map(json.loads, worker.stdout):
            if "progress" in reply:
                self._progress.advance(*reply["progress"])
            elif "error" in (last := reply):
                break
        return last


def _cause(status: int) -> str:
    if status == -signal.SIGKILL:
        return "was killed, perhaps for lack of memory"
    return f"stopped ({signal.strsignal(-status) if status < 0 else f'exit status {status}'})"
