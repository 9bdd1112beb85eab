"""What each key of a W&B run is plotted against, and which way it is better, as `define_metric` declares them."""

import re
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from trainreport.parsing.first_epoch import first_epoch
from trainreport.readers.trackers.history import History
from trainreport.readers.trackers.runs import MOST_STEPS
from trainreport.tables.names import role_of, words
from trainreport.tables.scalars import Floats, Ints, Series
from trainreport.tables.vocabulary import EPOCH_WORDS, QUALITIES

_OWN = "_step"  # Unless the script gives steps, it only counts the calls of `log`.
OF_TRAINERS = ("trainer/global_step", "train/global_step")  # Their earliest loggers did not declare these.
_GOALS = {1: "lower", 2: "higher"}


class Axes:
    def __init__(self) -> None:
        self.follows_tensorboard = False
        self._named: dict[str, Any] = {}
        self._globs: dict[str, Any] = {}
        self._history = History()
        self._own_step: str | None = None
        self._steps: dict[str, Ints | None] = {}
        self._keys: dict[str, str] = {}  # Each tag's axis.

    def declare(self, metric: Any) -> None:
        known, name = (self._named, metric.name) if metric.name else (self._globs, metric.glob)
        earlier = known.setdefault(name.replace("\\.", "."), metric)
        if earlier is not metric:
            earlier.MergeFrom(metric)

    def lay_out(self, history: History) -> None:
        """Offline, a resumed launch counts its calls from 0 again. Here it goes on from where it resumed."""
        self._history, own, epochs = history, history.column(_OWN), history.column("epoch")
        self._own_step = history.own_step()
        steps = np.where(np.abs(own) < MOST_STEPS // 2**20, own, np.arange(history.size)).astype(np.int64)
        for start, end in zip(history.starts, [*history.starts[1:], history.size], strict=True):
            if 0 < start < end and steps[start] == 0 and (np.diff(steps[start:end]) <= 1).all():
                steps[start:end] += _resumed_at(steps[:start], epochs[:start], epochs[start:end])
        self._steps[_OWN] = steps

    def of(self, tag: str) -> tuple[Ints, str]:
        """The step of every row on the tag's axis, and what that counts."""
        if tag not in self._keys:
            usable = (key for key in self._candidates(tag) if key != tag and self._on(key) is not None)
            self._keys[tag] = next(usable, _OWN)
        steps, said = self._on(self._keys[tag]), words(self._keys[tag])
        assert steps is not None
        return steps, EPOCH_WORDS.get(said[-1], "step") if said else "step"

    def series(self, tag: str, times: Floats) -> Series:
        steps, unit = self.of(tag)
        series = self._history.series(tag, steps, times, unit)
        if unit == "epoch":
            series.epoch = series.step + 1.0 - first_epoch(None, steps.min()).value
        series.goal = next(filter(None, (_goal(metric, tag) for metric in self._declared(tag))), None)
        return series

    def without_mere_axes(self, series: list[Series]) -> list[Series]:
        """An axis stays as a curve only where it tells how far other keys on its own axis had got."""
        keys = set(self._keys.values())
        in_use = {key for tag, key in self._keys.items() if tag not in keys}
        return [one for one in series if one.tag not in keys or self._keys[one.tag] in in_use]

    def _declared(self, tag: str) -> list[Any]:
        """The most particular first."""
        globs = sorted((glob for glob in self._globs if fnmatchcase(tag, glob)), key=len, reverse=True)
        return [*filter(None, [self._named.get(tag)]), *(self._globs[glob] for glob in globs)]

    def _candidates(self, tag: str) -> list[str]:
        declared = [metric.axis for metric in self._declared(tag) if metric.axis]
        # Each folder of synced events has a prefix, and a step of its own.
        prefixes = [tag[: slash.end()] for slash in re.finditer("/", tag)][::-1]
        synced = [f"{prefix}global_step" for prefix in (*prefixes, "")] * self.follows_tensorboard
        return declared[:1] or [*synced, *OF_TRAINERS, *filter(None, [self._own_step])]

    def _on(self, key: str) -> Ints | None:
        if key not in self._steps:
            self._steps[key] = self._history.counts(key)
        return self._steps[key]


def _resumed_at(steps: Ints, earlier: Floats, later: Floats) -> int:
    """Where a launch logs an epoch again, it is laid over that epoch. Else it follows on, as it would online."""
    for row in np.flatnonzero(np.isfinite(later))[:1]:
        if len(same := np.flatnonzero(earlier == later[row])) and steps[same[0]] >= row:
            return int(steps[same[0]] - row)
    return int(steps[-1]) + 1


def _goal(metric: Any, tag: str) -> str | None:
    """Keeping the highest value of a rate or a loss in the summary makes no goal of it."""
    kept = {(True, False): "lower", (False, True): "higher"}.get((metric.summary.min, metric.summary.max))
    may_be_goal = role_of(tag) in (*QUALITIES, "other") and (role_of(tag), kept) != ("loss", "higher")
    return _GOALS.get(metric.goal) or (kept if may_be_goal else None)
