"""A series that still knows where in the file each of its points stood."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trainreport.tables.scalars import Ints, Series

MAX_STEP = 2.0**62
BAR, LAST_BATCH = "progress bar", "last batch"  # Labels of curves that a summary line would say better.


@dataclass(eq=False)
class Curve:
    series: Series
    rows: Ints  # Rising.
    label: str = ""  # The words around it, which become its variant if another series has its name.

    def take(self, picked: NDArray[np.bool_]) -> "Curve":
        return self if picked.all() else Curve(self.series.take(picked), self.rows[picked], self.label)
