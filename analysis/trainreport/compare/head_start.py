"""How much sooner a candidate reaches the baseline's best."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trainreport.derive.counters import counted, shared_counters
from trainreport.derive.results import result_for
from trainreport.tables.run import Run
from trainreport.tables.scalars import Result, Series


@dataclass
class HeadStart:
    """Means over the runs. The baseline's are to each run's own best, as only half of them reach their mean."""

    target: float  # The mean of the baseline's best values.
    unit: str
    reached: int  # How many of the candidate's runs reach it,
    runs: int  # of so many.
    baseline_step: float
    baseline_seconds: float | None
    step: float | None = None
    seconds: float | None = None
    counter: str | None = None  # The tag that counts the tokens or samples seen, if all the runs log one.
    baseline_count: float | None = None
    count: float | None = None


def head_start(
    baseline: list[Run], candidate: list[Run], like: Result, in_full: Callable[[Run], Run]
) -> HeadStart | None:
    """None where the steps of the two sides count different things. `in_full` gives a summary its every point."""
    before, after = ([(run, one) for run in runs if (one := result_for(run, like))] for runs in (baseline, candidate))
    before = [(run, result) for run, result in before if result.best is not None and result.count > 1]
    if not (like.direction and before and after) or len({result.step_unit for _, result in before + after}) > 1:
        return None
    sign = 1 if like.direction == "higher" else -1

    counters = shared_counters([*baseline, *candidate])

    def first_reaching(run: Run, result: Result, value: float) -> tuple[float, float, float]:
        series = _every_point(run, result, in_full)
        row = int(np.argmax(np.isfinite(series.value) & (sign * series.value >= sign * value)))
        seconds = series.wall_time[row] - (np.nan if run.started is None else run.started)
        return float(series.step[row]), seconds, counted(counters[run.name], series)[row] if counters else np.nan

    bests = [result.best or 0 for _, result in before]
    target = bests[0] if len(set(bests)) == 1 else float(np.mean(bests))
    own = [first_reaching(run, result, result.best or 0) for run, result in before]
    arrivals = [
        first_reaching(run, one, target)
        for run, one in after
        if one.best is not None and sign * one.best >= sign * target
    ]
    step, seconds, count = _means(own)
    found = HeadStart(target, like.step_unit, len(arrivals), len(candidate), step, seconds, baseline_count=count)
    found.counter = counters[baseline[0].name].tag if counters else None
    if arrivals:
        found.step, found.seconds, found.count = _means(arrivals)
    return found


def _every_point(run: Run, result: Result, in_full: Callable[[Run], Run]) -> Series:
    is_whole = any(series.key == result.key and len(series) >= result.count for series in run.series)
    return (run if is_whole else in_full(run)).series_of(result)


def _means(places: list[tuple[float, float, float]]) -> tuple[float, float | None, float | None]:
    step, *others = np.mean(places, axis=0)
    seconds, count = (float(mean) if np.isfinite(mean) else None for mean in others)
    return float(step), seconds, count
