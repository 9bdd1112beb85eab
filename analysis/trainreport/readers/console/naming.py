"""Tells apart the curves of a console log that agree in name, split and unit: as other trainings, or as variants."""

import re
from dataclasses import replace

import numpy as np

from trainreport.parsing.curve import BAR, Curve
from trainreport.tables.names import role_of, split_and_metric
from trainreport.tables.scalars import REPEATED

_WORD_FOR_A_TRAINING = re.compile(r"(?i)\b(?:model|run|exp|experiment|method|optimizer|arch|config|variant)\b")


def by_training(curves: list[Curve]) -> dict[str, list[Curve]]:
    """Models that train side by side print the same lines, each under its own name. One training has no name.

    The parts of one model do so too, but they have no validation of their own.
    """
    losses = [one for one in curves if role_of(one.series.tag) == "loss" and not one.series.held_out]
    main = max(losses, key=lambda one: len(one.rows), default=None)
    twins = [one for one in losses if main and _key(one) == _key(main) and 2 * len(one.rows) > len(main.rows) > 2]
    labels = [one.label.split() for one in twins if not one.label.startswith(("rank ", BAR))]
    common = set.intersection(*map(set, labels)) if len(labels) > 1 else set()
    names = [[word for word in label if word not in common] for label in labels]
    if len(names) < 2 or not all(names):
        return {"": curves}
    groups: dict[str, list[Curve]] = {" ".join(name): [] for name in names}
    for curve in curves:
        said = set(curve.label.split())
        name = max(names, key=lambda name: len(name) * said.issuperset(name))  # Else the first.
        groups[" ".join(name)].append(curve)
    validated = all(any(one.series.held_out for one in group) for group in groups.values())
    is_several = len(groups) == len(names) and all(groups.values())
    return groups if is_several and (validated or _WORD_FOR_A_TRAINING.search(" ".join(common))) else {"": curves}


def told_apart(curves: list[Curve]) -> list[Curve]:
    """The longest keeps its name. The others get a variant, which joins their tag unless they are another rank's."""
    taken: dict[tuple, Curve] = {}
    for curve in sorted(curves, key=_claim_to_name):
        if (first := taken.get(_key(curve))) is not None:
            if np.array_equal(first.series.value, curve.series.value, equal_nan=True):
                curve.series.state[:] = REPEATED
            label, number = " ".join(word for word in curve.label.split() if word not in first.label.split()), 2
            curve.series = replace(curve.series, variant=label or "2")
            while _key(curve) in taken:
                number += 1
                curve.series.variant = f"{label} {number}".strip()
            taken[_key(curve)] = curve
            if not curve.label.startswith("rank "):
                curve.series.metric = curve.series.metric or split_and_metric(curve.series.tag)[1]
                curve.series.tag += f" ({curve.series.variant})"
        else:
            taken[_key(curve)] = curve
    return sorted(taken.values(), key=lambda curve: curve.rows[0])


def _key(curve: Curve) -> tuple:
    """A curve that names no split may yet turn out to be the training's."""
    series = curve.series
    return series.tag, series.split or "train", series.step_unit, series.variant


def _claim_to_name(curve: Curve) -> tuple[bool, bool, bool, int]:
    """Repeats come last, then lone closing scores, then progress bars."""
    return bool(curve.series.state.all()), len(curve.rows) == 1, curve.label == BAR, -len(curve.rows)
