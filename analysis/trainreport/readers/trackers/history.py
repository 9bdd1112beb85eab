"""Rows of named values, one for each call of `log`, as W&B and Trackio keep them."""

import posixpath
import re
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from trainreport.discovery.files import File
from trainreport.readers.documents import Unreadable, read_document
from trainreport.readers.events.histograms import Bins, from_edges
from trainreport.readers.pictures import image_in
from trainreport.readers.secrets import MASK, is_secret
from trainreport.readers.tags import not_shown
from trainreport.readers.trackers.runs import MOST_STEPS, by_the_second, number_of
from trainreport.tables.findings import Problem
from trainreport.tables.media import Histogram, Text
from trainreport.tables.names import role_of
from trainreport.tables.numbers import plural
from trainreport.tables.run import Log
from trainreport.tables.scalars import Floats, Ints, Series

_MOST_TABLE_ROWS = 1000
_HEADINGS = ("key", "token", "tokens")  # Of a table of settings or of a tokenizer's output, and no secrets.
_OWN_STEP = re.compile(r"(?i)(?:train/)?(?:(?:global|train)_)?(?:step|iter(?:ation)?)")


class History:
    def __init__(self) -> None:
        self.size = 0  # The rows so far.
        self.points: dict[str, tuple[array, array]] = defaultdict(lambda: (array("q"), array("d")))  # Rows and values.
        self.media: list[tuple[int, str, dict[str, Any]]] = []  # Row, tag and value.
        self.sources: list[str] = []
        self.starts: list[int] = []  # The first row of each source.

    def begin(self, source: str) -> None:
        self.sources.append(source)
        self.starts.append(self.size)

    def add(self, numbers: dict[str, float], others: Mapping[str, Any]) -> None:
        """One row. `others` are leaves of any type."""
        row, points = self.size, self.points
        for tag, value in others.items():
            if (number := number_of(value)) is not None:
                numbers[tag] = number
            elif isinstance(value, dict):
                self.media.append((row, tag, value))
        for tag, number in numbers.items():
            rows, values = points[tag]
            rows.append(row)
            values.append(number)
        self.size += 1

    def column(self, tag: str) -> Floats:
        """Its value in each row; NaN where it has none."""
        column = np.full(self.size, np.nan)
        if tag in self.points:
            column[np.asarray(self.points[tag][0])] = self.points[tag][1]
        return column

    def counts(self, tag: str) -> Ints | None:
        """A row that lacks the tag stands where the tag last did. None for one that is no count."""
        column = self.column(tag)
        known = np.flatnonzero(np.isfinite(column))
        values = column[known]
        if not len(known) or (values % 1).any() or np.abs(values).max() >= MOST_STEPS:
            return None
        return values[(np.searchsorted(known, np.arange(self.size), "right") - 1).clip(0)].astype(np.int64)

    def own_step(self) -> str | None:
        """The tag under which a script logs its step, where the tracker's only counts the calls of `log`."""
        calls = self.column("_step")
        within = ~np.isin(np.arange(1, self.size), self.starts)  # A launch that resumes may go back.
        if (np.diff(calls)[within] != 1).any():
            return None
        busiest = max((len(rows) for tag, (rows, _) in self.points.items() if not _is_counter(tag)), default=0)
        for tag in filter(_OWN_STEP.fullmatch, self.points):
            steps = self.counts(tag)
            if steps is not None and (rises := np.diff(steps)[within]).min(initial=0) >= 0 and (steps != calls).any():
                return tag if 1 + np.count_nonzero(rises) >= max(0.9 * busiest, 3) else None
        return None

    def series(self, tag: str, steps: Ints, times: Floats, unit: str = "step") -> Series:
        """`steps` and `times` have a value for each row."""
        rows = np.asarray(self.points[tag][0])
        series = Series.of(tag, "", steps[rows], np.array(self.points[tag][1]), wall_time=times[rows], step_unit=unit)
        firsts = dict(zip(np.searchsorted(rows, self.starts).tolist(), self.sources, strict=True))
        firsts.pop(len(rows), None)
        series.source_starts, series.sources = list(firsts), list(firsts.values())
        return series

    def system_series(self) -> list[Series]:
        times, tags = self.column("_timestamp"), [tag for tag in self.points if not tag.startswith("_")]
        return [by_the_second(self.series(tag, np.zeros(self.size, np.int64), times)) for tag in tags]

    def source_of(self, row: int) -> str:
        return self.sources[int(np.searchsorted(self.starts, row, "right")) - 1]


def _is_counter(tag: str) -> bool:
    return tag.startswith("_") or role_of(tag) == "counter"


class Media:
    """Adds logged histograms, pictures and tables to a log. Their files can only be among those given."""

    def __init__(self, log: Log, files: Sequence[File]) -> None:
        self._log, self._files = log, {file.path: file for file in files}
        self._missing: list[str] = []
        self._faulty: dict[str, set[str]] = defaultdict(set)
        self._others: dict[str, set[str]] = defaultdict(set)
        self.used: list[File] = []

    def add(self, tag: str, value: dict[str, Any], step: int, unit: str, time: float, source: str, root: str) -> None:
        """`root` is the folder that the value's paths start from."""
        kind = str(value["_type"]).removeprefix("trackio.")
        try:
            if kind == "histogram":
                self._log.histograms.append(Histogram(tag, step, *_bins(value), time, source, step_unit=unit))
            elif kind in ("image-file", "image", "images/separated") or value.get("path", "").endswith(".gif"):
                paths = value.get("filenames") or [value.get("path") or value["file_path"]]
                for index, file in enumerate(filter(None, (self._file(root, path) for path in paths))):
                    if image := image_in(file, tag, step, index, time):
                        image.step_unit = unit
                        self._log.images.append(image)
                    else:
                        self._missing.append(file.path)
            elif kind == "table-file" and (table := self._file(root, value["path"])):
                document = read_document(table)
                self._table(tag, step, time, table.path, document["columns"], document["data"])
            elif kind == "table" and (records := value["_value"]):
                self._table(tag, step, time, source, list(records[0]), [list(one.values()) for one in records])
            elif "table" not in kind:
                self._others[kind].add(tag)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError, Unreadable):
            self._faulty[source].add(tag)

    def finish(self) -> None:
        self._log.notes += not_shown(self._others)
        if self._missing:
            self._log.notes.append(
                f"{plural(len(self._missing), 'logged picture or table')} could not be found or opened in the "
                f"tracker's folder, such as {self._missing[0]}."
            )
        for source, tags in self._faulty.items():
            self._log.problems.append(Problem(source, f"a value of '{min(tags)}' cannot be read, of {len(tags)} such"))

    def _file(self, root: str, path: str) -> File | None:
        if file := self._files.get(wanted := posixpath.normpath(posixpath.join(root, path.replace("\\", "/")))):
            self.used.append(file)
        else:
            self._missing.append(wanted)
        return file

    def _table(self, tag: str, step: int, time: float, source: str, columns: list, rows: list) -> None:
        def cell(value: Any) -> str:
            text = f"({value['_type']})" if isinstance(value, dict) and "_type" in value else str(value)
            return " ".join(text.split()).replace(" | ", " ¦ ")

        def masked(row: list) -> list[str]:
            named = zip_longest(map(str, columns[: len(row)]), map(cell, row), fillvalue="")
            return [MASK if is_secret(name, text) and name.lower() not in _HEADINGS else text for name, text in named]

        lines = map(" | ".join, [list(map(cell, columns)), *map(masked, rows[:_MOST_TABLE_ROWS])])
        self._log.texts.append(Text(tag, step, "\n".join(lines), time, source, is_table=True))
        if len(rows) > _MOST_TABLE_ROWS:
            self._log.notes.append(f"Only the first {_MOST_TABLE_ROWS:,} rows of the table '{tag}' were read.")


def _bins(value: dict[str, Any]) -> Bins:
    counts = np.array(value["values"], np.float64)
    if packed := value.get("packedBins"):
        edges = packed["min"] + packed["size"] * np.arange(len(counts) + 1.0)
    else:
        edges = np.array(value["bins"], np.float64)
    if counts.ndim != 1 or edges.shape != (len(counts) + 1,):
        raise ValueError
    return from_edges(edges, counts)
