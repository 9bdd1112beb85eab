"""The best checkpoint among several runs, by one metric. Each run may have chosen its own by another."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from trainreport.derive.results import result_for
from trainreport.tables.checkpoints import Checkpoint
from trainreport.tables.run import Run
from trainreport.tables.scalars import Result


class Score(NamedTuple):
    label: str
    value: float
    nearby: bool  # It was logged near the checkpoint, not at it.


def score_at(run: Run, checkpoint: Checkpoint, like: Result) -> Score | None:
    """The file's own, if it is known and finite."""
    if run.main and run.main.measure == like.measure:
        found = None if checkpoint.value is None else Score(run.main.label, checkpoint.value, checkpoint.nearby)
    else:
        label = own.label if (own := result_for(run, like)) else None
        found = next(
            (Score(one.label, one.value, one.nearby) for one in checkpoint.readings if one.label == label), None
        )
    return found if found and math.isfinite(found.value) else None


def best_checkpoint_of(runs: Sequence[Run], like: Result) -> tuple[Run, Checkpoint] | None:
    """The best peak may never have been saved. Where no file's score is known, only the first run's counts.

    A file with no known score, such as a lone model.pt, competes with the last value of its run.
    """
    offers = [(run, checkpoint) for run in runs for checkpoint in _offered(run, like)]
    scores = [score_at(run, checkpoint, like) for run, checkpoint in offers]
    if not (like.direction and any(scores)):
        return offers[0] if offers and offers[0][0] is runs[0] else None
    sign = -1 if like.direction == "higher" else 1

    def rank(at: int) -> tuple[float, bool]:
        score, result = scores[at], result_for(offers[at][0], like)
        value = score.value if score else result.last if result else math.nan
        return sign * value if math.isfinite(value) else math.inf, score is None

    return offers[min(range(len(offers)), key=rank)]


def _offered(run: Run, like: Result) -> list[Checkpoint]:
    if not run.best_checkpoint or not run.main:
        return []
    if run.main.measure == like.measure:
        return [run.best_checkpoint]
    usable = (one for one in run.checkpoints if not (one.missing or one.unusable))
    return [one for one in usable if score_at(run, one, like)]
