"""The section of a run's curves."""

from dataclasses import dataclass, field

from trainreport.figures.curves.marks import member_with
from trainreport.figures.curves.panels import Panel
from trainreport.figures.curves.run_charts import run_charts
from trainreport.pages.charts.grid import chart_grid
from trainreport.pages.section import Context, Section
from trainreport.tables.findings import Finding
from trainreport.tables.numbers import plural
from trainreport.tables.run import Run

_MOST_CHARTS = 300
_MAJOR = 2  # The first charts are drawn large, and never left out.


@dataclass
class Curves:
    section: Section | None = None
    anchors: dict[Panel, str] = field(default_factory=dict)

    def anchor_of(self, finding: Finding) -> str | None:
        return next((anchor for panel, anchor in self.anchors.items() if member_with(finding, panel)), None)


def curves_of(run: Run, panels: list[Panel], context: Context) -> Curves:
    panels = [panel for panel in panels if panel.has_curve]
    if not panels:
        return Curves()
    kept = _most_important(run, panels, round(min(len(panels), _MOST_CHARTS) * context.detail.charts))
    if len(kept) < len(panels):
        context.left_out(f"{plural(len(panels) - len(kept), 'minor chart')}. Use include_tags to choose the charts.")
    charts = run_charts(run, kept, context.detail.points)
    anchors = {panel: context.anchor("chart", panel.id) for panel in kept}
    note = "Legends give the last value."
    if any(line.smooth is not None for chart in charts for line in chart.lines):
        note += " Noisy curves show a moving average over their raw values."
    html = chart_grid(charts, context, note, major=_MAJOR, anchors=list(anchors.values()))
    return Curves(Section("curves", "Curves", html, len(charts)), anchors)


def _most_important(run: Run, panels: list[Panel], limit: int) -> list[Panel]:
    return [
        panel
        for place, panel in enumerate(panels)
        if place < max(limit, _MAJOR) or any(member_with(finding, panel) for finding in run.findings)
    ]
