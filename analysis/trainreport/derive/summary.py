"""A run without its heavy rows: what the index, the review and the nightly summary read."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from trainreport.derive.thinning import kept_rows
from trainreport.tables.run import HEAVY_ROWS, Run
from trainreport.tables.scalars import Series

_MOST_RESULTS = 100
_MOST_SERIES = 24
_MOST_POINTS = 300
_POINTS_A_PAGE = 200_000


def summarise(run: Run, *, thinned: bool = True) -> Run:
    results = run.results[:_MOST_RESULTS]
    lives = [run.series_of(result) for result in results[:_MOST_SERIES]]
    series = [live.take(kept_rows(live.value, _MOST_POINTS)) for live in lives] if thinned else lives
    heavy: dict = {name: [] for name in HEAVY_ROWS} | {"series": series}
    heavy["counters"] = [_enough_for(counter, series) for counter in run.counters]
    return replace(run, results=results, **heavy)


def summaries_of(runs: list[Run]) -> list[Run]:
    return with_every_point(list(map(summarise, runs)), {run.name: run for run in runs}.__getitem__)


def with_every_point(summaries: list[Run], in_full: Callable[[str], Run]) -> list[Run]:
    """Where all the runs' curves together are few enough for one page."""
    counts = [[result.count for result in run.results[: len(run.series)]] for run in summaries]
    if sum(map(sum, counts)) > _POINTS_A_PAGE:
        return summaries
    return [
        summarise(in_full(run.name), thinned=False) if max(own, default=0) > _MOST_POINTS else run
        for run, own in zip(summaries, counts, strict=True)
    ]


def _enough_for(counter: Series, series: list[Series]) -> Series:
    """The rows on each side of every point that is kept, so that those are placed as they would be by all."""
    steps = np.concatenate([counter.step[:0], *(one.step for one in series if one.step_unit == counter.step_unit)])
    after = np.searchsorted(counter.step, steps)
    rows = np.concatenate([kept_rows(counter.value, _MOST_POINTS), after - 1, after])
    return counter.take(np.unique(rows.clip(0, len(counter) - 1)))
