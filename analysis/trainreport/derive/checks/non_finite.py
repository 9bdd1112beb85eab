"""NaN or Inf in a loss, a weight or a gradient."""

import math

import numpy as np

from trainreport.derive.checks.curve import finding_on, name_of, place
from trainreport.derive.checks.layers import finding_at, what_is
from trainreport.derive.checks.subject import Subject, check
from trainreport.derive.graphs.order import first_non_finite
from trainreport.derive.graphs.tags import parse_tag
from trainreport.frameworks import framework_of
from trainreport.tables.findings import Finding
from trainreport.tables.graphs import BACKWARD, Norm
from trainreport.tables.names import words
from trainreport.tables.numbers import count, number
from trainreport.tables.run import Ruin, Run
from trainreport.tables.scalars import Series
from trainreport.tables.vocabulary import HELD_OUT

ADVICE = "Lower the learning rate, look for a log or a division of zero, and check the inputs there."
_MIXED_PRECISION = {"fp", "amp", "scaler"}


@check
def non_finite(subject: Subject, _: float) -> list[Finding]:
    """One finding, at the first sign. NaN spreads to everything, so the later signs say nothing new."""
    if (ruin := subject.run.ruin) and ruin.shown_by:
        return [_behind_zeros(subject.run, ruin)]
    faulty = _faulty_losses(subject) or _faulty_norms(subject)
    layer = _first_bad_layer(subject)
    if not faulty:
        return [_in_layer(subject.run, layer)] if layer else []
    series = min(faulty, key=lambda one: (np.isfinite(one.value[-1]), -len(one), _first_bad(one)))
    last_good_step = series.step[max(_first_bad(series) - 1, 0)]
    if layer and layer.step_unit == series.step_unit and layer.step < last_good_step:
        return [_in_layer(subject.run, layer)]
    return [_in_series(subject.run, series, layer)]


def _faulty_losses(subject: Subject) -> list[Series]:
    """Training losses if any, else held-out ones. Where no name says "loss", any curve that turned bad for good."""
    losses = subject.live("loss") or subject.live("error")
    if not losses:
        others = subject.live("other")
        return [one for one in others if math.isfinite(one.value[0]) and not any(map(math.isfinite, one.value[-2:]))]
    faulty = [one for one in losses if _has_fault(one)]
    return [one for one in faulty if one.split not in HELD_OUT] or faulty


def _faulty_norms(subject: Subject) -> list[Series]:
    """Those of the whole model. A layer's own norms are in `run.norms`."""
    whole = [one for one in subject.live("norm") if _has_fault(one) and parse_tag(one.tag) is None]
    return [one for one in whole if not _skipped_steps(subject, one)]


def _has_fault(series: Series) -> bool:
    """Held-out NaNs that come at even intervals between real values mean "not validated this time"."""
    finite = np.isfinite(series.value)
    if finite.all():
        return False
    measured = np.flatnonzero(finite)
    if series.split not in HELD_OUT or not len(measured) or np.isinf(series.value).any():
        return True
    gaps = np.diff(measured, prepend=-1)
    period = gaps.max()
    return bool(period < 2 or (gaps[1:-1] != period).any() or len(series) - measured[-1] > period or len(measured) < 2)


def _skipped_steps(subject: Subject, gradient: Series) -> bool:
    """Whether these are the overflows that mixed precision provokes on purpose, and survives by skipping the step."""
    bad = ~np.isfinite(gradient.value)
    if bad[-3:].all():
        return False
    late_nan = np.isnan(gradient.value[max(len(gradient) // 20, 3) :]).any()
    return not late_nan or _uses_loss_scaling(subject)


def _uses_loss_scaling(subject: Subject) -> bool:
    run = subject.run
    settings = (one for one in run.hparams if one.value not in ("False", "None", "0"))
    return (
        any({"scale", "scaler"}.intersection(words(series.tag)) for series in run.series)
        or any(_MIXED_PRECISION.intersection(words(f"{one.name} {one.value[:40]}")) for one in settings)
        or framework_of(run.framework).scales_loss
    )


def _first_bad_layer(subject: Subject) -> Norm | None:
    """Gradients that are finite again by the last snapshot were skipped steps, and did no harm."""
    norms = subject.run.norms
    bad = [norm for norm in norms if not math.isfinite(norm.value)]
    if not bad:
        return None
    lasting = bad[-1].step == norms[-1].step
    return first_non_finite(bad if lasting else [norm for norm in bad if norm.direction != BACKWARD])


def _first_bad(series: Series) -> int:
    """The row at which the values turn bad for good, or else the first bad row."""
    finite = np.isfinite(series.value)
    if finite[-1] or not finite.any():
        return int(finite.argmin())
    return len(finite) - int(finite[::-1].argmax())


def _in_series(run: Run, series: Series, layer: Norm | None) -> Finding:
    finite = np.isfinite(series.value)
    row = int(finite.argmin())
    bad, step = int((~finite).sum()), int(series.step[row])
    if finite[-1]:
        outcome = f", in {count(bad)} of its {count(len(series))} values; the last is finite"
    elif bad == len(series) - row:
        outcome = " and stayed so" if bad > 1 else ", its last value"
    else:
        outcome = f", and for good at {place(series, series.step[_first_bad(series)])}"
    before = f" went from {number(series.value[row - 1], 3)} to" if row else " was"
    message = f"{name_of(series)}{before} {number(series.value[row])} at {place(series, step)}{outcome}."
    if layer:
        message += f" Among the layers it shows first in {what_is(layer)}, at {run.place(layer.step_unit, layer.step)}."
    return finding_on(series, step, "non_finite", "warning" if finite[-1] else "error", f"{message} {ADVICE}")


def _behind_zeros(run: Run, ruin: Ruin) -> Finding:
    message = (
        f"{ruin.tag} is logged as 0 from {run.place(ruin.step_unit, ruin.step)} on, while {ruin.shown_by} is NaN. "
        f"The zeros stand for NaN, and the weights saved since are of no use. {ADVICE}"
    )
    return Finding("non_finite", "error", ruin.tag, ruin.step, message, ruin.split, ruin.step_unit)


def _in_layer(run: Run, layer: Norm) -> Finding:
    message = f"{number(layer.value)} first appears in {what_is(layer)}, at {run.place(layer.step_unit, layer.step)}."
    return finding_at(layer, "non_finite", "error", f"{message} {ADVICE}")
