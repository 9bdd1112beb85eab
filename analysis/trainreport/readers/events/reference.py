"""`reader: tbparse`: the scalars through an independent reader, to check ours against."""

from collections.abc import Sequence
from typing import Any

from trainreport.discovery.files import File
from trainreport.discovery.remote import is_remote
from trainreport.errors import InputError
from trainreport.readers.events.tensors import numbers
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log
from trainreport.tables.scalars import Series


def replace_scalars(log: Log, files: Sequence[File]) -> None:
    """Put tbparse's scalars in place of the log's own, whose tags say which of its tensors are scalars."""
    pieces: dict[str, list[Series]] = {series.tag: [] for series in log.series}
    for file in files:
        if is_remote(file.location):
            raise InputError(f"{file.path}: 'reader: tbparse' reads local files only")
        if not any(file.path in series.sources for series in log.series):
            continue
        try:
            for series in _scalars(file, set(pieces)):
                pieces.setdefault(series.tag, []).append(series)
        except Exception as error:
            log.problems.append(Problem(file.path, f"tbparse cannot read it ({type(error).__name__}: {error})"))
    ours = sum(map(len, log.series))
    log.reader, log.series = "tbparse", [Series.joined(found) for found in pieces.values() if found]
    if (theirs := sum(map(len, log.series))) != ours:
        log.problems.append(
            Problem(files[0].path, f"tbparse gives {theirs} points where the built-in reader has {ours}")
        )


def _scalars(file: File, scalar_tags: set[str]) -> list[Series]:
    from tbparse import SummaryReader  # It imports TensorFlow where that is installed.
    from tensorboard.backend.event_processing.event_accumulator import STORE_EVERYTHING_SIZE_GUIDANCE, EventAccumulator

    # tbparse's tables are sorted by step, and by default it drops what follows a restart. Its raw events are not.
    events = EventAccumulator(file.location, STORE_EVERYTHING_SIZE_GUIDANCE, purge_orphaned_data=False).Reload()
    reader = SummaryReader(file.location, event_types={"hparams"})
    found = [
        _series(tag, file, points, [point.value for point in points])
        for tag, points in reader.get_raw_events("scalars", None, events).items()
    ]
    return found + [
        _series(tag, file, points, [numbers(point.tensor_proto)[0] for point in points])
        for tag, points in reader.get_raw_events("tensors", None, events).items()
        if tag in scalar_tags
    ]


def _series(tag: str, file: File, points: list[Any], values: list[float]) -> Series:
    steps, times = [point.step for point in points], [point.wall_time for point in points]
    return Series.of(tag, file.path, steps, values, wall_time=times)
