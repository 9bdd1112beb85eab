"""A checkpoint's step and epoch: every source's claim is gathered, and the most trusted one is taken."""

import math
import re
from collections.abc import Iterator

import numpy as np

from trainreport.derive.checkpoints.entries import Entry, line_of
from trainreport.derive.checkpoints.moments import position_in_log
from trainreport.frameworks.base.habits import at_the_best, at_the_end, like
from trainreport.tables.checkpoints import Checkpoint, Position, short_name
from trainreport.tables.names import is_quality, metric_key, words
from trainreport.tables.run import Run

_SAME_EPOCH = 0.011  # Logs round epochs to two decimals.


def locate(entry: Entry, run: Run) -> None:
    """Places a checkpoint by its own name, metadata and log lines, if they suffice."""
    row = entry.row
    row.step = _step(entry, run)
    claims = [claim for claim in _claims(entry, run) if claim.epoch is not None]
    if claims:
        settle(entry, claims[0], run)
        row.conflict = (
            "; ".join(f"{claim.basis} gives epoch {claim.epoch:.6g}" for claim in _dissent(claims, run)) or None
        )
    else:
        if any(found.exact and found.epoch_at(row.step or 0) for found in run.epoch_maps):
            row.step = None  # It falls outside the epoch in the name, so it is not a step of this log.
        settle(entry, position_in_log(entry, run) or Position(""), run)


def position_by_habit(entry: Entry, run: Run, placed: list[Checkpoint], alone: bool) -> Position | None:
    """For a name with no number. `placed` holds the numbered checkpoints that have a position, the furthest last.

    `alone` says that no other file has its role, as best_fold1.pt and best_fold2.pt would.
    """
    if entry.row.clues.same_as:
        return next((like(row, "a link to") for row in placed if row.path == entry.row.clues.same_as), None)
    for name, habit in entry.framework.habits.items():
        if re.search(f"(?:^|/)(?:{name})$", entry.row.path):
            return habit(run, placed)
    if entry.naming.number is not None or not alone:
        return None
    if entry.role == "best":
        return at_the_best(run, placed) if _may_be_by(entry.name, run) else None
    # After early stopping, many scripts go back to the best weights before they save the final ones.
    stopped_early = run.ending and re.search("(?i)early|patience|restor", run.ending.text)
    return at_the_end(run, placed) if entry.role == "final" and not stopped_early else None


def _may_be_by(name: str, run: Run) -> bool:
    """best_loss.pt is not where the accuracy was best."""
    named = {metric_key(word) for word in words(name) if is_quality(word)}
    if not run.main or run.main.best is None or not named <= set(metric_key(run.main.metric).split()):
        return False
    scores = re.findall(r"(\d+\.(\d+))", name)
    return all(abs(float(score) - run.main.best) <= 10.0 ** -len(decimals) for score, decimals in scores)


def _dissent(claims: list[Position], run: Run) -> list[Position]:
    """The most trusted claim for each epoch other than the chosen one."""
    distinct: list[Position] = []
    tolerance = max(_SAME_EPOCH, 0.5 / (run.steps_per_epoch or math.inf))
    for claim in claims:
        if all(abs((claim.epoch or 0) - (other.epoch or 0)) > tolerance for other in distinct):
            distinct.append(claim)
    return distinct[1:]


def settle(entry: Entry, position: Position, run: Run) -> None:
    """Writes a position into the row. The run's map supplies whichever of step and epoch is lacking."""
    row, found = entry.row, next((one for one in run.epoch_maps if one.exact), None)
    row.epoch, row.basis = position.epoch, position.basis
    if row.step is None:
        row.step = position.step
        if found and row.step is None and row.epoch is not None:
            row.step = found.step_at(row.epoch)
        elif found and row.step is not None and row.epoch is None:
            row.epoch, row.basis = found.epoch_at(row.step), f"{position.basis}, and {found.basis}"
    if row.epoch is None:
        row.basis = f"unknown: {_what_is_lacking(entry)}"
    else:
        row.epoch = float(row.epoch)


def _step(entry: Entry, run: Run) -> int | None:
    naming, clues, save = entry.naming, entry.row.clues, entry.save
    if clues.step is not None:
        return clues.step
    if naming.step is None:
        stated = save.step if save and save.stated else None
        return stated if (step := entry.framework.step_of(entry.row, naming, save, run)) is None else step
    if naming.bounds and naming.scheme and naming.scheme.ends_epoch:
        return naming.step + _counts_from_zero(naming.step, naming.bounds[1], run)
    return naming.step


def _counts_from_zero(step: int, epoch: int, run: Run) -> bool:
    """Up to Lightning 1.5 the step in a name is that of the validation's row. Later it is one more."""
    ends = {found.step_at(epoch) for found in run.epoch_maps}
    if step in ends or step + 1 not in ends:
        return False
    return not any(step - 1 in one.step for one in run.series if one.split == "val" and one.step_unit == "step")


def _claims(entry: Entry, run: Run) -> Iterator[Position]:
    """Most trusted first."""
    naming, clues, save, step = entry.naming, entry.row.clues, entry.save, entry.row.step
    maps = [found for found in run.epoch_maps if found.exact] if step is not None else []
    mapped = [(found, found.epoch_at(step or 0)) for found in maps]
    yield from (Position(found.basis, epoch) for found, epoch in mapped if found.configured)
    source = short_name(clues.source)
    yield Position(source, clues.epoch)
    if clues.samples is not None and (samples := run.fact("samples_per_epoch")) and samples.value > 0:
        yield Position(
            f"the {clues.samples} samples in {source}, at {samples.value:.0f} an epoch", clues.samples / samples.value
        )
    if save and save.stated and not naming.kind.startswith("during"):
        yield Position(line_of(save), save.epoch)
    yield Position(naming.basis, naming.epoch)
    low, high = naming.bounds or (-1, math.inf)
    derived = [Position(found.basis, epoch) for found, epoch in mapped if not found.configured and epoch is not None]
    yield from (claim for claim in derived if low <= (claim.epoch or 0) <= high + _SAME_EPOCH)
    if _saved_at_end(entry, run) and not any(low < (claim.epoch or 0) <= high for claim in derived):
        yield Position(f"{naming.basis}, taken as saved at the end of that epoch", high)
    if step == 0 and naming.kind.startswith("during"):
        yield Position("the untrained model", 0)


def _saved_at_end(entry: Entry, run: Run) -> bool:
    """Whether nothing speaks against a Lightning checkpoint having been saved when its epoch ended."""
    naming = entry.naming
    if not (naming.scheme and naming.scheme.ends_epoch and naming.bounds):
        return False
    low, high = naming.bounds
    if entry.row.step is not None:
        # The name's step is summed over optimizers, so a GAN's is a multiple of the log's.
        return any((end := found.step_at(high)) and entry.row.step % end == 0 for found in run.epoch_maps)
    if not run.main or run.main.split != "val":
        return True
    validated = run.series_of(run.main).epoch
    return len(np.unique(validated[(validated > low) & (validated <= high)])) < 2


def _what_is_lacking(entry: Entry) -> str:
    naming, number = entry.naming, entry.naming.number
    if not entry.framework.has_epochs:
        return "this framework does not count epochs"
    if naming.kind.startswith("during") and naming.bounds:
        remedy = "set steps_per_epoch" if entry.row.step is not None else "nothing gives its step"
        return f"between {naming.bounds[0]} and {naming.bounds[1]} by its name; {remedy}"
    if entry.row.step is not None:
        return "set steps_per_epoch"
    if naming.kind == "epoch":
        return f"{number} if the name counts from 1, or {(number or 0) + 1} if from 0; set checkpoint_pattern"
    if naming.kind == "counter":
        return f"{number} only counts the saves; set checkpoint_pattern if it is a step or an epoch"
    if naming.kind == "number":
        return f"{number} may be a step, an epoch or neither; set checkpoint_pattern"
    return "neither its name nor a log says when it was saved"
