"""A night's page, and the list of nights. Neither links to a run's page, which lasts only as long as its logs."""

import datetime
from dataclasses import replace

import numpy as np

from trainreport.compare.nights.records import trend
from trainreport.config import Config
from trainreport.figures.curves.chart import PALETTE, Chart, Line, chart_of
from trainreport.figures.labels import clipped
from trainreport.figures.scales import Tick, make_axis
from trainreport.pages.charts.grid import chart_grid, chart_section, overlay_note
from trainreport.pages.nightly import news
from trainreport.pages.nightly.curves import NightCurves
from trainreport.pages.page import Page, assemble, fitted
from trainreport.pages.section import Context, Section
from trainreport.tables.nights import Night, NightBest
from trainreport.tables.numbers import number

_MOST_ROWS = 200
_MOST_CHARTS = 3


def night_page(nights: list[Night], curves: NightCurves, notes: list[str], config: Config) -> Page:
    """Of the last of these nights."""
    night = nights[-1]

    def build(context: Context) -> Page:
        for note in notes:
            context.left_out(note)
        sections: list[Section | None] = []
        for kind, items in news.news_of(night).items():
            heading = news.HEADINGS[kind]
            rows = items if kind == news.ERROR else context.first(items, _MOST_ROWS, "run")
            html = context.render("nightly/changes.html", title=heading.title, tone=heading.tone, rows=rows)
            html += _error_charts(curves, context) if kind == news.ERROR else ""
            sections.append(Section(kind, heading.title, html, len(items)))
        if night.changes:
            sections += [_overlays(curves, context), _trend_section(nights, context)]
        title = f"{config.title}, {night.date}"
        return assemble("nightly/night.html", context, sections, title=title, night=night, digest=news)

    return fitted(_self_contained(config), f"nightly/{night.date}.html", build)


def _error_charts(curves: NightCurves, context: Context) -> str:
    charts = []
    for run in context.first(curves.wrong, _MOST_ROWS, "curve"):
        if chart := curves.of_error(run, context.detail.points):
            charts.append(replace(chart, id=f"{run.name} {chart.id}", title=f"{clipped(run.title, 60)}: {chart.title}"))
    return chart_grid(charts, context, major=2) if charts else ""


def _overlays(curves: NightCurves, context: Context) -> Section | None:
    charts, total = curves.overlays(context.detail.points), len(curves.others)
    which = f"{len(PALETTE)} of the {total:,} runs." if total > len(PALETTE) else ""
    title = "Curves of the other runs" if curves.wrong else "Curves"
    return chart_section("curves", title, charts, context, f"{which} {overlay_note(charts)}")


def nights_page(nights: list[Night], config: Config) -> Page:
    def build(context: Context) -> Page:
        html = context.render("nightly/list.html", nights=nights[::-1], digest=news)
        sections = [Section("nights", "Nights", html, len(nights)), _trend_section(nights, context)]
        title = f"{config.title}: nightly summaries"
        return assemble("nightly/index.html", context, sections, title=title, night=nights[-1], digest=news)

    return fitted(_self_contained(config), "nightly/index.html", build)


def _self_contained(config: Config) -> Config:
    """A night is sent by mail and kept for good, so it cannot depend on side files."""
    return config.model_copy(update={"embed": True})


def _trend_section(nights: list[Night], context: Context) -> Section | None:
    charts = [_trend_chart(nights, best) for best in nights[-1].best[:_MOST_CHARTS]]
    return chart_section("trend", "Best result over nights", charts, context, major=2)


def _trend_chart(nights: list[Night], like: NightBest) -> Chart:
    points = trend(nights, like)
    first = points[0][0].date
    days = np.array([(night.date - first).days for night, _ in points], float)
    line = Line("best of any run", days, np.array([best.value for _, best in points]), unit="day")
    chart = chart_of(f"trend {like.metric}", f"Best {like.metric}", "night", [line], may_log=False)
    chart.x = make_axis(0, days[-1], label=f"night, from {first}", integer=True, pad=0.05, most_ticks=5)
    ticks = [tick.value for tick in chart.x.ticks if 0 <= tick.value <= days[-1]]
    chart.x.ticks = [Tick(day, f"{first + datetime.timedelta(day):%m-%d}") for day in ticks]
    chart.notes.append(f"Now {number(like.value)}, {news.held_by(nights[-1], like)}.")
    chart.legend = False
    return chart
