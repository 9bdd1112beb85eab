"""The curves of a night: one for each run that went wrong, and the other runs with news laid over each other."""

from collections.abc import Sequence

from trainreport.config import Config
from trainreport.figures.curves.chart import PALETTE, Chart
from trainreport.figures.curves.marks import member_with
from trainreport.figures.curves.overlay import overlay_charts
from trainreport.figures.curves.panels import plan_panels
from trainreport.figures.curves.run_charts import run_charts
from trainreport.figures.labels import clipped
from trainreport.pages.nightly.news import ERROR, news_of
from trainreport.pages.tags import shown
from trainreport.tables.nights import Night
from trainreport.tables.run import Run

_MOST_OVERLAYS = 3
_MOST_ERRORS_IN_MAIL, _MOST_OVERLAYS_IN_MAIL = 4, 2
_MAIL_DPI = 150


class NightCurves:
    def __init__(self, night: Night, runs: Sequence[Run], config: Config) -> None:
        by_name, self._config = {run.name: run for run in runs}, config
        news = {
            kind: [by_name[one.run] for one in items if one.run in by_name] for kind, items in news_of(night).items()
        }
        self.wrong = news.pop(ERROR, [])  # Kept apart: one that blew up would flatten the others.
        self.others = [run for kind in sorted(news, key=lambda kind: kind != "best") for run in news[kind]]

    def of_error(self, run: Run, points: float = 1.0) -> Chart | None:
        """The curve that shows it, whatever the tag filters say. For a crash, the first."""
        panels = [panel for panel in plan_panels(run) if panel.has_curve]
        errors = [finding for finding in run.findings if finding.severity == "error"]
        telling = [panel for finding in errors for panel in panels if member_with(finding, panel)]
        return run_charts(run, (telling or panels)[:1], points)[0] if panels else None

    def overlays(self, points: float = 1.0) -> list[Chart]:
        sides = {run.title: [shown(run, self._config)] for run in self.others[: len(PALETTE)]}
        return overlay_charts(sides, _MOST_OVERLAYS, points=points, main=self.others[0].main if self.others else None)

    def pictures(self) -> list[tuple[str, bytes]]:
        """The main ones as PNG, each with its caption: mail shows no SVG."""
        from trainreport.figures.curves.export import chart_file  # Only now, as it imports matplotlib.

        own = [(run, self.of_error(run)) for run in self.wrong[:_MOST_ERRORS_IN_MAIL]]
        charts = [(f"{clipped(run.title, 100)}: {chart.title}", chart) for run, chart in own if chart]
        which = "the other runs" if self.wrong else "the runs"
        charts += [(f"{chart.title} of {which} with news", chart) for chart in self.overlays()[:_MOST_OVERLAYS_IN_MAIL]]
        return [(caption, chart_file(chart, "png", dpi=_MAIL_DPI)) for caption, chart in charts]
