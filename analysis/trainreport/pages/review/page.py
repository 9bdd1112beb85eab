"""review.html: the verdict, then the evidence for it."""

from collections.abc import Mapping

from trainreport.compare.review import Difference, Review, ranked
from trainreport.config import Config
from trainreport.config.notes import notes_of
from trainreport.figures.curves.overlay import overlay_charts
from trainreport.pages.charts.grid import chart_section, overlay_note
from trainreport.pages.notes import notes_html, remarks_section
from trainreport.pages.page import Page, assemble, fitted
from trainreport.pages.review import facts, variants
from trainreport.pages.review.side_by_side import distributions_section, images_section
from trainreport.pages.run.inputs import problem_section
from trainreport.pages.section import Context, Section
from trainreport.pages.tags import shown
from trainreport.tables.run import Run, SourceFile

_MOST_CHARTS = 12
_MOST_ROWS = 200


def review_page(
    reviews: list[Review], typical: tuple[Run, Run], commits: Mapping[str, str | None], config: Config
) -> Page:
    """`typical` is a run of the baseline and of the best candidate, with all their rows.

    `commits` has the git commit of each logdir, if known.
    """
    sides = {side: [shown(run, config) for run in runs] for side, runs in facts.sides_of(reviews).items()}
    baseline, candidate = (shown(run, config) for run in typical)
    runs, main, only = facts.run_rows(reviews), facts.main_of(reviews), reviews[0] if len(reviews) == 1 else None
    note = facts.settings_note(reviews)
    problems = [problem for row in runs for problem in row.run.problems]

    def build(context: Context) -> Page:
        def table(id: str, title: str, rows: list, noun: str, **values: object) -> Section | None:
            kept = context.first(rows, _MOST_ROWS, noun)
            html = context.render(f"review/{id}.html", rows=kept, facts=facts, main=main, whisker=_whisker, **values)
            return Section(id, title, html, len(rows) or None, ("review.css",)) if rows or values.get("note") else None

        limit = max(round(_MOST_CHARTS * context.detail.charts), 1)
        charts = overlay_charts(sides, limit, points=context.detail.points, main=main)
        files = [(row.run, file) for row in runs for file in _logs(row.run)]
        findings = [(row, finding) for row in runs[::-1] for finding in row.run.findings]
        sections = [
            table("metrics", "Metrics", only.metrics, "metric", level=facts.level(only))
            if only
            else table("variants", "Variants", variants.variant_rows(reviews), "variant", reach=_reach(reviews)),
            remarks_section([row.run for row in runs], context),
            table("findings", "Findings", findings, "finding"),
            chart_section("curves", "Curves", charts, context, overlay_note(charts), major=2),
            None if only else table("details", "Each variant's metrics", ranked(reviews), "variant's metric table"),
            table(
                "settings",
                "Settings that differ",
                facts.changed_hparams(reviews),
                "setting",
                sides=list(sides),
                note=note,
            ),
            table("runs", "Runs and checkpoints", runs, "run"),
            distributions_section(baseline, candidate, context),
            images_section(baseline, candidate, context),
            problem_section(problems, context),
            table("provenance", "Provenance", files, "file", commits=commits),
        ]
        return assemble(
            "review/page.html" if only else "review/variants-page.html",
            context,
            sections,
            title=facts.title(reviews),
            review=only,
            reviews=reviews,
            facts=facts,
            variants=variants,
            problems=problems,
            checkpoint=facts.checkpoint_to_use(reviews),
            conclusions=notes_html(notes_of(config)),
        )

    return fitted(config, "review.html", build)


def _logs(run: Run) -> list[SourceFile]:
    """The files that the numbers come from, which checkpoints would outnumber."""
    checkpoints = {checkpoint.path for checkpoint in run.checkpoints}
    return [file for file in run.files if file.path not in checkpoints]


def _points(metric: Difference) -> list[float]:
    return [*(metric.interval or [metric.difference] * 2), metric.difference]


def _reach(reviews: list[Review]) -> float:
    """The variants' intervals share one scale."""
    return max((abs(point) for review in reviews if review.main for point in _points(review.main)), default=0)


def _whisker(metric: Difference, reach: float = 0) -> list[float]:
    """The interval's ends and the difference, in percent of a track that has zero in its middle."""
    reach = reach or max(map(abs, _points(metric))) or 1
    return [round(50 + 45 * point / reach, 1) for point in _points(metric)]
