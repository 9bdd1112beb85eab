"""`trainreport graph`: one run's model, or one SINGA dump, as a picture."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trainreport.errors import InputError

if TYPE_CHECKING:
    from trainreport.figures.graphs.norm_grid import NormGrid
    from trainreport.tables.run import Run

_MOST_LISTED = 10


def graph(
    path: Annotated[str, typer.Argument(help="A run's folder, an event file or a SINGA graph dump.", metavar="PATH")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The .svg or .png file to write.")] = Path("net.svg"),
    run: Annotated[str | None, typer.Option(help="Which run to draw, if PATH holds several with a graph.")] = None,
    step: Annotated[
        int | None, typer.Option(help="Whose norms to show. By default the first with NaN or Inf, or else the last.")
    ] = None,
) -> None:
    """Draw a model's graph, with the norms of its layers."""
    from trainreport.figures.graphs.file import graph_picture, picture_png
    from trainreport.figures.graphs.layout import LayoutFailed
    from trainreport.figures.graphs.norm_grid import norm_grid
    from trainreport.figures.graphs.shapes import picture_svg

    if out.suffix.lower() not in (".svg", ".png"):
        raise InputError(f"{out}: the name must end in .svg or .png")
    chosen = _read_run(path, run)
    grid = norm_grid(chosen.norms)
    try:
        picture = graph_picture(chosen, grid, _column(grid, step, path))
    except LayoutFailed:
        raise InputError(f"{path}: Graphviz could not lay out this graph") from None
    if out.suffix.lower() == ".png":
        data = picture_png(picture)
    else:
        data = picture_svg(picture, f"The layers of {chosen.name}", standalone=True).encode()
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(data)
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}") from None
    typer.echo(f"Wrote {out}")


def _read_run(path: str, name: str | None) -> "Run":
    from trainreport.api import read_runs
    from trainreport.config import load_config

    runs, ledger = read_runs(load_config(None, {"logdir": path}))
    drawable = {run.name: run for run in runs if run.nodes}
    if not drawable:
        from trainreport.pages.index.overview import all_problems

        causes = [f"\n  {one.source}: {one.message}" for _, one in all_problems(runs, ledger)]
        raise InputError(f"{path} holds no model graph{''.join(causes[:_MOST_LISTED])}")
    if name is None and len(drawable) == 1:
        (name,) = drawable
    if name not in drawable:
        names = ", ".join(list(drawable)[:_MOST_LISTED]) + (", …" if len(drawable) > _MOST_LISTED else "")
        raise InputError(f"{path}: choose a run with --run. These have a graph: {names}")
    for problem in drawable[name].problems:
        typer.echo(f"warning: {problem.source}: {problem.message}", err=True)
    return drawable[name]


def _column(grid: "NormGrid | None", step: int | None, path: str) -> int:
    if step is None:
        return grid.focus if grid else 0
    if grid is None:
        raise InputError(f"{path} has no layer norms, so --step does not apply")
    if step not in grid.steps:
        nearest = min(grid.steps, key=lambda other: abs(other - step))
        raise InputError(f"{path} has no layer norms at {grid.unit} {step}. The nearest is {nearest}")
    return grid.steps.index(step)
