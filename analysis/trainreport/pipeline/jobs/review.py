"""Compares the candidate runs with the baseline."""

import json
from typing import Any

from trainreport.pipeline.built_runs import BuiltRuns
from trainreport.pipeline.jobs.job import Job
from trainreport.pipeline.review import write_review


def run(job: Job) -> dict[str, Any]:
    """Returns what the gates need."""
    candidates = write_review(BuiltRuns(job))
    verdict = json.loads((job.outdir.root / "review.json").read_bytes())["verdict"]
    job.log(f"Verdict: {verdict}.")
    return {"verdict": verdict, "candidates": candidates}
