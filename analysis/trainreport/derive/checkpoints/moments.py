"""Where the log had got to at the moment of a save, for checkpoints that nothing else places."""

import math
import re

import numpy as np

from trainreport.derive.checkpoints.entries import Entry, line_of
from trainreport.derive.epochs import log_lag
from trainreport.tables.checkpoints import Position, Save
from trainreport.tables.run import Run
from trainreport.tables.scalars import last_epoch

_MOST_SCORES = 8  # Of the run's results, those in which to look for a score.


def position_in_log(entry: Entry, run: Run) -> Position | None:
    """By the line that names it, the score in its name, or the time that TensorFlow's pointer file gives it."""
    save, naming = entry.save, entry.naming
    if entry.row.step is not None:
        return None
    if naming.kind.startswith("during"):
        return _by_score(entry, run)
    if naming.kind == "epoch" and (position := _by_bare_score(entry, run)):
        return position
    if not save:
        return _at_time(entry.row.clues.saved_at, run) if entry.row.clues.saved_at else None
    basis, epoch = f"its place in {line_of(save)}", _whole_epoch(save, run)
    if naming.kind == "epoch":
        return Position(basis, epoch) if epoch in (naming.number, (naming.number or 0) + 1) else None
    if epoch is not None:
        return Position(basis, epoch)
    return Position(basis, save.epoch, None if save.step is None else save.step + log_lag(run))


def _whole_epoch(save: Save, run: Run) -> float | None:
    """The epoch at whose end a save was logged. Scripts print that epoch's own line before the save, or after it."""
    first, last = run.saves[0], run.saves[-1]
    logged = save.epoch or 0
    if float(logged).is_integer():
        # If the first save comes before anything is logged, and none comes after the last epoch, they all come early.
        early = first.epoch is None and first.step is None and (last.epoch or 0) < (last_epoch(run.series) or 0)
        return logged + 1 if early and not first.stated else save.epoch
    end = math.ceil(logged)
    epochs = [one.epoch for one in run.series if one.source == save.source]
    goes_on = any(((column > logged) & (column < end)).any() for column in epochs)
    return end if not goes_on and any((column >= end).any() for column in epochs) else None


def _by_score(entry: Entry, run: Run) -> Position | None:
    """epoch=03-val_loss=0.20.ckpt is the one validation of that epoch with that score."""
    low, high = entry.naming.bounds or (0, 0)
    for tag, digits, decimals in re.findall(r"(\w+)=(-?\d+\.(\d+))", entry.name):
        for series in (one.live() for one in run.series if one.tag == tag):
            close = np.abs(series.value - float(digits)) <= 0.5 * 10.0 ** -len(decimals)
            if len(rows := np.flatnonzero(close & (series.epoch > low) & (series.epoch <= high))) == 1:
                return Position(f"the {tag} in its name, found in the log", float(series.epoch[rows[0]]))
    return None


def _by_bare_score(entry: Entry, run: Run) -> Position | None:
    """epoch_6_acc_0.9132.pth has had 6 epochs or 7, and only one of them may have logged that score."""
    number, found = entry.naming.number or 0, set()
    for digits, decimals in re.findall(r"(?<![\d.])(\d+\.(\d{2,}))", entry.name):
        for series in (run.series_of(result) for result in run.results[:_MOST_SCORES] if result.direction):
            rows = np.flatnonzero((series.epoch == number) | (series.epoch == number + 1))
            close = np.abs(series.value[rows] - float(digits)) <= 0.5 * 10.0 ** -len(decimals)
            found |= set(series.epoch[rows[close]].tolist())
    return Position("the score in its name, found in the log", found.pop()) if len(found) == 1 else None


def _at_time(time: float, run: Run) -> Position | None:
    """The point of the main curve that was logged at that time, if one is clearly nearer than its neighbours."""
    if not run.main:
        return None
    series = run.series_of(run.main)
    distances = np.abs(series.wall_time - time)
    row, *others = np.argsort(distances)[:2]
    if not (others and distances[row] < distances[others[0]] / 4):
        return None
    basis, epoch = "its time in the checkpoint file, matched to the log", float(series.epoch[row])
    if not math.isnan(epoch):
        return Position(basis, epoch)
    return Position(basis, step=int(series.step[row]) + log_lag(run)) if series.step_unit == "step" else None
