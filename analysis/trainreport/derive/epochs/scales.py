"""What a series' steps count. One run may log some tags by optimizer step, some by epoch, some by validation batch."""

import numpy as np

from trainreport.derive.epochs.names import namings_of
from trainreport.parsing.first_epoch import first_epoch
from trainreport.tables.checkpoints import EpochMap
from trainreport.tables.run import Run
from trainreport.tables.scalars import Series
from trainreport.tables.vocabulary import HELD_OUT

_SAMPLE = 32


def same_scale(series: Series, reference: Series) -> bool:
    """Whether two series count the same steps: they end at about the same one, or pass the same ones together."""
    if not len(series) or not len(reference):
        return False
    if series.source == reference.source and series.source.endswith(".csv"):
        return True  # A table has one step column.
    last, end = int(series.step.max()), int(reference.step.max())
    slack = 0.2 * end + min(_spacing(series), 0.3 * end) + min(_spacing(reference), 0.3 * end)
    return abs(last - end) <= slack or _in_time(series, reference)


def _spacing(series: Series) -> float:
    return (float(series.step.max()) - float(series.step.min())) / max(len(series) - 1, 1)


def _in_time(series: Series, reference: Series) -> bool:
    """Whether each point's step lies between those that the reference logged just before and just after it."""
    rows = np.linspace(0, len(series) - 1, min(len(series), _SAMPLE)).astype(int)
    times, steps = series.wall_time[rows], series.step[rows]
    if np.isnan(times).any() or np.isnan(reference.wall_time[[0, -1]]).any():
        return False
    before = np.searchsorted(reference.wall_time, times, "left") - 1
    after = np.searchsorted(reference.wall_time, times, "right")
    low = np.where(before >= 0, reference.step[before], 0)
    high = reference.step[np.minimum(after, len(reference) - 1)] + (after == len(reference)) * _spacing(reference)
    return bool(((steps >= low - 1) & (steps <= high + 1) & (before < len(reference) - 1)).mean() >= 0.8)


def longest(run: Run, found: EpochMap, logged_epochs: float | None) -> list[Series]:
    """The series that reaches the highest step, unless it cannot be counting the steps that a map speaks of."""
    series = max((one for one in run.series if one.step_unit == "step" and len(one)), key=lambda one: one.step.max())
    end, planned = int(series.step.max()), run.fact("total_epochs")
    epochs, saved = found.epoch_at(end + found.lag), max((one.step or 0 for one in run.checkpoints), default=0)
    if found.configured or epochs is None:
        fits = True
    elif logged_epochs:
        fits = abs(epochs - logged_epochs) <= max(min(1, logged_epochs / 2), logged_epochs / 4)
    elif saved:
        fits = end >= saved / 2
    else:
        fits = not planned or (planned.value < end and epochs <= planned.value + 1)
    return [series] if fits else []


def counted_by_epoch(run: Run, logged_epochs: float | None) -> list[tuple[Series, int]]:
    """The series whose step is really an epoch, each with the number that it gives the first epoch.

    Scripts often write `add_scalar(tag, value, epoch)`. That shows in one point for each epoch that the run is known,
    from another log, its settings or its checkpoints' names, to have had.
    """
    planned = run.fact("total_epochs")
    known = logged_epochs or (planned.value if planned else None)
    if not known and all(one.number is None for one in namings_of(run)):
        return []
    counted = [(series, live) for series in run.series if (live := _consecutive(series))]
    numbers = set() if logged_epochs else _named_epochs(run, [live for _, live in counted])
    # The last epochs may not have been saved. At twice the length it could be two steps an epoch.
    highest = max(numbers, default=0)
    longest_run = min(2 * highest - 1, int(known or 2 * highest))
    lengths = range(highest, max(longest_run, highest + 1) + 1)
    found = [(series, int(live.step[0])) for series, live in counted if len(live) == known or len(live) in lengths]
    # A validation before training also starts at 0, and only a training curve or a checkpoint can rule that out.
    lowest = min([1, *numbers, *(first for series, first in found if not series.held_out)])
    return [(series, first) for series, first in found if first >= first_epoch(None, lowest).value]


def _consecutive(series: Series) -> Series | None:
    """Its live rows, if their steps are 0, 1, 2, ... or 1, 2, 3, ..."""
    live = series.live() if series.step_unit == "step" and len(series) < 1e6 else None
    return live if live and len(live) > 1 and live.step[0] in (0, 1) and (np.diff(live.step) == 1).all() else None


def _named_epochs(run: Run, counted: list[Series]) -> set[int]:
    """The epochs in checkpoints' names. Bare numbers are epochs too if they end with a validation for each."""
    namings = [one for one in namings_of(run) if one.number is not None]
    named = {one.number or 0 for one in namings if one.kind in ("epoch", "epoch0", "done")}
    bare = {one.number or 0 for one in namings if one.kind == "number"}
    validated = len(bare) > 1 and any(one.split in HELD_OUT and len(one) - max(bare) in (0, 1) for one in counted)
    return named or (bare if validated else set())
