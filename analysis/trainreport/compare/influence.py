"""How much each setting of a sweep bears on its result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trainreport.compare.leaderboards import Board
from trainreport.compare.matching import hparams_of
from trainreport.config.condition import Value, typed
from trainreport.tables.numbers import number

_MOST_BINS = 5
_RUNS_A_BIN = 3
_ENOUGH_RUNS, _RUNS_A_SETTING = 20, 5


@dataclass
class Influence:
    setting: str
    share: float | None  # Of the variance of the runs' ranks, from 0 to 1. None if no value was tried twice.
    best: str  # The value, or range of values, whose runs rank best.
    twins: list[str]  # Settings that always change together with it, and so cannot be told from it.


def influences(board: Board, settings: Sequence[str]) -> list[Influence]:
    """The most influential first. Ranks are used, so that one run that blew up does not decide it."""
    scored = [entry for entry in board.entries if entry.score is not None]
    _, place, ties = np.unique([entry.score or 0 for entry in scored], return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[place]
    ranks = -ranks if board.metric and board.metric.direction == "higher" else ranks
    hparams = [hparams_of(entry.run) for entry in scored]
    values = {name: [own.get(name, "") for own in hparams] for name in settings}
    patterns = {name: _pattern(own) for name, own in values.items()}
    found = []
    for name, own in values.items():
        bins = _bins([typed(text) if text else "not set" for text in own])
        means = {label: float(ranks[rows].mean()) for label, rows in bins.items()}
        twins = [other for other in settings if other != name and patterns[other] == patterns[name]]
        is_all_distinct = len(set(own)) == len(own)  # As in a random search, where that says nothing.
        found.append(
            Influence(
                name, _share(ranks, bins), min(means, key=lambda label: means[label]), [] if is_all_distinct else twins
            )
        )
    return sorted(found, key=lambda one: 1 if one.share is None else -one.share)


def are_few(runs: int, settings: int) -> bool:
    return runs < max(_ENOUGH_RUNS, _RUNS_A_SETTING * settings)


def _pattern(values: list[str]) -> list[int]:
    places: dict[str, int] = {}
    return [places.setdefault(value, len(places)) for value in values]


def _bins(values: list[Value]) -> dict[str, list[int]]:
    """The rows of each value. Numbers that seldom repeat go in ranges, so that a best value in the middle shows."""
    rows: dict[Value, list[int]] = {}
    for row, value in enumerate(values):
        rows.setdefault(value, []).append(row)
    numbers = sorted(value for value in rows if isinstance(value, int | float) and not isinstance(value, bool))
    is_grid = len(rows) <= min(len(values) / 2, 2 * _MOST_BINS)
    if is_grid or len(numbers) < len(rows):
        return {_text(value): own for value, own in rows.items()}
    count = min(max(len(values) // _RUNS_A_BIN, 2), _MOST_BINS, len(numbers))
    ranges = [[numbers[at] for at in part] for part in np.array_split(np.arange(len(numbers)), count)]
    return {
        " to ".join(dict.fromkeys(map(_text, (own[0], own[-1])))): [row for value in own for row in rows[value]]
        for own in ranges
    }


def _text(value: Value) -> str:
    return number(value, 3) if isinstance(value, float) else str(value)


def _share(ranks: np.ndarray, bins: dict[str, list[int]]) -> float | None:
    """Epsilon squared: what the bins explain, less what so many bins would explain by chance."""
    if len(bins) == len(ranks):
        return None
    total = ranks.var(ddof=1)
    within = sum(ranks[rows].var() * len(rows) for rows in bins.values()) / (len(ranks) - len(bins))
    return max(float(1 - within / total), 0.0) if total else 0.0
