"""The results table of a board: its columns, and a row for each group with the mean and spread of each figure."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from trainreport.compare.groups import differing_hparams, is_seed, meaning_of, spread
from trainreport.compare.leaderboards import Board, Group, score_of
from trainreport.compare.matching import hparam_called, hparams_of, nearest_tags, no_match
from trainreport.compare.percent import percent_cautions
from trainreport.compare.sides import matching
from trainreport.config import Config
from trainreport.config.condition import typed
from trainreport.derive.columns import FIGURE
from trainreport.derive.main_metric import unmatched_setting
from trainreport.derive.results import result_for
from trainreport.errors import InputError
from trainreport.tables.ledger import Ledger
from trainreport.tables.names import is_incidental
from trainreport.tables.numbers import MISSING, number
from trainreport.tables.run import Run
from trainreport.tables.scalars import Result

_MOST_HPARAM_COLUMNS = 6
_MOST_OTHER_METRICS = 2
_MOST_PLACES = 7
_WHY_EMPTY = {
    "best": "Its name does not say whether lower or higher is better, so use min or max",
    "at_best": "It was not logged where the main metric was best; for a closing test, use last",
}
_PREFIXES = {"best": "Best ", "last": "Last ", "min": "Lowest ", "max": "Highest "}


@dataclass(eq=False)
class Figure:
    """A column of numbers, all shown to one precision."""

    key: str  # As `columns` would spell it.
    heading: str
    direction: str | None
    values: dict[str, float | None]  # By run.
    places: int | None = None  # Decimals; None for numbers that need an exponent.
    best: float | None = None  # The best group's mean.

    def of(self, runs: Sequence[Run]) -> list[float]:
        return [value for run in runs if (value := self.values.get(run.name)) is not None]

    def mean(self, runs: Sequence[Run]) -> float | None:
        return spread(values).mean if (values := self.of(runs)) else None

    def deviation(self, runs: Sequence[Run]) -> float | None:
        return spread(values).deviation if (values := self.of(runs)) else None

    def digits(self, value: float | None, *, signed: bool = False) -> str:
        if value is None or not math.isfinite(value) or abs(value) >= 1e9:
            return number(value)
        if self.places is None:
            mantissa, exponent = f"{value:{'+' * signed}.2e}".split("e")
            return f"{mantissa}e{int(exponent)}"
        return f"{value:{'+' * signed}z,.{self.places}f}"

    def text(self, runs: Sequence[Run]) -> str:
        """A mean over fewer than all the runs says over how many."""
        count, deviation = len(self.of(runs)), self.deviation(runs)
        text = self.digits(self.mean(runs))
        text += f" ± {self.digits(deviation)}" if deviation is not None and math.isfinite(deviation) else ""
        return text + (f" (n={count})" if 0 < count < len(runs) else "")

    def is_best(self, runs: Sequence[Run]) -> bool:
        """What looks the same counts as a tie."""
        return self.best is not None and self.digits(self.mean(runs)) == self.digits(self.best)


@dataclass(eq=False)
class Setting:
    """A column of an hparam's values."""

    key: str
    values: dict[str, str]  # By run.

    @property
    def heading(self) -> str:
        return self.key

    def text(self, runs: Sequence[Run]) -> str:
        own = {meaning_of(text): text for run in runs if (text := self.values.get(run.name)) is not None}
        if len(own) != 1:
            return "varies" if own else MISSING
        ((value, text),) = own.items()
        return f"{value:.4g}" if isinstance(value, float) and len(text) > 8 else text


@dataclass
class ResultsTable:
    board: Board
    main: Figure | None = None  # None where the runs share no metric.
    columns: list[Figure | Setting] = field(default_factory=list)  # After the main one.
    more_settings: list[str] = field(default_factory=list)  # Those that vary too, but got no column.
    baseline: list[Run] = field(default_factory=list)

    def difference(self, runs: Sequence[Run]) -> float | None:
        """Of the main figure, from the baseline's mean. None for the baseline itself."""
        if not self.main or self.is_baseline(runs):
            return None
        own, base = self.main.mean(runs), self.main.mean(self.baseline)
        return None if own is None or base is None else own - base

    def difference_text(self, runs: Sequence[Run]) -> str:
        assert self.main
        return "baseline" if self.is_baseline(runs) else self.main.digits(self.difference(runs), signed=True)

    def is_baseline(self, runs: Sequence[Run]) -> bool:
        return {run.name for run in runs} <= {run.name for run in self.baseline}


def results_table(board: Board, config: Config) -> ResultsTable:
    table = ResultsTable(board, _best_of(board.metric, board) if board.metric else None)
    if config.columns:
        chosen = (_column(key, board) for key in dict.fromkeys(config.columns))
        table.columns = [one for one in chosen if one and not (table.main and one.heading == table.main.heading)]
    else:
        settings = varying_hparams(board)
        table.columns = [
            *_usual_figures(board),
            *(_setting(key, board.runs) for key in settings[:_MOST_HPARAM_COLUMNS]),
        ]
        table.more_settings = settings[_MOST_HPARAM_COLUMNS:]
    for column in (table.main, *table.columns):
        if isinstance(column, Figure):
            _settle(column, board.groups, is_ranked=bool(board.metric))
    if table.main and config.baseline:
        table.baseline = matching(config.baseline, board.runs)
    return table


def cautions_of(runs: Sequence[Run], boards: list[Board], ledger: Ledger, config: Config) -> list[str]:
    """For wherever runs are ranked."""
    return setting_cautions(runs, ledger, config) + percent_cautions(boards)


def setting_cautions(runs: Sequence[Run], ledger: Ledger, config: Config) -> list[str]:
    """On settings that fit none of the runs."""
    return [*filter(None, [unmatched_setting(runs, config)]), *ledger.cautions, *column_faults(runs, config)]


def column_faults(runs: Sequence[Run], config: Config) -> list[str]:
    """A sentence for each of `columns` that no run can fill, and for a `baseline` or an `x_axis` that none has."""
    faults = []
    for key in config.columns:
        if named := FIGURE.fullmatch(key):
            cells = [run.columns[key] for run in runs if key in run.columns]
            if not cells:
                faults.append(f"columns: no run has a tag '{named[2]}'. {nearest_tags(named[2], runs)}")
            elif all(cell.value is None for cell in cells):
                faults.append(f"columns: {key} is empty. {_WHY_EMPTY.get(named[1], 'No value is finite')}.")
        else:
            try:
                hparam_called("columns", key, runs)
            except InputError as error:
                faults.append(f"{error}. For a metric, write best(TAG), last(TAG), min(TAG), max(TAG) or at_best(TAG).")
    if config.x_axis and not any(run.x_axis for run in runs):
        faults.append(f"x_axis: no run has a tag '{config.x_axis}'. {nearest_tags(config.x_axis, runs)}")
    if config.baseline and not matching(config.baseline, runs):
        faults.append(no_match("baseline", config.baseline, runs) + ".")
    return faults


def varying_hparams(board: Board) -> list[str]:
    """Those that half the runs have. Not paths and the like, and seeds only if nothing else differs."""
    if not board.metric:
        return []
    holders = Counter(hparam.name for run in board.runs for hparam in run.hparams)
    names = [name for name in differing_hparams(board.runs) if holders[name] * 2 >= len(board.entries)]
    names = [name for name in names if not is_incidental(name) and not _names_its_run(name, board.runs)]
    return [name for name in names if not is_seed(name)] or names


def _names_its_run(name: str, runs: list[Run]) -> bool:
    """Such as `--out ae_z16`."""
    values = [(value, run) for run in runs if (value := hparams_of(run).get(name))]
    return all(isinstance(typed(value), str) and value.rstrip("/").endswith(run.name) for value, run in values)


def _best_of(like: Result, board: Board) -> Figure:
    how = "best" if like.direction else "last"
    values = {run.name: score_of(result_for(run, like)) for run in board.runs}
    return Figure(f"{how}({like.label})", _PREFIXES[how] + like.label, like.direction, values)


def _usual_figures(board: Board) -> list[Figure]:
    """The test scores, and the next results, that most of the runs have."""
    if not board.metric:
        return []
    held = Counter(key for run in board.runs for key in run.columns)
    tests = [_figure(key, board) for key, count in held.items() if count * 2 >= len(board.entries)]
    tests = [test for test in tests if test.of(board.runs) and not test.key.endswith(f"({board.metric.label})")]
    for test in tests:
        test.heading = test.heading.removeprefix(_PREFIXES["last"])
    votes = Counter(measure for run in board.runs for measure in {result.measure for result in run.results})
    common = {board.metric.measure: board.metric}
    for result in board.runs[0].results:
        if result.direction and result.split != "test" and votes[result.measure] * 2 > len(board.entries):
            common.setdefault(result.measure, result)
    others = list(common.values())[1 : 1 + max(_MOST_OTHER_METRICS - len(tests) // 2, 1)]
    return [*tests, *(_best_of(other, board) for other in others)]


def _column(key: str, board: Board) -> Figure | Setting | None:
    """None for one that its runs cannot fill."""
    runs = board.runs
    if FIGURE.fullmatch(key):
        return _figure(key, board) if any(key in run.columns for run in runs) else None
    try:
        return _setting(hparam_called("columns", key, runs), runs)
    except InputError:
        return None


def _figure(key: str, board: Board) -> Figure:
    """`at_best` is where the board's metric was best, which need not be a run's own main one."""
    cells = [(entry, entry.run.columns[key]) for entry in board.entries if key in entry.run.columns]
    first, how = cells[0][1], key.partition("(")[0]
    heading = f"{first.label} at best" if how == "at_best" else _PREFIXES[how] + first.label
    values = {
        entry.run.name: cell.at_best_of.get(entry.result.label) if how == "at_best" and entry.result else cell.value
        for entry, cell in cells
    }
    return Figure(key, heading, first.direction, values)


def _setting(name: str, runs: list[Run]) -> Setting:
    return Setting(name, {run.name: value for run in runs if (value := hparams_of(run).get(name)) is not None})


def _settle(figure: Figure, groups: list[Group], *, is_ranked: bool) -> None:
    """Enough decimals for two digits of the usual spread, and for three or, with no spread, four of the usual mean."""
    means = [mean for group in groups if (mean := figure.mean(group.runs)) is not None and math.isfinite(mean)]
    spreads = [one for group in groups if (one := figure.deviation(group.runs)) and math.isfinite(one)]
    size = float(np.median([abs(mean) for mean in means if mean] or [1]))
    figure.places = 3 - math.floor(math.log10(size))
    if spreads:
        wanted = 1 - math.floor(math.log10(np.median(spreads)))
        figure.places = min(max(wanted, figure.places - 1), figure.places + 1)
    if is_ranked and figure.direction and len(means) > 1:
        figure.best = min(means) if figure.direction == "lower" else max(means)
    if figure.best:  # A loss of 2e-5 among others near 3 must not read as zero.
        figure.places = max(figure.places, 2 - math.floor(math.log10(abs(figure.best))))
    figure.places = None if figure.places > _MOST_PLACES else max(figure.places, 0)
