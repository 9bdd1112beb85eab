"""Where best.pt, last.pt and other names without a number stand, for the habits that several frameworks share."""

import math
from collections.abc import Callable

from trainreport.tables.checkpoints import Checkpoint, Position, short_name
from trainreport.tables.run import Run
from trainreport.tables.scalars import last_epoch
from trainreport.tables.vocabulary import HELD_OUT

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


def at_the_end(run: Run, placed: list[Checkpoint]) -> Position | None:
    """Only for a run that finished: any other may have saved it at any time, or in an earlier launch."""
    curves = [one for one in run.results if one.count > 1]
    step = max((one.last_step for one in curves if one.step_unit == "step"), default=None)
    epoch = last_epoch([one for one in run.series if one.split == "train"] or run.series)
    if run.status != "finished" or (step is None and epoch is None):
        return None
    basis, planned = "inferred: the end of the training", run.fact("total_steps")
    if planned and step is not None and 0 <= planned.value - step <= planned.value / 10:
        return Position(basis, step=int(planned.value))
    if placed and (placed[-1].step or 0) >= (step or math.inf):
        return like(placed[-1], "saved together with")
    return Position(basis, float(math.ceil(epoch - 0.01))) if epoch else Position(basis, step=step)


def at_the_best(run: Run, placed: list[Checkpoint]) -> Position | None:
    """Where it is known by which metric the best is kept, or where all the held-out metrics agree."""
    main = run.main
    if not main or main.best is None or main.split not in HELD_OUT or main.count < 2:
        return None
    rivals = [one for one in run.results if one.split == main.split and one.direction and one.count == main.count]
    is_tied = (run.series_of(main).value == main.best).sum() > 1
    if is_tied or not (run.main_is_trainers or all(one.best_step == main.best_step for one in rivals)):
        return None
    basis = f"inferred: the best {main.label} in the log"
    if main.best_epoch is not None:
        return Position(basis, main.best_epoch)
    return Position(basis, step=main.best_step) if main.step_unit == "step" else None
