"""A night's page, and the list of nights. Neither links to a run's page, which lasts only as long as its logs."""

import datetime

import numpy as np

from trainreport.compare.nights import trend
from trainreport.config import Config
from trainreport.figures.curves.chart import PALETTE, Chart, Line, chart_of
from trainreport.figures.curves.overlay import overlay_charts
from trainreport.figures.labels import clipped
from trainreport.figures.scales import Tick, make_axis
from trainreport.pages.charts.grid import chart_section, overlay_note
from trainreport.pages.nightly import digest
from trainreport.pages.page import Page, assemble, fitted
from trainreport.pages.section import Context, Section
from trainreport.pages.tags import shown
from trainreport.tables.nights import Night, NightBest
from trainreport.tables.numbers import number
from trainreport.tables.run import Run

_MOST_ROWS = 200
_MOST_CHARTS = 3


def night_page(nights: list[Night], runs: list[Run], notes: list[str], config: Config) -> Page:
    """Of the last of these nights."""
    night = nights[-1]
    by_name = {run.name: run for run in runs}
    changed = list(dict.fromkeys(change.run for change in night.changes if change.run in by_name))
    sides = {name: [shown(by_name[name], config)] for name in changed[: len(PALETTE)]}

    def build(context: Context) -> Page:
        for note in notes:
            context.left_out(note)
        sections: list[Section | None] = []
        for kind, rows in digest.by_kind(night).items():
            title = digest.KINDS[kind].title
            html = context.render("nightly/changes.html", title=title, rows=context.first(rows, _MOST_ROWS, "change"))
            sections.append(Section(kind, title, html, len(rows)))
        if night.changes:
            which = f"The first {len(sides)} of the {len(changed):,} runs above." if len(sides) < len(changed) else ""
            charts = overlay_charts(sides, _MOST_CHARTS, points=context.detail.points)
            note = f"{which} {overlay_note(charts)}"
            sections += [chart_section("curves", "Curves", charts, context, note), _trend_section(nights, context)]
        title = f"{config.title}, {night.date}"
        return assemble("nightly/night.html", context, sections, title=title, night=night, digest=digest)

    return fitted(_self_contained(config), f"nightly/{night.date}.html", build)


def nights_page(nights: list[Night], config: Config) -> Page:
    def build(context: Context) -> Page:
        html = context.render("nightly/list.html", nights=nights[::-1], digest=digest)
        sections = [Section("nights", "Nights", html, len(nights)), _trend_section(nights, context)]
        title = f"{config.title}: nightly summaries"
        return assemble("nightly/index.html", context, sections, title=title, night=nights[-1], digest=digest)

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
    chart.notes.append(f"Now {number(like.value)}, by {clipped(like.run, 80)}.")
    chart.legend = False
    return chart
