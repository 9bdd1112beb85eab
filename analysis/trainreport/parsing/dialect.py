"""The base of a console dialect: what the general reader cannot know about one framework's output."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable
from math import nan
from typing import Any, ClassVar, TypeVar

import numpy as np

from trainreport.parsing.block import Block
from trainreport.parsing.curve import MAX_STEP, Curve
from trainreport.tables.checkpoints import Save
from trainreport.tables.findings import Ending
from trainreport.tables.run import Fact, Log
from trainreport.tables.scalars import REPEATED, Series

NUMBER = r"[-+]?(?:(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})(?:[eE][-+]?\d{1,3})?|(?i:nan|inf(?:inity)?)\b)"
"""A pattern, without groups, for whatever `float` reads."""

LEVEL_PREFIX = r"(?=.*INFO|.*DEBUG).{0,160}?\b(?:INFO|DEBUG)\b(?::\w+:|\]?:? ?[-|\]]?)"
"""What a logger puts before a message, up to its level. Looking ahead first spares other rows the slower search."""

_QUOTED_CHARS = 2000

Signature = str | tuple[str, ...]
Handler = TypeVar("Handler", bound=Callable[[Any, re.Match[str]], None])


def on(pattern: str, *, claim: bool = True) -> Callable[[Handler], Handler]:
    """Calls a dialect's method with each match, in file order. `^` and `$` match at every row.

    The rows that it touches are hidden from the general reader, unless `claim` is false. A match must not count on
    reaching into the next row, which may be in the next block: keep state instead.
    """

    def marked(method: Handler) -> Handler:
        method.__dict__.setdefault("rules", []).append((pattern, claim))
        return method

    return marked


class Dialect:
    """One instance reads one file, from its first line, however late the signature comes."""

    name: ClassVar[str]  # Shown on the page: "Caffe console".
    framework: ClassVar[str | None] = None
    # A pattern that one row of such a log matches, whatever its numbers are, or several of which any will do.
    # Patterns that each open with a literal are found far faster than one that joins them.
    signature: ClassVar[Signature]
    exclusive: ClassVar[bool] = False  # The general reader's curves are dropped, if this dialect found any itself.
    first_epoch: ClassVar[int | None] = None  # What it calls its first epoch, which a resumed log cannot show.
    final: ClassVar[bool] = False  # No dialect further down the registry is used beside this one.

    def __init__(self, source: str) -> None:
        self.source = source
        # Takes facts, saves, endings, hparams, texts, graphs, norms, notes and problems, and a finer framework.
        self.log = Log(reader=self.name, medium="console", framework=self.framework)
        self.block = Block("")
        self.row = 0  # Of the match in hand, counted through the whole file. Points are placed there.
        self._points: dict[tuple[str, str | None, str, str, str], array[float]] = defaultdict(lambda: array("d"))
        self._row_text = -1, ""
        self._stated: set[tuple[str, float]] = set()
        self._rules = [
            (re.compile(pattern, re.MULTILINE), claim, getattr(self, name))
            for name in dir(type(self))
            for pattern, claim in getattr(getattr(type(self), name), "rules", ())
        ]

    def feed(self, block: Block) -> None:
        """Runs the `on` methods over a block."""
        self.block = block
        found: list[re.Match[str]] = []
        methods = []
        for pattern, claim, method in self._rules:
            if matches := list(pattern.finditer(block.text)):
                found += matches
                methods += [method] * len(matches)
                if claim:
                    block.claim_all(list(map(re.Match.start, matches)), list(map(re.Match.end, matches)))
        starts = list(map(re.Match.start, found))
        rows = (block.first_row + block.rows_at(starts)).tolist()
        for at in sorted(range(len(found)), key=starts.__getitem__):
            self.row = rows[at]
            methods[at](found[at])

    def move_to(self, match: re.Match[str]) -> None:
        self.row = self.block.first_row + self.block.row_at(match.start())

    def finish(self) -> None:
        """Called after the last block."""

    def revise(self, curves: list[Curve]) -> list[Curve]:
        """Corrects what the general reader made of the unclaimed rows."""
        return curves

    @property
    def line(self) -> int:
        """The line number of the match in hand."""
        return int(self.block.line_numbers[self._row_in_block])

    @property
    def row_text(self) -> str:
        if self._row_text[0] != self.row:  # One long row may hold thousands of matches.
            self._row_text = self.row, self.block.row_text(self._row_in_block)
        return self._row_text[1]

    @property
    def quote(self) -> str:
        """The row in hand, as evidence. A long one is cut between words, so that a secret is still known."""
        text = self.row_text
        return (text if len(text) <= _QUOTED_CHARS else text[:_QUOTED_CHARS].rpartition(" ")[0] + " …").strip()

    @property
    def _row_in_block(self) -> int:
        return max(self.row - self.block.first_row, 0)

    def point(
        self,
        tag: str,
        step: float,
        value: float | str,
        *,
        split: str | None = None,
        step_unit: str = "step",
        variant: str = "",
        metric: str = "",
        epoch: float | None = None,
        wall_time: float | None = None,
        repeated: bool = False,
    ) -> None:
        """Adds a point. `epoch` is epochs completed. One that is `repeated` is stored as superseded."""
        if not -MAX_STEP <= step <= MAX_STEP:
            step = max(min(step, MAX_STEP), -MAX_STEP)
        epoch, wall_time = nan if epoch is None else epoch, nan if wall_time is None else wall_time
        numbers = [self.row, step, float(value), epoch, wall_time, repeated]
        self._points[tag, split, step_unit, variant, metric].fromlist(numbers)

    def fact(self, name: str, value: float | str) -> None:
        """States a fact, unless it is stated already."""
        if (name, float(value)) not in self._stated:
            self._stated.add((name, float(value)))
            self.log.facts.append(Fact(name, float(value), self.source, self.line))

    def save(self, name: str, step: int | None = None, epoch: float | None = None) -> None:
        self.log.saves.append(Save(name, self.source, self.line, step, epoch, self.quote))

    def ending(self, cause: str) -> None:
        self.log.endings.append(Ending(cause, self.source, self.line, self.quote))

    def note(self, sentence: str) -> None:
        if sentence not in self.log.notes:
            self.log.notes.append(sentence)

    def has_points(self) -> bool:
        return bool(self._points)

    def curves(self) -> list[Curve]:
        """The points added so far."""
        curves = []
        for (tag, split, unit, variant, metric), points in self._points.items():
            row, step, value, epoch, time, repeated = np.array(points).reshape(-1, 6).T.copy()
            series = Series.of(tag, self.source, step, value, wall_time=time, epoch=epoch, split=split, step_unit=unit)
            series.variant, series.metric = variant, metric
            series.state[repeated > 0] = REPEATED
            curves.append(Curve(series, row.astype(np.int64)))
        return curves
