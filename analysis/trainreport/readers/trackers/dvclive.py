"""The folder of one DVCLive run."""

import re

from trainreport.config import Config
from trainreport.discovery.files import File, Source
from trainreport.readers.documents import Unreadable, read_document, read_text
from trainreport.readers.trackers import runs
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log, Tracked
from trainreport.tables.scalars import Series


def read(source: Source, config: Config) -> list[Log]:
    folder = source.folder
    log = runs.new_log("DVCLive", Tracked(f"dvclive:{folder}", folder, ["/".join(filter(None, (folder, "plots")))]))
    for file in source.files:  # The curves come first.
        try:
            if curve := re.fullmatch(r"/?(?:plots/metrics|scalars)/(.*)\.tsv", file.path[len(folder) :], re.DOTALL):
                _read_curve(file, curve[1], log)
            elif file.name == "params.yaml":
                log.hparams = runs.hparams_in(read_document(file), file.path)
            elif isinstance(summary := read_document(file), dict):
                last = {tag: value for tag, value in runs.leaves(summary, "/").items() if tag != "step"}
                runs.add_summary(log, last, file.path)
        except Unreadable as error:
            log.problems.append(Problem(file.path, f"not read: {error}"))
    return [runs.completed(log)]


def _read_curve(file: File, tag: str, log: Log) -> None:
    """The header has only the last part of the tag, and a time in milliseconds may come first."""
    header, *rows = [line.split("\t") for line in read_text(file).splitlines() if line.strip()] or [[]]
    if (name := tag.rpartition("/")[2]) not in header and rows:
        raise Unreadable(f"its first line names no column '{name}', between tabs")
    points: list[tuple[int, float, float]] = []
    for cells in rows:
        try:
            row = dict(zip(header, cells, strict=True))
            step = runs.step_of(float(row.get("step", len(points))), len(points))
            points.append((step, float(row[name]), float(row.get("timestamp", "nan")) / 1000))
        except ValueError:
            continue
    if points:
        steps, values, times = zip(*points, strict=True)
        log.series.append(Series.of(tag, file.path, steps, values, wall_time=times))
    if 0 < len(points) < len(rows):  # With none, it is a metric of text.
        log.problems.append(Problem(file.path, f"{len(rows) - len(points):,} of its rows hold no number"))
