"""Tells apart the curves of a console log that agree in name, split and unit."""

from dataclasses import replace

import numpy as np

from trainreport.parsing.curve import BAR, Curve
from trainreport.tables.names import split_and_metric
from trainreport.tables.scalars import REPEATED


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
