"""Fails if a gate does. A module has no exit status of its own to say so."""

from dataclasses import replace

from trainreport.errors import InputError
from trainreport.pipeline.gates import judge_finished
from trainreport.pipeline.jobs.job import Job


def run(job: Job) -> None:
    # A night is sent whatever the gates say, and its own job fails if it is not.
    plan = replace(job.plan, targets=[target for target in job.plan.targets if target != "nightly"])
    outcome = judge_finished(plan, job.outdir)
    if outcome and outcome.failures:
        raise InputError("\n".join([*outcome.failures, f"The reports are written: {outcome.path}"]))
    job.log("Every gate passed.")
