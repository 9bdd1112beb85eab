"""Lists the logdirs once, and fixes the plan that the other jobs follow."""

from trainreport.pipeline.jobs.job import Job
from trainreport.pipeline.plan import Request, list_work
from trainreport.pipeline.preview import preview


def run(job: Job) -> None:
    found = list_work(Request.load(job.outdir), job.outdir)
    found.save(job.outdir)
    job.log(preview(found, job.outdir))
