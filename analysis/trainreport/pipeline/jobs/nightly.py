"""Writes one night's summary, and sends it."""

from trainreport.pipeline.built_runs import BuiltRuns
from trainreport.pipeline.jobs.job import Job
from trainreport.pipeline.nightly import write_nightly


def run(job: Job) -> list[str]:
    """Returns a message for each delivery that failed."""
    return write_nightly(BuiltRuns(job))
