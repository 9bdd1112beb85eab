"""CNTK's consoles: the Python API's ProgressPrinter, in both its layouts, and BrainScript."""

import math
import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from trainreport.frameworks.cntk.names import name_metric
from trainreport.parsing.curve import MAX_STEP, Curve
from trainreport.parsing.detection import fraction
from trainreport.parsing.dialect import NUMBER, Dialect, on
from trainreport.tables.media import Hparam
from trainreport.tables.names import role_of, split_and_metric

Match = re.Match[str]

_COUNT = r"\d{1,15}"
_CELL = rf"({NUMBER})(?:\(ind\))?[ \t]++"  # Windows prints -nan(ind).
_EPOCH = rf"Epoch ?\[ *({_COUNT})(?: of ({_COUNT}))?\]"
_RANGE = rf"Minibatch\[ *({_COUNT})- *({_COUNT})(?:, [ \d.]{{1,12}}%)?\]: "
_FIELD = re.compile(rf"\b([A-Za-z][\w.]{{0,99}}) ?= *({NUMBER})(?:\(ind\))?(%?)(?: \* ({_COUNT}))?")
_BOOKKEEPING = re.compile(r"(?i).*(?:time|samplesSeen)")
_STAMP = re.compile(r"\d\d/\d\d/\d{4} \d\d:\d\d:\d\d")
_UNSTATED_EPOCHS = 300  # What the header of a log file says when `num_epochs` was not given.


@dataclass
class _Epoch:
    """Lines count from the start of their epoch, whose number and size are printed only at its end, if at all."""

    done: int = 0  # Epochs, minibatches and samples before it.
    minibatches_before: int = 0
    samples_before: int = 0
    minibatches: int = 0  # So far.
    samples: int = 0
    size: int = 0  # In samples; 0 while unknown.

    def following(self) -> "_Epoch":
        before = (self.minibatches_before + self.minibatches, self.samples_before + self.samples)
        return _Epoch(self.done + 1, *before, size=self.size)


class Console(Dialect):
    name, framework = "CNTK console", "cntk"
    signature = (
        r"Minibatch\[ *\d+- *\d+[],]",
        r"Finished Epoch ?\[ *\d",
        r"average\s+since\s+average\s+since",
        "CNTKCommandTrainBegin",
    )
    exclusive = final = True

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._epoch = _Epoch()
        self._places: dict[int, tuple[_Epoch, int]] = {}  # For each row with a point: its epoch, and samples into it.
        self._geometric = self._has_metric = False
        self._training = False  # BrainScript's cross-validation prints "Final Results" too.
        self._criterion = "loss"
        self._tests = 0

    @on(r"average\s+since\s+average\s+since")
    def _table_header(self, match: Match) -> None:
        self._geometric, self._epoch = True, _Epoch()

    @on(rf"^[ \t]*+{_CELL}{_CELL}(?:{_CELL}{_CELL})?({_COUNT})[ \t]*+$")
    def _table_row(self, match: Match) -> None:
        # With two values, a row is evaluation if they stand under "metric", or once there has been a row with four.
        evaluates = not match[3] and (match.start(1) - match.start() > 18 or self._has_metric)
        if not self._geometric or evaluates:
            return
        self._has_metric = bool(match[3])
        examples = int(match[5])
        if examples <= self._epoch.samples:
            self._epoch.size = self._epoch.samples  # A lower bound: the end of an epoch is not printed.
            self._epoch = self._epoch.following()
        self._epoch.samples = examples
        for tag, value in zip(("average loss", "loss", "average metric", "metric"), match.groups(), strict=False):
            if value:
                self._place(match, tag, value, "train", "sample", examples)
        self.note("CNTK's table leaves out the end of each epoch, so sample counts are lower bounds.")

    @on(rf"(?:{_EPOCH}-|(?<!\S)(?<!Evaluation )(?<!\]: )(?<!Results: )){_RANGE}(.*)")
    def _window(self, match: Match) -> None:
        number, total, first, last, rest = match.groups()
        fields = _FIELD.findall(rest)
        if not number and not any(name == "loss" for name, *_ in fields):
            return  # BrainScript's progress through a test.
        if int(first) <= self._epoch.minibatches:
            self._epoch = self._epoch.following()
        if number:
            self._number_epoch(int(number), total)
        self._epoch.minibatches = int(last)
        self._epoch.samples += next((int(count) for *_, count in fields if count), 0)
        for tag, value in _values(fields):
            self._place(match, tag, value, "train", "step", int(last))

    @on(rf"Finished {_EPOCH}: (?:\[([^\]\n]{{0,100}})\] )?(.*)")
    def _epoch_end(self, match: Match) -> None:
        number, fields = int(match[1]), _FIELD.findall(match[4])
        split = split_and_metric(match[3] or "")[0] or "train"
        for tag, value in _values(fields):
            self.point(tag, number, value, split=split, step_unit="epoch", epoch=number, **self._details(tag))
        if split == "train":
            self._number_epoch(number, match[2])
            self._end_epoch(next((int(count) for *_, count in fields if count), self._epoch.samples))

    @on(rf"Finished Evaluation ?\[({_COUNT})\]: {_RANGE}(.*)")
    def _evaluation(self, match: Match) -> None:
        for tag, value in _values(_FIELD.findall(match[4])):
            self._place(match, tag, value, "val", "evaluation", int(match[1]))

    @on(rf"Final Results: {_RANGE}(.*)")
    def _test(self, match: Match) -> None:
        if not self._training:
            self._tests += 1
            for tag, value in _values(_FIELD.findall(match[3])):
                self._place(match, tag, value, "test", "evaluation", self._tests)

    @on(rf"(Learning rate per (?:minibatch|(?:{_COUNT} )?samples?)): ({NUMBER})")
    def _learning_rate(self, match: Match) -> None:
        self._place(match, match[1], match[2], "train", "sample", self._epoch.samples)

    @on(rf"(Momentum per (?:minibatch|(?:{_COUNT} )?samples?)): ({NUMBER})")
    def _momentum(self, match: Match) -> None:
        if not any(hparam.name == match[1] for hparam in self.log.hparams):
            self.log.hparams.append(Hparam(match[1], match[2], self.source))

    @on(rf"CNTKCommandTrainInfo: (?!CNTKNoMore)\w{{1,100}} : ({_COUNT})")
    def _planned_epochs(self, match: Match) -> None:
        if int(match[1]) != _UNSTATED_EPOCHS:
            self.fact("total_epochs", match[1])

    @on(r"Training criterion: +([\w.]{1,100}) = ")
    def _loss_named(self, match: Match) -> None:
        self._criterion = match[1]

    @on(r'(Starting Epoch \d)|Action "train" complete|CNTKCommandTrainEnd')
    def _action(self, match: Match) -> None:
        self._training = bool(match[1])

    @on(r"Saving checkpoint model '(.{1,1000})'")
    def _saved(self, match: Match) -> None:
        self.save(match[1], epoch=self._epoch.done)

    def curves(self) -> list[Curve]:
        curves = super().curves()
        for curve in curves:
            series = curve.series
            if series.step_unit != "epoch":
                places = [self._places[row] for row in curve.rows.tolist()]
                series.epoch = np.array([_epochs_done(*place) for place in places], np.float64)
                if series.step_unit in ("step", "sample"):
                    counts = (
                        at.minibatches_before if series.step_unit == "step" else at.samples_before for at, _ in places
                    )
                    series.step += np.array([min(count, int(MAX_STEP) - 1) for count in counts], np.int64)
        name_metric([curve.series for curve in curves], self.log)
        return curves

    def _number_epoch(self, number: int, total: str | None) -> None:
        epoch = self._epoch
        if 0 < number <= epoch.done:  # Another training, or a resumed one: count on from where that epoch began.
            epoch.minibatches_before = epoch.minibatches_before // epoch.done * (number - 1)
            epoch.samples_before = epoch.samples_before // epoch.done * (number - 1)
        epoch.done = number - 1
        if total:
            self.fact("total_epochs", total)

    def _end_epoch(self, size: int) -> None:
        epoch = self._epoch
        if epoch.samples and epoch.minibatches:  # Minibatches after the last whole window are not printed.
            epoch.minibatches = max(epoch.minibatches, math.ceil(size * epoch.minibatches / epoch.samples))
        epoch.size = epoch.samples = size
        if size and epoch.done == 0:
            self.fact("samples_per_epoch", size)
            if epoch.minibatches:
                self.fact("steps_per_epoch", epoch.minibatches)
        self._epoch = epoch.following()

    def _place(self, match: Match, tag: str, value: float | str, split: str, unit: str, step: int) -> None:
        self._places[self.block.first_row + self.block.row_at(match.start())] = (self._epoch, self._epoch.samples)
        self.point(tag, step, value, split=split, step_unit=unit, **self._details(tag))

    def _details(self, tag: str) -> dict:
        if role_of(tag) == "lr":
            metric = "lr"
        else:
            metric = f"{tag} loss" if tag == self._criterion and role_of(tag) != "loss" else tag
        return {"metric": metric, "wall_time": _time(self.row_text)}


def _values(fields: list[tuple[str, str, str, str]]) -> list[tuple[str, float]]:
    named = ((name, float(value), percent) for name, value, percent, _ in fields if not _BOOKKEEPING.fullmatch(name))
    return [(name, fraction(value) if percent else value) for name, value, percent in named]


def _epochs_done(epoch: _Epoch, samples: int) -> float:
    if samples == 0:
        return epoch.done
    return epoch.done + samples / max(epoch.size, epoch.samples) if epoch.size else math.nan


def _time(row: str) -> float | None:
    try:
        stamp = _STAMP.match(row)
        return stamp and datetime.strptime(stamp[0], "%m/%d/%Y %H:%M:%S").timestamp()
    except ValueError:
        return None
