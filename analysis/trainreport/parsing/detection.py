"""What the logs of object detectors share: per-class scores, and values that mean "not measured"."""

import re

import numpy as np

from trainreport.tables.scalars import PLACEHOLDER, Series

COCO_SCORES = ("AP", "AP50", "AP75", "APs", "APm", "APl", "ARmax1", "ARmax10", "ARmax100", "ARs", "ARm", "ARl")

_AVERAGE_PRECISION = re.compile(r"(?<![A-Za-z])(?:m?AP|AR)(?:max|[sml])?(?![A-Za-z])")


def mark_unmeasured(series: Series) -> None:
    """An average precision is NaN, or COCO's -1, where there was nothing to score. Neither is divergence."""
    if _AVERAGE_PRECISION.search(series.metric or series.tag):
        series.state[np.isnan(series.value) | (series.value == -1)] = PLACEHOLDER


def fraction(percent: float) -> float:
    """A percentage as a fraction, with the digits that were printed and no others.

    >>> fraction(1.1), 1.1 / 100
    (0.011, 0.011000000000000001)
    """
    return float(f"{percent / 100:.15g}")
