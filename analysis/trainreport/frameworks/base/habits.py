"""Where best.pt, last.pt and other names without a number stand, for the habits that several frameworks share."""

import math
from collections.abc import Callable

from trainreport.tables.checkpoints import Checkpoint, Position, short_name
from trainreport.tables.run import Run
from trainreport.tables.scalars import last_epoch

Habit = Callable[[Run, list[Checkpoint]], Position | None]
"""Takes the run, and its numbered checkpoints that have a position, the furthest last."""


def like(row: Checkpoint, relation: str) -> Position:
    return Position(f"{relation} {short_name(row.path)}", row.epoch, row.step)


def every_epoch(run: Run, placed: list[Checkpoint]) -> Position | None:
    logged = last_trained_epoch(run)
    if logged and placed and (placed[-1].epoch or 0) > logged:
        return None  # The log stops short.
    return Position("the last epoch in the log, since it is rewritten after each", logged) if logged else None


def last_trained_epoch(run: Run) -> int:
    """A closing validation may be logged as an epoch of its own."""
    trained = [one for one in run.series if one.split == "train"]
    return math.floor(last_epoch(trained or run.series) or 0)


def newest(run: Run, placed: list[Checkpoint]) -> Position | None:
    return like(placed[-1], "saved together with") if placed else None


def at_epoch(basis: str, epoch: float) -> Position | None:
    return None if math.isnan(epoch) else Position(basis, float(epoch))
