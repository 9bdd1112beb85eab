"""What changed between one night and the next."""

import datetime
import math
from collections import Counter
from collections.abc import Iterator
from typing import get_args

import numpy as np

from trainreport.tables.names import metric_key
from trainreport.tables.nights import Change, Night, NightBest, NightFinding, NightRun
from trainreport.tables.numbers import count, date, number
from trainreport.tables.run import Run
from trainreport.tables.scalars import Series

KINDS = get_args(Change.model_fields["kind"].annotation)
"""The kinds of change, with those that need attention first."""


def night_of(runs: list[Run], day: datetime.date, previous: Night | None) -> Night:
    states = [_state(run) for run in runs]
    earlier = {run.name: run for run in previous.runs} if previous else {}
    changes = [change for state in states for change in _changes(state, earlier.pop(state.name, None))]
    changes += [Change(kind="gone", run=name, message="Its logs are no longer there.") for name in earlier]
    best, improvements = _best_results(runs, previous.best if previous else [])
    return Night(
        format=1,
        date=day,
        previous=previous.date if previous else None,
        changes=sorted(changes + improvements, key=lambda change: KINDS.index(change.kind)),
        best=best,
        runs=states,
    )


def _state(run: Run) -> NightRun:
    findings = [
        NightFinding(kind=row.kind, severity=row.severity, tag=row.tag, step=row.step, message=row.message)
        for row in run.findings
    ]
    state = NightRun(name=run.name, status=run.status, findings=findings)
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


def _changes(run: NightRun, before: NightRun | None) -> Iterator[Change]:
    def change(kind: str, message: str) -> Change:
        return Change.model_validate({"kind": kind, "run": run.name, "message": message})

    turned = before is None or before.status != run.status
    moved = before is None or (before.step, before.epoch) != (run.step, run.epoch)
    if run.status in ("crashed", "stalled") and (turned or moved):
        yield change(run.status, next((row.message for row in run.findings if row.kind == run.status), _standing(run)))
    elif run.status in ("finished", "running") and (turned or moved):
        yield change(run.status, _standing(run))
    elif before and moved:
        yield change("advanced", f"It was at {_place(before)}. {_standing(run)}")
    elif before and before.status == "running" and turned:
        yield change("advanced", f"It has stopped logging, with no end mark. {_standing(run)}")
    if before is None:
        yield change("new", _standing(run) if run.status == "unknown" else f"Already {run.status}; see above.")
    known = {(row.kind, row.tag) for row in before.findings} if before else set()
    for row in run.findings:
        if row.severity != "info" and row.kind not in ("crashed", "stalled") and (row.kind, row.tag) not in known:
            yield change("finding", f"{row.severity.capitalize()}, {row.kind.replace('_', ' ')}: {row.message}")


def _place(run: NightRun) -> str:
    if run.step is None:
        return "the start"
    epoch = f", epoch {count(run.epoch)}" if run.epoch is not None else ""
    return epoch[2:] if run.step_unit == "epoch" and epoch else f"{run.step_unit} {count(run.step)}{epoch}"


def _standing(run: NightRun) -> str:
    said = f"At {_place(run)}" if run.step is not None else "No curves yet"
    if run.status == "running":
        said += "" if run.progress is None else f", {run.progress:.0%} done"
        finish = date(run.expected_finish)
        said += f", expected to finish at {finish}" if finish else "; when it will finish is unknown"
    return said + ("." if run.best is None else f". Best {run.metric}: {number(run.best)}.")


def _best_results(runs: list[Run], standing: list[NightBest]) -> tuple[list[NightBest], list[Change]]:
    earlier = {_measure(best): best for best in standing}
    leaders: dict[tuple[str, str], NightBest] = {}
    votes: Counter[tuple[str, str]] = Counter()
    for run in runs:
        if (main := run.main) and main.direction and main.best is not None:
            key = metric_key(main.label), main.direction
            votes[key] += 1
            leader = leaders.get(key)
            if not leader or _beats(main.best, leader):
                leaders[key] = NightBest(metric=main.label, direction=main.direction, value=main.best, run=run.name)
    changes = [
        Change(
            kind="best",
            run=best.run,
            message=f"{best.metric}: {number(best.value)}. The best before was {number(old.value)}, by {old.run}.",
        )
        for key, best in leaders.items()
        if (old := earlier.get(key)) and _beats(best.value, old)
    ]
    return [leaders[key] for key in sorted(leaders, key=lambda key: -votes[key])], changes


def trend(nights: list[Night], like: NightBest) -> list[tuple[Night, NightBest]]:
    """The best result in one metric, on each night that has it."""
    return [(night, best) for night in nights for best in night.best if _measure(best) == _measure(like)]


def _beats(value: float, best: NightBest) -> bool:
    return value < best.value if best.direction == "lower" else value > best.value


def _measure(best: NightBest) -> tuple[str, str]:
    return metric_key(best.metric), best.direction
