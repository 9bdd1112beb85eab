"""`reader: tbparse`: the scalars from an independent reader's own frames, to check ours against."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from trainreport.discovery.files import File
from trainreport.discovery.remote import is_remote
from trainreport.errors import InputError
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log
from trainreport.tables.scalars import Series

_POINT = ["tag", "step", "wall_time"]


def replace_scalars(log: Log, files: Sequence[File]) -> None:
    """Put tbparse's scalars in place of the log's own, whose tags say which of its tensors are scalars."""
    frames = []
    for file in files:
        if is_remote(file.location):
            raise InputError(f"{file.path}: 'reader: tbparse' reads local files only")
        if own := _own_points(log, file):
            frames.append(_checked(pd.concat(own, ignore_index=True), log, file))
    pieces: dict[str, list[Series]] = {series.tag: [] for series in log.series}
    for frame in frames:
        for (tag, source), rows in frame.groupby(["tag", "source"], sort=False):
            piece = Series.of(str(tag), str(source), rows["step"], rows["value"], wall_time=rows["wall_time"])
            pieces.setdefault(piece.tag, []).append(piece)
    log.reader, log.series = "tbparse", [Series.joined(found) for found in pieces.values() if found]


def _own_points(log: Log, file: File) -> list[pd.DataFrame]:
    return [
        pd.DataFrame({"tag": one.tag, "step": one.step, "wall_time": one.wall_time, "value": one.value})[start:end]
        for one in log.series
        for source, (start, end) in zip(one.sources, pairwise([*one.source_starts, len(one)]), strict=True)
        if source == file.path
    ]


def _their_points(file: File, ours: pd.DataFrame, log: Log) -> pd.DataFrame:
    from tbparse import SummaryReader  # It imports TensorFlow where that is installed.

    frames: list[pd.DataFrame] = []
    for kind in ("scalars", "tensors"):
        if kind == "scalars" or sum(map(len, frames)) < len(ours):
            try:
                frame = getattr(SummaryReader(file.location, extra_columns={"wall_time"}, event_types={kind}), kind)
            except Exception as error:  # As on a tensor of half floats.
                cause = f"tbparse cannot read its {kind} ({type(error).__name__}: {error})"
                log.problems.append(Problem(file.path, f"{cause}, so the built-in reader's points stand"))
                return ours
            if len(frame):
                frames.append(frame if kind == "scalars" else frame[frame["tag"].isin(ours["tag"])])
    theirs = pd.concat(frames or [ours[:0]], ignore_index=True)
    return theirs.assign(value=np.array([np.ravel(value)[0] for value in theirs["value"]], float))


def _checked(ours: pd.DataFrame, log: Log, file: File) -> pd.DataFrame:
    """Their points in the file's order, which their sorted frames have lost. Any disagreement is a problem.

    tbparse drops the points that a restart rewrote. Those stay ours, so that the tables keep every point.
    """
    theirs = _their_points(file, ours, log)
    ours = ours.assign(place=range(len(ours)), may_be_dropped=_before_a_restart(ours, log, file))
    ours, theirs = (side.assign(repeat=side.groupby(_POINT).cumcount(ascending=False)) for side in (ours, theirs))
    both = ours.merge(theirs, "outer", [*_POINT, "repeat"], suffixes=("_ours", ""), indicator="side")
    is_ours = both["side"] == "left_only"
    both["value"] = both["value"].mask(is_ours, both["value_ours"])
    lost = is_ours & both["may_be_dropped"].ne(True)
    differs = both["value"].ne(both["value_ours"]) & both[["value", "value_ours"]].notna().any(axis=1)
    if count := int((lost | differs).sum()):
        message = f"tbparse and the built-in reader disagree on {count} of {len(both)} points"
        log.problems.append(Problem(file.path, message))
    return both[~lost].sort_values("place", kind="stable").assign(source=file.path)


def _before_a_restart(points: pd.DataFrame, log: Log, file: File) -> pd.Series:
    """Whether the file later goes back to a point's step or below it, or declares that it will."""
    later = points.iloc[::-1].groupby("tag")["step"].cummin().groupby(points["tag"]).shift(1).iloc[::-1]
    found = later <= points["step"]
    for restart in log.restarts:
        if restart.source == file.path:
            found |= points["step"] >= restart.step
    return found
