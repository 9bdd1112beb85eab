"""One JSON object a line, and the flattening of any JSON records into columns."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from trainreport import limits
from trainreport.parsing import cells
from trainreport.parsing.columns import COUNTER_KINDS, is_surely_a_curve, kind_of
from trainreport.parsing.detection import COCO_SCORES
from trainreport.parsing.table import FAST_CHARS, Table, TableBuilder

_RECORD = re.compile(r'\s*\[?\{\s*"')
_MOST_ARROW_COLUMNS = 200  # Arrow's columns are dense, so many rare keys would fill the memory.
_SHARE_OF_RECORDS = 0.9  # With more other lines than this, the file is a console log that prints JSON.


class JsonLines:
    kind = "JSON Lines"

    def __init__(self, records: list[dict[str, Any]]) -> None:
        self.names = list(dict.fromkeys(name for record in records for name, _ in leaves(record)))
        self._builder = TableBuilder()
        self._preamble = records[0] if _is_preamble(records[0]) else {}
        self._example: dict[str, Any] = {}  # Every key so far, with its latest value.
        self._broken = 0
        self._ends_broken = False

    @classmethod
    def detect(cls, sample: list[str], file_name: str) -> "JsonLines | None":
        rows = [row for row in sample if not row.lstrip().startswith(("#", "//")) and row.strip() not in "[]"]
        starts = [bool(_RECORD.match(row)) for row in rows]
        while starts and not starts[-1]:  # A traceback may follow the records.
            starts.pop()
        # One object alone is a summary or a config, unless the name promises more.
        least = 1 if file_name.endswith((".jsonl", ".ndjson", ".log", "log.txt")) else 2
        if sum(starts) < max(least, _SHARE_OF_RECORDS * len(starts) - 1):
            return None
        records = [record for row in rows if (record := parse_record(row))]
        return cls(records) if len(records) >= max(least, sum(starts) / 2) else None

    def is_row(self, text: str) -> bool:
        return bool(_RECORD.match(text))

    def feed(self, text: str) -> None:
        if len(text) > FAST_CHARS and self._feed_arrow(text):
            return
        rows = [row for row in text.split("\n") if self.is_row(row)]
        parsed = [parse_record(row) for row in rows]
        self._broken += parsed.count(None)
        self._ends_broken = bool(rows) and parsed[-1] is None and not rows[-1].endswith("}")
        records = [record for record in parsed if record and record != self._preamble]
        add_records(self._builder, records)
        for record in records:
            self._example |= record

    def table(self) -> Table:
        table = self._builder.table()
        table.settings = self._preamble
        if broken := self._broken - self._ends_broken:  # The last line may still be being written.
            table.complaints.append(f"left out {broken:,} of its lines, which are not valid JSON or nest too deeply")
        return table

    def _feed_arrow(self, text: str) -> bool:
        """Reads a block whose keys have all been seen and keep their types, quickly. Returns False for any other."""
        import pyarrow as pa
        import pyarrow.json

        if not 0 < sum(1 for _ in leaves(self._example)) <= _MOST_ARROW_COLUMNS:
            return False
        try:
            block = pyarrow.json.read_json(
                pa.BufferReader(text.encode(errors="replace")),
                pyarrow.json.ReadOptions(use_threads=False, block_size=4 * len(text)),
                pyarrow.json.ParseOptions(pa.schema(_arrow_type(self._example)), unexpected_field_behavior="error"),
            )
        except (pa.ArrowException, UnicodeError):
            return False
        columns = list(zip(block.column_names, block.columns, strict=True))
        for name, column in columns:
            if pa.types.is_struct(column.type):
                names = (f"{name}/{field.name}" for field in column.type)
                columns += zip(names, column.flatten(), strict=True)
            else:
                self._builder.add_arrow(name, column)
        self._builder.end_block(block.num_rows)
        self._ends_broken = False
        return True


def _arrow_type(example: object) -> Any:
    """A list is given a type that it cannot have, which sends its block the slow way."""
    import pyarrow as pa

    if isinstance(example, dict):
        return pa.struct({name: _arrow_type(value) for name, value in example.items()})
    return pa.string() if isinstance(example, str) else pa.bool_() if isinstance(example, bool) else pa.float64()


def parse_record(row: str) -> dict[str, Any] | None:
    """The object on a line, which may also be one item of a list written a line at a time."""
    try:
        record = json.loads(row.strip().removeprefix("[").rstrip(",]"))
    except (ValueError, RecursionError):
        return None
    deep = row.count("{") + row.count("[") > limits.MAX_NESTING and nests_too_deeply(record)
    return record if isinstance(record, dict) and not deep else None


def nests_too_deeply(document: object) -> bool:
    level = [document]
    for _ in range(limits.MAX_NESTING + 1):
        containers = [one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list)]
        if not containers:
            return False
        level = [item for container in containers for item in container]
    return True


def leaves(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    """The single values of a record, with nested names joined by "/".

    >>> list(leaves({"val": {"loss": 1}, "lr": [0.1], "shape": [2, 3], "note": None}))
    [('val/loss', 1), ('lr', 0.1)]
    """
    for name, value in record.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{name}/")
        elif not isinstance(value, list):
            if value is not None:
                yield prefix + name, value
        elif len(value) == 1 and isinstance(value[0], int | float):
            yield prefix + name, value[0]
        elif len(value) == len(COCO_SCORES) and "coco_eval" in name:  # As DETR logs them.
            yield from leaves(dict(zip(COCO_SCORES, value, strict=True)), f"{prefix}{name}/")


def add_records(builder: TableBuilder, records: Sequence[dict[str, Any]]) -> None:
    columns: dict[str, dict[int, object]] = defaultdict(dict)
    for row, record in enumerate(records):
        for name, value in leaves(record):
            columns[name][row] = value
    for name, values in columns.items():
        builder.add_cells(name, np.array(list(values), np.int64), list(values.values()))
    builder.end_block(len(records))


def _is_preamble(record: dict[str, Any]) -> bool:
    """Whether a first record holds settings, not measurements."""
    numbers = [name for name, value in leaves(record) if not isinstance(value, str) or cells.number(value) is not None]
    placed = any(kind_of(name) in COUNTER_KINDS and name.lower() != "epochs" and "num_" not in name for name in numbers)
    return not placed and not any(map(is_surely_a_curve, numbers))
