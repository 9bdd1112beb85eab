"""A run without its heavy rows: what the index, the review and the nightly summary read."""

from dataclasses import replace

import numpy as np

from trainreport.derive.thinning import kept_rows
from trainreport.tables.run import HEAVY_ROWS, Run
from trainreport.tables.scalars import Series

_MOST_RESULTS = 100
_MOST_SERIES = 24
_MOST_POINTS = 300


def summarise(run: Run) -> Run:
    results = run.results[:_MOST_RESULTS]
    lives = [run.series_of(result) for result in results[:_MOST_SERIES]]
    series = [live.take(kept_rows(live.value, _MOST_POINTS)) for live in lives]
    heavy: dict = {name: [] for name in HEAVY_ROWS} | {"series": series}
    heavy["counters"] = [_enough_for(counter, series) for counter in run.counters]
    return replace(run, results=results, **heavy)


def _enough_for(counter: Series, series: list[Series]) -> Series:
    """The rows on each side of every point that is kept, so that those are placed as they would be by all."""
    steps = np.concatenate([counter.step[:0], *(one.step for one in series if one.step_unit == counter.step_unit)])
    after = np.searchsorted(counter.step, steps)
    rows = np.concatenate([kept_rows(counter.value, _MOST_POINTS), after - 1, after])
    return counter.take(np.unique(rows.clip(0, len(counter) - 1)))
