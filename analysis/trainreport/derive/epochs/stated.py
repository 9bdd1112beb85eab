"""Step-to-epoch maps from what is stated outside the curves: settings, metadata files, specs and checkpoint names."""

import math
from dataclasses import replace

import numpy as np

from trainreport.config import Config
from trainreport.config.checkpoints import CheckpointSettings
from trainreport.derive.epochs.formula import Dataset
from trainreport.derive.epochs.logged import from_pairs
from trainreport.derive.epochs.names import namings_of
from trainreport.frameworks import framework_of
from trainreport.tables.checkpoints import EpochMap, short_name
from trainreport.tables.run import Run

_MAX_GPUS = 64


def from_config(run: Run, config: Config) -> EpochMap | None:
    if config.steps_per_epoch:
        return EpochMap("the steps_per_epoch setting", config.steps_per_epoch, configured=True)
    given = (config.dataset_images, config.val_split, config.batch_size, config.gpus)
    if any(value is not None for value in given) and (dataset := dataset_of(run, config)):
        return EpochMap(f"your settings: {dataset.arithmetic()[-1]}", dataset.steps_per_epoch, configured=True)
    return None


def from_metadata(run: Run) -> EpochMap | None:
    clues = [one.clues for one in run.checkpoints if one.clues.step is not None and one.clues.epoch is not None]
    if not clues:
        return None
    steps, epochs = np.array([one.step for one in clues]), np.array([one.epoch for one in clues])
    return from_pairs(steps, epochs, short_name(clues[-1].source))


def from_log(run: Run) -> EpochMap | None:
    # Such a trainer's progress bar counts batches, and in some versions the validation batches too.
    fact = run.fact("steps_per_epoch") if framework_of(run.framework).logs_epoch != "in progress" else None
    return (
        EpochMap(f"the length of an epoch in {short_name(fact.source)}", fact.value)
        if fact and fact.value > 0
        else None
    )


def from_formula(run: Run) -> EpochMap | None:
    """Only where the rounding is declared. No spec gives the number of GPUs, but the checkpoints may show it."""
    division = framework_of(run.framework).batches_over_gpus
    dataset = dataset_of(run, CheckpointSettings()) if division else None
    if not dataset:
        return None
    basis = "the dataset formula"
    if not run.fact("gpus") and division != "undivided":
        options = (replace(dataset, gpus=gpus) for gpus in range(1, _MAX_GPUS + 1))
        dataset = next((one for one in options if _fits_names(one.steps_per_epoch, run)), None)
        if not dataset:
            return None  # It saves at whole epochs, so the spec is not that of these checkpoints.
        basis += ", assuming one GPU" if dataset.gpus == 1 else ""
    return EpochMap(f"{basis}: {dataset.arithmetic()[-1]}", dataset.steps_per_epoch)


def _fits_names(length: int, run: Run) -> bool:
    """Whether every checkpoint falls on a whole epoch, all but the last on the interval, and none after the plan."""
    interval, planned = run.fact("checkpoint_interval"), run.fact("total_epochs")
    *regular, last = _named_steps(run) or [0]
    every = length * (int(interval.value) if interval and interval.value >= 1 else 1)
    within_plan = not planned or last <= planned.value * length
    return within_plan and last % length == 0 and all(step % every == 0 for step in regular)


def _named_steps(run: Run) -> list[int]:
    return sorted({one.step for one in namings_of(run) if one.kind == "step" and one.step})


def dataset_of(run: Run, config: CheckpointSettings) -> Dataset | None:
    """The dataset as the user's settings and then the run's files describe it."""

    def stated(name: str) -> int:
        fact = run.fact(name)
        return max(int(fact.value), 0) if fact else 0

    images, split = config.dataset_images or stated("total_images"), config.val_split
    if stated("training_images") and not config.dataset_images and (split is None or not images):
        images, split = stated("training_images"), 0
    if split is None:
        fact = run.fact("val_split")
        has_own_set = any("validation_data_source" in hparam.name for hparam in run.hparams)
        if not fact and not has_own_set and not config.dataset_images:
            return None
        split = fact.value if fact and fact.value < 100 and not has_own_set else 0
    batch_size = config.batch_size or stated("batch_size")
    if not images or not batch_size:
        return None
    gpus = config.gpus or stated("gpus") or 1
    division = framework_of(run.framework).batches_over_gpus
    return Dataset(images, batch_size, split, 1 if division == "undivided" else gpus, division == "floor")


def from_spacing(run: Run) -> EpochMap | None:
    """Checkpoints named by step and saved every so many epochs. The last is saved off that interval too."""
    interval, total = run.fact("checkpoint_interval"), run.fact("total_epochs")
    if not interval or interval.value < 1 or not (steps := _named_steps(run)):
        return None
    every, planned = int(interval.value), total.value if total else None
    has_final_model = any(not one.numbered and "weights/" in one.path for one in run.checkpoints)
    for regular in (steps, steps[:-1]):
        gap = math.gcd(*regular)
        if not gap or gap % every or steps[-1] % (length := gap // every):
            continue
        # Deleting every other checkpoint doubles the gap, so the plan, or an unbroken series, must bear it out.
        unbroken = len(regular) > 1 and (np.diff([0, *regular]) == gap).sum() > len(regular) / 2
        if steps[-1] / length == planned or (
            unbroken and not (has_final_model and steps[-1] / length < (planned or 0))
        ):
            return EpochMap(f"the spacing of the names ({gap} steps) and checkpoint_interval {every}", float(length))
    if planned and has_final_model and len(steps) > 1 and steps[-1] % planned == 0:
        length = int(steps[-1] // planned)
        if all(step % (length * every) == 0 for step in steps[:-1]):
            return EpochMap(f"the last step of a finished run of {planned:g} epochs", float(length))
    return None
