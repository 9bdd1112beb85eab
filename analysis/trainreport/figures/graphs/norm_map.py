"""Heat maps of norms, with layers down and steps across, and the legend of their colours."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from trainreport.figures.graphs.norm_grid import (
    ABSENT,
    BLANK,
    DIRECTIONS,
    NOT_FINITE,
    PALETTE,
    RAMP,
    ZERO,
    NormGrid,
    Row,
    norm_text,
    row_of,
)
from trainreport.figures.graphs.shapes import Box, Picture, Shape, Words, text_width
from trainreport.figures.labels import clipped
from trainreport.tables.numbers import count
from trainreport.tables.scalars import Ints

_MOST_PARAMETER_ROWS = 24  # Past this, a row is a layer.
_MOST_ROWS = 240
_MOST_COLUMNS = 100
_LINE_HEIGHT = 14
_TALLEST = 600
_LONGEST_LABEL = 24
_SHADE_WIDTH = 6
_TITLES = {
    (1, True): "Gradients of outputs",
    (1, False): "Gradients of parameters",
    (0, True): "Outputs",
    (0, False): "Parameters",
}


@dataclass
class RowLabel:
    y: float
    text: str
    name: str  # Unshortened.
    last: str
    is_origin: bool


@dataclass
class HeatMap:
    title: str
    note: str
    rows: int
    columns: int
    height: int
    label_width: int
    labels: list[RowLabel]
    ticks: list[tuple[float, str]]  # Percent of the width, and step.
    paths: list[tuple[str, str]]  # Colour, and cells on a grid of unit squares.
    origin: tuple[int, int] | None  # The column and row of the first value that is not finite.


def heat_maps(grid: NormGrid) -> list[HeatMap]:
    """Gradients first. Outputs and parameters are apart, since their sizes cannot be compared."""
    maps = []
    for (direction, of_output), title in _TITLES.items():
        present = (grid.values[direction] != ABSENT).any(axis=1)
        rows = [at for at, row in enumerate(grid.rows) if row.of_output == of_output and present[at]]
        if len(rows) > 1:
            maps.append(_heat_map(grid, direction, rows, title))
    return maps


def legend(grid: NormGrid) -> Picture:
    left, width = 18, len(RAMP) * _SHADE_WIDTH
    shapes: list[Shape] = [
        Box(fill, left + at * _SHADE_WIDTH, 2, _SHADE_WIDTH, 12, 0) for at, (fill, _) in enumerate(RAMP)
    ]
    span = grid.high - grid.low
    for power in range(grid.high, grid.low - 1, span // -4):
        text = f"{10.0**power:g}" if -2 <= power <= 3 else f"1e{power}"
        text = "≥" * (grid.capped and power == grid.high) + text
        shapes.append(Words("detail", left + (power - grid.low) / span * width, 24, text, "middle"))
    for x, shade, text in ((width + 42, ZERO, "0"), (width + 88, NOT_FINITE, "NaN, Inf")):
        shapes += [Box(PALETTE[shade][0], x, 2, 24, 12, 2), Words("detail", x + 12, 24, text, "middle")]
    return Picture(width + 132, 32, shapes)


def _heat_map(grid: NormGrid, direction: int, rows: list[int], title: str) -> HeatMap:
    """Where a cell stands for several values it shows the largest, so that neither a spike nor a NaN is lost."""
    named = [grid.rows[at] for at in rows]
    by_layer = len(rows) > _MOST_PARAMETER_ROWS
    lines = [at for at, row in enumerate(named) if not (by_layer and at and row.node == named[at - 1].node)]
    row_starts = np.array(lines)[_starts(len(lines), _MOST_ROWS)]
    columns = np.flatnonzero((grid.values[direction, rows] != ABSENT).any(axis=0))
    steps = [grid.steps[column] for column in columns]
    column_starts = _starts(len(steps), _MOST_COLUMNS)
    values, bounds = (
        np.maximum.reduceat(array[direction, rows][:, columns], row_starts) for array in (grid.values, grid.bounds)
    )
    shades = grid.shades(*(np.maximum.reduceat(array, column_starts, axis=1) for array in (values, bounds)))

    origin, origin_row = None, None
    if (norm := grid.origin) and norm.direction == DIRECTIONS[direction] and row_of(norm) in named:
        origin_row = _bin(row_starts, named.index(row_of(norm)))
        origin = _bin(column_starts, steps.index(norm.step)), origin_row

    height = min(len(row_starts) * _LINE_HEIGHT, _TALLEST)
    labels = []
    for at in _labelled(len(row_starts), height, origin_row):
        name = _row_name(named[row_starts[at]], by_layer=by_layer)
        y, last = (at + 0.5) * height / len(row_starts), norm_text(values[at, -1], bounds[at, -1])
        labels.append(RowLabel(y, clipped(name, _LONGEST_LABEL), name, last, at == origin_row))

    merged = {
        f"a layer's {'outputs' if named[0].of_output else 'parameters'}": len(lines) < len(rows),
        "neighbouring layers": len(row_starts) < len(lines),
        f"neighbouring {grid.unit}s": len(column_starts) < len(steps),
    }
    over = " and ".join(what for what, is_merged in merged.items() if is_merged)
    return HeatMap(
        title=title,
        note=over and f"A cell shows the largest value over {over}.",
        rows=len(row_starts),
        columns=len(column_starts),
        height=height,
        label_width=round(max(map(text_width, [f"{grid.unit}  ", *(label.text for label in labels)]))) + 8,
        labels=labels,
        ticks=_ticks([*(steps[at] for at in column_starts[:-1]), steps[-1]]),
        paths=list(_paths(shades)),
        origin=origin,
    )


def _starts(size: int, most: int) -> Ints:
    return np.unique(np.arange(min(size, most)) * size // min(size, most))


def _bin(starts: Ints, index: int) -> int:
    return int(np.searchsorted(starts, index, side="right")) - 1


def _row_name(row: Row, *, by_layer: bool) -> str:
    return row.node if by_layer or row.name in ("output", "weights", row.node) else f"{row.node} {row.name}"


def _labelled(rows: int, height: int, wanted: int | None) -> list[int]:
    """As many rows as have room for a label: the ends, the wanted one, and others evenly between."""
    gap = -(-rows * (_LINE_HEIGHT - 2) // height)
    chosen: list[int] = []
    for at in [*([] if wanted is None else [wanted]), 0, rows - 1, *range(0, rows, gap)]:
        if all(abs(at - other) >= gap for other in chosen):
            chosen.append(at)
    return sorted(chosen)


def _ticks(steps: list[int]) -> list[tuple[float, str]]:
    """Each step if there is room on a phone, or else the ends and the middle."""
    last = len(steps) - 1
    columns = range(len(steps)) if len(steps) * len(count(steps[-1])) <= 12 else sorted({0, last // 2, last})
    return [((at + 0.5) / len(steps) * 100, count(steps[at])) for at in columns]


def _paths(shades: Ints) -> Iterator[tuple[str, str]]:
    pieces: dict[int, list[str]] = {}
    for y, row in enumerate(shades.tolist()):
        x = 0
        for shade, cells in groupby(row):
            length = len(list(cells))
            pieces.setdefault(shade, []).append(f"M{x} {y}h{length}v1H{x}z")
            x += length
    return ((PALETTE[shade][0], "".join(path)) for shade, path in sorted(pieces.items()) if shade != BLANK)
