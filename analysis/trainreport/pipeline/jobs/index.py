"""Publishes what spans the runs, from their summaries alone, and then removes what is no longer part of the report."""

import json
from contextlib import suppress

from trainreport.compare.leaderboards import Board
from trainreport.compare.results import Figure, cautions_of, results_table
from trainreport.pages.charts.export import index_figures
from trainreport.pages.index.overview import all_problems
from trainreport.pages.index.page import boards_of, index_page
from trainreport.pages.index.summary import summary_json, summary_markdown
from trainreport.pages.paths import page_path
from trainreport.pages.results import as_text
from trainreport.pipeline.built_runs import BuiltRuns
from trainreport.pipeline.jobs.job import Job
from trainreport.pipeline.storage.manifest import Manifest, manifest_file
from trainreport.pipeline.storage.outdir import LIVE_STAMP, Outdir, Sizes
from trainreport.pipeline.storage.publishing import (
    BIG_TABLES,
    publish_claimed,
    publish_page,
    publish_table,
    remove_other_parts,
)
from trainreport.tables.run import TABLES, Run

_TOP_ROWS = 5
_SECONDS_BETWEEN_LIVE_RETRIES = 300


def run(job: Job) -> None:
    built = BuiltRuns(job)
    files = _publish_tables(job.outdir, built)
    if job.plan.pages:
        files |= _publish_pages(job, built)
    job.cache.prune(job.sources, built.all)
    job.outdir.publish(manifest_file(job.outdir), _manifest(job, built, files).text())
    job.log(f"{len(files):,} files are published in {job.outdir.root}.")


def _publish_tables(outdir: Outdir, built: BuiltRuns) -> Sizes:
    files = {path: size for rendered in built.rendered.values() for path, size in rendered.tables.items()}
    for table in TABLES:
        if table in BIG_TABLES:  # A part with no rows keeps the folder readable when no run has any.
            files |= publish_table(outdir, table, "columns", [])
        else:
            files |= publish_table(outdir, table, "all", built.summaries, built.ledger)
    remove_other_parts(outdir, files)
    return files


def _publish_pages(job: Job, built: BuiltRuns) -> Sizes:
    outdir, contents = job.outdir, (built.summaries, built.ledger, built.config)
    files = {path: size for rendered in built.rendered.values() for path, size in rendered.pages.items()}
    index = index_page(built.charted, built.ledger, built.config, has_nights=job.plan.has_nights)
    for path in _pages_in_last_summary(outdir) - files.keys():
        outdir.claim(path)
    files["summary.json"] = outdir.publish("summary.json", summary_json(*contents))
    files["summary.md"] = outdir.publish("summary.md", summary_markdown(*contents))
    files |= publish_claimed(outdir, index_figures(built.summaries, built.config))
    files |= publish_page(outdir, index, live=job.plan.live)
    if built.config.single_file:
        files["report.html"] = outdir.publish("report.html", _single_file(job, built))
    outdir.remove_claimed(keep=[*files, LIVE_STAMP] if job.plan.live else files)  # Only now does nothing link to them.
    return files


def _single_file(job: Job, built: BuiltRuns) -> str:
    from trainreport.pages.run.page import run_page
    from trainreport.pages.single_file import single_file

    def page_of(run: Run, limit: float | None) -> str:
        if limit is None and built.config.embed and not job.plan.live:
            return (job.outdir.root / page_path(run.name)).read_text("utf-8")
        changes = {"embed": True, "max_page_mb": limit or built.config.max_page_mb}
        return run_page(built.run(run.name), built.config.model_copy(update=changes)).html

    return single_file(built.charted, built.ledger, built.config, page_of)


def _top_rows(board: Board, built: BuiltRuns) -> str:
    if not any(entry.result for entry in board.entries):
        return ""
    table = results_table(board, built.config)
    if not built.config.columns:  # A terminal is narrow.
        table.columns = [column for column in table.columns[:2] if isinstance(column, Figure)]
    return as_text(table, _TOP_ROWS)


def _pages_in_last_summary(outdir: Outdir) -> set[str]:
    """These are ours too, even if their claims were deleted with the cache."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        runs = json.loads((outdir.root / "summary.json").read_bytes())["runs"]
        return {run["page"] for run in runs if run["page"] == page_path(run["name"])}
    return set()


def _manifest(job: Job, built: BuiltRuns, files: Sizes) -> Manifest:
    runs = built.summaries
    boards = boards_of(runs, built.config)
    expiries = [time for one in built.all.values() if (time := one.summary.status_expires) is not None]
    if job.read("assemble.json")["retry"]:
        expiries.append(job.plan.now + (_SECONDS_BETWEEN_LIVE_RETRIES if job.plan.live else 0))
    return Manifest(
        key=job.plan.key,
        run_key=job.plan.run_key,
        pages=job.plan.pages,
        expires=min(expiries, default=None),
        files=files,
        runs=[run.name for run in runs],
        findings=[[run.name, finding.severity, finding.kind] for run in runs for finding in run.findings],
        problems=[f"{problem.source}: {problem.message}" for _, problem in all_problems(runs, built.ledger)],
        file_counts=built.ledger.sentence(),
        unread_logs=[row.source for row in built.ledger.unread_logs],
        caution="\n".join(cautions_of(runs, boards, built.ledger, built.config)),
        top_rows=_top_rows(boards[0], built),
    )
