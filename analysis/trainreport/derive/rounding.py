"""Whether two lists of numbers are the same ones, where a log has rounded them or turned them into percent."""

import numpy as np
from numpy.typing import NDArray

from trainreport.tables.scalars import Floats

_SCALES = (1, 100, 0.01)  # Either side may be in percent.
_MOST_DIGITS = 7  # More than a 32-bit float holds.


def rounding_of(values: Floats) -> Floats:
    """How far each value may lie from the true one, given the decimals or digits that all of them are printed with.

    >>> rounding_of(np.array([0.5983, 12.31])).round(6).tolist()
    [5.2e-05, 0.005112]
    """
    with np.errstate(all="ignore"):
        size = np.abs(np.nan_to_num(values, posinf=0, neginf=0))
        magnitude = 10.0 ** np.floor(np.log10(np.where(size > 0, size, 1e-30)))
        return np.maximum(_last_place(size, 2), _last_place(size / magnitude, 2) * magnitude) * 0.51 + size * 1e-6


def _last_place(values: Floats, fewest: int) -> float:
    fits = (count for count in range(fewest, _MOST_DIGITS) if np.allclose(values.round(count), values, 1e-12, 0))
    return 10.0 ** -next(fits, 12)


def matching(one: Floats, other: Floats, tolerance: Floats) -> NDArray[np.bool_]:
    """Which values agree, at the scale at which most do. `tolerance` is the rounding of `other`."""
    with np.errstate(all="ignore"):
        # Not by `atol`, which NumPy 1.26 takes only as one number.
        near = (np.isclose(own, other, 0, 0, True) | (abs(own - other) <= tolerance) for own in np.outer(_SCALES, one))
        return max(near, key=np.count_nonzero)
