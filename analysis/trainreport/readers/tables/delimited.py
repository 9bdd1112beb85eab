"""CSV and its kin, as people save them: any delimiter, decimal commas, padding, title rows and repeated headers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import Any

import numpy as np

from trainreport.parsing import cells
from trainreport.parsing.columns import COUNTER_KINDS, kind_of
from trainreport.parsing.table import FAST_CHARS, Table, TableBuilder, is_numeric
from trainreport.readers.tables.json_lines import parse_record

_DELIMITERS = "\t;,| "
_TITLE_ROWS = 20
_SAMPLE_ROWS = 60
_NAMED_NUMBER = re.compile(r"\s*+[A-Za-z][A-Za-z_/ ]{0,40}[:=] *+[-+]?\.?\d")
_TENSOR = re.compile(r"tensor\(\[?([-+.\w]{1,40})\]?, [a-z_]{1,9}=[^()\n]{1,200}\)")  # Its commas part no cells.
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]{3,9}[!?]$)")  # A spreadsheet's #DIV/0! is a cell.
_SUMMING_UP = re.compile(r"(?i)(?:totals?|sum|mean|average|avg):?")
_DIGIT = re.compile(r"\d")


class Delimited:
    def __init__(self, delimiter: str, header: list[str], decimal_mark: str, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.kind = {"\t": "TSV", " ": "text table", "|": "text table"}.get(delimiter, "CSV")
        self.names = _distinct(header)
        self._delimiter, self._decimal_mark = delimiter, decimal_mark
        self._header, self._started = header, False
        self._builder = TableBuilder(decimal_mark)
        self._short_rows = 0
        self._ends_short = False
        self._long_rows = 0
        self._headers = [0]  # The row that follows each.

    @classmethod
    def detect(cls, sample: list[str]) -> "Delimited | None":
        """A parser, if these rows are a header with rows of numbers below it."""
        text = "\n".join(sample[:_SAMPLE_ROWS])
        for delimiter in filter(text.__contains__, _DELIMITERS):
            rows = [row for row in _split(text, delimiter) if any(map(str.strip, row))]
            at = _header_row(rows)
            # Between spaces, a name of two words would pass for two columns.
            if at is not None and (delimiter != " " or len(rows[at]) == len(rows[min(at + 2, len(rows) - 1)])):
                body = (cell for row in rows[at + 1 :] for cell in row[:50])
                mark = cells.decimal_mark(body, "," if delimiter == ";" else ".")
                comment = parse_record(sample[0][1:]) if sample[0].startswith("#") else None  # Settings, as JSON.
                return cls(delimiter, _names(rows[at]), mark, comment or {})
        return None

    def is_row(self, text: str) -> bool:
        return any(_holds_numbers(row) for row in _split(text, self._delimiter))

    def feed(self, text: str) -> None:
        if not self._started and len(text) > FAST_CHARS:  # Get past the header, so that the rest can be read quickly.
            *top, text = text.split("\n", _SAMPLE_ROWS)
            self._feed_rows("\n".join(top))
        if not (self._started and len(text) > FAST_CHARS and self._feed_arrow(text)):
            self._feed_rows(text)

    def table(self) -> Table:
        table = _without_rewritten(self._builder.table(), self._headers)
        table.settings, table.has_row_names = self.settings, self._builder.names_its_rows(self.names[0])
        if self._long_rows:
            table.complaints.append(f"left out {self._long_rows:,} of its rows, which have more cells than the header")
        if self._ends_short and self._short_rows == 1 and table.size > 1:
            return table.take(np.arange(table.size - 1))  # Caught half written: its last number may be cut.
        return table

    def _feed_rows(self, text: str) -> None:
        rows: list[list[str]] = []
        for row in _split(text, self._delimiter):
            if not self._started:
                self._started = _names(row) == self._header
            elif _holds_numbers(row):
                if any(map(str.strip, row[len(self.names) :])):
                    self._long_rows += 1
                    continue
                self._ends_short = len(row) < len(self.names)
                self._short_rows += self._ends_short
                rows.append(row)
            elif _is_header(row) and any(kind_of(name) in COUNTER_KINDS and name in self.names for name in _names(row)):
                self._add(rows)  # A resumed run wrote its header again, perhaps with other columns.
                self.names, rows = _distinct(_names(row)), []
                self._headers.append(self._builder.size)
        self._add(rows[:-1] if self._ends_with_totals(rows) else rows)

    def _ends_with_totals(self, rows: list[list[str]]) -> bool:
        """With no counter, a spreadsheet's closing row would pass for one more epoch. A setting "mean" recurs."""
        if not rows or not _SUMMING_UP.fullmatch(rows[-1][0].strip()) or kind_of(self.names[0]) != "value":
            return False
        is_counted = any(kind_of(name) in COUNTER_KINDS for name in self.names)
        return not is_counted and all(row[0] != rows[-1][0] for row in rows[:-1])

    def _add(self, rows: list[list[str]]) -> None:
        for name, column in zip(self.names, zip_longest(*rows, fillvalue=""), strict=False):
            filled = [at for at, cell in enumerate(column) if cell]
            self._builder.add_cells(name, np.array(filled, np.int64), [column[at] for at in filled])
        self._builder.end_block(len(rows))

    def _feed_arrow(self, text: str) -> bool:
        """Reads a block that holds nothing but whole rows, quickly. Returns False for any other."""
        import pyarrow as pa
        import pyarrow.csv

        if self._delimiter == " ":
            return False
        try:
            block = pyarrow.csv.read_csv(
                pa.py_buffer(text.encode(errors="replace")),
                pyarrow.csv.ReadOptions(column_names=self.names, use_threads=False, block_size=4 * len(text)),
                pyarrow.csv.ParseOptions(delimiter=self._delimiter),
                pyarrow.csv.ConvertOptions(
                    null_values=[""], strings_can_be_null=True, decimal_point=self._decimal_mark
                ),
            )
        except pa.ArrowInvalid:
            return False
        if not any(map(is_numeric, block.schema.types)):
            return False  # A repeated header turns every column into text.
        for name, column in zip(self.names, block.columns, strict=True):
            self._builder.add_arrow(name, column)
        self._builder.end_block(block.num_rows)
        self._ends_short = False
        return True


def _without_rewritten(table: Table, headers: list[int]) -> Table:
    """Some loggers append their whole history at each save. Rows that the next header's rows begin with are dropped."""
    if len(headers) == 1:
        return table
    lengths = np.diff(headers, append=table.size)
    section = np.repeat(np.arange(len(headers)), lengths)
    again = np.minimum(np.arange(table.size) + lengths[section], table.size - 1)
    rewritten = np.append(lengths[:-1] <= lengths[1:], False)
    for name, column in table.columns.items():
        differs = ~np.isclose(table.dense(name)[again[column.rows]], column.values, 0, 0, equal_nan=True)
        rewritten[section[column.rows[differs]]] = False
    return table.take(np.flatnonzero(~rewritten[section]))


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    if "tensor(" in text:
        text = _TENSOR.sub(r"\1", text)
    if delimiter == " ":
        yield from (row.lstrip("# ").split() if row[:1] == "#" else row.split() for row in text.split("\n"))
        return
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    while True:
        try:
            yield from rows
            return
        except csv.Error:
            continue  # An enormous cell costs only its row.


def _names(row: list[str]) -> list[str]:
    names = [" ".join(cell.split()) for cell in row]
    while names and not names[-1]:
        names.pop()
    return [names[0].lstrip("# "), *names[1:]] if names else []


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})" if name else f"Unnamed: {seen[name]}")
    return distinct


@lru_cache(maxsize=4096)
def _is_number(cell: str) -> bool:
    return bool(_DIGIT.search(cell)) and (cells.number(cell) is not None or cells.number(cell, ",") is not None)


def _holds_numbers(row: list[str]) -> bool:
    return len(row) > 1 and not _COMMENT.match(row[0]) and (row[0].isdigit() or any(map(_is_number, row)))


def _is_header(row: list[str]) -> bool:
    names = _names(row)
    return len(names) > 1 and not any(map(_NAMED_NUMBER.match, names)) and not any(map(_is_number, names))


def _fits(row: list[str], width: int) -> bool:
    """Whether a row can be data under a header of this width. `loss: 0.5` is a print, not a cell."""
    whole = width / 2 <= len(row) and len(_names(row)) <= width
    return whole and _holds_numbers(row) and not any(cell.endswith(":") or _NAMED_NUMBER.match(cell) for cell in row)


def _header_row(rows: list[list[str]]) -> int | None:
    """The last row of names before the rows of numbers begin."""
    for at, row in enumerate(rows[:_TITLE_ROWS]):
        if not _is_header(row):
            continue
        width = len(_names(row))
        below = (one for one in rows[at + 1 :] if one != row and "".join(one).strip("-=:+ "))
        if not _fits(next(below, []), width):
            continue
        fits = [True, *(_fits(one, width) for one in below)]
        then_only_text = sum(fits) > 2 and fits == sorted(fits, reverse=True)  # A traceback, say.
        if sum(fits) >= 0.6 * len(fits) or then_only_text:
            return at
    return None
