"""One cause gives one finding: drops the findings that another explains."""

from dataclasses import replace

from trainreport.tables.findings import Finding
from trainreport.tables.run import Run

# When an effect may start, as shares of the run before (-) and after (+) the start of its cause.
ALWAYS = (-1.0, 1.0)
FROM_THEN_ON = (-0.05, 1.0)
TOGETHER = (-0.05, 0.05)

_AFTERMATH = dict.fromkeys(
    ("spike", "overfitting", "collapse", "vanishing_gradient", "exploding_gradient", "frozen_weights", "slowdown"),
    FROM_THEN_ON,
)

# Cause and severity -> the effects that it explains. Causes are applied in this order.
EXPLAINS: dict[tuple[str, str], dict[str, tuple[float, float]]] = {
    ("non_finite", "warning"): {"spike": TOGETHER, "exploding_gradient": TOGETHER},
    ("divergence", "error"): _AFTERMATH | {"no_progress": ALWAYS},
    ("exploding_gradient", "warning"): {"divergence": FROM_THEN_ON, "spike": (0.05, 1.0)}
    | dict.fromkeys(("vanishing_gradient", "no_progress"), ALWAYS),
    ("non_finite", "error"): _AFTERMATH | dict.fromkeys(("divergence", "exploding_gradient", "no_progress"), ALWAYS),
    ("vanishing_gradient", "warning"): {"no_progress": ALWAYS, "frozen_weights": ALWAYS},
    ("frozen_weights", "warning"): {"no_progress": ALWAYS},
    ("no_progress", "warning"): {"overfitting": ALWAYS},
    ("spike", "warning"): {"exploding_gradient": TOGETHER},
}

_WORTH_TELLING = {"divergence": "The loss diverges", "exploding_gradient": "Gradients explode"}


def root_causes(findings: list[Finding], run: Run) -> list[Finding]:
    kept = findings
    for key, windows in EXPLAINS.items():
        for cause in [finding for finding in kept if (finding.kind, finding.severity) == key]:
            effects = [one for one in kept if one.kind in windows and _within(windows[one.kind], cause, one, run)]
            if cause.kind == "non_finite" and run.ending and run.ending.cause == "nan":
                effects += [one for one in kept if one.kind == "crashed"]
            kept = [_with_effects(one, effects, run) if one is cause else one for one in kept if one not in effects]
    return kept


def _within(window: tuple[float, float], cause: Finding, effect: Finding, run: Run) -> bool:
    return window[0] <= _share_of_run(effect, run) - _share_of_run(cause, run) <= window[1]


def _with_effects(cause: Finding, effects: list[Finding], run: Run) -> Finding:
    """The cause, also telling of its graver effects, and as severe as the worst of them."""
    told = "".join(
        f" {_WORTH_TELLING[effect.kind]} from {run.place(effect.step_unit, effect.step)} on."
        for effect in effects
        if effect.kind in _WORTH_TELLING
    )
    severity = "error" if any(effect.severity == "error" for effect in effects) else cause.severity
    return replace(cause, message=cause.message.replace(". ", f".{told} ", 1), severity=severity)


def _share_of_run(finding: Finding, run: Run) -> float:
    """How far into the run it starts, from 0 to 1, so that findings counted in steps and in epochs compare."""
    own = [one.step for one in run.series if len(one) and (one.tag, one.step_unit) == (finding.tag, finding.step_unit)]
    ends = [int(step) for steps in own for step in steps[[0, -1]]] or [
        one.step for one in run.norms[:1] + run.norms[-1:]
    ]
    first, last = min(ends, default=0), max(ends, default=0)
    if first <= last / 4:  # Tags are first logged at different steps of one start. Only a resumed log starts late.
        first = min(first, 0)
    if finding.step is None or first == last:
        return 0.0
    return min(max((finding.step - first) / (last - first), 0.0), 1.0)
