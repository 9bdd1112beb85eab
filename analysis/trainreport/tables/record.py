"""The base of every row type.

A row type is a dataclass. Its fields are the columns of its public table, in order, unless marked `INTERNAL`.
Fields hold only None, bool, int, float, str, lists, dicts with string keys, 1-D arrays and other records,
so that `tables.codec` can store any of them without pickle.
"""

from dataclasses import field
from typing import Any, ClassVar

INTERNAL = {"internal": True}
"""Field metadata: kept in the cache, left out of the public table."""


def rows(table: str = "", *, heavy: bool = False) -> Any:
    """Declares a list of rows on a log or run. With `table`, it is that public table.

    A `heavy` list is left out of a run's summary, and its table has a Parquet part for each run.
    """
    return field(default_factory=list, metadata={"table": table, "heavy": heavy})


class Record:
    types: ClassVar[dict[str, type["Record"]]] = {}

    def __init_subclass__(cls) -> None:
        Record.types[cls.__name__] = cls
