"""Histograms as charts: one tensor over time, or several side by side at one step."""

import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from trainreport.derive.histograms import Evolution, distribution_of, flaw_of, value_range
from trainreport.figures.curves.chart import PALETTE, Band, Chart, Line, colour_at
from trainreport.figures.scales import make_axis
from trainreport.tables.media import Histogram
from trainreport.tables.numbers import number, plural
from trainreport.tables.scalars import Floats

CELLS = 64
"""How many equal bins the logged ones are turned into."""

_COLUMNS = 320  # The width of a density picture.
_SHADES = 32
_DARKEST = 0.85  # The opacity at a snapshot's peak, which leaves the quantile lines legible.
_WORTH_A_NOTE = 0.05  # This share of a distribution off the axis.
_GAMMA = 0.75  # Below 1, so that tails show beside a sharp peak.


@dataclass(eq=False)
class EvolutionFigure:
    """Quantiles as a chart, and the density that goes behind them."""

    evolution: Evolution
    chart: Chart
    x: Floats  # Where each snapshot lies on the chart.
    density: Floats  # From 0 to 1, over the whole plot, top row first.


def evolution_figure(
    id: str, title: str, evolution: Evolution, colour: int = 0, span: tuple[int, int] | None = None
) -> EvolutionFigure:
    """`span` is the first and last step of all the run's histograms, so that they share an x axis."""
    x, label = _positions(evolution)
    start, end = span if span and label == evolution.snapshots[0].step_unit else (x[0], x[-1])
    shown = np.array([flaw != "empty" for flaw in evolution.flaws])
    lowest, lower, median, upper, highest = evolution.quantiles[shown].T
    chart = Chart(
        id,
        title,
        make_axis(start, end, label=label, integer=True, most_ticks=5),
        make_axis(evolution.grid[0], evolution.grid[-1]),
        [Line("median", x[shown], median, colour)],
        [
            Band("5% to 95%", x[shown], median, lowest, highest, colour, 1),
            Band("25% to 75%", x[shown], median, lower, upper, colour, 1),
        ],
        notes=_evolution_notes(evolution),
    )
    # Each column of pixels shows the nearest snapshot, so uneven steps keep their places.
    centres = start + (np.arange(_COLUMNS) + 0.5) / _COLUMNS * (end - start)
    nearest = np.searchsorted((x[1:] + x[:-1]) / 2, centres)
    on_axis = evolution.mass.sum(axis=1, keepdims=True).clip(0, 1)  # What has mostly left the axis fades.
    density = (relative_mass(evolution) * on_axis) ** _GAMMA * _DARKEST
    if end - x[-1] >= 0.99 * np.diff(x).max():
        chart.notes.append(f"Not logged after {label} {x[-1]:,.0f}.")
    is_logged = (centres >= x[0]) & (centres <= x[-1])
    return EvolutionFigure(evolution, chart, x, (density[nearest].T * is_logged)[::-1])


def relative_mass(evolution: Evolution) -> Floats:
    """Each snapshot's mass as a share of its own fullest cell."""
    peaks = evolution.mass.max(axis=1, keepdims=True)
    return np.maximum(evolution.mass, 0) / np.where(peaks > 0, peaks, 1)


def density_png(figure: EvolutionFigure) -> bytes:
    """One colour at varying opacity, so that the same picture suits a light and a dark page."""
    from PIL import Image

    picture = Image.fromarray(np.ascontiguousarray(np.rint(figure.density * (_SHADES - 1)), np.uint8))
    picture.putpalette(bytes.fromhex(PALETTE[figure.chart.lines[0].colour][1:]) * _SHADES)
    out = io.BytesIO()
    picture.save(out, "PNG", transparency=np.linspace(0, 255, _SHADES).astype(np.uint8).tobytes())
    return out.getvalue()


def distribution_chart(id: str, title: str, snapshots: Mapping[str, Histogram], first_colour: int = 0) -> Chart:
    """Labelled snapshots over each other, on the same bins."""
    distributions = {label: distribution_of(snapshot) for label, snapshot in snapshots.items()}
    grid = np.linspace(*value_range([one for one in distributions.values() if one]), CELLS + 1)
    lines, notes = [], []
    for place, (label, one) in enumerate(distributions.items(), first_colour):
        if one:
            mass = one.mass(grid)
            outline = np.concatenate([[0], np.repeat(mass * 100, 2), [0]])
            lines.append(Line(label, np.repeat(grid, 2), outline, colour_at(place)))
            if (beyond := 1 - mass.sum()) >= _WORTH_A_NOTE:
                ends = " to ".join(number(end, 3) for end in (snapshots[label].min, snapshots[label].max))
                notes.append(f"{label}: {beyond:.0%} of the values are off the axis. They run from {ends}.")
        else:
            notes.append(f"{label}: {flaw_of(snapshots[label])}.")
    peak = max((line.y.max() for line in lines), default=1)
    x = make_axis(grid[0], grid[-1], label="value (height: % of values)", most_ticks=5)
    return Chart(id, title, x, make_axis(0, peak * 1.05), lines, notes=notes)


def _positions(evolution: Evolution) -> tuple[Floats, str]:
    """The steps, unless they go back or mostly repeat."""
    steps = np.array([snapshot.step for snapshot in evolution.snapshots], float)
    gaps = np.diff(steps)
    if (gaps >= 0).all() and np.count_nonzero(gaps) * 2 >= len(gaps):
        return steps, evolution.snapshots[0].step_unit
    return np.arange(1.0, len(steps) + 1), "snapshot, in logged order"


def _evolution_notes(evolution: Evolution) -> list[str]:
    notes = []
    for flaw, sign in (("NaN or Inf", "× "), ("empty", "")):
        if amount := evolution.flaws.count(flaw):
            first = evolution.snapshots[evolution.flaws.index(flaw)]
            where = f"{'at' if amount == 1 else 'first at'} {first.step_unit} {first.step:,}"
            notes.append(f"{sign}{flaw[0].upper()}{flaw[1:]}: {plural(amount, 'snapshot')}, {where}.")
    beyond = (evolution.quantiles < evolution.grid[0]) | (evolution.quantiles > evolution.grid[-1])
    clipped = [snapshot for snapshot, out in zip(evolution.snapshots, beyond.any(axis=1), strict=True) if out]
    if clipped:
        furthest = max((end for snapshot in clipped for end in (snapshot.min, snapshot.max)), key=abs)
        where = (
            f"in {len(clipped):,} snapshots, first " * (len(clipped) > 1)
            + f"at {clipped[0].step_unit} {clipped[0].step:,}"
        )
        notes.append(f"Off the axis {where}: values reach {number(furthest, 3)}.")
    return notes
