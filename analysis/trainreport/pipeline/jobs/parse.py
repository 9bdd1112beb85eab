"""Reads a batch of sources into the cache."""

from trainreport.pipeline.jobs.job import FatalItem, Job
from trainreport.pipeline.plan import load_sources
from trainreport.readers import why_blank
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log

_LABEL = "Reading logs"


def run(job: Job) -> dict[str, str]:
    """Returns the keys of the sources that held nothing, each with the reason. They leave no file in the cache."""
    blank = {}
    job.advance(_LABEL, 0, job.plan.unread)
    for key, source in load_sources(job.outdir.work / f"sources-{job.batch}.json").items():
        job.log(source.path or source.logdir.given)
        try:
            job.begin(key)
            logs = job.cache.read(source)
        except FatalItem as cause:
            problem = Problem(source.path or source.files[0].path, f"not read: {cause}")
            logs = [Log(reader="none", medium="other", problems=[problem])]
        if reason := why_blank(logs):
            blank[key] = reason
        else:
            job.cache.keep(key, source, logs)
        del logs  # Before the next source's take their place.
        job.advance(_LABEL, 1, job.plan.unread)
    return blank
