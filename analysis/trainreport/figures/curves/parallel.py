"""Parallel coordinates: an upright axis for each setting and for the result, and a line for each run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trainreport.figures.curves.ranges import value_axis
from trainreport.figures.curves.sweeps import as_number, number_axis
from trainreport.figures.labels import clipped, shortened
from trainreport.figures.scales import Axis
from trainreport.tables.names import natural_key

_MOST_TICKS = 10
_LABEL_LENGTH = 16
_UNSET = "not set"


class Upright(NamedTuple):
    title: str
    ticks: list[tuple[float, str]]  # Each with its place, from 0 at the bottom to 1 at the top.
    places: list[float]  # Of the runs.


def setting_upright(name: str, values: Sequence[str]) -> Upright:
    """Numbers lie on a scale, and other values evenly. A run without the setting passes below them."""
    settings = sorted(set(filter(None, values)), key=natural_key)
    numbers = np.array([as_number(text) for text in settings])
    floor = 0.12 if "" in values else 0.0
    if len(set(numbers)) > 1 and np.isfinite(numbers).all():
        axis = number_axis(name, sorted(set(numbers.tolist())))
        title, places, ticks = axis.label, axis.position(numbers), _ticks(axis)
    else:
        title, places = name, (np.arange(len(settings)) + 0.5) / len(settings)
        labels = [clipped(label, _LABEL_LENGTH) for label in shortened(settings, _LABEL_LENGTH)]
        ticks = list(zip(places.tolist(), labels, strict=True))[:: -(-len(settings) // _MOST_TICKS)]
    found = dict(zip(settings, (floor + places * (1 - floor)).tolist(), strict=True))
    ticks = [(floor + place * (1 - floor), label) for place, label in ticks] + [(0.0, _UNSET)] * bool(floor)
    return Upright(title, ticks, [found.get(value, 0.0) for value in values])


def result_upright(title: str, results: Sequence[float], *, may_log: bool) -> Upright:
    """A result far from the rest lies at the end of the axis."""
    axis = value_axis([np.array(results)], [], allow_log=may_log)
    return Upright(title, _ticks(axis), axis.position(results).clip(0, 1).tolist())


def _ticks(axis: Axis) -> list[tuple[float, str]]:
    return [(float(axis.position(tick.value)), tick.label) for tick in axis.ticks]
