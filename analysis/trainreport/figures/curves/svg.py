"""A chart as compact inline SVG.

Text and marks are placed by percentages, and the curves lie in an inner picture that stretches. So a chart fills any
width while its text keeps its size. Colours come from classes, never from `style`, which Jenkins's policy blocks.
"""

from collections.abc import Iterator
from html import escape
from itertools import pairwise

import numpy as np

from trainreport.derive.thinning import kept_rows
from trainreport.figures.curves.chart import GREY, Band, Chart, Line, Mark
from trainreport.figures.labels import clipped
from trainreport.figures.scales import spaced
from trainreport.tables.numbers import number
from trainreport.tables.scalars import Floats

_GRID = 2000  # Curves have whole coordinates on a square of this side.
_MOST_VERTICES = 800
_MOST_SMOOTH_VERTICES = 300
_DIAMONDS = {"checkpoint": "M0-4l3.5 4-3.5 4-3.5-4z", "chosen": "M0-6l5 6-5 6-5-6z"}
_MOST_LARGE_DOTS = 200
_FEW_POINTS = 30  # Up to here, each point of a line gets a dot.
_FLAG_SLOTS = 30  # Flags for NaN and clipped values keep at least this fraction of the width apart.


def colour_class(colour: int) -> str:
    return "cx" if colour == GREY else f"c{colour}"


def chart_svg(chart: Chart, description: str, backdrop: str = "") -> str:
    """The picture, with `description` as its alternative text. `backdrop` is markup to draw under the curves."""
    lines = sorted((line for line in chart.lines if not line.hidden), key=_depth)
    drawn = [line for line in lines if line.drawn]
    dotted = [line for line in drawn if line.dots or len(line.x) <= (_FEW_POINTS if len(drawn) <= 4 else 1)]
    greys = [band for band in chart.bands if band.colour == GREY]
    parts = [
        f'<svg class="plot" width="100%" height="200" role="img" aria-label="{escape(description)}">',
        *_axes(chart),
        backdrop,
        f'<svg viewBox="0 0 {_GRID} {_GRID}" preserveAspectRatio="none" fill="none" stroke="currentColor">',
        *(_band(chart, band) for band in greys),
        *(_raw(chart, line) for line in lines if line.smooth is not None and line.colour != GREY and not line.seed),
        *(_curve(chart, line) for line in lines if not line.dots),
        *(_band(chart, band) for band in reversed(chart.bands) if band.colour != GREY),
        "</svg>",
        *(_dots(chart, line) for line in dotted),
        *(flag for line in drawn if line.colour != GREY or line.dots for flag in _flags(chart, line)),
        *(_mark(chart, mark) for mark in chart.marks),
        "</svg>",
    ]
    return "".join(parts)


def _depth(line: Line) -> tuple[bool, int]:
    """Grey lies under colour, and the leading run lies on top."""
    return line.colour != GREY, -line.colour if line.run else 0


def _percent(share: float) -> str:
    return f"{min(max(share, 0), 1) * 100:.4g}%"


def _axes(chart: Chart) -> Iterator[str]:
    yield '<g class="y" text-anchor="end">'
    for tick, share in zip(chart.y.ticks, chart.y.position([tick.value for tick in chart.y.ticks]), strict=True):
        y = _percent(1 - share)
        yield f'<line x2="100%" y1="{y}" y2="{y}"/><text x="-6" y="{y}" dy="4">{escape(tick.label)}</text>'
    yield '</g><g class="x" text-anchor="middle"><line x2="100%" y1="100%" y2="100%"/>'
    for axis, y, tick_dy, label_dy in ((spaced(chart.x), "100%", 17, 32), (chart.top, "0", -12, -12)):
        if axis is None:
            continue
        for tick, share in zip(axis.ticks, chart.x.position([tick.value for tick in axis.ticks]), strict=True):
            yield f'<text x="{_percent(share)}" y="{y}" dy="{tick_dy}">{escape(tick.label)}</text>'
        place = 'x="50%"' if axis is not chart.top else 'x="-12" text-anchor="end"'
        yield f'<text {place} y="{y}" dy="{label_dy}">{escape(clipped(axis.label, 32))}</text>'
    yield "</g>"


def _path(chart: Chart, x: Floats, y: Floats, limit: int = _MOST_VERTICES) -> str:
    """Path data with a gap at every value that is not finite. A point between two gaps is drawn as a dot."""
    kept = kept_rows(y, limit)
    x, y = x[kept], y[kept]
    rows = (np.isfinite(x) & np.isfinite(y)).nonzero()[0]
    if not len(rows):
        return ""
    shares = np.array([chart.x.position(x[rows]), 1 - chart.y.position(y[rows])]).T
    points = np.rint(shares.clip(-20, 20) * _GRID).astype(np.int64)
    starts = ((rows[1:] - rows[:-1] > 1).nonzero()[0] + 1).tolist()
    pieces = []
    for start, end in pairwise([0, *starts, len(rows)]):
        moves = (points[start + 1 : end] - points[start : end - 1]).ravel().tolist() or [0, 0]
        pieces.append(f"M{points[start, 0]} {points[start, 1]}l" + ("%d " * len(moves) % tuple(moves)))
    return "".join(pieces).replace(" -", "-").rstrip()


def _raw(chart: Chart, line: Line) -> str:
    return f'<path class="raw {colour_class(line.colour)}" d="{_path(chart, line.x, line.y)}"/>'


def _curve(chart: Chart, line: Line) -> str:
    classes = colour_class(line.colour) + " dashed" * line.dashed + " faint" * line.faint + " seed" * line.seed
    if line.smooth is None:
        data = _path(chart, line.x, line.y)
    else:
        data = _path(chart, line.x, line.smooth, _MOST_SMOOTH_VERTICES)
    return _titled_path(classes, data, line.label, line.run)


def _run_hook(run: str | None) -> str:
    return f' data-run="{escape(run)}"' if run else ""


def _titled_path(classes: str, data: str, label: str, run: str | None) -> str:
    return f'<path class="{classes}"{_run_hook(run)} d="{data}"><title>{escape(label)}</title></path>'


def _band(chart: Chart, band: Band) -> str:
    colour = colour_class(band.colour)
    mean = _titled_path(colour, _path(chart, band.x, band.mean), band.label, band.label)
    known = np.isfinite(band.low) & np.isfinite(band.high)
    if band.colour == GREY or not known.any():
        return mean
    x = band.x[known]
    outline = _path(chart, np.concatenate([x, x[::-1]]), np.concatenate([band.high[known], band.low[known][::-1]]))
    return f'<path class="band {colour}" d="{outline}z"/>{mean}'


def _dots(chart: Chart, line: Line) -> str:
    is_sparse = line.run or sum(len(one.x) for one in chart.lines) <= _MOST_LARGE_DOTS
    xs, ys = chart.x.position(line.x), chart.y.position(line.y)
    inside = (ys >= 0) & (ys <= 1) & np.isfinite(xs)
    radius = 4 if len(xs) == 1 or (line.dots and line.colour != GREY and is_sparse) else 2.2
    circles = "".join(
        f'<circle cx="{_percent(x)}" cy="{_percent(1 - y)}" r="{radius}"/>'
        for x, y in zip(xs[inside].tolist(), ys[inside].tolist(), strict=True)
    )
    title = f"<title>{escape(line.label)}</title>"
    classes = colour_class(line.colour) + " rings" * (line.dots and line.dashed)
    return f'<g class="dots {classes}"{_run_hook(line.run)}>{title}{circles}</g>'


def _flags(chart: Chart, line: Line) -> Iterator[str]:
    """Signs on the edges for the values that have no place inside: NaN, Inf, and those beyond a clipped axis."""
    xs, ys, finite = chart.x.position(line.x), chart.y.position(line.y), np.isfinite(line.y)
    if ((ys >= 0) & (ys <= 1)).all():
        return
    colour = colour_class(line.colour)
    for flagged, y, kind, shape in (
        (finite & (ys > 1), "0", f"clipped {colour}", "M0-5l4 7h-8z"),
        (finite & (ys < 0), "100%", f"clipped {colour}", "M0 5l4-7h-8z"),
        (~finite, "0", "nonfinite", "M-3-3l6 6m0-6l-6 6"),
    ):
        rows = np.flatnonzero(flagged & np.isfinite(xs))
        if len(rows):
            _, firsts = np.unique(np.floor(xs[rows] * _FLAG_SLOTS), return_index=True)
            for row in rows[firsts]:
                label = f"{line.label}: {number(line.y[row])} at {chart.x.label} {number(line.x[row], 6)}"
                yield _symbol(kind, _percent(xs[row]), y, shape, label)


def _symbol(kind: str, x: str, y: str, shape: str, label: str) -> str:
    # A path cannot be placed by percentages, but a small picture around it can.
    path = f'<path d="{shape}"><title>{escape(label)}</title></path>'
    return f'<svg class="{kind}" x="{x}" y="{y}" overflow="visible">{path}</svg>'


def _mark(chart: Chart, mark: Mark) -> str:
    x, title = _percent(float(chart.x.position(mark.x))), f"<title>{escape(mark.label)}</title>"
    if mark.kind in _DIAMONDS:
        return _symbol(mark.kind, x, "100%", _DIAMONDS[mark.kind], mark.label)
    if mark.y is not None:
        y = _percent(1 - float(chart.y.position(mark.y)))
        return f'<circle class="mark {mark.kind}" cx="{x}" cy="{y}" r="5">{title}</circle>'
    return f'<line class="mark {mark.kind}" x1="{x}" x2="{x}" y2="100%">{title}</line>'
