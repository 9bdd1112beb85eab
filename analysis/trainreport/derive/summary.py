"""A run without its heavy rows: what the index, the review and the nightly summary read."""

from dataclasses import replace

from trainreport.derive.thinning import kept_rows
from trainreport.tables.run import HEAVY_ROWS, Run

_MOST_RESULTS = 100
_MOST_SERIES = 24
_MOST_POINTS = 300


def summarise(run: Run) -> Run:
    results = run.results[:_MOST_RESULTS]
    lives = [run.series_of(result) for result in results[:_MOST_SERIES]]
    series = [live.take(kept_rows(live.value, _MOST_POINTS)) for live in lives]
    heavy: dict = {name: [] for name in HEAVY_ROWS} | {"series": series}
    return replace(run, results=results, **heavy)
