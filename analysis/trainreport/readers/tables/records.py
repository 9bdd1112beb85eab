"""JSON Lines that are no table: a framework that wrote them is handed the records one by one."""

from collections.abc import Iterator
from typing import Any

from trainreport.frameworks import frameworks
from trainreport.parsing.block import Block
from trainreport.readers.console.endings import failure_in
from trainreport.readers.tables.json_lines import parse_record
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log


def read(sample: list[str], blocks: Iterator[Block], source: str) -> list[Log] | None:
    """None unless a framework knows the first rows for its own."""
    first = [record for row in sample[:3] if row.lstrip().startswith("{") and (record := parse_record(row))]
    framework = next((one for one in frameworks() if one.wrote_records(first)), None) if first else None
    if framework is None:
        return None
    broken: list[int] = []
    if (log := framework.read_records(_records(blocks, broken), source)) is None:
        return []
    log.problems += [Problem(source, f"line {line} is not valid JSON, and was left out") for line in broken[:1]]
    for ending in log.endings:
        if ending.cause == "exception":
            ending.cause = failure_in(ending.text)[0]
    return [log]


def _records(blocks: Iterator[Block], broken: list[int]) -> Iterator[tuple[int, dict[str, Any]]]:
    for block in blocks:
        for line, row in zip(block.line_numbers.tolist(), block.text.split("\n"), strict=False):
            if record := parse_record(row):
                yield line, record
            elif row.rstrip().endswith("}"):  # Else it may still be being written.
                broken.append(line)
