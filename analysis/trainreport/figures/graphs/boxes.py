"""One layer or closed block as a box: its name, kind and shape, and a line of norms for each thing measured."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from trainreport.derive.graphs.blocks import Part
from trainreport.figures.graphs.norm_grid import ABSENT, BLANK, DIRECTIONS, PALETTE, NormGrid, norm_text
from trainreport.figures.graphs.shapes import Box, Group, Shape, Words, text_width
from trainreport.figures.labels import clipped
from trainreport.tables.numbers import number, plural
from trainreport.tables.scalars import Floats, Ints

_PAD = 7
_LINE = 17
_CELL_WIDTH = 52
_MOST_LINES = 6  # A layer with more parameters is summed up like a block.
_LONGEST_NAME = 36
_LONGEST_HEADING = 46  # Name and kind together.
_LONGEST_DETAIL = 24


@dataclass
class Cell:
    """One number of a box, at every step."""

    index: int
    values: Floats
    bounds: Floats
    shades: Ints

    def text(self, column: int) -> str:
        return norm_text(self.values[column], self.bounds[column])


@dataclass
class Line:
    name: str
    cells: list[Cell]


@dataclass
class Card:
    """What a box says."""

    name: str
    kind: str
    shape: str
    title: str
    is_block: bool
    beside: list[Cell]  # The layer's output, which shares the line of its name.
    lines: list[Line]
    alarm: str

    @property
    def size(self) -> tuple[float, float]:
        heading = text_width(" ".join(filter(None, [self.name, self.kind, self.shape and f" {self.shape}"])))
        heading += len(self.beside) * _CELL_WIDTH + 6 * bool(self.beside)
        lines = [text_width(line.name) + 14 + len(line.cells) * _CELL_WIDTH for line in self.lines]
        return max(heading, text_width(self.alarm), *lines) + 2 * _PAD, (1 + len(lines) + bool(self.alarm)) * _LINE + 6


class Cards:
    """Makes the cards of one graph, and keeps their cells for the step control."""

    def __init__(self, grid: NormGrid | None) -> None:
        self.cells: list[Cell] = []
        self._grid = grid
        self._rows: dict[str, list[int]] = defaultdict(list)
        for at, row in enumerate(grid.rows if grid else ()):
            self._rows[row.node].append(at)

    def card(self, part: Part) -> Card:
        last, size = part.layers[-1], plural(len(part.layers), "layer")
        name = clipped(part.label, _LONGEST_NAME)
        kind = _kind(part)
        if part.parts:
            kind, title = kind or size, f"{part.label}: {size}"
        else:
            title = " ".join(filter(None, [last.node, last.op, last.shape]))
        room = _LONGEST_HEADING - len(name)
        kind = kind if len(kind) <= room else kind[: room - 1] + "…"
        lines = self._lines(part)
        beside = lines.pop(0).cells if lines and lines[0].name == "output" else []
        shape = clipped(last.shape or "", _LONGEST_DETAIL)
        return Card(name, kind, shape, title, bool(part.parts), beside, lines, self._alarm(part))

    def _lines(self, part: Part) -> list[Line]:
        grid = self._grid
        rows = [at for layer in part.layers for at in self._rows.get(layer.node, ())]
        if not grid or not rows:
            return []
        if not part.parts and len(rows) <= _MOST_LINES:
            return [self._line(grid, clipped(grid.rows[at].name, _LONGEST_DETAIL), [at]) for at in rows]
        groups = {
            noun: [at for at in rows if grid.rows[at].of_output == (noun == "output")]
            for noun in ("output", "parameter")
        }
        return [
            self._line(grid, f"median of {plural(len(group), noun)}", group) for noun, group in groups.items() if group
        ]

    def _line(self, grid: NormGrid, name: str, rows: list[int]) -> Line:
        cells = []
        for at, direction in enumerate(DIRECTIONS):
            if direction in grid.kinds:
                values, bounds = _typical(grid.values[at, rows]), grid.bounds[at, rows].max(axis=0)
                cells.append(Cell(len(self.cells), values, bounds, grid.shades(values, bounds)))
                self.cells.append(cells[-1])
        return Line(name, cells)

    def _alarm(self, part: Part) -> str:
        origin = self._grid.origin if self._grid else None
        if origin and any(layer.node == origin.node for layer in part.layers):
            return f"first {number(abs(origin.value))}, at {origin.step_unit} {origin.step:,}"
        return ""


def _kind(part: Part) -> str:
    """Less what the name already says, as in "batch_normalization_3"."""
    first, _, rest = part.kind.partition(", ")
    said = re.sub(r"[_ ]\(?×?\d+\)?$", "", part.label).replace("_", "").lower() == first.replace("_", "").lower()
    return part.kind if not said else rest and f"+ {rest}"


def card_shapes(card: Card, x: float, y: float, width: float, column: int) -> list[Shape]:
    """With the norms of one step."""
    x, y, width, height = round(x), round(y), round(width), card.size[1]
    paint = "block" if card.is_block else "layer"
    shapes: list[Shape] = [Box(paint, x + 3, y + 3, width, height)] if card.is_block else []  # It looks like a pile.
    shapes.append(Box(paint, x, y, width, height))
    middle = y + 3 + _LINE / 2
    shapes.append(Words("name", x + _PAD, middle, card.name))
    if card.kind:
        shapes.append(Words("detail", x + _PAD + text_width(card.name + " "), middle, card.kind))
    if card.shape:
        shapes.append(Words("detail", x + width - _PAD - len(card.beside) * _CELL_WIDTH, middle, card.shape, "end"))
    for at, line in enumerate([Line("", card.beside), *card.lines]):
        if line.name:
            shapes.append(Words("detail", x + _PAD + 8, middle + at * _LINE, line.name))
        for place, cell in enumerate(line.cells, -len(line.cells)):
            if (cell.shades != BLANK).any():
                shapes.append(_cell_shapes(cell, x + width - 2 + place * _CELL_WIDTH, middle + at * _LINE, column))
    if card.alarm:
        shapes += [Words("alarm", x + _PAD, y + height - 3 - _LINE / 2, card.alarm), Box("origin", x, y, width, height)]
    return shapes


def _cell_shapes(cell: Cell, x: float, middle: float, column: int) -> Group:
    fill, ink = PALETTE[cell.shades[column]]
    width = _CELL_WIDTH - 2
    shapes: list[Shape] = [
        Box(fill, x, middle - 7.5, width, 15, 2),
        Words(ink, x + width / 2, middle, cell.text(column), "middle"),
    ]
    return Group(shapes, data={"cell": cell.index})


def _typical(values: Floats) -> Floats:
    """For each step, the lower median of the rows that have a value, or the worst of them if any is not finite."""
    absent = (values == ABSENT).sum(axis=0)
    middle = np.minimum((absent + len(values) - 1) // 2, len(values) - 1)
    worst = values.max(axis=0)
    return np.where(np.isfinite(worst), np.take_along_axis(np.sort(values, axis=0), middle[None], axis=0)[0], worst)
