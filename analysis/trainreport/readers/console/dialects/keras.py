"""Keras 2 and 3, whose bars the general reader follows, and TensorFlow's Estimator."""

import re

from trainreport.parsing.block import Block
from trainreport.parsing.curve import Curve
from trainreport.parsing.dialect import NUMBER, Dialect, on
from trainreport.readers.console.general import labels

_BATCHES = re.compile(r"(?<![\d/])(\d{1,9})/\1 .{0,80}\b\d+s[ /].{0,20}/step")
_COUNTER = re.compile(r"""(?i)(?:epoch|step|iter|iteration|batch)(?:['"]?[:= ]{1,3}| \[)\d""")


class Keras(Dialect):
    name = "Keras console"
    framework = "keras"
    signature = r"\d (?:\[[=>.]{30}\] - |━{20} |- \d+s - ).{0,60}\bloss: |━{20} \d+s \d+\w+/step - |^ - \d+s - loss: "

    counts_samples = False

    def feed(self, block: Block) -> None:
        self.block = block
        self.counts_samples |= "Train on " in block.sample  # Before TensorFlow 2.2.
        if not (self.log.facts or self.counts_samples) and "Epoch " in block.sample:
            bar = _BATCHES.search(block.text, block.text.find("Epoch "))
            # Older versions also print "us/step", but mean samples.
            if bar and ("us/step" not in bar[0] or "━" in bar[0] or "accuracy" in block.sample):
                self.move_to(bar)
                self.fact("steps_per_epoch", bar[1])

    def revise(self, curves: list[Curve]) -> list[Curve]:
        for curve in curves:
            curve.series.split = curve.series.split or "train"
        return curves


class History(Dialect):
    """`print(history.history)`: a list for each metric, with a value for each epoch."""

    name = "console log"
    signature = r"""['"]\w{0,20}loss['"]: \[[\d.e-]{1,40}, \d"""

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.lists: list[tuple[int, str, list[str]]] = []  # Row, tag and values.

    @on(rf"""['"]([\w/ -]{{1,100}})['"]: \[((?:{NUMBER}, ){{1,100000}}+{NUMBER})\]""", claim=False)
    def values(self, match: re.Match[str]) -> None:
        if not _COUNTER.search(self.row_text):  # Else the list is of one step: a loss for each head, say.
            self.block.claim(*match.span())
            self.lists.append((self.row, match[1], match[2].split(", ")))

    def revise(self, curves: list[Curve]) -> list[Curve]:
        if any(len(curve.rows) > 1 and labels.is_quality(curve.series.tag) for curve in curves):
            return curves  # The log printed its epochs as they came.
        histories = {row for row, tag, _ in self.lists if labels.role_of(tag) == "loss"}
        for row, tag, values in self.lists:
            self.row, split = row, labels.split_in(tag) or "train"
            for epoch, value in enumerate(values if row in histories else [], 1):
                self.point(tag, epoch, value, split=split, step_unit="epoch", epoch=epoch)
        return curves


class Estimator(Dialect):
    name = "TensorFlow Estimator console"
    framework = "tensorflow"
    signature = r"Saving dict for global step \d+: "

    last = ""

    @on(r"Saving dict for global step (\d{1,15}): (.*)")
    def evaluation(self, match: re.Match[str]) -> None:
        if match[0] != self.last:  # Its logger often prints everything twice.
            for tag, value in re.findall(rf"(?:^|, )([^,=]{{1,200}}) = ({NUMBER})", match[2]):
                if tag != "global_step":
                    self.point(tag, int(match[1]), value, split="val")
        self.last = match[0]


DIALECTS = [Keras, History, Estimator]
