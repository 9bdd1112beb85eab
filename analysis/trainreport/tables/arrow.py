"""The public tables, in Arrow form. Each starts with `run`; the other columns are the fields of its row type."""

import typing
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from trainreport.tables.ledger import FileRow, Ledger
from trainreport.tables.run import ROWS_OF_TABLE, Run
from trainreport.tables.scalars import REPEATED, REWRITTEN, Floats, Series

_TEXT, _INT, _FLOAT = pa.large_string(), pa.int64(), pa.float64()
_ARROW_TYPES = {str: _TEXT, int: _INT, float: _FLOAT, bool: pa.bool_(), Floats: pa.list_(_FLOAT)}
_RUN_COLUMNS = {
    "group": _TEXT,
    "framework": _TEXT,
    "status": _TEXT,
    "steps_per_epoch": _FLOAT,
    "started": _FLOAT,
    "ended": _FLOAT,
}
_MAIN_COLUMNS = {
    "tag": _TEXT,
    "split": _TEXT,
    "direction": _TEXT,
    "best": _FLOAT,
    "best_step": _INT,
    "best_epoch": _FLOAT,
    "last": _FLOAT,
}
_LATER_COLUMNS = {"status_basis": _TEXT, "main_basis": _TEXT, "label": _TEXT}
_SCALAR_COLUMNS = {
    "tag": _TEXT,
    "split": _TEXT,
    "step": _INT,
    "step_unit": _TEXT,
    "epoch": _FLOAT,
    "value": _FLOAT,
    "wall_time": _FLOAT,
    "source": _TEXT,
    "superseded": pa.bool_(),
    "variant": _TEXT,
}
_SHARED_ROWS = 1 << 14
_SHORT_ROWS = 1 << 12


@cache
def schema_of(table: str) -> pa.Schema:
    if table in ("runs", "scalars"):
        columns = _SCALAR_COLUMNS if table == "scalars" else _RUN_COLUMNS | _MAIN_COLUMNS | _LATER_COLUMNS
    else:
        row = FileRow if table == "files" else typing.get_args(typing.get_type_hints(Run)[ROWS_OF_TABLE[table]])[0]
        hints = typing.get_type_hints(row)
        public = [column.name for column in fields(row) if not column.metadata.get("internal")]
        columns = {
            name: _ARROW_TYPES.get(hints[name]) or _ARROW_TYPES[typing.get_args(hints[name])[0]] for name in public
        }
    return pa.schema({"run": _TEXT} | columns)


def run_row(run: Run) -> dict[str, Any]:
    """Its row of the table `runs`."""
    own = {name: getattr(run, name) for name in _RUN_COLUMNS | _LATER_COLUMNS}
    main = {name: getattr(run.main, name, None) for name in _MAIN_COLUMNS}
    return {"run": run.name} | own | main | {"group": run.group or run.name}


def to_arrow(table: str, runs: Sequence[Run], *, superseded: bool = True, ledger: Ledger | None = None) -> pa.Table:
    if table == "scalars":
        columns = _scalar_columns(runs, superseded)
    elif table == "runs":
        own = [run_row(run) for run in runs]
        columns = {name: [row[name] for row in own] for name in schema_of(table).names}
    else:
        rows = _named_rows(table, runs, ledger or Ledger())
        rows = [(name, row) for name, row in rows if superseded or not getattr(row, "superseded", False)]
        columns = {"run": [name for name, _ in rows]}
        columns |= {name: [getattr(row, name) for _, row in rows] for name in schema_of(table).names[1:]}
    return pa.table([_column(columns[field.name], field.type) for field in schema_of(table)], schema=schema_of(table))


def _named_rows(table: str, runs: Sequence[Run], ledger: Ledger) -> list[tuple[str | None, Any]]:
    """Each row with the name of its run. A file or a problem may belong to none."""
    if table == "files":
        return [(row.run, row) for row in ledger.files]
    strays = [(None, problem) for problem in ledger.problems if table == "problems"]
    return [*((run.name, row) for run in runs for row in getattr(run, ROWS_OF_TABLE[table])), *strays]


def _column(values: Any, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
    """Built from buffers, because `pyarrow.array` imports pandas, which would double the time a job takes to start."""
    if not isinstance(values, list):
        return values
    present = np.array([value is not None for value in values], bool)
    validity = None if present.all() else _bits(present)
    if kind == _TEXT:
        texts = [(value or "").encode(errors="backslashreplace") for value in values]
        buffers = [validity, _offsets(texts, np.int64), pa.py_buffer(b"".join(texts))]
        return pa.Array.from_buffers(kind, len(values), buffers)
    if pa.types.is_list(kind):
        items = _numbers(np.concatenate([np.empty(0), *values]))
        return pa.Array.from_buffers(kind, len(values), [validity, _offsets(values, np.int32)], children=[items])
    dtype = np.int64 if kind == _INT else np.float64 if kind == _FLOAT else np.bool_
    return _numbers(np.array([0 if value is None else value for value in values], dtype), validity)


def _bits(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _offsets(items: list, dtype: type) -> pa.Buffer:
    return pa.py_buffer(np.cumsum([0, *map(len, items)], dtype=dtype))


def _numbers(values: np.ndarray, validity: pa.Buffer | None = None) -> pa.Array:
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def _scalar_columns(runs: Sequence[Run], superseded: bool) -> dict[str, Any]:
    shown: list[tuple[str, Series]] = []
    for run in runs:
        for series in run.series:
            is_whole = superseded or not np.count_nonzero(series.state)
            shown.append((run.name, series if is_whole else series.take(~_is_superseded(series.state))))
    counts = [len(series) for _, series in shown]
    columns = {"run": _repeated([name for name, _ in shown], counts)}
    for name in ("tag", "split", "step_unit", "variant"):
        columns[name] = _repeated([getattr(series, name) or None for _, series in shown], counts)
    columns["source"] = _repeated(
        [source for _, series in shown for source in series.sources],
        [end - start for _, series in shown for start, end in pairwise([*series.source_starts, len(series)])],
    )
    states = _chunks([series.state for _, series in shown])
    columns["superseded"] = pa.chunked_array([_numbers(_is_superseded(state)) for state in states], pa.bool_())
    for name in ("step", "value", "epoch", "wall_time"):
        arrays = _chunks([getattr(series, name) for _, series in shown])
        missing_is_nan = name in ("epoch", "wall_time")
        chunks = [_numbers(array, _bits(~np.isnan(array)) if missing_is_nan else None) for array in arrays]
        columns[name] = pa.chunked_array(chunks, _SCALAR_COLUMNS[name])
    return columns


def _chunks(arrays: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Short arrays are joined, since Arrow pays for each chunk. Long ones are not copied."""
    for is_short, alike in groupby(arrays, key=lambda array: len(array) < _SHORT_ROWS):
        pieces = list(alike)
        yield from [np.concatenate(pieces)] if is_short else pieces


def _is_superseded(state: np.ndarray) -> np.ndarray:
    return (state == REWRITTEN) | (state == REPEATED)


def _repeated(texts: list[str | None], counts: list[int]) -> pa.ChunkedArray:
    """Each text `count` times over. Long stretches are views of one short array, so they take next to no memory."""
    stretches: list[list] = []
    for text, count in zip(texts, counts, strict=True):
        if stretches and stretches[-1][0] == text:
            stretches[-1][1] += count
        elif count:
            stretches.append([text, count])
    longest: dict[str | None, int] = {}
    for text, count in stretches:
        longest[text] = min(max(longest.get(text, 0), count), _SHARED_ROWS)
    shared = {text: _constant(text, count) for text, count in longest.items()}
    chunks = [shared[text][: count - at] for text, count in stretches for at in range(0, count, _SHARED_ROWS)]
    return pa.chunked_array(chunks, _TEXT)


def _constant(text: str | None, count: int) -> pa.Array:
    if text is None:
        return pa.nulls(count, _TEXT)
    data = text.encode(errors="backslashreplace")
    return pa.Array.from_buffers(_TEXT, count, [None, _even_offsets(count, len(data)), pa.py_buffer(data * count)])


@lru_cache(maxsize=32)
def _even_offsets(count: int, size: int) -> pa.Buffer:
    return pa.py_buffer(np.arange(count + 1, dtype=np.int64) * size)
