"""Logged scalars that can serve as the x axis, and their values at the points of other series."""

from collections.abc import Sequence

import numpy as np

from trainreport.config import Config
from trainreport.derive.results import result_called
from trainreport.tables.names import role_of, words
from trainreport.tables.run import Run
from trainreport.tables.scalars import Floats, Series, interval
from trainreport.tables.vocabulary import AMOUNT_SEEN

BUILT_IN_AXES = ("step", "epoch", "elapsed")
_MOST_COUNTERS = 3


def find_counters(run: Run, config: Config) -> None:
    """Sets `x_axis` and `counters`: the one that is set, then those that count what the training has seen."""
    asked = None if config.x_axis in (None, *BUILT_IN_AXES) else result_called(run, config.x_axis or "")
    run.counters = [run.series_of(asked)] if asked else []
    run.x_axis = asked.tag if asked else config.x_axis if config.x_axis in BUILT_IN_AXES else None
    for result in run.results:
        if _names_an_amount(result.metric) and result.count > 2 and all(one.tag != result.tag for one in run.counters):
            series = run.series_of(result)
            if _rises(series) and not np.array_equal(series.value, series.step):
                run.counters.append(series)
    del run.counters[_MOST_COUNTERS:]


def shared_counters(runs: Sequence[Run]) -> dict[str, Series]:
    """By run, a count of what the training has seen that they all log. Empty if there is none."""
    own = {run.name: {one.tag: one for one in run.counters if _names_an_amount(one.metric)} for run in runs}
    tags = filter(is_set_by_batch_size, own[runs[0].name])
    tag = next((tag for tag in tags if all(tag in found for found in own.values())), None)
    return {name: found[tag] for name, found in own.items()} if tag else {}


def is_set_by_batch_size(tag: str) -> bool:
    """Of a counter. The number of episodes depends instead on how well an agent plays."""
    return "episode" not in tag.lower()


def _names_an_amount(metric: str) -> bool:
    return bool(AMOUNT_SEEN.search(" ".join(words(metric)))) and role_of(metric) != "speed"


def counted(counter: Series, series: Series) -> Floats:
    """The counter's value at each row of a series; NaN where it is unknown."""
    name = "step" if counter.step_unit == series.step_unit else "epoch"
    known, wanted = (np.asarray(getattr(one, name), np.float64) for one in (counter, series))
    rows = np.flatnonzero(np.isfinite(known) & np.isfinite(counter.value))
    rows = rows[np.argsort(known[rows], kind="stable")]
    places, values = known[rows], counter.value[rows]
    if not len(rows):
        return np.full(len(series), np.nan)
    if len(rows) > 1 and places[-1] > places[0] and _rises(counter):
        # An evaluation may come before the count is first logged, or just after it is last.
        pace, beyond = (values[-1] - values[0]) / (places[-1] - places[0]), interval(places)
        if places[0] > 0 and abs(values[0] - pace * places[0]) <= 0.2 * values[0]:
            places, values = np.append(0.0, places), np.append(0.0, values)
        places, values = np.append(places, places[-1] + beyond), np.append(values, values[-1] + pace * beyond)
    return np.interp(wanted, places, values, left=np.nan, right=np.nan)


def _rises(series: Series) -> bool:
    """Most of the time, which a batch size that is ramped up does not."""
    rises = np.diff(series.value)
    return bool(len(rises) and (rises >= 0).all() and (rises > 0).mean() > 0.5)
