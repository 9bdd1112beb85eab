"""Histories saved as one JSON document: a list of records, lists of values by name, or either inside other keys."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from trainreport.discovery.files import File
from trainreport.parsing.columns import is_surely_a_curve, names_suggest_data
from trainreport.parsing.table import Table, TableBuilder
from trainreport.readers.documents import Unreadable, read_text, too_deep
from trainreport.readers.tables.curves import logs_of
from trainreport.readers.tables.json_lines import add_records, leaves, nests_too_deeply
from trainreport.tables.findings import Ending, Problem
from trainreport.tables.names import is_quality, split_and_metric, split_in
from trainreport.tables.run import Log
from trainreport.tables.scalars import Series

_LONGEST_SETTING = 8  # A config has short lists too, such as `loss_weights` and `steps`.
_SEARCHED_BYTES = 2 << 20
_HISTORY_KEY = re.compile(r'(?i)(?:history|(?:train|val)[a-z]{0,9}_loss(?:es)?)"\s{0,8}:\s{0,8}[\[{]')
_DECODER, _SPACE = json.JSONDecoder(), re.compile(r"\s*")
_START = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+(?:\{\s*+"|\[\s*+[-\d]|[-\d.e]{1,30},\s*+[-\d]))')
_KEY = re.compile(r'"([^"\\\n]{1,100})"\s{0,8}:')
_TENSORBOARD_EXPORT = re.compile(r"\s*+\[\s*+\[\s*+\d{10}(?:\.\d+)?,\s*+\d+,")
_FINISHED = re.compile(
    r"(?i)(?:early_?stopped|stopped_early|(?:training_)?(?:completed?|finished)|done)=True"
    r"|status=(?:completed?|finished|done|success)"
)
_MOST_SUMMARY_VALUES = 200
_HISTORY = re.compile(r"history|logs?|metrics|results|records|epochs|steps|data")
_INDEX = re.compile(r"(?:epoch[_ ]?)?(\d{1,15})", re.IGNORECASE)


def read(file: File, head: str, named: bool) -> list[Log] | None:
    """None unless the file is a JSON document."""
    if not _START.match(head):
        return None
    stem, is_json = file.name.partition(".")[0], ".json" in file.name
    keys = _KEY.findall(head) or [stem]
    # A history may follow pages of settings, so only a large file is judged by its first keys.
    promising = "log_history" in keys or _TENSORBOARD_EXPORT.match(head) or not names_suggest_data(keys)
    if not (named or promising or (is_json and file.size <= _SEARCHED_BYTES and _names_a_history(file))):
        return [] if is_json else None
    try:
        document = _load(file)
    except Unreadable as error:
        if not is_json:
            return None
        # Only a file that shows a curve is worth a complaint: log folders hold much other JSON.
        if "log_history" not in keys and not any(map(is_surely_a_curve, keys)):
            return []
        return [Log(reader="JSON", medium="other", problems=[Problem(file.path, str(error))])]
    logs = [log for table in _tables(document, stem) for log in logs_of(table, file.path, "JSON", named)]
    if any(log.part for log in logs):
        return logs
    for log in logs[1:]:
        logs[0].series += log.series
        logs[0].notes += [note for note in log.notes if note not in logs[0].notes]
    if logs and isinstance(document, dict) and not logs[0].framework:
        _add_summary(logs[0], document, file.path)
    return logs[:1]


def _add_summary(log: Log, document: dict[str, Any], source: str) -> None:
    """Beside its history, a script often saves its closing test scores and whether it came to its end."""
    known, last = {series.tag for series in log.series}, max(log.series, key=len)
    for name, value in islice(leaves(document, ""), _MOST_SUMMARY_VALUES):
        if _FINISHED.fullmatch(f"{name}={value}"):
            log.endings.append(Ending("finished", source, text=f"It says that {name} is {value}."))
        elif isinstance(value, float) and name not in known and is_quality(name) and split_in(name) == "test":
            score = Series.of(name, source, last.step[-1:], [value], epoch=last.epoch[-1:], step_unit=last.step_unit)
            log.series.append(replace(score, split="test", closing=True))


def _names_a_history(file: File) -> bool:
    try:
        return bool(_HISTORY_KEY.search(read_text(file)))
    except Unreadable:
        return False


def _load(file: File) -> object:
    """Where a script dumped into one open file again and again: its records, or else its last, fullest history."""
    text, end = read_text(file).strip(), 0
    documents: list[object] = []
    try:
        while not documents or end < len(text):
            document, end = _DECODER.raw_decode(text, _SPACE.match(text, end).end())  # type: ignore[union-attr]
            documents.append(document)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        if len(documents) < 2:  # Else the last is half written.
            raise Unreadable(f"it is not valid JSON ({error})") from None
    if any(map(nests_too_deeply, documents)):
        raise too_deep()
    last = documents[-1]
    are_records = len(documents) > 1 and not any(is_surely_a_curve(path[-1]) for path, _ in _lists(last, ("",)))
    return documents if are_records else last


def _tables(document: object, stem: str) -> Iterator[Table]:
    """A table for each list of records, and one for the lists of values of each length."""
    lists: dict[int, dict[str, list[Any]]] = defaultdict(dict)
    for path, items in _lists(document, ()):
        name = "/".join(part for part in path if not _HISTORY.fullmatch(part) or part == path[-1]) or stem
        if all(isinstance(item, dict) for item in items) and _is_score_by_kind(name, items[0]):
            records = [dict(leaves(item, f"{name}/")) for item in items]
            lists[len(items)] |= {tag: [record.get(tag) for record in records] for tag in records[0]}
        elif all(isinstance(item, dict) for item in items):
            yield _from_records(items, path, document)
        elif all(isinstance(item, list) and len(item) == 3 for item in items) and not path:
            yield _from_lists(dict(zip(("wall_time", "step", "value"), zip(*items, strict=True), strict=True)))
        elif all(isinstance(item, list) and len(item) == 2 for item in items):
            yield _from_lists(dict(zip(("step", name), zip(*items, strict=True), strict=True)))
        else:
            lists[len(items)][name] = items
    for length, columns in lists.items():
        if length > _LONGEST_SETTING or any(map(is_surely_a_curve, columns)):
            yield _from_lists(columns)


def _is_score_by_kind(name: str, record: dict[str, Any]) -> bool:
    """As in "val_acc": [{"binary": 0.9, "three-way": 0.8}, ...], whose records have no counter or metric."""
    return is_surely_a_curve(name) and names_suggest_data(record)


def _lists(node: object, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    if isinstance(node, list) and node:
        yield path, node
    elif isinstance(node, dict) and node:
        indexes = [int(match[1]) for key in node if (match := _INDEX.fullmatch(key))]
        if len(indexes) < len(node):
            for key, child in node.items():
                yield from _lists(child, (*path, key))
        else:  # Keyed by epoch, or by row as pandas writes columns. Sorting keys as text puts 10 before 2.
            pairs = sorted(zip(indexes, node.values(), strict=True), key=lambda pair: pair[0])
            yield path, [{"epoch": index, **item} if isinstance(item, dict) else item for index, item in pairs]


def _from_records(records: list[dict[str, Any]], path: tuple[str, ...], document: object) -> Table:
    split = split_and_metric(path[-1])[0] if path else None  # {"train": [...], "val": [...]}
    builder = TableBuilder()
    add_records(builder, [{"split": split, **record} for record in records] if split else records)
    table = builder.table()
    if isinstance(document, dict) and path == ("log_history",):
        table.settings = {name: value for name, value in document.items() if not isinstance(value, dict | list)}
    return table


def _from_lists(columns: dict[str, Any]) -> Table:
    builder = TableBuilder()
    for name, items in columns.items():
        rows = [row for row, item in enumerate(items) if item is not None]
        builder.add_cells(name, np.array(rows, np.int64), [items[row] for row in rows])
    builder.end_block(max(map(len, columns.values())))
    return builder.table()
