"""The histogram section: how each tensor's values moved over the run."""

import base64
from collections import Counter
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from trainreport.derive.histograms import flaw_of
from trainreport.figures.curves.chart import Chart
from trainreport.figures.curves.svg import chart_svg
from trainreport.figures.distributions.charts import EvolutionFigure, density_png, relative_mass
from trainreport.figures.distributions.layout import Track, parameters_of
from trainreport.pages.charts.data import column, json_markup
from trainreport.pages.scripts import AXIS_SCRIPTS
from trainreport.pages.section import Context, Section
from trainreport.tables.media import Histogram
from trainreport.tables.numbers import count, number, plural, spread
from trainreport.tables.run import Run

_MOST_FIGURES = 300
_MOST_SNAPSHOTS = 120  # In one figure,
_FEWEST_SNAPSHOTS = 12
_ALL_SNAPSHOTS = 10_000  # and in all of them.
_USUAL_TICK_LENGTH = 6
_STATISTICS = ("mean", "std", "min", "max")


@dataclass
class _Card:
    title: str
    anchor: str
    classes: str
    svg: Markup | None
    last: Histogram
    notes: list[str]
    data: Markup | None


def section(run: Run, context: Context) -> Section | None:
    parameters = parameters_of(run.histograms)
    if not parameters:
        return None
    total = sum(map(len, parameters))
    limit = max(int(_MOST_FIGURES * context.detail.charts * len(parameters) / total), 2)
    parameters = [parameters[at] for at in spread(len(parameters), limit)]
    tracks = [track for parameter in parameters for track in parameter]
    snapshots = max(int(min(_ALL_SNAPSHOTS / len(tracks), _MOST_SNAPSHOTS) * context.detail.points), _FEWEST_SNAPSHOTS)
    if len(tracks) < total:
        context.left_out(
            f"Histograms: {count(total - len(tracks))} of {count(total)} tags; those shown are spread over the layers. "
            "Choose tags with include_tags."
        )
    if thinned := sum(len(track.snapshots) > snapshots for track in tracks):
        context.left_out(
            f"Histograms: for {plural(thinned, 'tag')}, all but about {snapshots} snapshots spread over the run."
        )
    groups = [[_card(track, snapshots, context) for track in parameter] for parameter in parameters]
    evolves = any(card.data for cards in groups for card in cards)
    html = context.render("sections/histograms.html", groups=groups, evolves=evolves)
    scripts = (*AXIS_SCRIPTS, "stepper.js", "histograms.js")
    return Section("histograms", "Histograms", html, total, ("histograms.css",), scripts)


def _card(track: Track, most_snapshots: int, context: Context) -> _Card:
    anchor, last = context.anchor("histogram", track.title), track.snapshots[-1]
    if track.is_blank:
        flaws = Counter(map(flaw_of, track.snapshots))
        reasons = "; ".join(f"{flaw} in {plural(amount, 'snapshot')}" for flaw, amount in flaws.items())
        return _Card(track.title, anchor, "blank", None, last, [f"Nothing to draw: {reasons}."], None)
    figure = track.figure(most_snapshots)
    ending = f"At {last.step_unit} {last.step:,}: mean {number(last.mean)}, standard deviation {number(last.std)}."
    if isinstance(figure, Chart):
        chart, data, kind = figure, None, "single"
        svg = chart_svg(chart, f"Histogram of {track.title}. {ending}")
    else:
        chart, data, kind = figure.chart, _data(figure), "evolution"
        address = context.asset(density_png(figure), "png")
        backdrop = f'<image width="100%" height="100%" preserveAspectRatio="none" href="{address}"/>'
        svg = chart_svg(chart, f"Distribution of {track.title} over time. {ending}", backdrop)
    has_long_ticks = any(len(tick.label) > _USUAL_TICK_LENGTH for tick in chart.y.ticks)
    classes = f"{kind} {'gradient' if track.gradient else 'values'}" + " long-ticks" * has_long_ticks
    return _Card(track.title, anchor, classes, Markup(svg), last, chart.notes, data)


def _data(figure: EvolutionFigure) -> Markup:
    """What the slider and the ridges need. A shape has a byte a cell: its share of the snapshot's fullest cell."""
    evolution, chart = figure.evolution, figure.chart
    rows = {name: np.array([getattr(one, name) for one in evolution.snapshots], float) for name in _STATISTICS}
    return json_markup(
        {
            "n": len(figure.x),
            "unit": evolution.snapshots[0].step_unit,
            "step": column(np.array([one.step for one in evolution.snapshots], float), exact=True),
            "place": column(chart.x.position(figure.x)),
            "range": [evolution.grid[0], evolution.grid[-1]],
            "shapes": base64.b64encode(np.ceil(relative_mass(evolution) * 255).astype(np.uint8).tobytes()).decode(),
            "peak": column(evolution.mass.max(axis=1)),
            "off": column((1 - evolution.mass.sum(axis=1)).clip(0, 1)),
            "flaws": {at: flaw for at, flaw in enumerate(evolution.flaws) if flaw},
            **{name: column(values) for name, values in rows.items()},
        }
    )
