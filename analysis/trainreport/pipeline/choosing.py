"""Chooses and names the runs before any is rendered. That takes their summaries, so it is done only where needed."""

from dataclasses import replace

from trainreport.compare.labels import name_runs
from trainreport.compare.selection import choose
from trainreport.compare.sides import pick_sides
from trainreport.config.selection import SelectionSettings
from trainreport.derive.summary import summarise
from trainreport.errors import InputError
from trainreport.pipeline.jobs.job import Job
from trainreport.pipeline.storage.cache import Rendered, RunInputs
from trainreport.tables.ledger import Ledger
from trainreport.tables.run import Run

_SHOWN_ON_ITS_PAGE = ("label", "title", "remark")


def is_needed(job: Job, names: list[str]) -> bool:
    keys = SelectionSettings.model_fields.keys() - {"groups", "notes_file"}
    if any(getattr(job.plan.config, key) for key in keys):
        return True
    try:
        if "review" in job.plan.targets:
            pick_sides([Run(name=name) for name in names], job.plan.config)
    except InputError:
        return True  # Its globs may yet mean groups or labels.
    return False


def chosen_inputs(job: Job, all_inputs: list[RunInputs], ledger: Ledger) -> tuple[list[RunInputs], Ledger]:
    """Raises InputError if the settings leave no run, or no sides for a review."""
    config, runs = job.plan.config, [_summary(job, inputs) for inputs in all_inputs]
    name_runs(runs, config)
    kept, ledger = choose(runs, ledger, config)
    if "review" in job.plan.targets:
        pick_sides(kept, config)
    names = {
        run.name: {key: getattr(run, key) for key in _SHOWN_ON_ITS_PAGE}
        if run.remark or run.label != (run.display_name or run.name)
        else {}
        for run in kept
    }
    return [replace(one, names=names[one.plan.name]) for one in all_inputs if one.plan.name in names], ledger


def _summary(job: Job, inputs: RunInputs) -> Run:
    if not job.plan.force and (rendered := job.cache.derived(inputs, job.plan.now)):
        return rendered.summary
    try:
        job.begin(f"summary {inputs.key}")
        summary = summarise(job.cache.run(inputs, job.sources, job.plan.now))
    except InputError:
        raise
    except Exception:
        summary = Run(name=inputs.plan.name)  # If it is chosen, its render job says what is wrong.
    job.cache.keep_rendered(Rendered(inputs, summary, {}, {}, is_published=False))
    return summary
