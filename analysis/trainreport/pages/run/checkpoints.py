"""The checkpoints of a run: where each stands, its metrics there, and how that is known."""

import posixpath

from trainreport.derive.checkpoints import unsaved_best
from trainreport.derive.checkpoints.metrics import shown_results
from trainreport.pages.section import Context, Section
from trainreport.tables.checkpoints import Checkpoint
from trainreport.tables.run import Run

_MOST_ROWS = 500


def full_path(run: Run, checkpoint: Checkpoint) -> str:
    """The path as the user would type it, from where they named the logdir."""
    return checkpoint.path if run.logdir in ("", ".") else posixpath.join(run.logdir, checkpoint.path)


def section(run: Run, context: Context) -> Section | None:
    if not run.checkpoints:
        return None
    # Where not all fit, the best and then the newest that exist are kept.
    by_interest = sorted(run.checkpoints, key=lambda row: (row.best, not row.missing))[::-1]
    kept = {row.path for row in context.first(by_interest, _MOST_ROWS, "checkpoint", "checkpoints")}
    rows = [row for row in run.checkpoints if row.path in kept]
    measured = {reading.label for row in rows for reading in row.readings}
    results = [result for result in shown_results(run) if result.label in measured]
    by_label = [{reading.label: reading for reading in row.readings} for row in rows]
    bases = {row.basis for row in rows}
    html = context.render(
        "sections/checkpoints.html",
        run=run,
        rows=rows,
        full_path=full_path,
        prefix=run.folder + "/",
        results=results,
        readings=[[own.get(result.label) for result in results] for own in by_label],
        has_nearby=any(reading.nearby for row in rows for reading in row.readings),
        shared_basis=bases.pop() if len(bases) == 1 else None,
        scale=next((found for found in run.epoch_maps if found.exact and found.steps_per_epoch), None),
        unsaved=unsaved_best(run),
    )
    return Section("checkpoints", "Checkpoints", html, count=len(run.checkpoints), styles=("checkpoints.css",))
