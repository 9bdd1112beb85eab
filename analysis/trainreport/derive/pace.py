"""How often a run logs, and when it last did."""

import math
from dataclasses import dataclass

import numpy as np

from trainreport.tables.run import Run

LEAST_PATIENCE = 600  # Seconds. Writers flush every two minutes, and a first validation can outlast any gap so far.
_PACE_POINTS = 2000
_ZONE_STEP = 900  # Time zones differ by whole quarters of an hour,
_ZONE_RANGE = 26 * 3600  # and by no more than this.


@dataclass
class Pace:
    """Seconds between logged points."""

    usual: float
    longest: float  # Validation and saving included; the wait before a resume left out.
    points: int


def pace_of(run: Run) -> Pace:
    """The pace of the most often logged series, lately."""
    timed = [series for series in run.series if len(series) and math.isfinite(series.wall_time[-1])]
    if not timed:
        return Pace(0, 0, 0)
    series = max(timed, key=len)
    gaps = np.diff(series.wall_time[series.source_starts[-1] :])
    gaps = gaps[gaps > 0]
    if not len(gaps):
        return Pace(0, 0, 0)
    # One very long gap is a pause or a resume within the file. A gap that comes twice is part of the routine.
    second, first = np.partition(gaps, -2)[-2:] if len(gaps) > 1 else (gaps[0], gaps[0])
    return Pace(float(np.median(gaps[-_PACE_POINTS:])), float(min(first, max(2 * second, LEAST_PATIENCE))), len(gaps))


def last_logged(run: Run) -> float | None:
    """`run.ended` on this machine's clock.

    A text log gives local time with no zone. Where its file was last written a zone's difference from its last line,
    that is the difference. The date of a copy rarely is.
    """
    timed = [one for one in run.series if len(one) and one.wall_time[-1] == run.ended]
    file = next((one for one in run.files if timed and one.path == timed[0].sources[-1]), None)
    if run.ended is None or file is None or run.has_utc_times:
        return run.ended
    gap = file.modified - run.ended
    shift = round(gap / _ZONE_STEP) * _ZONE_STEP
    return run.ended + shift if abs(shift) <= _ZONE_RANGE and -5 <= gap - shift <= 60 else run.ended
