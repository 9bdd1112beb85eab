"""The user's own patterns: each named group is a metric, or else a counter or the split."""

import re
from contextlib import suppress

import numpy as np

from trainreport.config.text import RESERVED_GROUPS
from trainreport.parsing.block import Block
from trainreport.readers.console.general.forms import Form, Metric
from trainreport.readers.console.general.shapes import Shape, to_float
from trainreport.tables.names import split_in


class PatternReader:
    """Makes shapes as the general reader does, so that counters and restarts are treated alike."""

    def __init__(self, patterns: list[str]) -> None:
        self._patterns = [re.compile(pattern, re.MULTILINE) for pattern in patterns]
        self._records: dict[Form, list[float]] = {}
        self.unreadable: dict[str, tuple[int, str]] = {}  # By group: the first line and text that is no number.

    def feed(self, block: Block) -> None:
        for pattern in self._patterns:
            for match in pattern.finditer(block.text):
                if match[0]:
                    block.claim(*match.span())
                    self._record(match, block)

    def has_matched(self) -> bool:
        return bool(self._records)

    def shapes(self) -> list[Shape]:
        shapes = []
        for form, numbers in self._records.items():
            rows, *columns = np.array(numbers).reshape(-1, 1 + len(form.slots) + len(form.metrics)).T.copy()
            slots = dict(zip(form.slots, columns, strict=False))
            shape = Shape(form, rows.astype(np.int64), slots, columns[len(form.slots) :])
            shapes.append(shape.take(np.argsort(rows, kind="stable")))
        return shapes

    def _record(self, match: re.Match[str], block: Block) -> None:
        groups = {name: text for name, text in match.groupdict().items() if text}
        split = split_in(groups.pop("split", ""))
        if name := groups.pop("name", "").strip():
            groups[name] = groups.pop("value", "")
        numbers = {}
        for name, text in groups.items():
            with suppress(ValueError):
                numbers[name] = to_float(text.strip().rstrip("%"))
            if name not in numbers or (name in RESERVED_GROUPS and not abs(numbers[name]) < 1e18):
                self.unreadable.setdefault(name, (block.line_at(match.start()), text[:40]))
                numbers.pop(name, None)
        slots = {name: numbers.pop(name) for name in ("epoch", "epochs", "step", "steps") if name in numbers}
        metrics = tuple(Metric(tag, split_in(tag) or split) for tag in numbers)
        outer, inner = (name if name in slots else "" for name in ("epoch", "step"))
        form = Form(tuple(slots), metrics, "", split, outer, inner, bar="", wanted=True)
        row = block.first_row + block.row_at(match.start())
        self._records.setdefault(form, []).extend((row, *slots.values(), *numbers.values()))
