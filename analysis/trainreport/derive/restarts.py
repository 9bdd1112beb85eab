"""Tells a restart, which makes the old tail obsolete, from the other reasons for a step to go back.

A job killed at step 900 and resumed from step 600 logs 600 onwards again: its first 600-900 is marked REWRITTEN.
A tag is rewritten only by its own later points, unless its writer declares the restart.
These go back too, and all stay live:

- a stray: one step logged out of turn, such as a test of the best checkpoint;
- evaluations of several checkpoints, in any order;
- writers that run at the same time, in files of their own or mixed in one;
- a counter that starts again at every epoch.

A return to the very start is mostly a new training, which `parsing.trainings` has already made a log of its own.
"""

import itertools
import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trainreport.parsing.trainings import goes_round, returns_in
from trainreport.tables.decisions import Decision
from trainreport.tables.media import Histogram, Image
from trainreport.tables.numbers import plural
from trainreport.tables.run import Run
from trainreport.tables.scalars import LIVE, REWRITTEN, Restart, Series
from trainreport.tables.vocabulary import HELD_OUT

WRITER = "writer "
"""How the variant of a series begins that is one of several written at the same time."""

_FEWEST_HABITUAL = 3  # Steps that go back this often in one file may be a habit of the writer,
_HABITUAL_OVERLAP = 1 / 3  # if that would rewrite this share of the file's points,
_HABITUAL_RATE = 0.1  # or happens at this share of them.


def mark_restarts(run: Run) -> None:
    declared = [restart for restart in run.restarts if restart.declared_at is not None]
    run.restarts = [restart for restart in run.restarts if restart.declared_at is None]
    _mark_returns(run)
    for restart in declared:
        _purge(run, restart)
    for restart in run.restarts:
        rule = "declared by the writer" if restart.declared_at else "steps go back and carry on"
        place = f"{restart.step_unit} {restart.step:,}" + " as logged" * (restart.step_unit == "epoch")
        reason = f"it went on from {place}, which rewrote {plural(restart.hidden, 'point')}"
        run.decisions.append(Decision("restart", rule, reason, restart.source))


def _purge(run: Run, restart: Restart) -> None:
    """`purge_step` drops all that its writer logged from that step on, even a tag that is not logged there again."""
    folder, time = posixpath.dirname(restart.source), restart.declared_at or 0
    for series in run.series:
        if series.step_unit == "step" and posixpath.dirname(series.source) == folder and "tfevents" in series.source:
            purged = (series.step >= restart.step) & (series.wall_time < time) & (series.state == LIVE)
            # A session that begins where the last one ended says so too, and the last one's final points stand.
            if purged.any() and series.step[purged].max() > restart.step:
                series.state[purged] = REWRITTEN
                restart.tags.append(series.tag)
                restart.hidden += int(purged.sum())
    if seen := next((known for known in run.restarts if known.source == restart.source), None):
        seen.tags, seen.hidden, seen.declared_at = seen.tags + restart.tags, seen.hidden + restart.hidden, time
    elif restart.hidden:
        run.restarts.append(restart)


def _mark_returns(run: Run) -> None:
    rows = _agreed_rows(run.series)
    relaunches = {
        _source_at(series, row)
        for series, found in zip(run.series, rows, strict=True)
        for row in found
        if row in series.source_starts
    }
    restarts: dict[tuple[str, str, int], Restart] = {}
    for series, found in zip(run.series, rows, strict=True):
        if not (found or relaunches):
            continue
        # A file that restarts one tag is a relaunch, so a lone point of another tag there is no stray.
        every = sorted({*found, *(row for row in _file_turns(series) if _source_at(series, row) in relaunches)})
        counts: dict[str, int] = defaultdict(int)
        for row, hidden in zip(every, _rewrite(series, every), strict=True):
            if not hidden and row not in found:
                continue  # Such as the placeholder that Lightning logs at step 0 of every launch.
            source, step = _source_at(series, row), int(series.step[row])
            counts[source] += 1
            restart = restarts.setdefault(
                (source, series.step_unit, counts[source]), Restart(step, series.step_unit, source)
            )
            restart.step, restart.hidden = min(restart.step, step), restart.hidden + hidden
            restart.tags.append(series.tag)
    run.restarts = [*restarts.values(), *(known for known in run.restarts if known.source not in relaunches)]
    _mark_snapshots(run.histograms)
    _mark_snapshots(run.images)


def _agreed_rows(series: list[Series]) -> list[list[int]]:
    """The rows at which each series restarts. A sparse one alone can mislead, so the others of its file count too."""
    rows = [_restart_rows(one) for one in series]
    shown: Counter[str] = Counter()  # The most restarts that one series shows in each file.
    for one, found in zip(series, rows, strict=True):
        if found and not _is_out_of_order(one):
            shown |= Counter(_source_at(one, row) for row in found)
    return [
        [row for row in _restart_rows(one, shown) if shown[_source_at(one, row)]] if shown else [] for one in series
    ]


def _is_out_of_order(series: Series) -> bool:
    """Checkpoints are often evaluated in the order of their names: 100, 20, 40."""
    return series.split in HELD_OUT and len(np.unique(series.step)) == len(series)


def drop_repeated_restarts(run: Run) -> None:
    """A restart that shows only in series which another file repeats is that file's restart, seen once more."""
    if not run.restarts:
        return
    live = {(series.tag, source) for series in run.series if (series.state == LIVE).any() for source in series.sources}
    kept = [restart for restart in run.restarts if any((tag, restart.source) in live for tag in restart.tags)]
    run.restarts = kept or run.restarts


def _source_at(series: Series, row: int) -> str:
    return series.sources[int(np.searchsorted(series.source_starts, row, "right")) - 1]


def _file_turns(series: Series) -> list[int]:
    """The first rows of files that begin at or before the step where the file before ended."""
    return [
        row for row in series.source_starts[1:] if 0 < row < len(series) and series.step[row] <= series.step[row - 1]
    ]


def _pieces(series: Series) -> list[slice]:
    bounds = [*series.source_starts, len(series)]
    return [slice(start, end) for start, end in itertools.pairwise(bounds) if end > start]


def lanes_of(series: Series) -> list[Series]:
    """The series, or one for each writer if several files logged it at the same time."""
    if not _file_turns(series):
        return [series]
    lanes: list[list[slice]] = []
    for piece in _pieces(series):
        lane = next((lane for lane in lanes if not _concurrent(series, lane[-1], piece)), None)
        if lane is None:
            lanes.append(lane := [])
        lane.append(piece)
    if len(lanes) == 1:
        return [series]
    return [
        replace(series.take(np.r_[tuple(lane)]), variant=f"{WRITER}{number} {series.variant}".strip())
        for number, lane in enumerate(lanes, 1)
    ]


def _concurrent(series: Series, earlier: slice, later: slice) -> bool:
    times, steps, new_steps = series.wall_time, series.step[earlier], series.step[later]
    if min(len(steps), len(new_steps)) < 2 or not (
        times[later.start] < times[earlier.stop - 1] and new_steps[0] < steps.max()
    ):
        return False
    # Clocks differ between hosts, so overlapping times alone do not rule out a resume from the middle.
    return bool(new_steps[0] <= steps[1] or not np.isin(new_steps[:100], steps).any())


def _restart_rows(series: Series, shown: Counter[str] | None = None) -> list[int]:
    """Going back is no habit where a file is `shown` to have restarted as often."""
    step = series.step
    falls, turns = step[1:] < step[:-1], _file_turns(series)
    if not np.count_nonzero(falls) and not turns:
        return []
    drops, changes = np.flatnonzero(falls) + 1, np.flatnonzero(step[1:] != step[:-1]) + 1
    rows: list[int] = []
    for piece in _pieces(series):
        inner = drops[(drops > piece.start) & (drops < piece.stop)]
        explained = shown is not None and len(inner) <= shown[_source_at(series, piece.start)]
        if not explained and (_is_habit(step[piece], inner - piece.start) or _counts_within_epochs(series, piece)):
            inner = inner[:0]
        for row in [piece.start] * (piece.start in turns) + inner.tolist():
            following = changes[np.searchsorted(changes, row, "right") :][:2]
            if _goes_on(step, row, following[following < piece.stop].tolist(), opens_file=row == piece.start):
                rows.append(row)
    return rows


def _goes_on(step: np.ndarray, row: int, following: list[int], *, opens_file: bool) -> bool:
    """A restart goes on from where it landed. After a stray the log ends, or jumps back to where it was."""
    if not following or step[following[0]] < step[row]:
        return False
    strides = np.diff(step[[row, *following]])
    return bool(opens_file or step[following[0]] <= step[row - 1] or (len(strides) > 1 and strides[0] <= strides[1]))


def _is_habit(step: np.ndarray, drops: np.ndarray) -> bool:
    if len(drops) < _FEWEST_HABITUAL:
        return False
    overlap = (step >= _floors(step, drops)).mean()
    return bool(overlap >= _HABITUAL_OVERLAP or len(drops) >= _HABITUAL_RATE * len(step))


def _counts_within_epochs(series: Series, piece: slice) -> bool:
    step = series.step[piece]
    return len(returns := returns_in(step)) > 1 and goes_round(step, series.value[piece], returns)


def _floors(step: np.ndarray, rows: Sequence[int] | np.ndarray) -> np.ndarray:
    """For each row, the lowest step that any of the later restarts went back to."""
    lowest = np.minimum.accumulate(np.append(step[rows], np.iinfo(np.int64).max)[::-1])[::-1]
    return lowest.repeat(np.diff([0, *rows, len(step)]))


def _rewrite(series: Series, rows: list[int]) -> list[int]:
    """Mark what the restarts at these rows rewrote. Returns how many points that is before each of them."""
    if not rows:
        return []
    rewritten = (series.step >= _floors(series.step, rows)) & (series.state == LIVE)
    rewritten[rows[-1] :] = False
    series.state[rewritten] = REWRITTEN
    return np.diff(np.cumsum(rewritten)[np.array(rows) - 1], prepend=0).tolist()


def _mark_snapshots(snapshots: Sequence[Histogram] | Sequence[Image]) -> None:
    """The same rule for histograms and images, through a series with a point for each."""
    tags = defaultdict(list)
    for snapshot in snapshots:
        if not snapshot.superseded and not math.isnan(snapshot.wall_time):  # With no time, it has no place in a log.
            tags[snapshot.tag, snapshot.split].append(snapshot)
    for (tag, _), rows in tags.items():
        steps = [row.step for row in rows]
        # A picture that is a file by itself begins no launch.
        files = [row.source if getattr(row, "offset", 1) else "" for row in rows]
        starts = [at for at, file in enumerate(files) if at == 0 or file != files[at - 1]]
        series = Series.of(tag, "", steps, np.arange(len(rows)), wall_time=[row.wall_time for row in rows])
        series.sources, series.source_starts = [rows[at].source for at in starts], starts
        for lane in lanes_of(series):
            _rewrite(lane, _restart_rows(lane))
            for at in lane.value[lane.state == REWRITTEN].astype(int).tolist():
                rows[at].superseded = True
