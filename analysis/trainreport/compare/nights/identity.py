"""Which run of an earlier night each of tonight's is. A folder may be moved, and an upgrade may name a run anew."""

import posixpath
import re
from collections.abc import Callable, Iterable

from trainreport.tables.nights import Night, NightRun


def last_seen(nights: Iterable[Night]) -> dict[str, NightRun]:
    """Every run as it last stood, under its latest name."""
    known: dict[str, NightRun] = {}
    for night in nights:
        for run in night.runs:
            known.pop(run.was or run.name, None)
        known |= {run.name: run for run in night.runs}
    return known


def earlier_selves(runs: list[NightRun], known: dict[str, NightRun]) -> dict[str, NightRun]:
    """By tonight's names. Several may share one, where an upgrade tells two trainings apart."""
    found = {run.name: known[run.name] for run in runs if run.name in known}
    absent = [run for name, run in known.items() if name not in found]
    for is_same in _SIGNS:
        matches = {run.name: [old for old in absent if is_same(run, old)] for run in runs if run.name not in found}
        found |= {name: same[0] for name, same in matches.items() if len(same) == 1}
        taken = {run.name for run in found.values()}
        absent = [run for run in absent if run.name not in taken]
    return found


def has_moved(run: NightRun, before: NightRun) -> bool:
    """Whether it logged more. The same files may be read as another step or epoch after an upgrade."""
    if before.size is None:  # Nights of the first release hold no sizes.
        return before.step != run.step and (before.step_unit in (None, run.step_unit) or before.status == "running")
    return (before.size != run.size or not run.size) and (before.step, before.epoch) != (run.step, run.epoch)


def is_part_of(run: NightRun, other: NightRun) -> bool:
    """They share a file. Of a night that lists none, one's name must go on from the other's, as `a/1` does from `a`."""
    if run.files and other.files:
        return not set(run.files).isdisjoint(other.files)
    short, long = sorted((run.name, other.name), key=len)
    return bool(re.match(rf"{re.escape(short)}[/#: ]", long))


def _same_result(run: NightRun, old: NightRun) -> bool:
    same_logs = old.size is None or (run.size, run.started) == (old.size, old.started)
    return same_logs and run.best is not None and (run.step, run.best) == (old.step, old.best)


def _went_on(run: NightRun, old: NightRun) -> bool:
    """Moved while it ran."""
    same_file = bool({*map(posixpath.basename, run.files)} & {*map(posixpath.basename, old.files)})
    return same_file and run.started is not None and run.started == old.started and (run.step or 0) > (old.step or 0)


_SIGNS: tuple[Callable[[NightRun, NightRun], bool], ...] = (_same_result, _went_on, is_part_of)
