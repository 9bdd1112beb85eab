"""The sections of PR curves, embeddings, custom scalars and the machine's own metrics."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from trainreport.figures.curves import dashboards
from trainreport.figures.curves.chart import Chart
from trainreport.pages.charts.grid import chart_grid, chart_section
from trainreport.pages.charts.markup import chart_markup
from trainreport.pages.section import Context, Section
from trainreport.tables.media import Embedding, PrCurve
from trainreport.tables.names import natural_key
from trainreport.tables.numbers import spread
from trainreport.tables.run import Run

Row = TypeVar("Row", PrCurve, Embedding)

_MOST_CURVES, _MOST_SCATTERS = 400, 24  # Over all tags and steps.
_MOST_STEPS = 40
_MOST_CHARTS = 60


def pr_section(run: Run, context: Context) -> Section | None:
    def charts(rows: list[PrCurve]) -> list[Chart]:
        return [dashboards.pr_chart(row) for row in rows]

    return _stepped("pr-curves", "PR curves", run.pr_curves, _MOST_CURVES, charts, context)


def embedding_section(run: Run, context: Context) -> Section | None:
    def charts(rows: list[Embedding]) -> list[Chart]:
        classes = dashboards.classes_of(rows)
        return [dashboards.embedding_chart(row, classes, context.detail.points) for row in rows]

    return _stepped("embeddings", "Embeddings", run.embeddings, _MOST_SCATTERS, charts, context)


def custom_section(run: Run, context: Context) -> Section | None:
    layouts = context.first(run.custom_charts, _MOST_CHARTS, "custom chart")
    charts = [chart for one in layouts if (chart := dashboards.custom_chart(run, one, context.detail.points))]
    return chart_section("custom", "Custom charts", charts, context)


def system_section(run: Run, context: Context) -> Section | None:
    charts = context.first(dashboards.system_charts(run, context.detail.points), _MOST_CHARTS, "system chart", fewest=0)
    html = chart_grid(charts, context, "What the tracker measured of the machine. What never changed is not drawn.")
    return Section("system", "System", html, len(charts), open=False) if charts else None


def _stepped(
    id: str, title: str, rows: Sequence[Row], most: int, charts_of: Callable[[list[Row]], list[Chart]], context: Context
) -> Section | None:
    """One card a tag, with a frame for each step. Of two at one step, a restart wrote the later."""
    by_tag: dict[str, dict[int, Row]] = {}
    for row in rows:
        by_tag.setdefault(row.tag, {})[row.step] = row
    if not by_tag:
        return None
    tags = context.first(sorted(by_tag, key=natural_key), min(most, _MOST_CHARTS), f"tag of {title}", fewest=1)
    frames, cards = max(round(min(most // len(tags), _MOST_STEPS) * context.detail.points), 1), []
    for tag in tags:
        steps = sorted(by_tag[tag])
        kept = [by_tag[tag][steps[at]] for at in spread(len(steps), frames)]
        if len(kept) < len(steps):
            context.left_out(f"{title}: all but {frames:,} steps of a tag, spread over the run.")
        figures = (
            chart_markup(chart, context.anchor("chart", chart.id), context.config, minor=True, data=None)
            for chart in charts_of(kept)
        )
        cards.append([(row.step, figure) for row, figure in zip(kept, figures, strict=True)])
    html = context.render("sections/stepped.html", cards=cards, id=id)
    return Section(id, title, html, len(by_tag), ("dashboards.css",), ("stepper.js", "stepped.js"))
