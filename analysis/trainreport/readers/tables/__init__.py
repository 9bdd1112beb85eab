"""Training logs kept as tables: CSV and its kin, JSON Lines, and JSON documents."""

import re
from collections.abc import Iterator

from trainreport.discovery.files import File
from trainreport.parsing.block import Block
from trainreport.parsing.columns import names_suggest_data
from trainreport.readers import lines
from trainreport.readers.console.endings import EndingScanner
from trainreport.readers.tables import documents, records
from trainreport.readers.tables.curves import logs_of
from trainreport.readers.tables.delimited import Delimited
from trainreport.readers.tables.json_lines import JsonLines
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log

_NAME_OR_LIST = re.compile(r"[^\W\d_]{2}|\[\s*+\[")  # A file of bare numbers, such as labels, has neither.
_FEWEST_ROWS, _MOST_ROWS = 60, 200
_SHORT_CHARS = 4000  # A head no longer than this is the whole file.


def read(file: File) -> list[Log] | None:
    """The trainings in a table; none for a dataset or predictions. None if the file is not a table at all."""
    head = lines.head(file)
    if not head or not _NAME_OR_LIST.search(head):
        return None
    problems: list[Problem] = []
    sample, blocks = _sample(file, head), lines.blocks(file, problems)
    if (declared := records.read(sample, blocks, file.path)) is not None:
        logs = declared
    elif parser := JsonLines.detect(sample, file.name):
        logs = _parse(parser, blocks, file.path)
    elif (documented := documents.read(file, head)) is not None:
        return documented
    elif delimited := Delimited.detect(sample):
        logs = _parse(delimited, blocks, file.path)
        if not logs and not file.name.lower().removesuffix(".gz").endswith((".csv", ".tsv")):
            return None  # Perhaps a console log that happens to start like a table.
    else:
        return None
    for log in logs[:1]:
        log.problems += problems
    return logs


def _sample(file: File, head: str) -> list[str]:
    """The first whole rows. Where they are long, that takes more than the head."""
    if head.count("\n") < _FEWEST_ROWS and (len(head) > _SHORT_CHARS or file.size > _SHORT_CHARS):
        head = next((block.text for block in lines.blocks(file, [])), "")
    whole = head if len(head) > _SHORT_CHARS else head + "\n"
    return [row for row in whole.split("\n", _MOST_ROWS)[:-1] if row.strip()]


def _parse(parser: Delimited | JsonLines, blocks: Iterator[Block], source: str) -> list[Log]:
    if names_suggest_data(parser.names):
        return []
    scanner, last_row_line = EndingScanner(source), 0
    for number, block in enumerate(blocks):
        if number == 1 and not logs_of(parser.table(), source, parser.kind):
            return []  # A large dataset is not read to its end.
        parser.feed(block.text)
        scanner.feed(block)
        rows = (row for row in reversed(range(block.rows)) if parser.is_row(block.row_text(row)))
        last_row_line = next((int(block.line_numbers[row]) for row in rows), last_row_line)
    logs = logs_of(parser.table(), source, parser.kind)
    for log in logs[-1:]:
        log.endings += scanner.endings(last_row_line + 1)  # What a redirected job printed after its table.
    return logs
