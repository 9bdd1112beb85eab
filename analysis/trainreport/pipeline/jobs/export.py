"""Writes each published table as one CSV file, a slice at a time."""

import json
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from trainreport.pipeline.jobs.job import Job
from trainreport.tables.run import TABLES

# A spreadsheet runs a cell that starts like this as a formula. A leading quote makes it text; a number needs none.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def run(job: Job) -> None:
    for table in TABLES:
        with job.outdir.replacing(f"tables/{table}.csv") as scratch, scratch.open("wb") as out:
            for number, rows in enumerate(_slices(job.outdir.root / "tables" / table)):
                cells = pa.table({name: _cells(rows[name]) for name in rows.column_names})
                pyarrow.csv.write_csv(cells, out, pyarrow.csv.WriteOptions(include_header=number == 0))
        job.log(f"tables/{table}.csv")
        job.advance("Writing CSV files", 1, len(TABLES))


def _slices(folder: Path) -> Iterator[pa.RecordBatch]:
    """The first has no rows, so that an empty table still gets its header."""
    for number, file in enumerate(sorted(folder.glob("*.parquet"))):
        with file.open("rb") as stream:
            part = pq.ParquetFile(stream)
            if number == 0:
                yield pa.RecordBatch.from_pylist([], part.schema_arrow)
            yield from part.iter_batches()


def _cells(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return _cells(column.dictionary).take(column.indices)
    if pa.types.is_nested(column.type):
        return pa.array([json.dumps(items) for items in column.to_pylist()], pa.string())
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        quoted = pc.replace_substring_regex(column, _FORMULA, r"'\1", max_replacements=1)
        return pc.if_else(pc.match_substring_regex(column, _NUMBER), column, quoted)
    return column
