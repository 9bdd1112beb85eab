"""Summaries that any script may print: the scores of pycocotools, and a whole history at once."""

import re

from trainreport.parsing.block import Block
from trainreport.parsing.curve import Curve
from trainreport.parsing.dialect import NUMBER, Dialect, on
from trainreport.tables.names import is_quality, role_of, split_in

_COUNTER = re.compile(r"""(?i)(?:epoch|step|iter|iteration|batch)(?:['"]?[:= ]{1,3}| \[)\d""")


class CocoScores(Dialect):
    """pycocotools' summary has no counter, so each is placed at the last training point before it."""

    name = "console log"
    signature = r"Average Precision  \(AP\) @\[ IoU="

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.scores: list[tuple[int, str, str]] = []

    def feed(self, block: Block) -> None:
        if "IoU=" in block.sample:
            super().feed(block)

    @on(rf"\((A[PR])\) @\[ IoU=([\d.:]{{4,9}}) {{1,9}}\| area= {{0,6}}(\w{{1,9}}) \|[ \w=]{{1,16}}\] = ({NUMBER})")
    def score(self, match: re.Match[str]) -> None:
        if match[1] == "AP" and match[3] == "all":
            self.scores.append((self.row, "AP" if ":" in match[2] else f"AP{match[2][2:]}", match[4]))

    def revise(self, curves: list[Curve]) -> list[Curve]:
        training = [curve for curve in curves if not curve.series.held_out]
        if not training or any("AP" in curve.series.tag for curve in curves):
            return curves  # The framework prints these scores in its own way too.
        main, seen = max(training, key=lambda curve: len(curve.rows)), set()
        for row, tag, value in self.scores:
            self.row = row
            at = max(int(main.rows.searchsorted(self.row)) - 1, 0)
            if (tag, at) not in seen:  # Boxes come first, then masks.
                seen.add((tag, at))
                step, epoch = main.series.step[at], main.series.epoch[at]
                self.point(tag, step, value, split="val", step_unit=main.series.step_unit, epoch=epoch)
        return curves


class History(Dialect):
    """`print(history.history)`: a list for each metric, with a value for each epoch."""

    name = "console log"
    signature = r"""['"]\w{0,20}loss['"]: \[[\d.e-]{1,40}, \d"""

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.lists: list[tuple[int, str, list[str]]] = []  # Row, tag and values.
        self.counted: dict[int, bool] = {}  # By row. One row may hold thousands of lists, so it is searched once.

    @on(rf"""['"]([\w/ -]{{1,100}})['"]: \[((?:{NUMBER}, ){{1,100000}}+{NUMBER})\]""", claim=False)
    def values(self, match: re.Match[str]) -> None:
        if self.row not in self.counted:
            self.counted = {self.row: bool(_COUNTER.search(self.row_text))}
        if not self.counted[self.row]:  # Else the list is of one step: a loss for each head, say.
            self.block.claim(*match.span())
            self.lists.append((self.row, match[1], match[2].split(", ")))

    def revise(self, curves: list[Curve]) -> list[Curve]:
        if any(len(curve.rows) > 1 and is_quality(curve.series.tag) for curve in curves):
            return curves  # The log printed its epochs as they came.
        histories = {row for row, tag, _ in self.lists if role_of(tag) == "loss"}
        for row, tag, values in self.lists:
            self.row = row
            for epoch, value in enumerate(values if row in histories else [], 1):
                self.point(tag, epoch, value, split=split_in(tag) or "train", step_unit="epoch", epoch=epoch)
        return curves
