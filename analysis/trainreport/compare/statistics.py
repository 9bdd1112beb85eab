"""The confidence interval of a difference between two small samples."""

import math
from collections.abc import Sequence

import numpy as np

CONFIDENCE = 0.95
MOST_SEEDS = 1000
_POWER = 0.8


def corrected(candidates: int) -> float:
    """Bonferroni's confidence for each of so many intervals. Unlike Dunnett's, it needs no equal spreads."""
    return 1 - (1 - CONFIDENCE) / candidates


def difference_interval(
    baseline: Sequence[float], candidate: Sequence[float], confidence: float = CONFIDENCE
) -> tuple[float, float] | None:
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
    margin = max(math.sqrt(variance) * t.ppf((1 + confidence) / 2, freedom) for variance, freedom in errors)
    difference = float(np.mean(candidate) - np.mean(baseline))
    return difference - float(margin), difference + float(margin)


def seeds_needed(difference: float, deviations: Sequence[float], confidence: float = CONFIDENCE) -> int:
    """The runs a side with which a true difference of this size is found four times in five. At most MOST_SEEDS.

    `deviations` are those of the two sides, or of the one that has any.

    >>> seeds_needed(1, [1, 1]), seeds_needed(0.5, [1])
    (17, 64)
    """
    from scipy.stats import t

    sizes, variances = np.arange(2, MOST_SEEDS), np.square([deviations[0], deviations[-1]])
    freedom = (sizes - 1) / ((variances / variances.sum()) ** 2).sum()  # Welch's.
    quantiles = t.ppf((1 + confidence) / 2, freedom) + t.ppf(_POWER, freedom)
    enough = sizes[quantiles * np.sqrt(variances.sum() / sizes) <= abs(difference)]
    return int(enough[0]) if len(enough) else MOST_SEEDS
