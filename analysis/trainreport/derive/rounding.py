"""Whether two lists of numbers are the same ones, where a log has rounded them or turned them into percent."""

import numpy as np
from numpy.typing import NDArray

from trainreport.tables.scalars import Floats

_SCALES = (1, 100, 0.01)  # Either side may be in percent.
_MOST_DIGITS = 7  # More than a 32-bit float holds.
_FEWEST_DIGITS = 2
_POWERS = 10.0 ** np.arange(_FEWEST_DIGITS, _MOST_DIGITS)[:, None]


def rounding_of(values: Floats) -> Floats:
    """How far each value may lie from the true one, given the decimals or digits that all of them are printed with.

    >>> rounding_of(np.array([0.5983, 12.31])).round(6).tolist()
    [5.2e-05, 0.005112]
    """
    with np.errstate(all="ignore"):
        size = np.where(np.isfinite(values), np.abs(values), 0)
        magnitude = 10.0 ** np.floor(np.log10(np.where(size > 0, size, 1e-30)))
        return np.maximum(_last_place(size), _last_place(size / magnitude) * magnitude) * 0.51 + size * 1e-6


def roughest_rounding(values: Floats) -> Floats:
    """No less than `rounding_of`, and far quicker. It rules out most pairs."""
    return np.fmax(np.abs(values), 1) * 0.52 / 10**_FEWEST_DIGITS


def _last_place(values: Floats) -> float:
    rounded = np.rint(values * _POWERS) / _POWERS
    fits = ((np.abs(rounded - values) <= 1e-12 * values) | (rounded == values)).all(axis=1)
    return 10.0 ** -(_FEWEST_DIGITS + int(fits.argmax()) if fits.any() else 12)


def matching(one: Floats, other: Floats, tolerance: Floats) -> NDArray[np.bool_]:
    """Which values agree, at the scale at which most do. `tolerance` is the rounding of `other`."""
    with np.errstate(all="ignore"):
        scaled = np.outer(_SCALES, one)
        near = (scaled == other) | (np.isnan(scaled) & np.isnan(other)) | (abs(scaled - other) <= tolerance)
    return near[near.sum(axis=1).argmax()]
