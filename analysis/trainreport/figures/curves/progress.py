"""How far training had got, as an x axis that several series can share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from trainreport.derive.counters import counted
from trainreport.derive.thinning import kept_rows
from trainreport.figures.curves.chart import Line
from trainreport.figures.curves.smoothing import add_trend
from trainreport.figures.scales import Axis, Tick, make_axis
from trainreport.tables.numbers import spread
from trainreport.tables.run import Run
from trainreport.tables.scalars import Floats, Series

EPOCHS = "epochs completed"
TIME = "time"
ORDER = "order"
COUNTER = "counter"
_EPOCH_POINTS = 500  # Enough to place a tick within a pixel.
_UNLIKE = 4  # Steps that cover one stretch of training but differ by this factor count different things.
_LABELS = {EPOCHS: "epoch", ORDER: "point, in order of logging", "line": "point, in order of logging"}
_TIME_UNITS = ((3 * 86400, 86400, "days"), (3 * 3600, 3600, "hours"), (180, 60, "minutes"), (0, 1, "seconds"))


@dataclass(frozen=True)
class Progress:
    """A step unit, EPOCHS, TIME, the first COUNTER, or the ORDER of points that were all logged at one step."""

    unit: str
    started: float | None = None  # When the run began.
    seconds: float = 1  # The length of one unit of TIME.
    counters: tuple[Series, ...] = field(default=(), compare=False)  # The run's. The explorer offers them all.

    @property
    def label(self) -> str:
        if self.unit == TIME:
            return next(name for _, seconds, name in _TIME_UNITS if seconds == self.seconds)
        return self.counters[0].tag if self.unit == COUNTER else _LABELS.get(self.unit, self.unit)

    @property
    def is_step(self) -> bool:
        return self.unit not in (EPOCHS, TIME, ORDER, COUNTER)

    def of(self, series: Series) -> Floats:
        if self.unit == ORDER:
            return np.arange(len(series), dtype=np.float64)
        if self.unit == COUNTER:
            return counted(self.counters[0], series)
        if self.unit == TIME:
            return (series.wall_time - (self.started or 0)) / self.seconds
        return series.epoch if self.unit == EPOCHS else series.step.astype(np.float64)

    def at(self, series: Series, step: float, value: float | None = None) -> float:
        """Where one of the series' steps falls. The value, if given, picks among the points of that step."""
        if self.is_step:
            return float(step)
        distance = np.abs(series.step - float(step)) + (series.value != value) / 2
        return float(self.of(series)[distance.argmin()])

    def in_order(self, series: Series) -> Series:
        """The rows from left to right. Workers that take turns, for one, log out of order."""
        x = self.of(series)
        if self.unit == COUNTER and not (is_placed := np.isfinite(x)).all():
            series, x = series.take(is_placed), x[is_placed]
        return series if (x[1:] >= x[:-1]).all() else series.take(np.argsort(x, kind="stable"))

    def thinned_line(self, label: str, series: Series, limit: int) -> Line:
        """About `limit` rows of an ordered series, with its trend and every measure of progress that it has."""
        rows = kept_rows(series.value, limit)
        kept = series.take(rows)
        step, epoch = kept.step.astype(np.float64), kept.epoch
        timed = self.started is not None and np.isfinite(kept.wall_time).all()
        counts = {counter.tag: counted(counter, kept) for counter in self.counters}
        x = step if self.is_step else {EPOCHS: epoch, COUNTER: counts.get(self.label)}.get(self.unit)
        line = Line(
            label,
            self.of(series)[rows] if x is None else x,
            kept.value,
            unit=series.step_unit,
            step=step,
            epoch=epoch if has_epochs(kept) else None,
            elapsed=kept.wall_time - (self.started or 0) if timed else None,
            counts={tag: values for tag, values in counts.items() if np.isfinite(values).all()},
            total=len(series),
        )
        add_trend(line, series, rows)
        line.unthinned = partial(self.thinned_line, label, series, len(series)) if len(rows) < len(series) else None
        return line


def has_epochs(series: Series) -> bool:
    return bool(np.isfinite(series.epoch).all())


def time_unit(longest: float) -> float:
    return next((unit for least, unit, _ in _TIME_UNITS if longest >= least), 1)


def asked_progress(run: Run, series: Sequence[Series]) -> Progress | None:
    """The run's `x_axis`, if one is set and all these series can be placed on it."""
    progress = Progress(COUNTER, run.started, counters=tuple(run.counters))
    if run.x_axis == "step" and not any(one.epoch_shift for one in series):
        return replace(progress, unit=series[0].step_unit) if len({one.step_unit for one in series}) == 1 else None
    if run.x_axis in ("step", "epoch"):
        return replace(progress, unit=EPOCHS) if all(map(has_epochs, series)) else None
    if run.x_axis == "elapsed":
        if run.started is None or not all(np.isfinite(one.wall_time).all() for one in series):
            return None
        return replace(progress, unit=TIME, seconds=time_unit((run.ended or run.started) - run.started))
    is_placed = run.x_axis and all(one.tag != run.x_axis and np.isfinite(progress.of(one)).any() for one in series)
    return progress if is_placed else None


def progress_of(run: Run, series: Sequence[Series]) -> Progress | None:
    shared = asked_progress(run, series) or _shared_progress(series, run.started)
    return shared and replace(shared, counters=tuple(run.counters))


def _shared_progress(series: Sequence[Series], started: float | None) -> Progress | None:
    """The measure on which series of one run line up: their steps, else epochs, else time. None if there is none.

    A script often logs its training loss by batch and its validation loss by epoch, and calls both counts "step".
    """
    curves = [one for one in series if len(one) > 1] or series
    one_unit = len({one.step_unit for one in series}) == 1
    if all(len(one) > 1 and not _span(one.step) for one in curves):
        return Progress(ORDER, started)
    if all(map(has_epochs, series)):
        paces = [_span(one.step) / epochs for one in curves if (epochs := _span(one.epoch))]
        if not one_unit or series[0].step_unit == "epoch" or _unlike(paces, 1.5):
            return Progress(EPOCHS, started)
    elif any(map(has_epochs, curves)) and any(one.step_unit == "line" for one in series):
        return None  # Two closing tests must not put a training's epochs on a clock.
    elif started is not None and all(np.isfinite(one.wall_time).all() for one in series):
        times = [_span(one.wall_time) for one in curves]
        if min(times) > 0 and (not one_unit or (_unlike([one.step.max() for one in curves]) and not _unlike(times, 2))):
            return Progress(TIME, started, time_unit(max(times)))
    return Progress(series[0].step_unit, started) if one_unit else None


def epoch_scale(series: Series, x: Axis) -> Axis | None:
    """Round epochs, placed on an axis of the series' steps."""
    if len(series) < 2 or not has_epochs(series) or (np.diff(series.epoch) < 0).any():
        return None
    # Where many steps share an epoch, the last of them completes it.
    ends = np.flatnonzero(np.append(series.epoch[1:] != series.epoch[:-1], True))
    ends = ends[spread(len(ends), _EPOCH_POINTS)]
    epochs, steps = series.epoch[ends], series.step[ends].astype(np.float64)
    if len(ends) < 2 or np.abs(steps - epochs).max() <= 1:
        return None
    if epochs[0] > 0 and abs(steps[0] - epochs[0] * _span(steps) / _span(epochs)) <= max(steps[-1] / 100, 1):
        epochs, steps = np.append(0.0, epochs), np.append(0.0, steps)  # Both counts began together.
    low, high = np.interp([x.low, x.high], steps, epochs)
    ticks = make_axis(low, high, integer=bool(high - low >= 3)).ticks
    placed = [Tick(float(np.interp(tick.value, epochs, steps)), tick.label) for tick in ticks]
    return Axis("epoch", low, high, ticks=placed)


def _span(values: np.ndarray) -> float:
    return float(values.max()) - float(values.min())


def _unlike(amounts: Sequence[float], factor: float = _UNLIKE) -> bool:
    return bool(amounts) and float(max(amounts)) > float(min(amounts)) * factor
