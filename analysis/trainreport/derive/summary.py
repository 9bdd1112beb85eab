"""A run without its heavy rows: what the index, the review and the nightly summary read."""

from collections import Counter
from collections.abc import Callable, Container
from dataclasses import replace

import numpy as np

from trainreport.config import Config
from trainreport.derive.thinning import POINTS_A_MB, kept_rows
from trainreport.tables.run import HEAVY_ROWS, Run
from trainreport.tables.scalars import Series

_MOST_RESULTS = 100
_MOST_SERIES = 24
_MOST_POINTS = 300
_MOST_READ_AGAIN = 5  # Times the points that a page has room for. A larger logdir would slow every build.


def summarise(run: Run, whole: Container[tuple[str, str]] = ()) -> Run:
    """The curves of the measures in `whole` keep every point."""
    results = run.results[:_MOST_RESULTS]
    lives = [(run.series_of(result), result.measure in whole) for result in results[:_MOST_SERIES]]
    series = [live if is_whole else live.take(kept_rows(live.value, _MOST_POINTS)) for live, is_whole in lives]
    heavy: dict = {name: [] for name in HEAVY_ROWS} | {"series": series}
    heavy["counters"] = [_enough_for(counter, series) for counter in run.counters]
    return replace(run, results=results, **heavy)


def summaries_of(runs: list[Run], config: Config) -> list[Run]:
    return with_every_point(list(map(summarise, runs)), {run.name: run for run in runs}.__getitem__, config)


def with_every_point(summaries: list[Run], in_full: Callable[[str], Run], config: Config) -> list[Run]:
    """Of as many measures as one page has room for, the most telling first."""
    drawn = [run.results[: len(run.series)] for run in summaries]
    counts: Counter[tuple[str, str]] = Counter()
    for result in (result for results in drawn for result in results):
        counts[result.measure] += result.count
    room, whole = config.max_page_mb * POINTS_A_MB, set()
    for measure, count in counts.items() if counts.total() <= _MOST_READ_AGAIN * room else ():
        if count <= room:
            whole.add(measure)
            room -= count
    return [
        summarise(in_full(run.name), whole)
        if any(one.count > _MOST_POINTS and one.measure in whole for one in results)
        else run
        for run, results in zip(summaries, drawn, strict=True)
    ]


def _enough_for(counter: Series, series: list[Series]) -> Series:
    """The rows on each side of every point that is kept, so that those are placed as they would be by all."""
    steps = np.concatenate([counter.step[:0], *(one.step for one in series if one.step_unit == counter.step_unit)])
    after = np.searchsorted(counter.step, steps)
    rows = np.concatenate([kept_rows(counter.value, _MOST_POINTS), after - 1, after])
    return counter.take(np.unique(rows.clip(0, len(counter) - 1)))
