"""One pass over a console log, which hands each block to everything that reads it."""

import numpy as np

from trainreport import limits
from trainreport.discovery.files import File
from trainreport.parsing.block import Block
from trainreport.parsing.dialect import Dialect
from trainreport.readers import lines
from trainreport.readers.console import dialects
from trainreport.readers.console.endings import EndingScanner
from trainreport.readers.console.general.shapes import Collector
from trainreport.readers.console.listings import without_listings
from trainreport.readers.console.patterns import PatternReader
from trainreport.readers.console.saves import SaveScanner
from trainreport.tables.findings import Problem
from trainreport.tables.scalars import Ints


class Scan:
    def __init__(self, file: File, patterns: list[str], chosen: list[type[Dialect]]) -> None:
        self.file = file
        self.problems: list[Problem] = []
        self.notes: list[str] = []
        self.gave_up = False
        self.patterns = PatternReader(patterns)
        self.dialects = [dialect(file.path) for dialect in chosen]
        self.general = Collector()
        self.saves = SaveScanner(file.path)
        self.endings = EndingScanner(file.path)
        self.first_block = Block("")
        self._has_patterns = bool(patterns)
        self._redrawn: list[Ints] = [np.zeros(0, np.int64)]

    @classmethod
    def of(cls, file: File, patterns: list[str], to_the_end: bool) -> "Scan":
        """Reads the file, starting again whenever a dialect shows itself after the first block."""
        chosen: list[type[Dialect]] = []
        while True:
            scan = cls(file, patterns, chosen)
            if (late := scan._run(chosen, to_the_end)) is None:
                return scan
            chosen = late

    def line_of(self, row: int) -> int:
        return row + 1 - int(np.searchsorted(self._redrawn[0], row))

    def _run(self, chosen: list[type[Dialect]], to_the_end: bool) -> list[type[Dialect]] | None:
        length = 0
        for block in map(without_listings, lines.blocks(self.file, self.problems, self.notes)):
            if (detected := dialects.detect(block.sample, chosen)) != chosen:
                if length:
                    return detected
                chosen, self.dialects = detected, [dialect(self.file.path) for dialect in detected]
            self._feed(block)
            length += len(block.text)
            if length > limits.MAX_SEARCHED_CHARS and not (to_the_end or chosen or self._is_promising()):
                self.gave_up = True
                break
        for dialect in self.dialects:
            dialect.finish()
        self._redrawn = [np.concatenate(self._redrawn)]
        return None

    def _feed(self, block: Block) -> None:
        self.patterns.feed(block)
        for dialect in self.dialects:
            dialect.feed(block)
        self.saves.feed(block)
        self.general.feed(block, only_folds=self._is_dialects_alone())
        self.endings.feed(block, is_grouped=True)
        self._redrawn.append(block.first_row + np.flatnonzero(block.redrawn))
        self.first_block = self.first_block if block.first_row else block

    def _is_dialects_alone(self) -> bool:
        """Whether the general reader's curves will be dropped. A user's pattern that matches would keep them."""
        return not self._has_patterns and any(dialect.exclusive and dialect.has_points() for dialect in self.dialects)

    def _is_promising(self) -> bool:
        return self.patterns.has_matched() or self.general.has_metrics()
