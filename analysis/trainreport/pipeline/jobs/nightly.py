"""Writes one night's summary, and sends it."""

from trainreport.errors import InputError
from trainreport.pipeline.built_runs import BuiltRuns
from trainreport.pipeline.jobs.job import Job
from trainreport.pipeline.nightly import write_nightly


def run(job: Job) -> list[str]:
    """Returns a message for each delivery that failed."""
    failures = write_nightly(BuiltRuns(job))
    if failures and job.plan.hosted:
        raise InputError("\n".join(failures))
    job.log("\n".join([f"Wrote the night of {job.plan.config.date}.", *failures]))
    return failures
