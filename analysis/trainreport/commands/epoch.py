"""`trainreport epoch`: which epoch a checkpoint is, or which checkpoint an epoch is, with the arithmetic."""

import os
from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from trainreport.errors import InputError

if TYPE_CHECKING:
    from trainreport.config import Config
    from trainreport.tables.checkpoints import Checkpoint
    from trainreport.tables.run import Run

_HOW_TO_DECIDE = "give --steps-per-epoch, or --images and --batch-size"


@dataclass
class _Subject:
    """A run, and those of its checkpoints that were asked about, by the name to print."""

    run: "Run"
    rows: dict[str, "Checkpoint"]


def epoch(
    checkpoints: Annotated[
        list[str] | None,
        typer.Argument(help="Checkpoint names, which need not exist, or run folders.", show_default=False),
    ] = None,
    images: Annotated[int | None, typer.Option(min=1, help="Images in the dataset, before the split.")] = None,
    val_split: Annotated[str | None, typer.Option(help="The share held out for validation: 0.2, 20 or 20%.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Batch size per GPU.")] = None,
    gpus: Annotated[int | None, typer.Option(min=1, help="GPUs used in training.", show_default="1")] = None,
    steps_per_epoch: Annotated[float | None, typer.Option(help="Instead of the four options above.")] = None,
    wanted: Annotated[float | None, typer.Option("--epoch", min=0, help="Find the checkpoint of this epoch.")] = None,
    config_file: Annotated[str | None, typer.Option("--config", help="A YAML file of settings.")] = None,
) -> None:
    """Print the epochs completed at each checkpoint."""
    from trainreport.config import load_config

    flags = {"dataset_images": images, "val_split": val_split, "batch_size": batch_size, "gpus": gpus}
    config = load_config(config_file, {**flags, "steps_per_epoch": steps_per_epoch})
    if not checkpoints and wanted is None:
        raise InputError("name a checkpoint or a run folder, or ask for one with --epoch")
    if wanted is not None and not wanted < 1e12:
        raise InputError(f"--epoch {wanted} is not an epoch")
    for subject in _subjects(checkpoints or [], config):
        if any(value is not None for value in flags.values()) and not any(
            one.configured for one in subject.run.epoch_maps
        ):
            raise InputError(
                "steps per epoch needs both --images and --batch-size, and the run's files do not give them"
            )
        lines = _epochs(subject) if wanted is None else _checkpoint_for(wanted, subject)
        typer.echo("\n".join([*lines, *_working(subject.run, config)]))


def _subjects(arguments: list[str], config: "Config") -> list[_Subject]:
    """A checkpoint is read with the run around it. Names with no run are taken together, as one run without a log."""
    from trainreport.discovery.weights import loading_name, looks_like_weights
    from trainreport.frameworks.base.naming import read_name

    subjects, by_folder = [], defaultdict[str | None, list[str]](list)
    for argument in arguments:
        name = loading_name(os.path.basename(os.path.abspath(argument)))
        naming = read_name(name, None, config.checkpoint_pattern)
        if os.path.isdir(argument) and not _is_one_checkpoint(argument, config):
            subjects += _whole_runs(argument, config)
        elif naming.number is not None or looks_like_weights(name) or os.path.exists(argument):
            by_folder[_run_folder(argument)].append(argument)
        else:
            raise InputError(f"{argument}: neither a folder nor the name of a checkpoint")
    for folder, names in by_folder.items():
        subjects += _named(names, folder, config)
    return subjects or [_by_name_alone([], None, config)]


def _is_one_checkpoint(folder: str, config: "Config") -> bool:
    from trainreport.discovery.files import File, Listing
    from trainreport.discovery.weights import is_checkpoint_folder

    _, folders, files = next(os.walk(folder), ("", [], []))
    return is_checkpoint_folder(
        Listing(os.path.abspath(folder), [File(name, name, 0, 0) for name in files], folders), config
    )


def _run_folder(argument: str) -> str | None:
    """The folder to read for a checkpoint's run. A bare name that is not here has none."""
    from trainreport.discovery.weights import is_weights_folder

    folder = os.path.dirname(os.path.abspath(argument))
    is_here = os.path.exists(argument) or os.path.exists(argument + ".index")
    if not is_here and not os.path.isdir(os.path.dirname(argument.rstrip("/"))):
        return None
    return os.path.dirname(folder) if is_weights_folder(folder) else folder


def _runs_in(folder: str, config: "Config") -> list["Run"]:
    from trainreport.api import read_runs

    return read_runs(config.model_copy(update={"logdir": [folder], "logdir_spec": None}))[0]


def _whole_runs(folder: str, config: "Config") -> list[_Subject]:
    runs = [run for run in _runs_in(folder, config) if run.checkpoints]
    if not runs:
        raise InputError(f"{folder}: no checkpoints found. If their names are unusual, set checkpoint_pattern")
    return [
        _Subject(run, {os.path.normpath(os.path.join(folder, row.path)): row for row in run.checkpoints})
        for run in runs
    ]


def _named(names: list[str], folder: str | None, config: "Config") -> list[_Subject]:
    from trainreport.discovery.weights import stem_of

    def key(path: str) -> tuple[str, str]:
        place, name = os.path.split(os.path.abspath(path))
        return place, stem_of(name)

    try:
        runs = _runs_in(folder, config) if folder else []
    except InputError:
        runs = []  # Nothing there is a run.
    subjects, left = [], dict.fromkeys(names)
    for run in runs:
        rows = {key(os.path.join(folder or "", row.path)): row for row in run.checkpoints}
        if found := {name: rows[key(name)] for name in left if key(name) in rows}:
            subjects.append(_Subject(run, found))
            left = {name: None for name in left if name not in found}
    home = next((run for run in runs if not run.folder), None)
    return [*subjects, _by_name_alone(list(left), home, config)] if left else subjects


def _by_name_alone(names: list[str], home: "Run | None", config: "Config") -> _Subject:
    from trainreport.derive.checkpoints import place_checkpoints
    from trainreport.derive.epochs import fill_epochs
    from trainreport.discovery.weights import loading_name
    from trainreport.tables.checkpoints import Checkpoint
    from trainreport.tables.run import Run

    rows = {name: Checkpoint(loading_name(name.replace("\\", "/").rstrip("/"))) for name in names}
    run = Run(name="", checkpoints=list(rows.values()), framework=home.framework if home else None)
    fill_epochs(run, config)
    if home and home.epoch_maps:
        run.epoch_maps, run.steps_per_epoch = home.epoch_maps, home.steps_per_epoch
    place_checkpoints(run, config)
    return _Subject(run, rows)


def _epochs(subject: _Subject) -> list[str]:
    return [f"{name}: {_answer(row, subject.run)}" for name, row in subject.rows.items()]


def _answer(row: "Checkpoint", run: "Run") -> str:
    if row.epoch is None:
        reason = row.basis.replace("set steps_per_epoch", _HOW_TO_DECIDE)
        return f"epoch {reason}" if row.step is None else f"step {row.step}, epoch {reason}"
    found = next((one for one in run.epoch_maps if one.basis == row.basis), None)
    by_division = found and found.steps_per_epoch and not len(found.steps)
    how = (
        f"step {row.step} / {_number(found.steps_per_epoch or 0)} steps per epoch"
        if found and by_division
        else row.basis
    )
    remarks = [
        *([f"but {row.conflict}"] if row.conflict else []),
        *(["missing"] if row.missing else []),
        *(["best"] if row.best and row.value is not None else []),
    ]
    return f"epoch {_number(row.epoch)} ({how})" + "".join(f"; {remark}" for remark in remarks)


def _checkpoint_for(wanted: float, subject: _Subject) -> list[str]:
    found = next((one for one in subject.run.epoch_maps if one.exact and one.steps_per_epoch), None)
    placed = {name: row.epoch for name, row in subject.rows.items() if row.epoch is not None and not row.missing}
    if not found and not placed:
        raise InputError(f"nothing says which step epoch {_number(wanted)} is: {_HOW_TO_DECIDE}")
    lines = [f"epoch {_number(wanted)}: {name}" for name, epoch in placed.items() if abs(epoch - wanted) < 0.005]
    if placed and not lines:
        before = max((name for name in placed if placed[name] < wanted), key=placed.__getitem__, default=None)
        after = min((name for name in placed if placed[name] > wanted), key=placed.__getitem__, default=None)
        nearest = " and ".join(f"{name} (epoch {_number(placed[name])})" for name in (before, after) if name)
        lines.append(f"epoch {_number(wanted)}: no checkpoint. Nearest: {nearest}")
    if found and (step := found.step_at(wanted)) is not None:
        hint = "" if placed else f", which TAO would save as model.step-{step}.tlt"
        lines.append(
            f"epoch {_number(wanted)} x {_number(found.steps_per_epoch or 0)} steps per epoch = step {step}{hint}"
        )
    return lines


def _working(run: "Run", config: "Config") -> list[str]:
    """Where steps per epoch comes from, and what else has been claimed for it."""
    from trainreport.derive.epochs.stated import dataset_of

    maps = [one for one in run.epoch_maps if one.exact and one.steps_per_epoch]
    if not maps:
        return []
    dataset = dataset_of(run, config) if maps[0].configured and not config.steps_per_epoch else None
    shown = [maps[0], *(one for one in maps if one.steps_per_epoch != maps[0].steps_per_epoch)]
    lines = [f"{_number(one.steps_per_epoch or 0)} steps per epoch, by {one.basis}" for one in shown]
    return [
        f"  {line}"
        for line in (*(dataset.arithmetic() if dataset else lines[:1]), *(f"but {line}" for line in lines[1:]))
    ]


def _number(value: float) -> str:
    """Whole only if it is: 9.999 must not pass for 10."""
    decimals = next((places for places in (2, 4) if round(value, places) % 1), 0)
    return f"{value:.{decimals}f}".rstrip("0") if decimals else f"{value:.0f}"
