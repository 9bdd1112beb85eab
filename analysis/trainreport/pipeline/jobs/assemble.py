"""Decides which logs make which run, and which runs must be rendered again."""

import json
from dataclasses import replace
from typing import Any

from trainreport.derive.assembly import Digest, RunPlan, assemble
from trainreport.derive.ledger import complete
from trainreport.discovery import nothing_to_read
from trainreport.discovery.logdirs import logdirs_of
from trainreport.errors import InputError
from trainreport.pages.paths import page_path, slug
from trainreport.pipeline import choosing
from trainreport.pipeline.jobs.job import Job
from trainreport.pipeline.plan import NIGHTS_INDEX, blank_file, share, weight_of
from trainreport.pipeline.storage.cache import RunInputs, store
from trainreport.pipeline.storage.keys import key_of
from trainreport.pipeline.storage.manifest import manifest_file
from trainreport.pipeline.storage.ownership import refuse_to_overwrite
from trainreport.tables.ledger import PASSED_OVER, Ledger
from trainreport.tables.numbers import plural

_UNFINISHED = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta http-equiv="refresh" content="5"><title>Not built yet</title></head>
<body><p>The first build has not finished. If it is no longer running, start it again.</p></body></html>
"""


def run(job: Job) -> dict[str, Any]:
    plan, outdir = job.plan, job.outdir
    blank = {key: why for batch in range(plan.parse_batches) for key, why in job.read(f"parse-{batch}.json").items()}
    digests = {key: job.cache.digests(key, source) for key, source in job.sources.items() if key not in blank}
    unreadable = [key for key, own in digests.items() if _failed_to_open(own)]
    job.cache.forget_sources(unreadable)
    logs = [(job.sources[key], digest) for key, own in digests.items() for digest in own]
    assembly = assemble([digest for _, digest in logs])
    ledger = Ledger.from_json(job.read("ledger.json"))
    ledger.files += [row for key, why in blank.items() for row in job.sources[key].rows(PASSED_OVER, why)]
    ledger = complete(ledger, logs, assembly)
    names = [one.name for one in assembly.plans]
    all_inputs = _run_inputs(job, digests, assembly.plans)
    try:
        if not names:
            raise nothing_to_read(logdirs_of(plan.config), ledger)
        if choosing.is_needed(job, names):
            all_inputs, ledger = choosing.chosen_inputs(job, all_inputs, ledger)
        _refuse_to_overwrite([inputs.plan.name for inputs in all_inputs], job)
    except InputError:  # What can be known only once the runs are, and before anything is published.
        job.cache.discard_if_unused()
        raise

    manifest_file(outdir).unlink(missing_ok=True)  # From here on, what is published starts to change.
    outdir.publish(blank_file(outdir), json.dumps(job.read("blank.json") | blank))
    # Other pages will link to these before they are written.
    for path, is_linked in (("index.html", plan.pages), (NIGHTS_INDEX, plan.has_nights)):
        if is_linked and not (outdir.root / path).exists():
            outdir.publish(path, _UNFINISHED)
    stale = [inputs for inputs in all_inputs if plan.force or not _is_current(job, inputs)]
    batches = share(stale, plan.render_batches, lambda inputs: sum(weight_of(job.sources[k]) for k in inputs.sources))
    for number, batch in enumerate(batches):
        store(outdir, outdir.work / f"runs-{number}", batch)
    job.log(f"{len(stale):,} of {plural(len(names), 'run')} changed.")
    return {
        "listed": plan.now,  # Snakemake would skip what follows if this note had the checksum of the last one.
        "names": names,
        "ledger": ledger,
        "stale": len(stale),
        "batches": len(batches),
        "retry": bool(unreadable),
    }


def _refuse_to_overwrite(names: list[str], job: Job) -> None:
    config = job.plan.config
    if job.plan.pages:
        folders = ["index", *(f"runs/{slug(name)}" for name in names)] if config.export_figures else []
        figures = [f"figures/{folder}/*.{config.export_figures}" for folder in folders]
        refuse_to_overwrite(job.outdir, [*map(page_path, names), *figures], config)


def _failed_to_open(digests: list[Digest]) -> bool:
    """A fault of the disk or network may pass with no change to the file, so the next build must read it again."""
    return any(problem.is_unopened for digest in digests for problem in digest.problems)


def _run_inputs(job: Job, digests: dict[str, list[Digest]], plans: list[RunPlan]) -> list[RunInputs]:
    origins = [(key, position) for key, own in digests.items() for position in range(len(own))]
    all_inputs = []
    for plan in plans:
        own = [origins[member.index] for member in plan.members]
        # A member's place among all the logs shifts whenever another run appears, so it must not count in the key.
        plan.members = [replace(member, index=index) for index, member in enumerate(plan.members)]
        logs = [digests[key][position] for key, position in own]
        versions = [(log.content or origin, log.problems) for log, origin in zip(logs, own, strict=True)]
        key = key_of(job.plan.run_key, plan, versions)
        all_inputs.append(RunInputs(key, plan, [key for key, _ in own], [position for _, position in own]))
    return all_inputs


def _is_current(job: Job, inputs: RunInputs) -> bool:
    rendered = job.cache.derived(inputs, job.plan.now)
    if rendered is None or not rendered.is_published or rendered.inputs.names != inputs.names:
        return False
    if not job.outdir.holds(rendered.tables):
        return False
    return not job.plan.pages or (bool(rendered.pages) and job.outdir.holds(rendered.pages))
