"""Gathers the numbers of every row into arrays, one set for each form of row, with no Python work for each row."""

import re
import time
from array import array
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trainreport.parsing.block import Block, spans
from trainreport.readers.console.general.forms import Form, Record
from trainreport.readers.console.general.template import read_row
from trainreport.tables.scalars import Floats, Ints
from trainreport.tables.vocabulary import TRAINING_WORDS

MAX_FORMS = 20_000
_MAX_SKELETONS = 50_000  # Remembered at once.
_LONGEST_SHARED = 500  # Characters.
_BUSY = 2000  # Skeletons in a block. So many are mostly free text, which is passed over unless it looks promising.
_WORTH_READING = re.compile(
    r"\d[.,]\d|\de-|\d/\d|nan|inf|(?:loss|acc|ep|step|iter|batch|reward|score)[a-z]{0,5}\W{0,4}\d|^.{0,60}(?:val|test|train)"
)
_FOLD = re.compile("|".join(TRAINING_WORDS).encode() + rb"|[\x80-\xff]")  # Other scripts may be translated.
_BAR_FILLING = re.compile(rb"%\|(?<=0%\|)[\x80-\xff ]{1,400}\|")  # A bar reads the same however full it is drawn.
_ARROW_FROM = 5000  # Numbers in a block. For fewer, importing pyarrow costs more than it saves.
_CLOCK = ("year", "month", "day", "hour", "minute", "second", "milli")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")


@dataclass(eq=False)
class Shape:
    """All the records of one form."""

    form: Form
    rows: Ints
    slots: dict[str, Floats]  # As in the form, but with the clock as one "time".
    values: list[Floats]  # One for each metric.

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, picked: NDArray[np.bool_] | Ints) -> "Shape":
        slots = {name: column[picked] for name, column in self.slots.items()}
        return Shape(self.form, self.rows[picked], slots, [column[picked] for column in self.values])

    def with_split(self, split: str) -> "Shape":
        """The same records, with a split for the metrics that name none."""
        metrics = tuple(metric._replace(split=metric.split or split) for metric in self.form.metrics)
        return replace(self, form=self.form._replace(metrics=metrics, split=split))


class _Plan(NamedTuple):
    """Where a record's numbers are in any row of its skeleton, counted in runs of digits."""

    form: Form
    first_runs: Ints
    last_runs: Ints
    leads: Ints  # The characters before the first digit: a sign or a point.
    constants: dict[int, float]  # By column: the numbers that have no digits, such as nan.


class Collector:
    def __init__(self) -> None:
        self._plans: dict[bytes, list[_Plan]] = {}
        self._columns: dict[Form, dict[str, array]] = {}  # These grow in place, so no column is ever held twice.
        self.overflowed = False

    def feed(self, block: Block, *, only_folds: bool = False) -> None:
        """With `only_folds`, rows that cannot count folds or seeds are passed over."""
        run_starts, run_ends = block.digit_runs
        first_run = np.searchsorted(run_starts, block.starts)
        found, starts, ends = [], [], []
        for plan, rows in self._planned(block, only_folds):
            runs = first_run[rows]
            starts.append((run_starts[plan.first_runs[:, None] + runs] - plan.leads[:, None]).ravel())
            ends.append(run_ends[plan.last_runs[:, None] + runs].ravel())
            found.append((plan, rows))
        if not found:
            return
        numbers = _numbers(block, np.concatenate(starts), np.concatenate(ends))
        by_form: dict[Form, list[tuple[Ints, Floats]]] = {}
        for (plan, rows), flat in zip(found, np.split(numbers, np.cumsum(list(map(len, starts)))), strict=False):
            table = flat.reshape(len(plan.leads), len(rows))
            if plan.constants:
                before = [column - earlier for earlier, column in enumerate(plan.constants)]
                table = np.insert(table, before, np.array([*plan.constants.values()])[:, None], axis=0)
            by_form.setdefault(plan.form, []).append((rows, table))
        for form, tables in by_form.items():
            self._store(form, tables, block.first_row)

    def has_metrics(self) -> bool:
        """Whether any named numbers have recurred beside a counter so far."""
        return any(
            form.metrics and {"epoch", "step"} & set(form.slots) and len(columns["row"]) > 2
            for form, columns in self._columns.items()
        )

    def shapes(self) -> list[Shape]:
        """Hands over all that was gathered, in order of first appearance."""
        shapes = []
        while self._columns:
            form, columns = self._columns.popitem()
            rows = np.frombuffer(columns.pop("row"), np.int64)
            values = [np.frombuffer(columns.pop(f"value {index}")) for index in range(len(form.metrics))]
            slots = {name: np.frombuffer(columns.pop(name)) for name in list(columns)}
            slots |= {name: _compact(slots.pop(name)) for name in ("epochs", "steps") if name in slots}
            shapes.append(Shape(form, rows, slots, values))
        return sorted(shapes, key=lambda shape: shape.rows[0])

    def _planned(self, block: Block, only_folds: bool) -> list[tuple[_Plan, Ints]]:
        skeletons, firsts, kinds = block.skeletons
        if len(self._plans) > _MAX_SKELETONS:
            self._plans.clear()
        free = np.flatnonzero(~block.claimed)
        order = free[np.argsort(kinds[free], kind="stable")]
        bounds = np.searchsorted(kinds[order], np.arange(len(skeletons) + 1)).tolist()
        planned = []
        for skeleton, first, start, end in zip(skeletons, firsts.tolist(), bounds, bounds[1:], strict=False):
            if start == end or (only_folds and not _FOLD.search(skeleton.lower())):
                continue
            key = _BAR_FILLING.sub(b"%||", skeleton) if b"%|" in skeleton else skeleton
            if (plans := self._plans.get(key)) is None:
                text = block.row_text(first)
                if len(skeletons) > _BUSY and not _WORTH_READING.search(text.lower()):
                    continue
                plans = self._plans[key] = _shared_plans(text) if len(text) <= _LONGEST_SHARED else _plans(text)
            planned += [(plan, order[start:end]) for plan in plans]
        return planned

    def _store(self, form: Form, tables: list[tuple[Ints, Floats]], first_row: int) -> None:
        if form not in self._columns and len(self._columns) >= MAX_FORMS:
            self.overflowed = True
            return
        rows = np.concatenate([rows for rows, _ in tables])
        order = np.argsort(rows, kind="stable")
        names = [*form.slots, *(f"value {index}" for index in range(len(form.metrics)))]
        numbers = np.concatenate([table for _, table in tables], axis=1).take(order, axis=1)
        new = dict(zip(names, numbers, strict=True))
        if "year" in new:
            new["time"] = _unix_time(*(new.pop(part, np.zeros(1)) for part in _CLOCK))
        columns = self._columns.setdefault(form, {})
        for name, column in {"row": rows[order] + first_row, **new}.items():
            columns.setdefault(name, array("q" if name == "row" else "d")).frombytes(column.tobytes())


def _compact(column: Floats) -> Floats:
    """A total that never changes need not take memory for each row."""
    return column if np.ptp(column) else np.broadcast_to(column[0], column.shape)


def _plans(row: str) -> list[_Plan]:
    records = read_row(row)
    runs = [run.start() for run in re.finditer("[0-9]+", row)] if records else []
    return [_plan(record, row, runs) for record in records if _in_ascii(record, row)]


_shared_plans = lru_cache(maxsize=8192)(_plans)
"""The logs of a sweep print the same settings and warnings. Skeletons are not shared, as digits can sway a reading."""


def _in_ascii(record: Record, row: str) -> bool:
    return all(row[place[0] : place[1]].isascii() for place in record.places if isinstance(place, tuple))


def _plan(record: Record, row: str, runs: list[int]) -> _Plan:
    placed = [place for place in record.places if isinstance(place, tuple)]
    leads = [len(row[start:end]) - len(row[start:end].lstrip("-.")) for start, end in placed]
    firsts = [bisect_right(runs, start + lead) - 1 for (start, _), lead in zip(placed, leads, strict=True)]
    lasts = [bisect_right(runs, end - 1) - 1 for _, end in placed]
    constants = {column: place for column, place in enumerate(record.places) if not isinstance(place, tuple)}
    return _Plan(record.form, np.array(firsts, int), np.array(lasts, int), np.array(leads, int), constants)


def _numbers(block: Block, starts: Ints, ends: Ints) -> Floats:
    if len(starts) < _ARROW_FROM:
        return _numbers_one_by_one(block, starts, ends)
    import pyarrow as pa

    offsets = np.concatenate(([0], np.cumsum(ends - starts)))
    data = block.codes.take(spans(starts, ends - starts))
    separators = np.flatnonzero((data == ord(",")) | (data == ord("_")))
    grouped = np.unique(np.searchsorted(offsets, separators, "right") - 1)
    plain = np.ones(len(starts), bool)
    plain[grouped] = False
    buffers = [pa.py_buffer(part) for part in (np.packbits(plain, bitorder="little"), offsets, data)]
    parsed = pa.Array.from_buffers(pa.large_string(), len(starts), buffers).cast(pa.float64())
    numbers = np.frombuffer(parsed.buffers()[1], np.float64, len(starts)).copy()
    numbers[grouped] = _numbers_one_by_one(block, starts[grouped], ends[grouped])
    return numbers


def _numbers_one_by_one(block: Block, starts: Ints, ends: Ints) -> Floats:
    texts = (block.text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True))
    return np.array([to_float(text) if "," in text else float(text) for text in texts])


def to_float(text: str) -> float:
    """A number that may hold thousands separators or a decimal comma.

    >>> to_float("4,750"), to_float("0,750"), to_float("1,25")
    (4750.0, 0.75, 1.25)
    """
    decimal = text.count(",") == 1 and "." not in text and not _THOUSANDS.fullmatch(text)
    return float(text.replace("_", "").replace(",", "." if decimal else ""))


def _unix_time(*clock: Floats) -> Floats:
    """Logs give no time zone, so the time is taken as this machine's."""
    year, month, day, hour, minute, second, milli = clock
    if month.max() > 12:
        month, day = day, month
    valid = (year > 1971) & (year < 2200) & (month >= 1) & (month <= 12) & (day <= 31) & (hour <= 24)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 24).astype("datetime64[M]")
    hours = np.where(valid, (months.astype("datetime64[D]").astype(np.int64) + day - 1) * 24 + hour, 24)
    distinct, which = np.unique(hours, return_inverse=True)
    local = np.array([time.mktime((*time.gmtime(one * 3600)[:8], -1)) for one in distinct.tolist()])
    return np.where(valid, local[which] + minute * 60 + second + milli / 1000, np.nan)
