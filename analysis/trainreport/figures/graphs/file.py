"""A graph's overview as a file of its own, in SVG or PNG, with a heading and a legend."""

import io
import warnings
from typing import Any

from trainreport.figures.graphs.layout import Point
from trainreport.figures.graphs.norm_grid import NormGrid
from trainreport.figures.graphs.norm_map import legend
from trainreport.figures.graphs.shapes import (
    FONT_SIZE,
    Box,
    Curves,
    Group,
    Picture,
    Shape,
    Words,
    paint_of,
    printable,
    text_width,
)
from trainreport.figures.graphs.sheets import draw_graph
from trainreport.figures.labels import clipped
from trainreport.tables.run import Run

_MARGIN = 14
_LINE = 16
_DOTS_PER_POINT = 2
_LONGEST_SIDE = 8000  # Pixels.


def graph_picture(run: Run, grid: NormGrid | None, column: int) -> Picture:
    drawing = draw_graph(run.nodes, run.edges, grid, most_boxes=0)
    lines = [("name", clipped(run.name, 70))]
    pictures = [drawing.picture(drawing.sheets[0], column)]
    if grid and drawing.cells:
        lines += [("detail", text) for text in (grid.caption(column), grid.measures, grid.columns_text)]
        pictures.insert(0, legend(grid))
    if drawing.collapsed:
        lines.append(("detail", "Collapsed further, because the full layout took too long."))
    shapes: list[Shape] = [
        Words(paint, _MARGIN, _MARGIN + (at + 0.5) * _LINE, text) for at, (paint, text) in enumerate(lines)
    ]
    y: float = _MARGIN + len(lines) * _LINE
    for picture in pictures:
        shapes.append(Group(picture.shapes, shift=(_MARGIN, y + 8)))
        y += picture.height + 8
    width = max(*(picture.width for picture in pictures), *(text_width(text) for _, text in lines))
    return Picture(width + 2 * _MARGIN, y + _MARGIN, shapes)


def picture_png(picture: Picture) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(picture.width / 72, picture.height / 72))  # One unit is one point, as in the SVG.
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, picture.width), ylim=(picture.height, 0))
    axes.set_axis_off()
    _draw(axes, picture.shapes, (0, 0))
    out = io.BytesIO()
    scale = min(_DOTS_PER_POINT, _LONGEST_SIDE / max(picture.width, picture.height))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(out, format="png", dpi=72 * scale, metadata={"Software": None})
    return out.getvalue()


def _draw(axes: Any, shapes: list[Shape], origin: Point) -> None:
    from matplotlib.patches import FancyBboxPatch, PathPatch
    from matplotlib.path import Path

    left, top = origin
    for shape in shapes:
        if isinstance(shape, Group):
            _draw(axes, shape.shapes, (left + shape.shift[0], top + shape.shift[1]))
            continue
        fill, stroke = paint_of(shape.paint)
        paint: dict[str, Any] = {
            "facecolor": fill,
            "edgecolor": stroke,
            "linewidth": 2.5 if shape.paint == "origin" else 1,
        }
        match shape:
            case Box(_, x, y, width, height, radius):
                axes.add_artist(
                    FancyBboxPatch((left + x, top + y), width, height, f"round,pad=0,rounding_size={radius}", **paint)
                )
            case Words(name, x, y, text, anchor):
                font = {
                    "family": "DejaVu Sans Mono",
                    "size": FONT_SIZE,
                    "weight": "bold" if name == "name" else "normal",
                }
                align = {"start": "left", "middle": "center", "end": "right"}[anchor]
                axes.text(left + x, top + y + 4, printable(text), color=fill, ha=align, parse_math=False, **font)
            case Curves(_, curves) if curves:
                verb = Path.CURVE4 if fill == "none" else Path.LINETO
                verbs = [verb if at else Path.MOVETO for curve in curves for at in range(len(curve))]
                axes.add_artist(
                    PathPatch(Path([(left + x, top + y) for curve in curves for x, y in curve], verbs), **paint)
                )
