"""Ultralytics, from YOLOv8 on. YOLOv5 shares its console and its habits."""

import re
from typing import ClassVar

import numpy as np

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.habits import at_epoch, every_epoch, last_trained_epoch
from trainreport.frameworks.base.logs import count_epochs
from trainreport.frameworks.base.schemes import CONFIRMED, Scheme
from trainreport.parsing.block import Block
from trainreport.parsing.dialect import NUMBER, Dialect, on
from trainreport.parsing.first_epoch import first_epoch
from trainreport.parsing.table import Table
from trainreport.tables.checkpoints import Checkpoint, Position
from trainreport.tables.decisions import Answer
from trainreport.tables.run import Log, Run
from trainreport.tables.scalars import Floats, Series

NOT_METRICS = {"gpu_mem", "instances", "size", "labels", "targets", "img_size", "images"}
_PERCENT = re.compile(r": {1,3}(\d{1,3})%")
_LOSS_HEADER = r"Epoch {1,12}(?:GPU|gpu)_mem (.{1,300})"


class Console(Dialect):
    name = "YOLO console"
    framework = "ultralytics"
    signature = r"Epoch {1,12}(?:GPU|gpu)_mem {1,12}\w"
    exclusive = True

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.losses: list[str] = []
        self.scores: list[str] = []
        self.lowest_epoch: int | None = None
        self.epoch = 0
        self.redraw: tuple[int, int, list[str]] | None = None  # The latest of the epoch in hand: row, epoch, cells.
        self.partial = False  # That redraw is not the last of its bar.
        self.scored = True
        self.early_scores: tuple[int, list[str]] | None = None  # Those before any training row: row and cells.

    def feed(self, block: Block) -> None:
        # A log that lost its head has rows above its first header.
        if not self.losses and (header := re.search(_LOSS_HEADER, block.text)):
            self.loss_header(header)
        super().feed(block)

    @on(_LOSS_HEADER)
    def loss_header(self, match: re.Match[str]) -> None:
        self.losses = match[1].split()
        if "obj" in match[1]:
            self.log.framework = "yolov5"

    @on(r"Class {1,12}Images ([^\n]{1,300}?)(?:: |$)")
    def score_header(self, match: re.Match[str]) -> None:
        # "Box(P R mAP50 mAP50-95) Mask(P R mAP50 mAP50-95)": the scores of a later group take its initial.
        self.scores, suffix = [], ""
        for name in match[1].split():
            group, _, name = name.rpartition("(")
            suffix = f"({group[0]})" if group and group != "Box" else suffix
            self.scores.append({"P": "precision", "R": "recall"}.get(name, name.rstrip(")")) + suffix)

    @on(r"classes {1,12}top1_acc {1,12}top5_acc")
    def class_header(self, match: re.Match[str]) -> None:
        self.scores = ["top1_acc", "top5_acc"]

    @on(rf"(?<![\d/])(\d{{1,6}})/(\d{{1,6}}) {{1,12}}[\d.]{{1,8}}G((?: {{1,12}}{NUMBER}){{1,12}})")
    def training_row(self, match: re.Match[str]) -> None:
        epoch = int(match[1])
        if self.redraw and self.redraw[1] != epoch:
            self._close_epoch()
        if self.lowest_epoch is None and self.early_scores and epoch + self._from_zero > 1:
            self._add_earlier(self.scores, self.early_scores[0], epoch - 1, self.early_scores[1], "val")
        if self.lowest_epoch is None or epoch < self.lowest_epoch:
            self.lowest_epoch = epoch
        self.fact("total_epochs", int(match[2]) + self._from_zero)
        self.redraw = self.row, epoch, match[3].split()
        percent = _PERCENT.match(match.string, match.end())
        self.partial = bool(percent and percent[1] != "100" and "nan" not in match[3])

    @on(rf"(?<!\S)all((?: {{1,12}}{NUMBER}){{2,14}})")
    def score_row(self, match: re.Match[str]) -> None:
        self._close_epoch()
        cells = match[1].split()[-len(self.scores) :]
        if self.lowest_epoch is None:
            self.early_scores = self.row, cells
        elif not self.scored:  # The best weights are scored once more at the end, which is no new epoch.
            self._add(self.scores, cells, "val")
        self.scored = True

    def finish(self) -> None:
        if not (self.partial and self.has_points()):  # The mean of part of an epoch is no point.
            self._close_epoch()

    def _close_epoch(self) -> None:
        if self.redraw:
            self._add_earlier(self.losses, *self.redraw, "train")
            self.redraw, self.scored = None, False

    @property
    def _from_zero(self) -> bool:
        declared = 0 if self.log.framework == "yolov5" else None
        return first_epoch(declared, 1 if self.lowest_epoch is None else self.lowest_epoch).value == 0

    def _add_earlier(self, tags: list[str], row: int, epoch: int, cells: list[str], split: str) -> None:
        current, self.row, self.epoch = self.row, row, epoch
        self._add(tags, cells, split)
        self.row = current

    def _add(self, tags: list[str], cells: list[str], split: str) -> None:
        for tag, cell in zip(tags, cells, strict=False):
            if tag.lower() not in NOT_METRICS:
                metric = f"{tag}_loss" if split == "train" and "loss" not in tag else ""
                completed = self.epoch + self._from_zero
                self.point(tag, self.epoch, cell, split=split, step_unit="epoch", epoch=completed, metric=metric)


def _best(run: Run, placed: list[Checkpoint]) -> Position | None:
    """The score that picks best.pt has changed between versions, so all its forms must agree."""
    strict, loose = _summed(run, r"mAP(?:50-95|_0\.5:0\.95)"), _summed(run, r"mAP(?:50|_0\.5)")
    weight = 0.1
    if strict is None:
        strict, loose, weight = _summed(run, r"accuracy_top1"), _summed(run, r"accuracy_top5"), 0.5
    if strict is None:
        strict = loose = _summed(run, "mIoU")
    if strict is None or loose is None or not np.array_equal(strict[0], loose[0]):
        return None
    epochs = strict[0]
    # A later epoch with an equal score writes over it.
    scores = [strict[1], (1 - weight) * strict[1] + weight * loose[1]]
    scores = scores[1:] if run.framework == "yolov5" else scores  # It has only ever had the second.
    best = {float(epochs[::-1][np.argmax(score[::-1])]) for score in scores}
    return at_epoch("inferred: the epoch with the best fitness in the log", best.pop()) if len(best) == 1 else None


def _summed(run: Run, metric: str) -> tuple[Floats, Floats] | None:
    """The epochs, and a metric's sum over boxes, masks and poses. The closing validation of best.pt is left out."""
    found = [one for one in run.series if re.fullmatch(rf"metrics/{metric}(?:\([A-Z]\))?", one.tag)]
    found = [one for one in found if one.source.endswith(".csv")] or found
    if not found or len({len(one) for one in found}) > 1:
        return None
    epochs, values = found[0].epoch, np.sum([one.value for one in found], axis=0)
    kept = np.r_[True, epochs[1:] != epochs[:-1]] & (epochs <= last_trained_epoch(run)) & np.isfinite(values)
    return (epochs[kept], values[kept]) if kept.any() else None


class Ultralytics(Framework):
    name, title = "ultralytics", "Ultralytics"
    dialects: ClassVar[tuple[type[Dialect], ...]] = (Console,)
    end_marks = {"finished": r"\d epochs completed in"}
    held_out_tags = "metrics/"
    telltale_settings = ("close_mosaic",)
    checkpoint_names = (Scheme(CONFIRMED, r"^epoch(?P<epoch0>#)\.pt$", writer="Ultralytics"),)
    checkpoint_signs: ClassVar[tuple[tuple[str, ...], ...]] = ((r"last\.pt", r"best\.pt", r"epoch\d+\.pt"),)
    habits = {r"last\.pt": every_epoch, r"best\.pt": _best}

    def wrote_table(self, table: Table, source: str) -> bool:
        return table.has("epoch", "lr/pg0")

    def adapt_events(self, log: Log, tags: dict[str, Series], folder: str) -> bool:
        if telltale := tags.get("lr/pg0") or ("val/dfl_loss" in tags and tags.get("metrics/mAP50-95(B)")):
            count_epochs(log, log.series, first_epoch(None, telltale.step.min()).value)
        return bool(telltale)

    def selection(self, run: Run) -> Answer[str] | None:
        """Fitness sums the strict mAP of the boxes and of the task's own output, which leads here."""
        strict = r"(?:metrics/)?mAP(?:50-95|_0\.5:0\.95|@\.5:\.95)"
        parts = (rf"{strict}\([MP]\)", rf"{strict}(?:\(B\))?", "metrics/accuracy_top1|top1_acc", "metrics/mIoU")
        series = next(filter(None, map(run.find, parts)), None)
        return Answer(series.tag, f"{self.title} keeps best.pt by its fitness, which rests on this") if series else None
