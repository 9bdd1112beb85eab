"""Training logs kept as tables: CSV and its kin, JSON Lines, and JSON documents."""

import re
from collections.abc import Iterator

from trainreport.discovery.files import File
from trainreport.parsing.block import Block
from trainreport.parsing.columns import describes_a_sample, is_surely_a_curve, kind_of, names_suggest_data
from trainreport.readers import lines
from trainreport.readers.console.endings import EndingScanner
from trainreport.readers.documents import Unreadable
from trainreport.readers.tables import documents, records
from trainreport.readers.tables.arrays import read_arrays
from trainreport.readers.tables.curves import logs_of
from trainreport.readers.tables.delimited import Delimited
from trainreport.readers.tables.json_lines import JsonLines
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log

_NAME_OR_LIST = re.compile(r"[^\W\d_]{2}|\[\s*+\[")  # A file of bare numbers, such as labels, has neither.
_FEWEST_ROWS, _MOST_ROWS = 60, 200
_SHORT_CHARS = 4000  # A head no longer than this is the whole file.


def read(file: File, head: str, named: bool) -> list[Log] | None:
    """The trainings in a table, or why it has none. None if the file is not a table at all."""
    if not _NAME_OR_LIST.search(head):
        return None
    problems: list[Problem] = []
    notes: list[str] = []
    sample, blocks = _sample(file, head), lines.blocks(file, problems, notes)
    if (declared := records.read(sample, blocks, file.path)) is not None:
        logs = declared or [Log.given_up("status records with no curves")]
    elif parser := JsonLines.detect(sample, file.name):
        logs = _parse(parser, blocks, file.path, named) or [_no_log(parser)]
    elif (documented := documents.read(file, head, named)) is not None:
        return documented or [Log.given_up("JSON with no history of a loss or score")]
    elif delimited := Delimited.detect(sample):
        is_named_as_table = file.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
        logs = _parse(delimited, blocks, file.path, named and is_named_as_table)
        if not logs and not is_named_as_table:
            return None  # Perhaps a console log that happens to start like a table.
        logs = logs or [_no_log(delimited)]
    else:
        return None
    if not logs[0].passed_over:
        logs[0].problems += problems
        logs[-1].notes += notes
    return logs


def read_npz(file: File) -> list[Log]:
    try:
        table = read_arrays(file)
    except Unreadable as error:
        return [Log.given_up(str(error), looks_like_log=True)]
    return logs_of(table, file.path, "arrays", False) or [Log.given_up("arrays with no history of a loss or score")]


def _no_log(parser: Delimited | JsonLines) -> Log:
    names = [name for name in parser.names if name]
    columns = ", ".join(name[:30] for name in names[:6]) + ", ..." * (len(names) > 6)
    if not names_suggest_data(names) and any(map(is_surely_a_curve, names)) and not any(map(describes_a_sample, names)):
        reason = f"a table with a loss or score, but no step or epoch that advances ({columns})"
        return Log.given_up(reason, looks_like_log=not any(kind_of(name) in ("group", "tag") for name in names))
    return Log.given_up(f"a table of data or results, not of a training's progress ({columns})")


def _sample(file: File, head: str) -> list[str]:
    """The first whole rows. Where they are long, that takes more than the head."""
    if head.count("\n") < _FEWEST_ROWS and (len(head) > _SHORT_CHARS or file.size > _SHORT_CHARS):
        head = next((block.text for block in lines.blocks(file, [])), "")
    whole = head if len(head) > _SHORT_CHARS else head + "\n"
    return [row for row in whole.split("\n", _MOST_ROWS)[:-1] if row.strip()]


def _parse(parser: Delimited | JsonLines, blocks: Iterator[Block], source: str, named: bool) -> list[Log]:
    has_comment = isinstance(parser, Delimited) and parser.settings  # Its framework may know what the names mean.
    if names_suggest_data(parser.names) and not (named or has_comment):
        return []
    scanner, last_row_line = EndingScanner(source), 0
    for number, block in enumerate(blocks):
        if number == 1 and not logs_of(parser.table(), source, parser.kind, named):
            return []  # A large dataset is not read to its end.
        parser.feed(block.text)
        scanner.feed(block)
        rows = (row for row in reversed(range(block.rows)) if parser.is_row(block.row_text(row)))
        last_row_line = next((int(block.line_numbers[row]) for row in rows), last_row_line)
    logs = logs_of(parser.table(), source, parser.kind, named)
    for log in logs[-1:]:
        log.endings += scanner.endings(last_row_line + 1)  # What a redirected job printed after its table.
    return logs
