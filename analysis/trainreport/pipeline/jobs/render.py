"""Derives a batch of runs, and publishes the page and Parquet parts of each."""

from trainreport.derive.summary import summarise
from trainreport.errors import InputError
from trainreport.pages.charts.export import run_figures
from trainreport.pages.run.page import run_page
from trainreport.pipeline.jobs.job import FatalItem, Job
from trainreport.pipeline.storage.cache import Rendered, RunInputs
from trainreport.pipeline.storage.outdir import Sizes
from trainreport.pipeline.storage.publishing import publish_claimed, publish_page, publish_parts
from trainreport.tables import codec
from trainreport.tables.findings import Problem
from trainreport.tables.run import Run


def run(job: Job) -> None:
    label, total = "Rendering runs" if job.plan.pages else "Tabulating runs", job.read("assemble.json")["stale"]
    job.advance(label, 0, total)
    for inputs in codec.load(job.outdir.work / f"runs-{job.batch}"):
        job.log(inputs.plan.name)
        job.cache.forget_rendered(inputs.plan.name)  # If we are killed now, its files are in no known state.
        job.cache.keep_rendered(_render(job, inputs))
        job.advance(label, 1, total)


def _render(job: Job, inputs: RunInputs) -> Rendered:
    """A fault in one run costs only that run, or only its page, and is named as a problem."""
    try:
        job.begin(f"run {inputs.key}")
        full = job.cache.run(inputs, job.sources, job.plan.now)
        summary, tables = summarise(full), publish_parts(job.outdir, full)
    except InputError:
        raise
    except Exception as error:
        name = inputs.plan.name
        full = summary = Run(name=name, problems=[_problem(name, "the run could not be built", error)])
        tables = {}
    if not job.plan.pages:
        return Rendered(inputs, summary, tables, {})
    try:
        job.begin(f"page {inputs.key}")
        pages = _publish_pages(job, full)
    except InputError:
        raise
    except Exception as error:
        summary.problems = [*summary.problems, _problem(full.name, "its page could not be drawn", error)]
        pages = _publish_pages(job, Run(name=full.name, status=full.status, problems=summary.problems))
    return Rendered(inputs, summary, tables, pages)


def _publish_pages(job: Job, full: Run) -> Sizes:
    page = run_page(full, job.plan.config)
    figures = publish_claimed(job.outdir, run_figures(full, job.plan.config))
    return figures | publish_page(job.outdir, page, live=job.plan.live)


def _problem(name: str, what: str, error: Exception) -> Problem:
    if isinstance(error, FatalItem):
        return Problem(name, f"{what}: {error}")
    return Problem(name, f"{what} ({type(error).__name__}: {error}). Please report this as a bug")
