"""One metric in several files (events, CSV, console, other ranks) stays live only in the most exact of them."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trainreport.derive.restarts import WRITER
from trainreport.derive.rounding import matching, rounding_of
from trainreport.tables.names import is_quality, metric_key
from trainreport.tables.run import Run
from trainreport.tables.scalars import LIVE, PLACEHOLDER, REPEATED, Floats, Series
from trainreport.tables.vocabulary import HELD_OUT

_AGREEMENT = 0.8  # The share of compared points that must match for two series to be one.
_MOST_OF_A_LENGTH = 50  # Series of one length to compare by value alone.
_SCALES = (1, 100, 0.01)  # Either side may be in percent.
_NEARLY_ALL = 0.9
_MUCH_DENSER = 2  # A rougher file with this many times the points has something to add, and stays.


class Stream(NamedTuple):
    """The series of one log, or of several that resume one another."""

    medium: str
    series: list[Series]
    rank: int = 0


def borrow_epochs(streams: list[Stream]) -> None:
    """Where a console log repeats an event series point for point, its epochs hold for those events too."""
    for exact, rough in _pairs(streams):
        may_borrow = len(exact) == len(rough) > 1 and not np.isnan(rough.epoch).all() and np.isnan(exact.epoch).all()
        if may_borrow and _agree(exact.value, rough.value):
            exact.epoch = rough.epoch.copy()


def mark_repeats(streams: list[Stream]) -> None:
    """The streams come most exact first."""
    for exact, rough in _pairs(streams):
        if all(np.count_nonzero(one.state) < len(one.state) for one in (rough, exact)):  # Both have live rows.
            kept, candidate = exact.live(), rough.live()
            repeated = _repeated(kept, candidate)
            # A tracker's values are as exact, so there a single point more counts.
            goes_on = rough.medium == "tracker" and len(candidate) > len(kept)
            if repeated.any() and (goes_on or repeated.mean() < _NEARLY_ALL) and _repeated(candidate, kept).all():
                # The exact file is damaged or cut short. One whole curve serves better than two parts.
                _mark(exact, np.ones(len(kept), bool))
            else:
                _mark(rough, repeated)


def _mark(series: Series, repeated: np.ndarray) -> None:
    """`repeated` has a flag for each live row."""
    series.state[np.flatnonzero(series.state == LIVE)[repeated]] = REPEATED
    if repeated.all():
        series.state[series.state == PLACEHOLDER] = REPEATED


def _pairs(streams: list[Stream]) -> Iterator[tuple[Series, Series]]:
    """Each series with the earlier ones that it may repeat: of its metric, or else of its length."""
    if len(streams) == 1 and not any(series.variant.startswith(WRITER) for series in streams[0].series):
        return
    earlier: dict[str | int, list[tuple[Stream, Series]]] = defaultdict(list)
    for stream in streams:
        for series in stream.series:
            name = metric_key(series.metric)
            candidates = [other for origin, other in earlier[name] if _may_repeat(stream, series, origin, other)]
            candidates += [
                other
                for origin, other in earlier[len(series)][:_MOST_OF_A_LENGTH]
                if origin.medium != stream.medium and metric_key(other.metric) != name
            ]
            yield from ((other, series) for other in candidates if _may_share_split(series, other))
            earlier[name].append((stream, series))
            if len(series) > 2:
                earlier[len(series)].append((stream, series))


def _may_share_split(one: Series, other: Series) -> bool:
    """A text log's "test" is read as val where it holds out nothing else, so those two may be one."""
    return None in (one.split, other.split) or (one.split == "train") == (other.split == "train")


def _may_repeat(stream: Stream, series: Series, origin: Stream, other: Series) -> bool:
    if (
        stream.medium == "events" and stream.rank == origin.rank
    ):  # Other event folders hold other splits, or other keys of `add_scalars`.
        return origin is stream and series.tag == other.tag and series.variant.startswith(WRITER)
    return origin is not stream


def _repeated(exact: Series, rough: Series) -> np.ndarray:
    none = np.zeros(len(rough), bool)
    same_name = metric_key(exact.metric) == metric_key(rough.metric)
    if (
        len(exact) == len(rough)
        and (same_name or (rough.value != rough.value[0]).any())
        and _agree(exact.value, rough.value)
    ):
        return ~none
    if not same_name or rough.variant.startswith(WRITER) or len(rough) > _MUCH_DENSER * len(exact):
        return none
    if exact.step_unit == rough.step_unit != "line" and exact.variant == rough.variant and exact.split == rough.split:
        # The same measure on the same counter, even if printed as a running mean or counted from 1.
        return (rough.step >= exact.step.min() - 1) & (rough.step <= exact.step.max() + 1)
    if rough.step_unit in ("line", "sample") and exact.split == rough.split and len(exact) >= len(rough):
        return ~none  # It has no counter to compare by, and nothing to add.
    for ours, theirs in ((exact.epoch, rough.epoch), (exact.step, rough.step), (exact.step + 1, rough.step)):
        order = np.argsort(ours, kind="stable")
        nearest = order[np.searchsorted(ours[order], theirs - 1e-6).clip(max=len(ours) - 1)]
        met = np.isclose(ours[nearest], theirs, rtol=0, atol=1e-6)
        if met.any() and _agree(exact.value[nearest[met]], rough.value[met]):
            return (theirs >= ours[order[0]]) & (theirs <= np.nanmax(ours)) | met
    return np.arange(len(rough)) < _sampled(exact.value, rough.value)


def _sampled(exact: Floats, rough: Floats) -> int:
    """How many of its first values are every so many of the exact ones, as when each epoch prints its last batch."""
    for stride in {len(exact) // count or 1 for count in (len(rough), len(rough) + 1, max(len(rough) - 1, 1))}:
        for picked in (exact[stride - 1 :: stride], exact[::stride]):
            length = min(len(picked), len(rough))
            if len(set(rough[:length].tolist())) > 2 and _agree(picked[:length], rough[:length]):
                return length
    return 0


def _agree(exact: Floats, rough: Floats) -> bool:
    """Whether `rough` is `exact` as someone might print it: rounded, and perhaps in percent."""
    if not any(_may_match(float(exact[at]), float(rough[at])) for at in (0, len(exact) // 2, -1)):
        return False  # Nearly all pairs end here, cheaply.
    exact, rough = (values[:: max(len(values) // 200, 1)] for values in (exact, rough))
    if (exact == rough).all():
        return True
    tolerance = np.maximum(rounding_of(rough), 1e-4 * np.abs(np.nan_to_num(rough)))
    return bool(matching(exact, rough, tolerance).mean() >= _AGREEMENT)


def _may_match(exact: float, rough: float) -> bool:
    return math.isnan(exact) or any(math.isclose(exact * scale, rough, rel_tol=6e-3, abs_tol=6e-3) for scale in _SCALES)


def mark_closing_reruns(run: Run) -> None:
    """Scripts load the best checkpoint after training and evaluate it again, which is logged at the last step."""
    for series in (one for one in run.series if one.split in HELD_OUT and is_quality(one.metric) and len(one) > 2):
        rows = np.flatnonzero(series.state == LIVE)
        if len(rows) > 2 and series.step[rows[-1]] == series.step[rows[-2]] != series.step[rows[-3]]:
            last, earlier = series.value[rows[-1]], series.value[rows[:-1]]
            # Ultralytics scores the weights in half precision then, so the value may differ a little.
            if np.isclose(earlier, last, rtol=2e-3, atol=0).any():
                series.state[rows[-1]] = REPEATED
