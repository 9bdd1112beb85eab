"""The one map from steps to epochs, which gives curves their epoch axis and checkpoints their epoch."""

import math
from dataclasses import replace

import numpy as np

from trainreport.config import Config
from trainreport.derive.epochs import logged, names, scales, stated
from trainreport.frameworks import framework_of
from trainreport.tables.checkpoints import EpochMap
from trainreport.tables.names import is_quality
from trainreport.tables.run import Run
from trainreport.tables.scalars import Floats, Series, last_epoch


def fill_epochs(run: Run, config: Config) -> None:
    """Sets `run.epoch_maps` and `run.steps_per_epoch`, and fills `Series.epoch` where it is lacking."""
    counters = logged.counters_of(run)
    from_logs = list(logged.logged_maps(run, counters))
    run.epoch_maps = _maps(run, config, [found for found, _ in from_logs], bool(counters))
    lengths = (found.steps_per_epoch for found in run.epoch_maps if found.exact and found.steps_per_epoch)
    run.steps_per_epoch = next(map(float, lengths), None)

    logged_epochs = last_epoch(run.series)
    for series in logged.estimated_rows(run) if from_logs else []:
        series.epoch = np.full(len(series), np.nan)
    for series, first in scales.counted_by_epoch(run, logged_epochs):
        _fill(series, series.step + 1.0 - first)
    usable = [found for found in run.epoch_maps if found.exact or found.basis != names.BASIS]
    if usable and (unfilled := [one for one in run.series if one.step_unit == "step" and np.isnan(one.epoch).any()]):
        references = [series for _, series in from_logs] or scales.longest(run, usable[0], logged_epochs)
        for series in unfilled:
            if any(scales.same_scale(series, reference) for reference in references):
                _fill_from(series, usable)
        _place_closing_rows(unfilled, usable[0])
    _fill_from_samples(run)


def _place_closing_rows(series: list[Series], found: EpochMap) -> None:
    """Where steps count from 0, a test after training is logged at the next step, which was never taken."""
    if not (found.lag and found.steps_per_epoch):
        return
    trained = [one for one in series if one.split == "train" and is_quality(one.metric) and len(one) > 1]
    end = max((one.step.max() for one in (*trained, *(one for one in series if one.split == "val"))), default=math.inf)
    for one in series:
        closing = (one.step > end) & (one.step % found.steps_per_epoch == 0) & np.isfinite(one.epoch)
        one.epoch = np.where(closing, np.floor(one.epoch), one.epoch) if closing.any() else one.epoch


def _maps(run: Run, config: Config, from_logs: list[EpochMap], has_counter: bool) -> list[EpochMap]:
    """Most trusted first. Fitting a counter has already weighed the names."""
    lag = from_logs[0].lag if from_logs else log_lag(run)
    above = [stated.from_config(run, config), stated.from_metadata(run)]
    below = [
        stated.from_log(run),
        stated.from_formula(run),
        stated.from_spacing(run),
        None if has_counter else names.from_names(run),
    ]
    maps = [
        *(replace(found, lag=lag) for found in above if found),
        *from_logs,
        *(replace(found, lag=lag) for found in below if found),
    ]
    return sorted(maps, key=lambda found: not found.exact)


def log_lag(run: Run) -> int:
    """How many more steps are done than a row of the log says."""
    return run.epoch_maps[0].lag if run.epoch_maps else int(framework_of(run.framework).first_step == 0)


def last_step(run: Run) -> int | None:
    return max((int(one.step.max()) for one in run.series if one.step_unit == "step" and len(one)), default=None)


def _fill_from(series: Series, maps: list[EpochMap]) -> None:
    """A map that is only a list of points leaves what lies outside them to the next."""
    for found in maps:
        _fill(series, found.epochs_at(series.step + float(found.lag)))
        if found.steps_per_epoch:
            return


def _fill_from_samples(run: Run) -> None:
    fact = run.fact("samples_per_epoch")
    for series in run.series:
        if fact and fact.value > 0 and series.step_unit == "sample":
            _fill(series, series.step / fact.value)


def _fill(series: Series, epochs: Floats) -> None:
    unknown = np.isnan(series.epoch)
    series.epoch = epochs if unknown.all() else np.where(unknown, epochs, series.epoch)
