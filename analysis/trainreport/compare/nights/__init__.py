"""What changed between one night and the next."""

import datetime
from collections.abc import Collection, Iterator
from typing import get_args

from trainreport.compare.nights.identity import earlier_selves, has_moved, is_part_of, last_seen
from trainreport.compare.nights.records import best_results, new_records
from trainreport.compare.nights.states import place, standing, state_of
from trainreport.tables.nights import Change, Night, NightRun
from trainreport.tables.run import Run

_KINDS = get_args(Change.model_fields["kind"].annotation)
_NIGHTS_A_RECORD_OUTLIVES_ITS_RUN = 7  # A volume may be away for a while, but a deleted run must not lead for ever.


def night_of(runs: list[Run], day: datetime.date, earlier: list[Night], unchosen: Collection[str] = ()) -> Night:
    """The `unchosen` runs are still there, though the settings leave them out."""
    states = [state_of(run) for run in runs]
    before = earlier_selves(states, last_seen(earlier))
    last_night = earlier[-1].runs if earlier else []
    there = {run.name for run in last_night}
    changes: list[Change] = []
    for state in states:
        old = before.get(state.name)
        state.was = old.name if old and old.name != state.name else None
        changes += _changes(state, old)
        if old and old.name not in there:
            changes.append(Change(kind="back", run=state.name, message="Its logs are there again."))
    present = {run.name for run in before.values()} | set(unchosen)
    recent = last_seen(earlier[-_NIGHTS_A_RECORD_OUTLIVES_ITS_RUN:]).values()
    gone = [run for run in recent if run.name not in present and not any(is_part_of(run, one) for one in states)]
    changes += [
        Change(kind="gone", run=run.name, message="Its logs are no longer there.") for run in gone if run.name in there
    ]
    best = best_results(runs)
    changes += new_records(best, runs, states, before, gone)
    changes.sort(key=lambda change: (change.severity != "error", _KINDS.index(change.kind)))
    return Night(
        format=1, date=day, previous=earlier[-1].date if earlier else None, changes=changes, best=best, runs=states
    )


def _changes(run: NightRun, before: NightRun | None) -> Iterator[Change]:
    def change(kind: str, message: str, severity: str | None = None) -> Change:
        return Change.model_validate({"kind": kind, "run": run.name, "message": message, "severity": severity})

    moved = before is None or has_moved(run, before)
    turned = before is None or _has_turned(run, before)
    if run.status in ("crashed", "stalled") and (turned or moved):
        message = next((row.message for row in run.findings if row.kind == run.status), standing(run))
        yield change(run.status, message, "error" if run.status == "crashed" else "warning")
    elif run.status in ("finished", "running") and (turned or moved):
        yield change(run.status, standing(run))
    elif before and moved:
        yield change("advanced", f"It was at {place(before)}. {standing(run)}")
    elif before and before.status == "running" and turned:
        yield change("advanced", f"It has stopped logging, with no end mark. {standing(run)}")
    if before is None:
        yield change("new", standing(run))
    # Without new points, a finding on another tag is the old one, corrected.
    began_again = before is None or (moved and before.started not in (None, run.started))
    known = {(row.kind, row.severity, row.tag if moved else None) for row in before.findings} if before else set()
    for row in run.findings:
        is_new = began_again or (row.kind, row.severity, row.tag if moved else None) not in known
        if is_new and row.severity != "info" and row.kind not in ("crashed", "stalled"):
            message = f"{row.severity.capitalize()}, {row.kind.replace('_', ' ')}: {row.message}"
            yield change("finding", message, row.severity)


def _has_turned(run: NightRun, before: NightRun) -> bool:
    """An old ending that is only now understood is no news, unless it was a crash."""
    may_be_recent = before.status in ("running", "stalled") or before.size not in (None, run.size)
    return before.status != run.status and (may_be_recent or run.status in ("crashed", "running"))
