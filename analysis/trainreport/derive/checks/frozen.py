"""Layers whose weights never change while others do."""

import math

from trainreport.derive.checks.layers import finding_at, listed
from trainreport.derive.checks.subject import Subject, check
from trainreport.tables.findings import Finding
from trainreport.tables.graphs import FORWARD, Norm

FEWEST_SNAPSHOTS = 3
CLEAR_CHANGE = 1e-4  # As a share of the weights' size. Smaller updates are lost to rounding in some layers.


@check
def frozen_weights(subject: Subject, _: float) -> list[Finding]:
    tracks = [
        sure
        for track in subject.tracks
        if track[0].direction == FORWARD
        and not track[0].of_output
        and len(sure := [norm for norm in track if not norm.doubtful and math.isfinite(norm.value)]) >= FEWEST_SNAPSHOTS
    ]
    stops = [(track, _frozen_since(track)) for track in tracks]
    still = [since for _, since in stops if since]
    if not still:
        return []
    first = min(still, key=lambda norm: norm.step)
    latest = max(norm.step for norm in still)
    moving = {track[0].node for track, since in stops if not since and _moves_after(track, latest)}
    frozen = [norm.node for norm in still if norm.node not in moving]
    if not moving or not frozen:
        return []
    first = next((norm for norm in still if norm.node == frozen[0]), first)
    since = subject.run.place(first.step_unit, first.step)
    message = (
        f"The weights of {listed(frozen)} do not change from {since} on, while those of "
        f"{listed(track[0].node for track in tracks if track[0].node in moving)} do. Unless that is meant, check "
        "requires_grad, the optimiser's parameter list, and any detach() on the way."
    )
    return [finding_at(first, "frozen_weights", "warning", message)]


def _frozen_since(track: list[Norm]) -> Norm | None:
    """The snapshot from which the size is exactly the same: the first, or one where it stops short for a long while."""
    last = track[-1].value
    start = len(track) - 1
    while start and track[start - 1].value == last:
        start -= 1
    if not start:
        return track[0] if last else None
    long = len(track) - start >= max(len(track) / 3, FEWEST_SNAPSHOTS + 1)
    return track[start] if long and _differ(track[max(start - 2, 0)].value, last) else None


def _moves_after(track: list[Norm], step: int) -> bool:
    return any(_differ(norm.value, track[-1].value) for norm in track if norm.step >= step)


def _differ(one: float, other: float) -> bool:
    return not math.isclose(one, other, rel_tol=CLEAR_CHANGE)
