"""A model graph as an overview and a sheet for each block that it leaves closed."""

import math
import time
from dataclasses import dataclass, field

from trainreport.derive.graphs.blocks import MOST_PARTS, PARTITION, Outline, Part, View
from trainreport.figures.graphs.boxes import Card, Cards, Cell, card_shapes
from trainreport.figures.graphs.layout import TIME_LIMIT_SECONDS, Frame, Layout, LayoutFailed, Point, Route, lay_out
from trainreport.figures.graphs.norm_grid import NormGrid
from trainreport.figures.graphs.shapes import Box, Curves, Group, Picture, Shape, Words, text_width
from trainreport.figures.labels import clipped
from trainreport.tables.graphs import Edge, Node

MOST_BOXES = 1200  # In all sheets together.
FEWEST_PARTS = 8  # The size of a view after a layout has failed.
_TOTAL_SECONDS = 3 * TIME_LIMIT_SECONDS
_PORT_SIZE = (34, 16)
_WIDEST_COMMON = 300
_MOST_ABREAST = 3  # A view with more has no width to spare.
_MARGIN = 6


@dataclass
class Sheet:
    """One view, laid out."""

    anchor: str
    names: list[str]  # Of the blocks that it shows. Blocks that would look the same share a sheet.
    view: View
    cards: list[Card]
    ports: list[str]
    frames: list[Part]
    layout: Layout


@dataclass
class Drawing:
    sheets: list[Sheet] = field(default_factory=list)  # The overview comes first.
    anchors: dict[Part, str] = field(default_factory=dict)  # The sheet of each closed block that has one.
    cells: list[Cell] = field(default_factory=list)
    unopened: int = 0  # Blocks left without a sheet, for their number.
    collapsed: bool = False  # A layout failed, so views are smaller than usual.

    def picture(self, sheet: Sheet, column: int = 0) -> Picture:
        """With the norms of one step."""
        layout = sheet.layout
        shapes: list[Shape] = [Box("frame", *bounds, 6) for bounds in layout.frames]
        shapes.append(Curves("link", [route.curve for route in layout.routes]))
        for part, (x, y, _, _) in zip(sheet.frames, layout.frames, strict=True):
            title = _frame_title(part)  # Links pass behind it.
            shapes += [Box("backing", x + 6, y + 4, text_width(title) + 4, 13), Words("detail", x + 8, y + 10, title)]
        shapes.append(Curves("tip", [_arrowhead(route) for route in layout.routes]))
        for part, card, (x, y, width, _) in zip(sheet.view.boxes, sheet.cards, layout.boxes, strict=False):
            href = f"#{self.anchors[part]}" if part in self.anchors else ""
            shapes.append(Group(card_shapes(card, x, y, width, column), card.title, href))
        for text, (x, y, width, height) in zip(sheet.ports, layout.boxes[len(sheet.cards) :], strict=True):
            shapes += [
                Box("port", x, y, width, height, 8),
                Words("detail", x + width / 2, y + height / 2 - 1, text, "middle"),
            ]
        return Picture(
            layout.width + 2 * _MARGIN, layout.height + 2 * _MARGIN, [Group(shapes, shift=(_MARGIN, _MARGIN))]
        )


def draw_graph(nodes: list[Node], edges: list[Edge], grid: NormGrid | None, most_boxes: int = MOST_BOXES) -> Drawing:
    """Raises LayoutFailed only if Graphviz cannot lay out even a few boxes."""
    try:
        return _drawing(Outline(nodes, edges, MOST_PARTS), grid, most_boxes)
    except LayoutFailed:
        drawing = _drawing(Outline(nodes, edges, FEWEST_PARTS), grid, most_boxes)
        drawing.collapsed = True
        return drawing


def _drawing(outline: Outline, grid: NormGrid | None, most_boxes: int) -> Drawing:
    cards = Cards(grid)
    drawing = Drawing(cells=cards.cells)
    deadline = time.monotonic() + _TOTAL_SECONDS
    twins: dict[object, Sheet] = {}
    pending, boxes = [(outline.root, "")], 0
    while pending and (boxes < most_boxes or not drawing.sheets):
        if time.monotonic() > deadline:
            raise LayoutFailed
        block, name = pending.pop(0)
        view = outline.view(block)
        faces = [cards.card(part) for part in view.boxes]
        has_norms = any(card.beside or card.lines for card in faces)
        look = block if has_norms else (_outline_of(block), *view.links)
        if sheet := twins.get(look):
            sheet.names.append(name)
        else:
            sheet = twins[look] = _sheet(f"graph-block-{len(drawing.sheets)}", name, view, faces)
            drawing.sheets.append(sheet)
            boxes += len(faces)
            names = _names(block, name, view.opened)
            for part, card in zip(view.boxes, faces, strict=True):
                if part.parts:  # The way to the first NaN is drawn first, so that it is never left out.
                    pending.insert(0 if card.alarm else len(pending), (part, names[part]))
        drawing.anchors[block] = sheet.anchor
    drawing.unopened = len(pending)
    return drawing


def _outline_of(block: Part) -> tuple:
    return tuple((part.label, part.kind, part.layers[-1].shape, _outline_of(part)) for part in block.parts)


def _names(block: Part, name: str, opened: set[Part]) -> dict[Part, str]:
    names = {}
    for part in block.parts:
        names[part] = f"{name} › {part.label}" if name else part.label
        if part in opened:
            names |= _names(part, names[part], opened)
    return names


def _sheet(anchor: str, name: str, view: View, cards: list[Card]) -> Sheet:
    sizes = _sizes(view, cards)
    links, ports = list(view.links), []
    for port, ends in (("in", view.entries), ("out", view.exits)):
        if ends:
            links += [(len(sizes), end) if port == "in" else (end, len(sizes)) for end in ends]
            sizes.append(_PORT_SIZE)
            ports.append(port)
    frames: list[Part] = []
    place = {part: at for at, part in enumerate(view.boxes)}

    def members(block: Part) -> list[Frame | int]:
        return [frame(part) if part in view.opened else place[part] for part in block.parts]

    def frame(block: Part) -> Frame:
        frames.append(block)
        return Frame(text_width(_frame_title(block)), members(block), abreast=block.kind == PARTITION)

    return Sheet(anchor, [name], view, cards, ports, frames, lay_out(sizes, links, members(view.block)))


def _sizes(view: View, cards: list[Card]) -> list[Point]:
    """Boxes get one width, so that their shapes and norms stand in columns. Those abreast stay narrow."""
    ranks = [0] * len(cards)
    for _ in cards:  # Partitions list their boxes apart, so one pass is not enough.
        for tail, head in view.links:
            ranks[head] = max(ranks[head], ranks[tail] + 1)
    rows = [(rank, part.layers[0].partition) for rank, part in zip(ranks, view.boxes, strict=True)]
    if any(rows.count(row) > _MOST_ABREAST for row in rows):
        return [card.size for card in cards]
    common = max((card.size[0] for card in cards if card.size[0] <= _WIDEST_COMMON), default=0)
    return [
        (math.ceil(max(card.size[0], common if rows.count(row) == 1 else 0)), card.size[1])
        for card, row in zip(cards, rows, strict=True)
    ]


def _frame_title(block: Part) -> str:
    return clipped(block.label if block.kind == PARTITION else f"{block.label} {block.kind}".strip(), 44)


def _arrowhead(route: Route) -> list[Point]:
    (x, y), (tip_x, tip_y) = route.curve[-1], route.tip
    across_x, across_y = (y - tip_y) * 0.45, (tip_x - x) * 0.45
    return [route.tip, (x + across_x, y + across_y), (x - across_x, y - across_y)]
