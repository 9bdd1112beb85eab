"""A table as sparse columns of numbers, whichever format it came from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from trainreport.parsing import cells
from trainreport.parsing.columns import COUNTER_KINDS, LABEL_KINDS, kind_of
from trainreport.parsing.times import SERIAL_DATES, serial_time
from trainreport.tables.media import setting_text
from trainreport.tables.scalars import Floats, Ints

_MOST_WORDS = 200  # Of a column, to see whether they differ.
FAST_CHARS = 200_000  # From this size on, a block is worth importing pyarrow for.


@dataclass
class Column:
    rows: Ints  # Rising. An empty cell has no row.
    values: Floats


@dataclass
class Table:
    size: int
    columns: dict[str, Column]
    labels: dict[str, list[str]] = field(default_factory=dict)  # For columns of words; their values index these.
    settings: dict[str, Any] = field(default_factory=dict)  # What the file holds besides its rows.
    text_columns: list[str] = field(default_factory=list)
    complaints: list[str] = field(default_factory=list)
    has_row_names: bool = False  # Its first column calls each row by another word.

    def dense(self, *names: str) -> Floats:
        """One value for each row, from the first of these columns that has one, or NaN."""
        values = np.full(self.size, np.nan)
        for name in reversed(names):
            values[self.columns[name].rows] = self.columns[name].values
        return values

    def named(self, kind: str) -> list[str]:
        return [name for name in self.columns if kind_of(name) == kind]

    def has(self, *names: str) -> bool:
        return all(name in self.columns for name in names)

    def take(self, rows: Ints) -> "Table":
        """These rows, in this order."""
        place = np.full(self.size, -1)
        place[rows] = np.arange(len(rows))
        columns = {}
        for name, column in self.columns.items():
            places = place[column.rows]
            kept = np.flatnonzero(places >= 0)
            kept = kept[np.argsort(places[kept], kind="stable")]
            if len(kept):
                columns[name] = Column(places[kept], column.values[kept])
        return replace(self, size=len(rows), columns=columns)


class TableBuilder:
    """Gathers columns a block of rows at a time. Rows are counted from the start of the block in hand."""

    def __init__(self, decimal_mark: str = ".") -> None:
        self.size = 0
        self._decimal_mark = decimal_mark
        self._pieces: dict[str, list[Column]] = defaultdict(list)
        self._codes: dict[str, dict[str, int]] = defaultdict(dict)
        self._unread: Counter[str] = Counter()
        self._first_unread: dict[str, tuple[int, str]] = {}
        self._words: dict[str, list[str]] = defaultdict(list)  # The first cells that hold no number.

    def end_block(self, rows: int) -> None:
        self.size += rows

    def add_cells(self, name: str, rows: Ints, values: Sequence[object]) -> None:
        """Adds text or JSON values, none of them None."""
        if kind_of(name) in LABEL_KINDS:
            self._add_known(name, rows, [self._code(name, value) for value in values])
        elif (numbers := self._plain_numbers(values)) is not None:
            self._add(name, rows, numbers)
        else:
            self._add_known(name, rows, [self._number(name, *cell) for cell in zip(rows.tolist(), values, strict=True)])

    def add_arrow(self, name: str, column: Any) -> None:
        import pyarrow as pa

        rows = np.flatnonzero(_as_numpy(column.is_valid().cast(pa.uint8()), np.uint8))
        values = column.drop_null()
        if not len(rows):
            return
        if pa.types.is_timestamp(values.type):
            self._add(name, rows, _as_numpy(values.cast(pa.timestamp("us"), safe=False), np.int64) / 1e6)
        elif kind_of(name) in LABEL_KINDS:
            words = values.combine_chunks().dictionary_encode()
            codes = np.array([self._code(name, word) for word in words.dictionary.to_pylist()], np.float64)
            coded = codes[_as_numpy(pa.chunked_array([words.indices]), np.int32)]
            self._add(name, rows[~np.isnan(coded)], coded[~np.isnan(coded)])
        elif is_numeric(values.type):
            self._add(name, rows, _as_numpy(values.cast(pa.float64(), safe=False), np.float64))
        else:
            self.add_cells(name, rows, values.to_pylist())

    def table(self) -> Table:
        table = Table(self.size, {}, {name: list(codes) for name, codes in self._codes.items()})
        for name, pieces in self._pieces.items():
            rows = np.concatenate([piece.rows for piece in pieces])
            if len(rows) == 0 or len(rows) < self._unread[name]:
                table.text_columns += [name] if self._unread[name] and kind_of(name) != "ignored" else []
                continue
            table.columns[name] = Column(rows, _dated(name, np.concatenate([piece.values for piece in pieces])))
            if count := self._unread[name]:
                row, cell = self._first_unread[name]
                table.complaints.append(
                    f"column {name!r}: left out {count:,} of its cells, which hold no number "
                    f"(the first is {cell[:40]!r}, in data row {row + 1:,})"
                )
        return table

    def names_its_rows(self, name: str) -> bool:
        """Whether a column has another word in each row, and not "Epoch 1", "Epoch 2" or a date."""
        words = self._words[name]
        stems = {word.rstrip("0123456789/ ") for word in words if word[0].isalpha()}
        is_text = kind_of(name) != "clock" and 2 * self._unread[name] > self.size
        return is_text and len(set(words)) == len(words) and any(kind_of(stem) not in COUNTER_KINDS for stem in stems)

    def _code(self, name: str, label: object) -> int | None:
        codes, word = self._codes[name], setting_text(label).strip()
        return codes.setdefault(word, len(codes)) if word else None

    def _plain_numbers(self, values: Sequence[object]) -> Floats | None:
        kinds = set(map(type, values))
        if kinds <= {int, float} or (kinds == {str} and self._decimal_mark == "."):
            try:
                return np.array(values, np.float64)
            except (ValueError, OverflowError):
                return None
        return None

    def _number(self, name: str, row: int, value: object) -> float | None:
        text = str(value)
        if cells.is_empty(text):
            return None
        number = cells.number(text, self._decimal_mark)
        if number is None:
            self._unread[name] += 1
            if self._unread[name] <= _MOST_WORDS:
                self._words[name].append(text.strip())
            self._first_unread.setdefault(name, (self.size + row, text.strip()))
        return number

    def _add_known(self, name: str, rows: Ints, values: Sequence[float | None]) -> None:
        known = [at for at, value in enumerate(values) if value is not None]
        self._add(name, rows[known], np.array([values[at] for at in known], np.float64))

    def _add(self, name: str, rows: Ints, values: Floats) -> None:
        self._pieces[name].append(Column(rows + self.size, values))


def _dated(name: str, values: Floats) -> Floats:
    """A column of dates that was saved from a spreadsheet, as Unix seconds. A bare "time" may be a duration."""
    is_date = kind_of(name) == "clock" and ("stamp" in name.lower() or "date" in name.lower())
    if is_date and SERIAL_DATES[0] < values.min() and values.max() < SERIAL_DATES[1]:
        return np.array([serial_time(days) for days in values.tolist()])
    return values


def is_numeric(arrow_type: Any) -> bool:
    return str(arrow_type) in ("int64", "double")


def _as_numpy(column: Any, dtype: type[np.generic]) -> Any:
    """Like `to_numpy`, which would import pandas."""
    array = column.combine_chunks()
    return np.frombuffer(array.buffers()[1], dtype)[array.offset : array.offset + len(array)].copy()
