"""What `Tables` makes across runs, with pandas and matplotlib."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from trainreport.compare.leaderboards import make_boards
from trainreport.compare.matching import hparams_of, nearest_tags
from trainreport.compare.results import column_faults
from trainreport.config import Config
from trainreport.config.condition import typed
from trainreport.derive.columns import FIGURE
from trainreport.derive.results import result_called
from trainreport.errors import InputError
from trainreport.tables.arrow import run_row
from trainreport.tables.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_OF_THE_RUN = ("run", "label", "group", "status", "tag", "best", "best_step", "best_epoch", "last")


def pivoted(scalars: pd.DataFrame) -> pd.DataFrame:
    """A tag that one run logs for several splits or variants has a column for each. So that a step of one unit never
    shares a row with one of another, `step_unit` is a column where there are several.
    """
    rows = scalars[~scalars["superseded"]].fillna({"split": "", "variant": ""})
    series = rows[["run", "tag", "step_unit", "split", "variant"]].drop_duplicates()
    names = rows["tag"]
    for part in ("split", "variant"):
        kinds = series.groupby(["run", "tag", "step_unit"])[part].nunique()
        is_shared = rows["tag"].isin(kinds[kinds > 1].index.get_level_values("tag")) & (rows[part] != "")
        names = names.mask(is_shared, rows[part] + "/" + names if part == "split" else names + "/" + rows[part])
    keys = ["run", *["step_unit"] * (rows["step_unit"].nunique() > 1), "step"]
    names = names.mask(names.isin(keys), "tag/" + names)
    rows = rows.assign(tag=names, run=pd.Categorical(rows["run"], rows["run"].unique()))
    wide = rows.drop_duplicates([*keys, "tag"], keep="last").pivot(index=keys, columns="tag", values="value")
    return wide.sort_index().rename_axis(columns=None).reset_index().astype({"run": scalars["run"].dtype})


def results_frame(runs: list[Run], config: Config) -> pd.DataFrame:
    if faults := [fault for fault in column_faults(runs, config) if fault.startswith("columns")]:
        raise InputError("\n".join(faults))
    asked = [key for key in config.columns if FIGURE.fullmatch(key)]
    figures = dict.fromkeys(asked or (key for run in runs for key in run.columns))
    rows: list[dict[str, Any]] = []
    for run in runs:
        own = run_row(run)
        row = {name: own[name] for name in _OF_THE_RUN}
        row |= {key: run.columns[key].value if key in run.columns else None for key in figures}
        rows.append(
            row | {f"hparams.{name}" if name in row else name: typed(text) for name, text in hparams_of(run).items()}
        )
    return pd.DataFrame(rows).astype(dict.fromkeys(["best", "best_epoch", "last", *figures], float))


def plotted(runs: list[Run], tag: str, axes: "Axes | None") -> "Figure":
    from trainreport.figures.curves.export import INCHES, draw
    from trainreport.figures.curves.overlay import overlay_of

    like = next((result for run in runs if (result := result_called(run, tag))), None)
    if like is None:
        raise InputError(f"no run has a tag '{tag}'. {nearest_tags(tag, runs)}")
    if axes is None:
        from matplotlib import pyplot

        _, axes = pyplot.subplots(figsize=(INCHES[0] * 1.4, INCHES[1] * 1.3), layout="constrained")
    draw(overlay_of({name: own for board in make_boards(runs) for name, own in board.sides.items()}, like), axes)
    figure: Any = axes.figure
    return figure.figure  # That of a subfigure, or itself.
