"""Gradients that vanish or explode, across the layers or over time."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trainreport.derive.checks.curve import Curve, change_point, median, noise
from trainreport.derive.checks.layers import finding_at, listed
from trainreport.derive.checks.progress import learned, stuck
from trainreport.derive.checks.subject import Subject, check
from trainreport.tables.findings import Finding
from trainreport.tables.graphs import BACKWARD, Norm
from trainreport.tables.numbers import number
from trainreport.tables.scalars import Floats

ORDINARY = 1e-3  # A gradient that is on the small side of normal.
HUGE = 10  # Times `threshold` and the loss. A healthy gradient is within a few orders of magnitude of its loss.
TO_REVIVE = "Try ReLU-like activations, residual connections, normalisation or a better initialisation."
TO_TAME = "Clip gradients, lower the learning rate, or scale down the initial weights."


@dataclass
class Layer:
    """The finite sizes of a layer's gradient over time."""

    norms: list[Norm]
    values: Floats

    @property
    def name(self) -> str:
        return self.norms[0].node

    @cached_property
    def lately(self) -> float:
        return median(self.values[len(self.values) // 2 :])


@check
def vanishing_gradient(subject: Subject, threshold: float) -> list[Finding]:
    layers = _layers(subject)
    if len(layers) < 2:
        return _faded_norm(subject, threshold)
    largest = max(layers, key=lambda layer: layer.lately)
    if stuck(subject):  # The symptom is there, so less proof is needed, and all layers may be faint at once.
        limit = 10 * threshold * max(largest.lately, ORDINARY)
        faint = [layer for layer in layers if layer.lately < limit]
    else:  # A gradient of exactly zero is then a frozen or unused layer.
        limit = threshold * largest.lately
        faint = [layer for layer in layers if layer.lately < limit and (layer.lately or layer.norms[-1].below)]
    # Gradients fade towards the input, which may be logged first or last. A lone faint layer elsewhere is a gate.
    if not faint or not (faint[0] is layers[0] or faint[-1] is layers[-1] or len(faint) >= max(len(layers) / 4, 2)):
        return []
    if _spread_is_upward(layers):
        return []
    worst = min(faint, key=lambda layer: layer.lately)
    bound = None if worst.lately else worst.norms[-1].below
    size = f"below {number(bound, 2)}" if bound else number(worst.lately, 2)
    message = (
        f"Almost no gradient reaches {listed(layer.name for layer in faint)}: it is {size} in {listed([worst.name])}, "
        f"and at most {number(largest.lately, 2)}, in {listed([largest.name])}. {TO_REVIVE}"
    )
    start = worst.norms[min(change_point(worst.values < limit), len(worst.norms) - 1)]
    return [finding_at(start, "vanishing_gradient", "warning", message)]


@check
def exploding_gradient(subject: Subject, threshold: float) -> list[Finding]:
    """The whole model's norm gives the step, as it is logged most often; the layers give the names."""
    blown = _blown_layers(subject, threshold)
    opening = f"Gradients explode in {listed(layer.name for layer, _ in blown)}" if blown else "Gradients explode"
    for curve in map(Curve, subject.gradient_norms):
        if len(curve) and (onset := _explosion(subject, curve.values, threshold, 10 * ORDINARY)) is not None:
            message = f"{opening}: {curve.name} {_growth(curve.values, onset, curve.at(onset))}"
            return [curve.finding(onset, "exploding_gradient", "warning", message)]
    if not blown:
        return []
    layer, onset = min(blown, key=lambda pair: (pair[0].norms[pair[1]].step, -pair[0].values.max()))
    start = layer.norms[onset]
    growth = _growth(layer.values, onset, subject.run.place(start.step_unit, start.step))
    return [finding_at(start, "exploding_gradient", "warning", f"{opening}: that of {listed([layer.name])} {growth}")]


def _blown_layers(subject: Subject, threshold: float) -> list[tuple[Layer, int]]:
    """The layers whose gradient grew over time, or else on its way back through the network; each with its onset."""
    layers = _layers(subject)
    if not layers:
        return []
    # A faint layer that comes to life grows by orders of magnitude too, so growth counts from the typical layer.
    typical = max(median(np.array([layer.values[0] for layer in layers])), ORDINARY)
    onsets = [(layer, _explosion(subject, layer.values, threshold, typical)) for layer in layers]
    grown = [(layer, onset) for layer, onset in onsets if onset is not None]
    if grown or not _spread_is_upward(layers) or learned(subject):
        return grown
    limit = max(threshold * min(layer.lately for layer in layers), HUGE)
    return [
        (layer, min(change_point(layer.values > limit), len(layer.values) - 1))
        for layer in layers
        if layer.lately > limit
    ]


def _spread_is_upward(layers: list[Layer]) -> bool:
    """Whether the largest gradient is further above 1 than the smallest is below it, which makes it the odd one."""
    sizes = [layer.lately for layer in layers]
    return max(sizes) * min(sizes) > 1


def _layers(subject: Subject) -> list[Layer]:
    """One gradient for each layer, in network order, all measured in the same way."""
    tracks = [track for track in subject.tracks if track[0].direction == BACKWARD]
    tracks = [track for track in tracks if not track[0].of_output] or tracks
    layers: dict[str, Layer] = {}
    for track in tracks:
        finite = [norm for norm in track if math.isfinite(norm.value)]
        if finite and track[0].kind == tracks[0][0].kind:
            layer = Layer(finite, np.array([norm.value for norm in finite]))
            layers[layer.name] = max(layers.get(layer.name, layer), layer, key=lambda one: one.lately)
    return list(layers.values())


def _huge(subject: Subject, size: float, threshold: float) -> bool:
    """Whether a gradient is out of all proportion from the start. Targets in large units make it and the loss large."""
    if not subject.losses:
        return False
    loss = max(1.0, *(abs(curve.start) for curve in subject.losses))
    if size > threshold * HUGE * loss:
        return not learned(subject)
    return size > max(threshold * threshold, loss) and not learned(subject, 0.75)


def _explosion(subject: Subject, sizes: Floats, threshold: float, least_usual: float) -> int | None:
    """The index at which sizes start to grow to `threshold` times their opening level, for more than a moment."""
    opening = sizes[: max(len(sizes) // 10, 1)]
    if _huge(subject, median(opening), threshold):
        return 0
    usual = max(median(opening), least_usual)  # Leaving a plateau also multiplies a gradient, but to an ordinary size.
    high = sizes > threshold * usual
    lasting = high[:-2] & high[1:-1] & high[2:]
    if not (lasting.any() or (high[-1] and (len(sizes) < 50 or high[-2]))):
        return None
    first = int(lasting.argmax()) if lasting.any() else len(sizes) - 1
    logs = np.log(sizes[: first + 1].clip(min=usual * 1e-6))
    calm = logs[: max(int((logs > math.log(10 * usual)).argmax()), 1)]
    line = median(calm[len(calm) // 2 :]) + max(2 * noise(calm), math.log(2))
    return min(change_point(logs > line), first)


def _growth(sizes: Floats, onset: int, where: str) -> str:
    if not onset:
        return f"is {number(median(sizes[: max(len(sizes) // 10, 1)]), 2)} from the start. {TO_TAME}"
    return (
        f"grows from {number(median(sizes[onset // 2 : onset]), 2)} at {where} to {number(sizes.max(), 2)}. {TO_TAME}"
    )


def _faded_norm(subject: Subject, threshold: float) -> list[Finding]:
    """With no figures by layer: the whole gradient is gone while the loss is still high, so it has not converged."""
    if not subject.losses or not subject.gradient_norms or learned(subject):
        return []
    loss = subject.losses[0]
    final_loss = median(loss.values[-max(len(loss) // 10, 1) :])
    for curve in map(Curve, subject.gradient_norms):
        if len(curve) < 10:
            continue
        limit = threshold / 10 * max(curve.start, abs(final_loss))
        onset = change_point(curve.values < limit)
        final = median(curve.values[-max(len(curve) // 10, 3) :])
        if final < limit and onset < 0.9 * len(curve):
            message = (
                f"{curve.name} is down to {number(final, 2)} from {curve.at(onset)} on, while {loss.name} is still "
                f"{number(final_loss, 3)}. {TO_REVIVE}"
            )
            return [curve.finding(onset, "vanishing_gradient", "warning", message)]
    return []
