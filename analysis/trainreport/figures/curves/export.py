"""A chart as an SVG, PNG or PDF file for a paper, drawn with matplotlib."""

import io
import warnings
from collections import Counter
from functools import cache
from typing import Any, Literal

import numpy as np
from matplotlib import font_manager, rc_context, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from trainreport.figures.curves.chart import GREY, PALETTE, Chart, Line, Mark
from trainreport.figures.labels import clipped, shortened
from trainreport.figures.scales import Axis
from trainreport.tables.numbers import plural
from trainreport.tables.scalars import Floats

Format = Literal["svg", "png", "pdf"]

INCHES = (5.5, 3.4)  # The text width of most one-column papers.
_DPI = 300
_GREY = "#aab2bf"
_INK = "#1a202b"
_MARK_COLOURS = {"error": "#b3261e", "warning": "#875400", "best": _INK}
_FEW_POINTS = 30
_MOST_ENTRIES = 12
_LEGEND_LENGTH = 44
_CJK_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei", "WenQuanYi Zen Hei")
_NO_DATE: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ee",
    "legend.frameon": False,
    "svg.fonttype": "none",  # Text stays text, to be restyled or searched.
    "pdf.fonttype": 42,  # Many venues refuse the default, Type 3.
    "svg.hashsalt": "trainreport",  # The same chart gives the same bytes.
}


def chart_file(chart: Chart, format: Format, density: Floats | None = None, dpi: int = _DPI) -> bytes:
    with rc_context(_style()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, out = Figure(INCHES, layout="constrained"), io.BytesIO()
        draw(chart, figure.add_subplot(), density)
        figure.savefig(out, format=format, dpi=dpi, metadata=_NO_DATE.get(format))
    return out.getvalue()


def draw(chart: Chart, axes: Axes, density: Floats | None = None) -> None:
    """`density`, from 0 to 1 with its top row first, is drawn under the curves in place of the bands' fill."""
    with rc_context({"text.parse_math": False}), np.errstate(all="ignore"):  # A tag may hold dollar signs.
        _frame(axes, chart)
        if density is None:
            _curves(axes, chart)
        else:
            _density(axes, chart, density)
        for line in chart.lines:
            if line.drawn and line.colour != GREY:
                _flags(axes, chart, line)
        for mark in chart.marks:
            _mark(axes, mark)


@cache
def _style() -> dict[Any, Any]:
    """Matplotlib's defaults, whatever the user's matplotlibrc says, with ours on top."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed), "sans-serif"]
    defaults = {key: rcParamsDefault[key] for key in rcParamsDefault if not key.startswith("backend")}
    return {**defaults, **_STYLE, "font.family": fonts}


def _colour(colour: int) -> str:
    return _GREY if colour == GREY else PALETTE[colour]


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() or (char.isspace() and char > "\x1f") else "\ufffd" for char in text)


def _frame(axes: Axes, chart: Chart) -> None:
    def ticks(axis: Axis) -> tuple[list[float], list[str]]:
        return [tick.value for tick in axis.ticks], [tick.label for tick in axis.ticks]

    axes.set(xscale="log" if chart.x.log else "linear", yscale="log" if chart.y.log else "linear")
    axes.set_xticks(*ticks(chart.x))
    axes.set_yticks(*ticks(chart.y))
    axes.minorticks_off()
    axes.set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high), autoscale_on=False)
    axes.set_xlabel(_printable(chart.x.label), parse_math=False)
    axes.set_ylabel(_printable(clipped(chart.title, 44)), parse_math=False)
    if chart.top:
        top = axes.secondary_xaxis("top")
        top.set_xticks(*ticks(chart.top))
        top.set_xlabel(chart.top.label)


def _held(axis: Axis, values: Floats) -> Floats:
    """Values far off a linear axis, brought near enough not to overflow the drawing. Inf becomes a gap."""
    reach = (axis.high - axis.low) * 1000
    return np.where(np.isfinite(values), np.clip(values, axis.low - reach, axis.high + reach), np.nan)


def _curves(axes: Axes, chart: Chart) -> None:
    axes.grid(axis="y")
    entries: list[tuple[str, int, Line2D]] = []
    for band in chart.bands:
        style: dict[str, Any] = {"color": _colour(band.colour), "zorder": 1 if band.colour == GREY else 2}
        if band.colour != GREY:
            axes.fill_between(band.x, _held(chart.y, band.low), _held(chart.y, band.high), alpha=0.17, lw=0, **style)
        (mean,) = axes.plot(band.x, _held(chart.y, band.mean), lw=1.3, **style)
        entries.append((f"{band.label} (n={band.count})", band.colour, mean))
    sizes = Counter(line.group for line in chart.lines)
    for line in chart.lines:
        if not line.hidden:
            drawn = _line(axes, chart, line)
            label = line.group if line.group and sizes[line.group] == 1 else line.label
            entries += [(label, line.colour, drawn)] * (line.drawn and not line.seed)
    _legend(axes, entries if chart.legend else [])


def _line(axes: Axes, chart: Chart, line: Line) -> Line2D:
    is_grey = line.colour == GREY
    style: dict[str, Any] = {"color": _colour(line.colour), "zorder": 1 if is_grey else 2}
    if line.smooth is not None and not is_grey:
        axes.plot(line.x, _held(chart.y, line.y), lw=0.6, alpha=0.27, **style)
    return axes.plot(
        line.x,
        _held(chart.y, line.y if line.smooth is None else line.smooth),
        lw=0.7 if is_grey or line.faint else 1.3,
        ls="" if line.dots else ":" if line.faint else "--" if line.dashed else "-",
        marker="o" if line.dots or len(line.x) <= (_FEW_POINTS if len(chart.lines) <= 4 else 1) else "",
        ms=4 if line.dots else 2,
        alpha=0.5 if line.faint else 1,
        **style,
    )[0]


def _legend(axes: Axes, entries: list[tuple[str, int, Line2D]]) -> None:
    named = [(label, drawn) for label, colour, drawn in entries if colour != GREY][:_MOST_ENTRIES]
    labels, handles = shortened([label for label, _ in named], _LEGEND_LENGTH), [drawn for _, drawn in named]
    if rest := len(entries) - len(named):
        labels.append(plural(rest, "other"))
        handles.append(Line2D([], [], color=_GREY))
    if handles:
        # Matplotlib would drop a label that begins with an underscore, so the texts are set afterwards.
        blank = ["-"] * len(handles)
        beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if len(handles) > 4 else {}
        for text, label in zip(axes.legend(handles, blank, **beside).get_texts(), labels, strict=True):
            text.set_text(_printable(clipped(label, _LEGEND_LENGTH)))


def _density(axes: Axes, chart: Chart, density: Floats) -> None:
    median = chart.lines[0]
    pixels = np.dstack([np.full((*density.shape, 3), to_rgb(_colour(median.colour))), density])
    extent = (chart.x.low, chart.x.high, chart.y.low, chart.y.high)
    axes.imshow(pixels, extent=extent, aspect="auto", interpolation="none")
    for band in chart.bands:
        axes.plot(band.x, _held(chart.y, band.low), band.x, _held(chart.y, band.high), color=_INK, lw=0.5, alpha=0.5)
    axes.plot(median.x, _held(chart.y, median.y), color=_INK, lw=1)


def _flags(axes: Axes, chart: Chart, line: Line) -> None:
    """Signs on the edges for NaN, Inf, and values beyond a clipped axis."""
    finite = np.isfinite(line.y)
    for flagged, y, marker, colour in (
        (finite & (line.y > chart.y.high), chart.y.high, "^", _colour(line.colour)),
        (finite & (line.y < chart.y.low), chart.y.low, "v", _colour(line.colour)),
        (~finite, chart.y.high, "x", _MARK_COLOURS["error"]),
    ):
        if flagged.any():
            axes.plot(line.x[flagged], np.full(flagged.sum(), y), marker, ms=4, color=colour, clip_on=False)


def _mark(axes: Axes, mark: Mark) -> None:
    colour = _MARK_COLOURS.get(mark.kind, "#596373")
    if mark.kind in ("checkpoint", "chosen"):  # Where files were saved means nothing to a paper's reader.
        return
    if mark.y is not None:
        axes.plot(mark.x, mark.y, "o", ms=6, color=colour, fillstyle="none", clip_on=False)
    else:
        axes.axvline(mark.x, color=colour, lw=0.8, ls="--", clip_on=False)
