"""Where a run stands on one night, as it is stored and in words."""

import math
import posixpath

import numpy as np

from trainreport.tables.nights import NightFinding, NightRun
from trainreport.tables.numbers import count, date, number
from trainreport.tables.run import Run
from trainreport.tables.scalars import Series

_MOST_FILES = 5


def state_of(run: Run) -> NightRun:
    findings = [
        NightFinding(kind=row.kind, severity=row.severity, tag=row.tag, step=row.step, message=row.message)
        for row in run.findings
    ]
    state = NightRun(name=run.name, status=run.status, findings=findings, started=run.started)
    state.title = run.title if run.title != run.name else None
    own = [file for file in run.files if file.size is not None]  # Not a database that other runs share.
    state.files = [posixpath.join(run.logdir, file.path) for file in own[:_MOST_FILES]]
    state.size = sum(file.size or 0 for file in own)
    if run.main:
        state.metric, state.best = run.main.label, run.main.best
    if run.series:
        # The summary's series are thinned, so ask the results which one is logged most often.
        densest = run.series_of(max(run.results[: len(run.series)], key=lambda result: result.count))
        state.step, state.step_unit = int(densest.step.max()), densest.step_unit
        state.epoch = float(densest.epoch[-1]) if math.isfinite(densest.epoch[-1]) else None
        if (shares := _shares_done(run, densest)) is not None:
            state.progress = float(min(shares[-1], 1))
            state.expected_finish = _finish(shares, densest) if run.status == "running" else None
    return state


def _shares_done(run: Run, series: Series) -> np.ndarray | None:
    steps, epochs = run.fact("total_steps"), run.fact("total_epochs")
    if steps and steps.value > 0 and series.step_unit == "step":
        return series.step / steps.value
    if epochs and epochs.value > 0 and math.isfinite(series.epoch[-1]):
        return series.epoch / epochs.value
    return None


def _finish(shares: np.ndarray, series: Series) -> float | None:
    """At the pace of the latter half of the latest launch, so that neither a pause nor start-up counts."""
    first = (min(series.source_starts[-1], len(series) - 1) + len(series) - 1) // 2
    done, took = shares[-1] - shares[first], series.wall_time[-1] - series.wall_time[first]
    return (
        float(series.wall_time[-1] + (1 - shares[-1]) * took / done)
        if done > 0 and took > 0 and shares[-1] < 1
        else None
    )


def place(run: NightRun) -> str:
    if run.step is None:
        return "the start"
    epoch = f", epoch {count(run.epoch)}" if run.epoch is not None else ""
    return epoch[2:] if run.step_unit == "epoch" and epoch else f"{run.step_unit} {count(run.step)}{epoch}"


def standing(run: NightRun) -> str:
    """A run that went wrong gets no forecast, and its best is never given as though all were well."""
    said = f"At {place(run)}" if run.step is not None else "No curves yet"
    if run.went_wrong:
        said += ", and still running" * (run.status == "running")
        return said + ("." if run.best is None else f". It went wrong; its best {run.metric} was {number(run.best)}.")
    if run.status == "running":
        said += "" if run.progress is None else f", {run.progress:.0%} done"
        finish = date(run.expected_finish)
        said += f", expected to finish at {finish}" if finish else "; when it will finish is unknown"
    return said + ("." if run.best is None else f". Best {run.metric}: {number(run.best)}.")
