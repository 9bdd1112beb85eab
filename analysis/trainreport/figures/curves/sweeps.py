"""The main metric against each hyperparameter that varies."""

import math
import string
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trainreport.figures.curves.chart import GREY, Chart, Line, chart_of
from trainreport.figures.labels import shortened
from trainreport.figures.scales import CHARACTERS_ACROSS, Axis, Tick, make_axis
from trainreport.tables.names import natural_key
from trainreport.tables.numbers import number

_MOST_CATEGORIES = 12
_MOST_NAMED = 500  # With more runs, the grey dots lose their names.
_LOG_RATIO = 8
_MOST_OWN_TICKS = 5


class Trial(NamedTuple):
    """One run of a sweep."""

    run: str
    title: str
    colour: int
    setting: str
    result: float


def sweep_chart(hparam: str, metric: str, trials: Sequence[Trial], *, may_log: bool) -> Chart | None:
    """A dot for each run. None where the settings are neither numbers nor a few choices."""
    settings = sorted({trial.setting for trial in trials}, key=natural_key)
    numbers = [as_number(setting) for setting in settings]
    if len(settings) < 2:
        return None
    notes, categories = [], []
    if all(map(math.isfinite, numbers)):
        places, axis = dict(zip(settings, numbers, strict=True)), number_axis(hparam, sorted(set(numbers)))
    elif len(settings) <= _MOST_CATEGORIES:
        places = {setting: float(place) for place, setting in enumerate(settings)}
        labels = categories = settings
        if max(map(len, settings)) + 1 > CHARACTERS_ACROSS // len(settings):
            labels = list(string.ascii_uppercase[: len(settings)])
            notes = [", ".join(f"{key}: {name}" for key, name in zip(labels, shortened(settings), strict=True))]
        axis = Axis(hparam, -0.5, len(settings) - 0.5, ticks=list(map(Tick, places.values(), labels)))
    else:
        return None
    sets: dict[str | None, list[Trial]] = {}
    for trial in sorted(trials, key=lambda trial: places[trial.setting]):
        nameless = trial.colour == GREY and len(trials) > _MOST_NAMED
        sets.setdefault(None if nameless else trial.run, []).append(trial)
    lines = []
    for run, own in sets.items():
        x, y = np.array([(places[trial.setting], trial.result) for trial in own]).T
        lines.append(Line(own[0].title if run else "other runs", x, y, own[0].colour, dots=True, run=run))
    chart = chart_of(f"by {hparam}", f"{metric} by {hparam}", hparam, lines, may_log=may_log)
    chart.x, chart.notes, chart.categories = axis, notes, categories
    chart.legend = False  # The leaderboard gives the colours.
    return chart


def as_number(setting: str) -> float:
    try:
        return float(setting)
    except ValueError:
        return math.nan


def number_axis(label: str, values: list[float]) -> Axis:
    """Labelled at the values that were tried, if they are few and far enough apart."""
    log = values[0] > 0 and values[-1] >= values[0] * _LOG_RATIO
    integer = all(value.is_integer() for value in values)
    axis = make_axis(values[0], values[-1], label=label + " (log scale)" * log, log=log, integer=integer, pad=0.1)
    labels = [number(value, 3) for value in values]
    apart = np.diff(axis.position(values)).min(initial=1) > 0.15
    if len(set(labels)) == len(values) <= _MOST_OWN_TICKS and apart:
        axis.ticks = list(map(Tick, values, labels))
    return axis
