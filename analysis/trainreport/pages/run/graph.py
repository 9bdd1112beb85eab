"""The section on the model: heat maps of its norms, and its graph with the norms on it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from trainreport.figures.graphs.layout import LayoutFailed
from trainreport.figures.graphs.norm_grid import PALETTE, NormGrid, Row, norm_grid, norm_text
from trainreport.figures.graphs.norm_map import heat_maps, legend
from trainreport.figures.graphs.shapes import picture_svg
from trainreport.figures.graphs.sheets import MOST_BOXES, Drawing, Sheet, draw_graph
from trainreport.pages.section import Context, Section
from trainreport.tables.numbers import plural
from trainreport.tables.run import Run

_EXPLODED = 1e4  # Times its first value, or times 1 if that is less.
_MOST_STEPS = 100  # That the step control moves through,
_MOST_NUMBERS = 30_000  # unless they would hold more numbers than this.


class BlowUp(NamedTuple):
    row: Row
    is_gradient: bool
    place: str
    start: float
    value: float


@dataclass
class Snapshot:
    caption: str
    svg: Markup
    in_focus: bool = True


def section(run: Run, context: Context) -> Section | None:
    grid = norm_grid(run.norms)
    maps = heat_maps(grid) if grid else []
    drawing = _drawing(run, grid, context)
    if not drawing and not maps:
        return None
    on_graph = grid if drawing and drawing.cells else None
    names = {node.node for node in run.nodes}
    html = context.render(
        "sections/graph.html",
        run=run,
        grid=grid if maps or on_graph else None,
        on_graph=on_graph is not None,
        maps=maps,
        legend=Markup(picture_svg(legend(grid), "Colour scale")) if grid else None,
        blow_up=_first_blow_up(grid) if grid else None,
        spread=_gradient_spread(grid) if grid else None,
        unmatched=list(dict.fromkeys(row.node for row in grid.rows if row.node not in names)) if grid and maps else [],
        drawing=drawing,
        snapshots=_snapshots(drawing, on_graph) if drawing else [],
        blocks=[(sheet, _svg(drawing, sheet, grid.focus if grid else 0)) for sheet in drawing.sheets[1:]]
        if drawing
        else [],
        shown_block=max(drawing.sheets[1:], key=_interest, default=None) if drawing else None,
        steps=_step_data(drawing, on_graph, context) if drawing and on_graph and len(on_graph.steps) > 1 else None,
    )
    return Section("graph", "Model" if drawing else "Layer norms", html, styles=("graph.css",), scripts=("graph.js",))


def _drawing(run: Run, grid: NormGrid | None, context: Context) -> Drawing | None:
    if not run.nodes:
        return None
    try:
        drawing = draw_graph(run.nodes, run.edges, grid, round(MOST_BOXES * context.detail.charts))
    except (LayoutFailed, ImportError):
        context.left_out("The model graph: Graphviz could not lay it out. It is in the nodes and edges tables.")
        return None
    if drawing.unopened:
        context.left_out(
            f"The inside of {plural(drawing.unopened, 'block')} of the model. The nodes table has every layer."
        )
    return drawing


def _interest(sheet: Sheet) -> tuple[bool, int]:
    """Decides which block is open at first."""
    return any(card.alarm for card in sheet.cards), len(sheet.cards) * len(sheet.names)


def _svg(drawing: Drawing, sheet: Sheet, column: int) -> Markup:
    description = f"The layers of {sheet.names[0] or 'the model'}"
    return Markup(picture_svg(drawing.picture(sheet, column), description))


def _snapshots(drawing: Drawing, grid: NormGrid | None) -> list[Snapshot]:
    """The overview at the steps that matter most. The script hides all but one, and moves that through the steps."""
    overview = drawing.sheets[0]
    if grid is None:
        return [Snapshot("", _svg(drawing, overview, 0))]
    return [
        Snapshot(grid.caption(column), _svg(drawing, overview, column), column == grid.focus)
        for column in grid.key_columns
    ]


def _step_data(drawing: Drawing, grid: NormGrid, context: Context) -> dict[str, Any]:
    most = max(round(min(_MOST_STEPS, _MOST_NUMBERS / len(drawing.cells)) * context.detail.points), 2)
    spaced = np.linspace(0, len(grid.steps) - 1, most).round().astype(int).tolist()
    columns = sorted({*spaced, *grid.key_columns, *([max(grid.focus - 1, 0)] if grid.origin else [])})
    if len(columns) < len(grid.steps):
        context.left_out(
            f"The model's step control has {len(columns):,} of the {len(grid.steps):,} steps in the norms table."
        )
    return {
        "captions": [grid.caption(column) for column in columns],
        "start": columns.index(grid.focus),
        "palette": PALETTE,
        "texts": [" ".join(cell.text(column) for column in columns) for cell in drawing.cells],
        "shades": [cell.shades[columns].tolist() for cell in drawing.cells],
    }


def _first_blow_up(grid: NormGrid) -> BlowUp | None:
    """The layer whose norm is the first to explode, unless a NaN came no later. Of several, the one that grew most."""
    with np.errstate(all="ignore"):
        values = np.where(np.isfinite(grid.values) & (grid.values > 0), grid.values, np.nan)
        starts = np.take_along_axis(values, np.isfinite(values).argmax(axis=2)[..., None], axis=2)
        growth = np.nan_to_num(values / np.maximum(starts, 1))
    if not (columns := np.flatnonzero(growth.max(axis=(0, 1)) >= _EXPLODED)).size:
        return None
    column = int(columns[0])
    if grid.origin and grid.origin.step <= grid.steps[column]:
        return None
    side, row = np.unravel_index(growth[..., column].argmax(), growth.shape[:2])
    return BlowUp(grid.rows[row], bool(side), grid.step_name(column), starts[side, row, 0], values[side, row, column])


def _gradient_spread(grid: NormGrid) -> list[tuple[str, str]] | None:
    """The layers with the smallest and the largest gradient at the last step, if all is finite."""
    for of_output in (True, False):
        largest: dict[str, tuple[float, float]] = {}
        for row, value, bound in zip(grid.rows, grid.values[1, :, -1], grid.bounds[1, :, -1], strict=True):
            if row.of_output == of_output and value >= 0:
                largest[row.node] = max((value, bound), largest.get(row.node, (0, 0)))
        if len(largest) > 1 and not grid.origin:
            ends = min(largest, key=largest.__getitem__), max(largest, key=largest.__getitem__)
            return [(node, norm_text(*largest[node])) for node in ends]
    return None
