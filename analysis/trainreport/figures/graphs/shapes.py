"""The few shapes that a graph is drawn with, and their SVG.

Each shape has its light colours as attributes, so it is right with no style sheet. Its class lets a page recolour it.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape

from trainreport.figures.graphs.layout import Point

FONT_SIZE = 11
_CHARACTER_WIDTH = 6.65  # Monospaced type is about 0.6 of its size wide.
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")

# The fill and outline of each class.
PAINT = {
    "layer": ("#ffffff", "#aab2bf"),
    "block": ("#eaf2fb", "#0a60a8"),
    "frame": ("#f6f7f9", "#d3d8e0"),
    "backing": ("#f6f7f9", "none"),
    "port": ("#f0f2f5", "none"),
    "origin": ("none", "#d7191c"),
    "link": ("none", "#7d8796"),
    "tip": ("#7d8796", "none"),
    "name": ("#1a202b", "none"),
    "detail": ("#596373", "none"),
    "alarm": ("#b3261e", "none"),
}


@dataclass
class Box:
    paint: str  # A key of PAINT, or a colour.
    x: float
    y: float
    width: float
    height: float
    radius: float = 4


@dataclass
class Words:
    paint: str
    x: float
    y: float  # Of the middle of the line.
    text: str
    anchor: str = "start"


@dataclass
class Curves:
    paint: str
    curves: list[list[Point]]  # Cubic Bézier curves if the paint has no fill, else polygons.


@dataclass
class Group:
    shapes: list["Shape"]
    title: str = ""
    href: str = ""
    data: dict[str, int] = field(default_factory=dict)  # For the page's script.
    shift: Point = (0, 0)


Shape = Box | Words | Curves | Group


@dataclass
class Picture:
    width: float
    height: float
    shapes: list[Shape]


def text_width(text: str) -> float:
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(sign) in "WF" for sign in text)
    return (len(text) + wide) * _CHARACTER_WIDTH


def paint_of(paint: str) -> tuple[str, str]:
    return PAINT.get(paint, (paint, "none"))


def printable(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)


def picture_svg(picture: Picture, description: str, *, standalone: bool = False) -> str:
    width, height = round(picture.width), round(picture.height)
    namespace = ' xmlns="http://www.w3.org/2000/svg"' if standalone else ""
    paper = [Box("#ffffff", 0, 0, width, height, 0)] if standalone else []
    return (
        f'<svg{namespace} class="net" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="group" '
        f'aria-label="{_escaped(description)}" font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" '
        f'font-size="{FONT_SIZE}">{"".join(_markup([*paper, *picture.shapes]))}</svg>'
    )


def _escaped(text: str) -> str:
    return escape(printable(text))


def _markup(shapes: list[Shape]) -> Iterator[str]:
    for shape in shapes:
        match shape:
            case Box(paint, x, y, width, height, radius):
                bounds = f'x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}"'
                yield f'<rect {_paint(paint)} {bounds} rx="{radius:g}"/>'
            case Words(paint, x, y, text, anchor):
                anchored = "" if anchor == "start" else f' text-anchor="{anchor}"'
                yield f'<text {_paint(paint)} x="{x:.0f}" y="{y + 4:.0f}"{anchored}>{_escaped(text)}</text>'
            case Curves(paint, curves) if curves:
                verb = "C" if paint_of(paint)[0] == "none" else "L"
                points = [[f"{x:.1f} {y:.1f}" for x, y in curve] for curve in curves]
                path = "".join(f"M{first}{verb}{' '.join(rest)}" for first, *rest in points)
                yield f'<path {_paint(paint)} d="{path}"/>'
            case Group(inner, title, href, data, (x, y)):
                tag = "a" if href else "g"
                attributes = [f'data-{name}="{value}"' for name, value in data.items()]
                attributes += [f'href="{escape(href)}"'] if href else []
                attributes += [f'transform="translate({x:.0f} {y:.0f})"'] if x or y else []
                yield f"<{' '.join([tag, *attributes])}>"
                yield f"<title>{_escaped(title)}</title>" if title else ""
                yield from _markup(inner)
                yield f"</{tag}>"


def _paint(paint: str) -> str:
    fill, stroke = paint_of(paint)
    text = f'class="{paint}" fill="{fill}"' if paint in PAINT else f'fill="{fill}"'
    text += "" if stroke == "none" else f' stroke="{stroke}"'
    return text + {"name": ' font-weight="bold"', "origin": ' stroke-width="2.5"'}.get(paint, "")
