"""Tables to Parquet files, each marked with the format's version."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from trainreport.tables.arrow import to_arrow
from trainreport.tables.ledger import Ledger
from trainreport.tables.run import Run

TABLE_FORMAT = 1


def write_table(table: str, runs: Sequence[Run], out: Path | BinaryIO, ledger: Ledger | None = None) -> None:
    """Every row, the superseded ones too."""
    rows = to_arrow(table, runs, ledger=ledger).replace_schema_metadata({"trainreport.format": str(TABLE_FORMAT)})
    texts = [field.name for field in rows.schema if field.type == pa.large_string()]
    pq.write_table(rows, out, use_dictionary=texts, write_statistics=False)
