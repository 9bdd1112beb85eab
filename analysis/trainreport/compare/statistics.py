"""The confidence interval of a difference between two small samples."""

import math
from collections.abc import Sequence

import numpy as np

CONFIDENCE = 0.95


def difference_interval(baseline: Sequence[float], candidate: Sequence[float]) -> tuple[float, float] | None:
    """For the candidate's mean less the baseline's. None if a side has one run, or no spread can be seen.

    It is the wider of Student's and Welch's intervals. Student's is exact for equal settings, whatever the numbers of
    seeds; Welch's alone is too narrow for two seeds against many. Welch's covers a side that is noisier than the other.
    """
    from scipy.stats import t

    sizes = np.array([len(baseline), len(candidate)])
    squares = np.array([np.var(side) * len(side) if np.ptp(side) else 0.0 for side in (baseline, candidate)])
    if sizes.min() < 2 or not 0 < squares.sum() < math.inf:
        return None
    pooled, parts = squares.sum() / (sizes.sum() - 2), squares / (sizes - 1) / sizes
    errors = [  # Each a squared standard error and its degrees of freedom.
        (pooled * (1 / sizes).sum(), sizes.sum() - 2),
        (parts.sum(), 1 / ((parts / parts.sum()) ** 2 / (sizes - 1)).sum()),
    ]
    margin = max(math.sqrt(variance) * t.ppf((1 + CONFIDENCE) / 2, freedom) for variance, freedom in errors)
    difference = float(np.mean(candidate) - np.mean(baseline))
    return difference - float(margin), difference + float(margin)
