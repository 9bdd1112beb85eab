"""What a series of numbered names counts, where the names do not say and the length of the log does."""

import math
import re
from collections import defaultdict
from dataclasses import replace

from trainreport.derive.checkpoints.entries import Entry
from trainreport.derive.epochs import last_step
from trainreport.frameworks.base.schemes import ALWAYS, Scheme
from trainreport.tables.run import Run
from trainreport.tables.scalars import last_epoch

_FITTED = Scheme(ALWAYS, "", writer="the run's length shows that it")


def settle_numbering(entries: list[Entry], run: Run) -> None:
    """Withdraws a naming rule that the log contradicts, and supplies one where only one fits the log."""
    families: dict[tuple[str, str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        # "10_net_G.pth" and "10_net_D.pth" are of two series, but a score in the name makes no new one.
        ending = "" if entry.naming.family else re.sub(r"[\d.]+", "", entry.name)
        families[entry.naming.family, ending, entry.naming.kind].append(entry)
    epochs, steps = last_epoch(run.series), last_step(run)
    for (*_, kind), family in families.items():
        numbers = sorted({one.naming.number for one in family if one.naming.number is not None})
        if not numbers:
            continue
        doubted = _is_doubtful(family[0], numbers, epochs, run)
        if doubted:
            _relabel(family, "epoch" if kind != "passed" else "number")
        if doubted and kind == "epoch0" and run.status != "finished":
            continue  # The save may simply have come before its epoch's line.
        if len(numbers) < sum(not one.role for one in family):
            continue  # Several saves in one epoch.
        if fitted := _fitting_kind(family[0], numbers, epochs, steps):
            _relabel(family, fitted)


def _is_doubtful(entry: Entry, numbers: list[int], epochs: float | None, run: Run) -> bool:
    kind, scheme = entry.naming.kind, entry.naming.scheme
    if kind == "passed":  # Far too small for a step.
        return bool(epochs and numbers[-1] <= epochs + 1 and (run.steps_per_epoch or 2) > 1 and numbers[-1])
    if not scheme or scheme.applies == ALWAYS:
        return False
    if kind == "epoch0":
        return numbers[-1] == epochs
    return scheme.never_zero and numbers[0] == 0


def _fitting_kind(entry: Entry, numbers: list[int], epochs: float | None, steps: int | None) -> str | None:
    kind, gap = entry.naming.kind, math.gcd(*(number - numbers[0] for number in numbers))
    if kind in ("number", "counter") and gap > 1 and steps and max(steps - gap, epochs or 0) < numbers[-1] <= steps + 1:
        return "step"  # The last save is at the log's end, or less than one gap before it.
    if not epochs or not (kind == "epoch" or (kind == "number" and len(numbers) > 1)):
        return None
    if numbers[-1] == math.floor(epochs):
        return "done"  # Counted from 0, it would be an epoch more than the run has had.
    from_zero = numbers[0] == 0 if gap == 1 else gap > 1 and (numbers[0] + 1) % gap == 0
    return "epoch0" if from_zero and numbers[-1] + 1 == epochs else None


def _relabel(family: list[Entry], kind: str) -> None:
    for entry in family:
        number = entry.naming.number or 0
        entry.naming = replace(
            entry.naming,
            scheme=_FITTED,
            kind=kind,
            step=number if kind == "step" else entry.naming.step if entry.naming.kind == "epoch" else None,
            epoch={"done": number, "epoch0": number + 1}.get(kind),
            bounds=(number - 1, number + 1) if kind == "epoch" else None,
        )
