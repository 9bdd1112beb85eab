"""Which training checks run, and their thresholds. docs/checks.md says what each threshold measures."""

import difflib
import math
from typing import Any

from pydantic import field_validator

from trainreport.config.section import Section

THRESHOLDS: dict[str, float | None] = {
    "non_finite": None,
    "divergence": 0.3,
    "spike": 8,
    "no_progress": 0.03,
    "overfitting": 0.1,
    "collapse": 0.5,
    "vanishing_gradient": 1e-4,
    "exploding_gradient": 100,
    "frozen_weights": None,
    "crashed": None,
    "stalled": 5,
    "slowdown": 1.5,
    "best_not_saved": None,
}
"""Every kind of finding and its default threshold; None where there is nothing to tune."""


class CheckSettings(Section):
    # Kind -> false to turn it off, or a number for its threshold: {spike: 12, slowdown: false}. `false` turns all off.
    checks: dict[str, bool | float] = {}

    @field_validator("checks", mode="before")
    @classmethod
    def _known_checks(cls, given: Any) -> dict[str, bool | float]:
        if (switch := _switch(given)) is not None:
            return dict.fromkeys(THRESHOLDS, switch)
        if not isinstance(given, dict):
            raise ValueError("expected false, or kinds and their settings, such as {spike: 12, slowdown: false}")
        return {kind: _setting(str(kind), value) for kind, value in given.items()}

    def check_is_on(self, kind: str) -> bool:
        return self.checks.get(kind) is not False

    def check_threshold(self, kind: str) -> float:
        given = self.checks.get(kind, True)
        return (THRESHOLDS[kind] or math.nan) if isinstance(given, bool) else given


def _switch(value: Any) -> bool | None:
    """True or false, also as text: Snakemake passes the values of a nested `--config` that way."""
    return {"true": True, "on": True, "false": False, "off": False}.get(str(value).lower())


def _setting(kind: str, value: Any) -> bool | float:
    if kind not in THRESHOLDS:
        near = difflib.get_close_matches(kind.lower(), THRESHOLDS, n=1)
        hint = f"Did you mean '{near[0]}'?" if near else f"The checks are {', '.join(THRESHOLDS)}."
        raise ValueError(f"unknown check '{kind}'. {hint}")
    if (switch := _switch(value)) is not None:
        return switch
    if THRESHOLDS[kind] is None:
        raise ValueError(f"'{kind}' has no threshold; set it to true or false")
    try:
        threshold = float(value)  # YAML reads 1e-5 as text.
    except (TypeError, ValueError, OverflowError):
        threshold = math.nan
    if not 0 < threshold < math.inf:
        raise ValueError(f"'{kind}' takes false, or a threshold above 0 such as {THRESHOLDS[kind]:g}, not {value!r}")
    return threshold
