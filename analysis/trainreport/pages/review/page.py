"""review.html: the verdict, then the evidence for it."""

from collections.abc import Mapping

from trainreport.compare.review import Difference, Review
from trainreport.config import Config
from trainreport.figures.curves.overlay import overlay_charts
from trainreport.pages.charts.grid import chart_section, overlay_note
from trainreport.pages.page import Page, assemble, fitted
from trainreport.pages.review import facts
from trainreport.pages.review.side_by_side import distributions_section, images_section
from trainreport.pages.run.inputs import problem_section
from trainreport.pages.section import Context, Section
from trainreport.pages.tags import shown
from trainreport.tables.run import Run, SourceFile

_MOST_CHARTS = 12
_MOST_ROWS = 200


def review_page(review: Review, typical: tuple[Run, Run], commits: Mapping[str, str | None], config: Config) -> Page:
    """`typical` is a run of each side with all its rows. `commits` has the git commit of each logdir, if known."""
    sides = {side: [shown(run, config) for run in runs] for side, runs in review.sides.items()}
    baseline, candidate = (shown(run, config) for run in typical)
    runs = facts.run_rows(review)
    problems = [problem for row in runs for problem in row.run.problems]

    def build(context: Context) -> Page:
        def table(id: str, title: str, rows: list, noun: str, **values: object) -> Section | None:
            kept = context.first(rows, _MOST_ROWS, noun)
            html = context.render(f"review/{id}.html", rows=kept, facts=facts, **values)
            return Section(id, title, html, len(rows), ("review.css",)) if rows else None

        main = review.main.like if review.main else None
        limit = max(round(_MOST_CHARTS * context.detail.charts), 1)
        charts = overlay_charts(sides, limit, points=context.detail.points, main=main)
        files = [(row.run, file) for row in runs for file in _logs(row.run)]
        findings = [(row, finding) for row in runs[::-1] for finding in row.run.findings]
        sections = [
            table("metrics", "Metrics", review.metrics, "metric", main=main, whisker=_whisker),
            table("findings", "Findings", findings, "finding"),
            chart_section("curves", "Curves", charts, context, overlay_note(charts), major=2),
            table("settings", "Settings that differ", facts.changed_hparams(review), "setting"),
            table("runs", "Runs and checkpoints", runs, "run", main=main),
            distributions_section(baseline, candidate, context),
            images_section(baseline, candidate, context),
            problem_section(problems, context),
            table("provenance", "Provenance", files, "file", commits=commits),
        ]
        title = facts.title(review, config)
        return assemble(
            "review/page.html", context, sections, title=title, review=review, facts=facts, problems=problems
        )

    return fitted(config, "review.html", build)


def _logs(run: Run) -> list[SourceFile]:
    """The files that the numbers come from, which checkpoints would outnumber."""
    checkpoints = {checkpoint.path for checkpoint in run.checkpoints}
    return [file for file in run.files if file.path not in checkpoints]


def _whisker(metric: Difference) -> list[float]:
    """The interval's ends and the difference, in percent of a track that has zero in its middle."""
    points = [*(metric.interval or [metric.difference] * 2), metric.difference]
    reach = max(map(abs, points)) or 1
    return [round(50 + 45 * point / reach, 1) for point in points]
