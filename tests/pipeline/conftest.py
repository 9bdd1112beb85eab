"""Every test here stands in an empty folder of its own."""

import sys
from functools import partial
from typing import NamedTuple

import pytest

from trainreport import InputError, cli
from trainreport.pages.templating import static_text
from trainreport.pipeline.execution.workers import Workers
from trainreport.pipeline.jobs.job import carry_out


class Ended(NamedTuple):
    status: int
    out: str
    err: str
    jobs: list[str]


@pytest.fixture(autouse=True)
def _stand_in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def trainreport(monkeypatch, capsys, tmp_path):
    """The installed command, with Snakemake and also its jobs in this process: quick, and open to planted faults."""
    jobs = []

    def listen(workers, progress=None, item=None):
        if progress:
            workers._progress.advance(*progress)

    def run_here(workers, job, batch, log):
        jobs.append(job)
        if error := carry_out(workers._outdir, job, batch, log, {}, partial(listen, workers)):
            raise InputError(error)

    monkeypatch.setattr(Workers, "run", run_here)
    monkeypatch.setattr(Workers, "warm_up", lambda workers: None)

    def command(name, *arguments, logdir=tmp_path / "logs"):
        jobs.clear()
        static_text.cache_clear()  # As in a new worker.
        place = ["--logdir", str(logdir)] if logdir else []
        cores = ["--cores", "1"] * (name not in ("explain", "results"))
        monkeypatch.setattr(sys, "argv", ["trainreport", name, *place, *cores, *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return Ended(stop.value.code or 0, *capsys.readouterr(), list(jobs))

    return command
