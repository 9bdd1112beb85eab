"""Compares the candidate runs with the baseline."""

from typing import Any

from trainreport.compare.review import ranked
from trainreport.pipeline.built_runs import BuiltRuns
from trainreport.pipeline.jobs.job import Job
from trainreport.pipeline.review import write_review


def run(job: Job) -> dict[str, Any]:
    """Returns what the gates need."""
    reviews = write_review(BuiltRuns(job))
    lines = [f"{review.name}: {review.verdict}" for review in reviews]
    job.log("\n".join(lines))
    candidates = [run.name for review in reviews for run in review.candidate]
    worse = [review.name for review in reviews if review.verdict == "worse"]
    return {"verdict": ranked(reviews)[-1].verdict, "candidates": candidates, "lines": lines, "worse": worse}
