"""The best and last value of each series."""

import math
from collections import Counter

import numpy as np

from trainreport.config import Config
from trainreport.derive.main_metric import choose_main, is_trainers_choice
from trainreport.derive.ranking import Measures, is_wanted
from trainreport.tables.names import metric_key
from trainreport.tables.run import Run
from trainreport.tables.scalars import Result, Series


def find_results(run: Run, config: Config) -> None:
    """Sets `results`, `main` and `main_basis`. Called again once the checkpoints are placed, which may show more."""
    measures = Measures(run)
    answer = choose_main(measures, config)
    main, direction = answer.value or (None, None)
    run.main, run.main_basis = None if main is None else _result(main, direction), answer.reason
    run.main_is_trainers = is_trainers_choice(answer)
    run.results = [run.main] if run.main else []
    run.results += [_result(series, measures.direction(series)) for series in measures.ranked if series is not main]
    run.decisions = [*(one for one in run.decisions if one.question != "main metric"), answer.decision("main metric")]


def _result(series: Series, direction: str | None) -> Result:
    last = len(series) - 1 - int(series.step[::-1].argmax())  # Not a stray that was logged afterwards.
    result = Result(*series.key, series.metric, direction, len(series), *_point(series, last))
    if direction and (finite := np.isfinite(series.value)).any():
        signed = series.value if direction == "lower" else -series.value
        best = int(np.argmin(signed if finite.all() else np.where(finite, signed, np.inf)))
        result.best, result.best_step, result.best_epoch = _point(series, best)
    return result


def _point(series: Series, row: int) -> tuple[float, int, float | None]:
    epoch = float(series.epoch[row])
    return float(series.value[row]), int(series.step[row]), None if math.isnan(epoch) else epoch


def result_for(run: Run, like: Result) -> Result | None:
    """The run's own result for the measure that `like` is of, which may come from another run."""
    wanted = like.measure
    alike = [result for result in run.results if result.measure == wanted]
    return next((result for result in alike if result.key == like.key), alike[0] if alike else None)


def result_called(run: Run, name: str) -> Result | None:
    """The result that a user means by a tag, a label such as "val loss", or a glob."""
    exact = [result for result in run.results if name in (result.tag, result.label)]
    return next(iter(exact or (result for result in run.results if is_wanted(result, name))), None)


def shared_main(runs: list[Run]) -> Result | None:
    """One run's main result, standing for the measure that is main in the most runs."""
    mains = [run.main for run in runs if run.main]
    votes = Counter((metric_key(main.metric), main.split) for main in mains)
    return max(mains, key=lambda main: (votes[metric_key(main.metric), main.split], main.split == "val"), default=None)
