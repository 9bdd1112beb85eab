"""A small update of the reports: the Snakefile's jobs in turn, since Snakemake takes longer to start than they run."""

import json
import signal

from trainreport.pipeline.build import Build
from trainreport.pipeline.plan import WorkList
from trainreport.pipeline.storage.manifest import Manifest, manifest_file
from trainreport.pipeline.storage.outdir import Outdir


def is_small_update(found: WorkList, outdir: Outdir) -> bool:
    """Whether the other runs' pages still stand, and one worker will do for the new logs."""
    plan, last = found.plan, Manifest.load(manifest_file(outdir))
    if last is None or plan.force or plan.targets != ["reports"] or plan.config.after or not found.suits_one_worker:
        return False
    return last.pages and last.run_key == plan.run_key and outdir.holds(last.files)


def update(build: Build, found: WorkList) -> None:
    outdir = build.outdir

    def run(job: str, batch: int | None = None) -> None:
        build.workers.run(job, batch, outdir.logs / f"{outdir.note(job, batch).stem}.log")

    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)  # It interrupts, as it does under Snakemake.
    try:
        outdir.logs.mkdir(exist_ok=True)
        found.save(outdir)
        for batch in range(found.plan.parse_batches):
            run("parse", batch)
        run("assemble")
        for batch in range(json.loads(outdir.note("assemble").read_bytes())["batches"]):
            run("render", batch)
        run("index")
    finally:
        signal.signal(signal.SIGTERM, handler)
