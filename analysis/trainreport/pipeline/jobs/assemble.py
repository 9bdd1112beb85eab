"""Decides which logs make which run, and which runs must be rendered again."""

from dataclasses import replace
from typing import Any

from trainreport.derive.assembly import Digest, assemble
from trainreport.discovery import nothing_to_read
from trainreport.discovery.logdirs import logdirs_of
from trainreport.pipeline.jobs.job import Job
from trainreport.pipeline.plan import blank_file, share, weight_of
from trainreport.pipeline.storage.cache import Recipe, store
from trainreport.pipeline.storage.keys import key_of
from trainreport.pipeline.storage.receipt import receipt_file
from trainreport.tables.findings import Problem


def run(job: Job) -> dict[str, Any]:
    plan, outdir = job.plan, job.outdir
    blank = {key for batch in range(plan.parse_batches) for key in job.read(f"parsed/{batch}.json")}
    digests = {key: job.cache.digests(key, source) for key, source in job.sources.items() if key not in blank}
    unreadable = [key for key, own in digests.items() if _failed_to_open(own)]
    job.cache.forget_sources(unreadable)
    recipes, problems = _recipes(job, digests)
    if not recipes:
        raise nothing_to_read(logdirs_of(plan.config), problems)
    names = [recipe.plan.name for recipe in recipes]
    if "review" in plan.targets:
        from trainreport.pipeline.review import check_sides

        check_sides(names, plan.config)

    receipt_file(outdir).unlink(missing_ok=True)  # From here on, what is published starts to change.
    outdir.publish(blank_file(outdir), "\n".join([*job.read("blank.json"), *blank]))
    stale = [recipe for recipe in recipes if plan.force or not _is_current(job, recipe)]
    batches = share(stale, plan.render_batches, lambda recipe: sum(weight_of(job.sources[k]) for k in recipe.sources))
    for number, batch in enumerate(batches):
        store(outdir, outdir.work / f"runs-{number}", batch)
    return {
        "names": names,
        "problems": problems,
        "stale": len(stale),
        "batches": len(batches),
        "retry": bool(unreadable),
    }


def _failed_to_open(digests: list[Digest]) -> bool:
    """A fault of the disk or network may pass with no change to the file, so the next build must read it again."""
    return any(problem.is_unopened for digest in digests for problem in digest.problems)


def _recipes(job: Job, digests: dict[str, list[Digest]]) -> tuple[list[Recipe], list[Problem]]:
    origins = [(key, position) for key, own in digests.items() for position in range(len(own))]
    plans, problems, _ = assemble([digests[key][position] for key, position in origins])
    recipes = []
    for plan in plans:
        own = [origins[member.index] for member in plan.members]
        # A member's place among all the logs shifts whenever another run appears, so it must not count in the key.
        plan.members = [replace(member, index=index) for index, member in enumerate(plan.members)]
        key = key_of(job.plan.run_key, plan, own, [digests[key][position].problems for key, position in own])
        recipes.append(Recipe(key, plan, [key for key, _ in own], [position for _, position in own]))
    return recipes, [*job.plan.problems, *problems]


def _is_current(job: Job, recipe: Recipe) -> bool:
    rendered = job.cache.rendered(recipe.plan.name)
    if rendered is None or rendered.recipe.key != recipe.key:
        return False
    expires = rendered.summary.status_expires
    if (expires is not None and expires <= job.plan.now) or not job.outdir.holds(rendered.tables):
        return False
    return not job.plan.pages or (bool(rendered.pages) and job.outdir.holds(rendered.pages))
