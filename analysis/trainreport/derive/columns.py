"""A run's figures for the results table: `best(TAG)`, `last(TAG)`, `min(TAG)`, `max(TAG)` and `at_best(TAG)`."""

import re

import numpy as np

from trainreport.config import Config
from trainreport.derive.results import result_called
from trainreport.tables.run import Cell, Run
from trainreport.tables.scalars import Result, Series, interval

FIGURE = re.compile(r"(best|last|min|max|at_best)\(\s*(.+?)\s*\)")
_MOST_TEST_SCORES = 3
_MOST_RANKING = 8


def fill_columns(run: Run, config: Config) -> None:
    """Those that are set, or else the test scores. The pages that show them have only the run's summary."""
    cells = {column: cell_of(run, column) for column in config.columns or _test_scores(run)}
    run.columns = {column: cell for column, cell in cells.items() if cell}


def cell_of(run: Run, column: str) -> Cell | None:
    """None if the run has no such tag, or the column is an hparam."""
    if not (named := FIGURE.fullmatch(column)) or not (result := result_called(run, named[2])):
        return None
    series = run.series_of(result)
    finite = series.value[np.isfinite(series.value)]
    if named[1] in ("min", "max"):
        value = float(getattr(finite, named[1])()) if len(finite) else None
    elif named[1] == "at_best":
        leading = [one for one in run.results if one.direction][:_MOST_RANKING]
        values = {one.label: _at_best(run, one, series) for one in reversed(leading)}
        return Cell(values.get(run.main.label) if run.main else None, result.label, result.direction, values)
    else:
        value = getattr(result, named[1])
    return Cell(value, result.label, result.direction)


def _test_scores(run: Run) -> list[str]:
    """A test curve is read where validation was best: its own best would be chosen on the test set."""

    def column(result: Result) -> str:
        is_closing = result.count == 1 or run.series_of(result).closing
        return f"{'last' if is_closing else 'at_best'}({result.label})"

    main_is_test = run.main and run.main.split == "test"
    tests = [one for one in run.results if one.split == "test" and one.direction and one is not run.main]
    return [column(one) for one in tests[:_MOST_TEST_SCORES] if not main_is_test or one.count == 1]


def _at_best(run: Run, ranking: Result, series: Series) -> float | None:
    """Its point of the same evaluation, or one that is less than half an evaluation away."""
    if ranking.best_step is None:
        return None
    main = run.series_of(ranking)
    if series.step_unit == main.step_unit:
        places, best, reach = series.step.astype(np.float64), float(ranking.best_step), interval(main.step) / 2
    elif ranking.best_epoch is not None:
        places, best, reach = series.epoch, ranking.best_epoch, interval(main.epoch) / 2
    else:
        return None
    distances = np.nan_to_num(np.abs(places - best), nan=np.inf)
    row = len(series) - 1 - int(distances[::-1].argmin())
    return float(series.value[row]) if distances[row] == 0 or distances[row] < reach else None
