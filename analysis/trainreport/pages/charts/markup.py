"""A chart as a figure: its picture, legend, notes and data."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from trainreport.config import Config
from trainreport.figures.curves.chart import GREY, Chart, Line
from trainreport.figures.curves.svg import chart_svg, colour_class
from trainreport.figures.labels import shortened
from trainreport.pages.charts.data import chart_json
from trainreport.pages.templating import render
from trainreport.tables.findings import SEVERITIES
from trainreport.tables.numbers import number, plural

_MARK_NAMES = {"best": "best", "chosen": "checkpoint to use", "checkpoint": "checkpoint", "restart": "restart"}
_MOST_ENTRIES = 12
_USUAL_TICK_LENGTH = 6  # Longer labels need a wider margin.


@dataclass
class _Entry:
    """One item of a legend."""

    classes: str
    label: str
    full: str = ""
    value: str = ""
    run: str | None = None


def chart_markup(chart: Chart, anchor: str, config: Config, *, minor: bool, data: Chart | None) -> Markup:
    """`data` is the chart as the explorer gets it."""
    entries = _curve_entries(chart)
    longest = max((len(tick.label) for tick in chart.y.ticks), default=0)
    classes = {"two-scales": chart.top is not None, "long-ticks": longest > _USUAL_TICK_LENGTH}
    return render(
        "chart.html",
        config,
        chart=chart,
        anchor=anchor,
        classes=[name for name, applies in classes.items() if applies],
        svg=Markup(chart_svg(chart, _description(chart, entries))),
        legend=entries + _mark_entries(chart, explain_restarts=not minor) if chart.legend else [],
        notes=[*_clipping_notes(chart), *chart.notes],
        data=chart_json(data) if data else None,
    )


def _curve_entries(chart: Chart) -> list[_Entry]:
    entries = [
        _Entry(colour_class(band.colour), band.label, value=f"n={band.count}", run=band.label)
        for band in chart.bands
        if band.count
    ]
    sizes = Counter(line.group for line in chart.lines)
    for line in chart.lines:
        if line.drawn and not line.seed:
            shape = (" rings" if line.dots else " dashed") * line.dashed + " dot" * (line.dots or len(line.x) == 1)
            label = line.group if line.group and sizes[line.group] == 1 else line.label  # "candidate", not its run.
            entries.append(_Entry(colour_class(line.colour) + shape, label, value=_last_value(line), run=line.run))
    if len(entries) == 1 and entries[0].value and entries[0].label == chart.title:
        entries[0].label = "last"
    grey = colour_class(GREY)
    named = [entry for entry in entries if not entry.classes.startswith(grey)]
    named.sort(key=lambda entry: ("rings" in entry.classes, entry.classes))
    named = entries if len(entries) - len(named) == 1 else named[:_MOST_ENTRIES]
    for entry, short in zip(named, shortened([entry.label for entry in named]), strict=True):
        entry.full, entry.label = entry.label, short
    rest = len(entries) - len(named)
    return named + [_Entry(grey, plural(rest, "other"))] * bool(rest)


def _last_value(line: Line) -> str:
    return number(line.y[-1]) if len(line.y) and line.step is not None else ""


def _mark_entries(chart: Chart, *, explain_restarts: bool) -> list[_Entry]:
    """Restarts are on every chart of a run, so the first ones alone explain them."""
    kinds = {mark.kind for mark in chart.marks if explain_restarts or mark.kind != "restart"}
    entries = [_Entry(f"key {kind}", name) for kind, name in _MARK_NAMES.items() if kind in kinds]
    findings = [mark for mark in chart.marks if mark.kind in SEVERITIES]
    entries += [_Entry(f"key finding {mark.kind}", mark.label.partition(":")[0]) for mark in findings]
    if explain_restarts and any(line.faint for line in chart.lines):
        entries.append(_Entry("cx faint", "abandoned"))
    if any(line.drawn and line.colour != GREY and not np.isfinite(line.y).all() for line in chart.lines):
        entries.append(_Entry("key nonfinite", "NaN or Inf"))
    return list({entry.label: entry for entry in entries}.values())


def _clipping_notes(chart: Chart) -> list[str]:
    values = np.concatenate([[], *(line.y for line in chart.lines if line.drawn), *(b.mean for b in chart.bands)])
    values = values[np.isfinite(values)]
    notes = []
    if len(values) and values.max() > chart.y.high:
        notes.append(f"▲ Axis clipped: values reach {number(values.max())}.")
    if len(values) and values.min() < chart.y.low:
        notes.append(f"▼ Axis clipped: values fall to {number(values.min())}.")
    return notes


def _description(chart: Chart, entries: list[_Entry]) -> str:
    curves = "; ".join(f"{entry.label} {entry.value}".strip() for entry in entries)
    return f"Chart of {chart.title} against {chart.x.label}. {curves}"
