"""The metrics at each checkpoint."""

import math

import numpy as np

from trainreport.derive.checkpoints.entries import Entry
from trainreport.derive.epochs import log_lag
from trainreport.tables.checkpoints import Checkpoint, Reading
from trainreport.tables.run import Run
from trainreport.tables.scalars import Floats, Result, Series

_MOST_METRICS = 3
_SAME_EPOCH = 1e-5
_ROUNDED_EPOCH = 0.011


def shown_results(run: Run) -> list[Result]:
    """The main result, then the next few that are curves and can be better or worse."""
    others = [one for one in run.results if one is not run.main and one.direction and one.count > 1]
    return list({one.label: one for one in reversed([run.main, *others]) if one}.values())[::-1][:_MOST_METRICS]


def join_metrics(entries: list[Entry], run: Run) -> None:
    placed = [one for one in entries if one.row.is_placed or one.naming.kind == "epoch"]
    for result in shown_results(run) if placed else []:
        curve = _Curve(run.series_of(result), run)
        for entry in placed:
            row = entry.row
            reading = curve.reading_at(row, result.label) or curve.reading_by_name(entry, result.label)
            row.readings += [reading] if reading else []
            if result is run.main:
                row.mark = reading.step if reading and not reading.nearby else curve.mark_of(row)
                row.value, row.nearby = (reading.value, reading.nearby) if reading else (None, False)


class _SortedRows:
    """The rows of a series in order of their step or epoch. Of rows at one place, the last counts."""

    def __init__(self, places: Floats) -> None:
        rows = np.flatnonzero(~np.isnan(places))
        self.rows = rows[np.argsort(places[rows], kind="stable")]
        self.places = places[self.rows]

    def nearest(self, place: float) -> tuple[int, float]:
        """A row and its distance. Of two as near, the earlier, which the checkpoint has been through."""
        after = int(self.places.searchsorted(place + _SAME_EPOCH, "right"))
        sides = max(after - 1, 0), min(after, len(self.rows) - 1)
        distance, at = min((abs(self.places.item(at) - place), at) for at in sides)
        return self.rows.item(at), distance

    def covers(self, place: float) -> bool:
        """Whether a place is among the rows or just beyond them. The untrained model is like no other."""
        first, last = self.places[0], self.places[-1]
        spacing = (last - first) / (len(self.rows) - 1) if len(self.rows) > 1 else last / 10
        return bool(place > 0 and first - spacing / 2 <= place <= last + spacing)


class _Curve:
    def __init__(self, series: Series, run: Run) -> None:
        self.series, self.lag = series, log_lag(run)
        batch = run.fact("samples_per_step") if series.step_unit == "sample" else None
        self.per_step = batch.value if batch else 1.0
        self.by_epoch = _SortedRows(series.epoch)
        self.by_step = _SortedRows(
            series.step / self.per_step + self.lag if series.step_unit == "step" or batch else np.empty(0)
        )

    def reading_at(self, row: Checkpoint, label: str) -> Reading | None:
        at = self._exact_row(row)
        nearby = at is None
        if at is None:
            axis, place = self._axis_for(row)
            if place is None or not axis.covers(place):
                return None
            at = axis.nearest(place)[0]
        return self._reading(at, label, nearby=nearby)

    def reading_by_name(self, entry: Entry, label: str) -> Reading | None:
        """Whether epoch_3.pth counts from 0 or from 1 may be unknown, but a script's log most likely counts alike."""
        series, row = self.series, entry.row
        if entry.naming.kind != "epoch" or row.epoch is not None or row.step is not None:
            return None
        by_epoch = np.isin(series.epoch - series.step, (0, 1))
        rows = np.flatnonzero((series.step if by_epoch.all() else series.epoch) == entry.naming.number)
        return self._reading(int(rows[-1]), label, nearby=True) if len(rows) else None

    def _reading(self, at: int, label: str, *, nearby: bool) -> Reading:
        epoch = float(self.series.epoch[at])
        value, step = float(self.series.value[at]), int(self.series.step[at])
        return Reading(label, value, step, None if math.isnan(epoch) else epoch, nearby)

    def _exact_row(self, row: Checkpoint) -> int | None:
        if row.step is not None and len(self.by_step.rows):
            at, distance = self.by_step.nearest(row.step)
            if at and self.series.step[at - 1] == self.series.step[at] and not self.series.held_out:
                at -= 1  # A launch that resumes from here logs this step again, with its running means reset.
            # Even logs that count from 0 put their closing evaluation at the full count.
            is_closing = self.series.step[at] == row.step and at == self.by_step.rows[-1]
            other_scale = row.epoch is not None and abs(self.series.epoch[at] - row.epoch) > 0.5
            if (distance == 0 or is_closing) and not other_scale:
                return at
        if row.epoch is not None and len(self.by_epoch.rows):
            at, distance = self.by_epoch.nearest(row.epoch)
            # Only a log without steps leaves its rounded epochs to go by.
            if distance <= (_SAME_EPOCH if len(self.by_step.rows) else _ROUNDED_EPOCH / 2):
                return at
        return None

    def _axis_for(self, row: Checkpoint) -> tuple[_SortedRows, float | None]:
        if row.epoch is not None and len(self.by_epoch.rows):
            return self.by_epoch, row.epoch
        return self.by_step, row.step if len(self.by_step.rows) else None

    def mark_of(self, row: Checkpoint) -> float | None:
        axis, place = self._axis_for(row)
        if place is None or not axis.covers(place):
            return None
        if axis is self.by_step:
            return (place - self.lag) * self.per_step
        steps, (first, last) = self.series.step[axis.rows[[0, -1]]], axis.places[[0, -1]]
        if first <= place <= last:
            return float(np.interp(place, axis.places, self.series.step[axis.rows]))
        return float(steps[0] + (place - first) * (steps[1] - steps[0]) / (last - first)) if last > first else None


def holds_best_value(row: Checkpoint, run: Run) -> bool:
    return run.main is not None and row.value is not None and row.value == run.main.best and not row.nearby


def value_at(series: Series, row: Checkpoint, run: Run) -> float | None:
    """The value that was logged at a placed checkpoint."""
    reading = _Curve(series, run).reading_at(row, "")
    return reading.value if reading and not reading.nearby else None
