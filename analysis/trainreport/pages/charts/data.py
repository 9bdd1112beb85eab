"""A chart's numbers, packed for the explorer's script.

A column is `[start, stride]` if evenly spaced, and otherwise "f4:" or "f8:" and its little-endian floats in base 64,
which is smaller than digits, far quicker to write, and keeps NaN and Inf.
"""

import base64
import json
import math
from dataclasses import replace
from typing import Any

import numpy as np
from markupsafe import Markup

from trainreport.figures.curves.chart import Chart, Line
from trainreport.figures.labels import shortened
from trainreport.figures.scales import Axis
from trainreport.tables.scalars import Floats

_COLUMNS = ("x", "y", "smooth", "step", "epoch", "elapsed", "counts")
_WHOLE_IN_SINGLE = 2**24
_LABEL_ROOM = 26  # Characters on a line of the explorer's legend.


def hidden_points(chart: Chart) -> int:
    """How many more it would hold if it were not thinned."""
    return sum(line.total - len(line.y) for line in chart.lines if line.unthinned)


def unthinned(chart: Chart) -> Chart:
    def whole(line: Line) -> Line:
        full = line.unthinned() if line.unthinned else line
        return replace(line, **{name: getattr(full, name) for name in _COLUMNS})

    return replace(chart, lines=list(map(whole, chart.lines)))


def chart_json(chart: Chart) -> Markup:
    shorts = shortened([line.label for line in chart.lines], _LABEL_ROOM)
    is_scatter = all(line.dots for line in chart.lines)  # Its x axis may name categories, so it keeps its ticks.
    data = {
        "title": chart.title,
        "x": _axis(chart.x) | ({"ticks": chart.x.ticks} if is_scatter else {}),
        "y": _axis(chart.y),
        "lines": list(map(_line, chart.lines, shorts)),
        "banded": any(band.count for band in chart.bands),  # The script works them out again, from the seeds.
        "categories": chart.categories,
        "run": chart.run,
        "absent": chart.absent.strip(),
        "marks": [{key: value for key, value in vars(mark).items() if value is not None} for mark in chart.marks],
    }
    return json_markup(data)


def json_markup(data: object) -> Markup:
    """JSON that is safe inside a script element."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return Markup(text.replace("<", "\\u003c"))


def _axis(axis: Axis) -> dict[str, Any]:
    return {"label": axis.label, "log": axis.log, "low": axis.low, "high": axis.high}


def _line(line: Line, short: str) -> dict[str, Any]:
    total = max(line.total, len(line.y))
    data: dict[str, Any] = {"label": line.label, "colour": line.colour, "total": total, "n": len(line.y)}
    data |= {"y": column(line.y, exact=True), "smoothing": round(line.smoothing, 4)}
    if short != line.label:
        data["short"] = short
    if line.step is not None:
        data |= {"step": column(line.step, exact=True), "unit": line.unit}
    data |= {name: column(values) for name in ("epoch", "elapsed") if (values := getattr(line, name)) is not None}
    if line.smooth is not None and total > len(line.y):
        data["smooth"] = column(line.smooth)
    if line.counts:
        data["counts"] = {f"tag:{tag}": column(values, exact=True) for tag, values in line.counts.items()}
    axes = {"step": line.step, "epoch": line.epoch} | {f"tag:{tag}": values for tag, values in line.counts.items()}
    if named := next((name for name, values in axes.items() if values is line.x), None):
        data["xis"] = named
    else:
        data["x"] = column(line.x, exact=True)
    optional = ("run", "group", "dashed", "faint", "dots")
    return data | {name: value for name in optional if (value := getattr(line, name))}


@np.errstate(all="ignore")
def column(values: Floats, *, exact: bool = False) -> str | list[float]:
    """Seven digits are kept, or all if `exact`. A number of six digits comes back whole from a 32-bit float."""
    values = np.asarray(values, np.float64)
    if len(values) > 1:
        start, stride = float(values[0]), float(values[1] - values[0])
        ends_in_step = math.isfinite(values[-1]) and values[-1] == start + stride * (len(values) - 1)
        if ends_in_step and (values == start + stride * np.arange(len(values))).all():
            return [start, stride]
    single = values.astype("<f4")
    lost = values[np.abs(single - values) > (0 if exact else np.abs(values) * 1e-7)]  # Never NaN or Inf.
    is_whole = not len(lost) or (exact and _have_six_digits(np.abs(lost)))
    kind, packed = ("f4", single) if is_whole else ("f8", values.astype("<f8"))
    return f"{kind}:{base64.b64encode(packed.tobytes()).decode()}"


def _have_six_digits(sizes: Floats) -> bool:
    if sizes.min() < 1e-30 or sizes.max() >= _WHOLE_IN_SINGLE:
        return False
    digits = sizes * 10 ** (5 - np.floor(np.log10(sizes)))
    return bool(np.abs(digits - np.rint(digits)).max() < 1e-9)
