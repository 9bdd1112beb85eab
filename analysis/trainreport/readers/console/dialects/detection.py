"""Object detectors: Ultralytics and YOLOv5, Detectron2, Darknet, and the COCO scores that many of them print."""

import re

from trainreport.parsing.block import Block
from trainreport.parsing.curve import Curve
from trainreport.parsing.dialect import NUMBER, Dialect, on

_NOT_METRICS = {"gpu_mem", "instances", "size", "labels", "targets", "img_size", "images"}
_RESULT_COLUMNS = (  # Named as in the results.csv of later versions.
    *("train/box_loss", "train/obj_loss", "train/cls_loss", "train/loss", "targets", "img_size"),
    *("metrics/precision", "metrics/recall", "metrics/mAP_0.5", "metrics/mAP_0.5:0.95"),
    *("val/box_loss", "val/obj_loss", "val/cls_loss"),
)
_PERCENT = re.compile(r": {1,3}(\d{1,3})%")
_LOSS_HEADER = r"Epoch {1,12}(?:GPU|gpu)_mem (.{1,300})"


class Yolo(Dialect):
    name = "YOLO console"
    framework = "ultralytics"
    signature = r"Epoch {1,12}(?:GPU|gpu)_mem {1,12}\w"
    exclusive = True

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.losses: list[str] = []
        self.scores: list[str] = []
        self.first_epoch: int | None = None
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
        if self.first_epoch is None and self.early_scores and epoch + self._from_zero > 1:
            self._add_earlier(self.scores, self.early_scores[0], epoch - 1, self.early_scores[1], "val")
        if self.first_epoch is None or epoch < self.first_epoch:
            self.first_epoch = epoch
        self.fact("total_epochs", int(match[2]) + self._from_zero)
        self.redraw = self.row, epoch, match[3].split()
        percent = _PERCENT.match(match.string, match.end())
        self.partial = bool(percent and percent[1] != "100" and "nan" not in match[3])

    @on(rf"(?<!\S)all((?: {{1,12}}{NUMBER}){{2,14}})")
    def score_row(self, match: re.Match[str]) -> None:
        self._close_epoch()
        cells = match[1].split()[-len(self.scores) :]
        if self.first_epoch is None:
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
        return self.first_epoch == 0 or self.log.framework == "yolov5"

    def _add_earlier(self, tags: list[str], row: int, epoch: int, cells: list[str], split: str) -> None:
        current, self.row, self.epoch = self.row, row, epoch
        self._add(tags, cells, split)
        self.row = current

    def _add(self, tags: list[str], cells: list[str], split: str) -> None:
        for tag, cell in zip(tags, cells, strict=False):
            if tag.lower() not in _NOT_METRICS:
                metric = f"{tag}_loss" if split == "train" and "loss" not in tag else ""
                completed = self.epoch + self._from_zero
                self.point(tag, self.epoch, cell, split=split, step_unit="epoch", epoch=completed, metric=metric)


class YoloResults(Dialect):
    """The results.txt of early YOLOv5 and of YOLOv7, which has no header."""

    name = "YOLO results.txt"
    framework = "yolov5"
    signature = rf"^ {{0,12}}(\d{{1,6}})/(\d{{1,6}}) {{1,12}}[\d.]{{1,8}}G((?: {{1,12}}{NUMBER}){{13}}) {{0,12}}$"
    exclusive = True

    @on(signature)
    def result(self, match: re.Match[str]) -> None:
        epoch = int(match[1])
        self.fact("total_epochs", int(match[2]) + 1)
        for tag, cell in zip(_RESULT_COLUMNS, match[3].split(), strict=True):
            if tag not in _NOT_METRICS:
                split = "train" if tag.startswith("train/") else "val"
                self.point(tag, epoch, cell, split=split, step_unit="epoch", epoch=epoch + 1)


class Detectron2(Dialect):
    name = "Detectron2 console"
    framework = "detectron2"
    signature = r"d2\.utils\.events|detectron2\.utils\.events"

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.iteration = 0
        self.task = "bbox"
        self.tags: list[str] = []

    @on(r" iter: (\d{1,12})  ", claim=False)
    def progress(self, match: re.Match[str]) -> None:
        self.iteration = int(match[1])

    @on(r"MAX_ITER: (\d{1,12})")
    def planned(self, match: re.Match[str]) -> None:
        self.fact("total_steps", match[1])

    @on(r"Inference done \d|Total inference ")
    def evaluating(self, match: re.Match[str]) -> None:
        """Timings of the evaluation, which are not curves."""

    @on(r"copypaste: (.{1,2000})")
    def scores(self, match: re.Match[str]) -> None:
        cells = match[1].strip().split(",")
        if match[1].startswith("Task: "):
            self.task = match[1].removeprefix("Task: ").strip()
        elif not all(re.fullmatch(NUMBER, cell) for cell in cells):
            self.tags = cells
        else:
            for tag, cell in zip(self.tags, cells, strict=False):
                self.point(tag if self.task == "bbox" else f"{self.task}/{tag}", self.iteration, cell, split="val")


class Darknet(Dialect):
    name = "Darknet console"
    framework = "darknet"
    signature = r"\d avg(?: loss)?, [\d.]+ rate, "
    exclusive = True

    iteration = 0

    @on(rf"(?<![\d.])(\d{{1,12}})(?:, [\d.]{{1,12}})?: ({NUMBER}), ({NUMBER}) (avg(?: loss)?), ({NUMBER}) rate")
    def progress(self, match: re.Match[str]) -> None:
        self.iteration = int(match[1])
        self.point("loss", self.iteration, match[2], split="train")
        self.point(match[4], self.iteration, match[3], split="train", metric="avg loss")
        self.point("rate", self.iteration, match[5], split="train", metric="learning rate")

    @on(rf"mean_average_precision \((mAP@[\d.]{{1,6}})\) = ({NUMBER})")
    def score(self, match: re.Match[str]) -> None:
        self.point(match[1], self.iteration, match[2], split="val")

    @on(r"Saving weights to \S{1,400}_final\.weights", claim=False)
    def done(self, match: re.Match[str]) -> None:
        self.ending("finished")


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
        training = [curve for curve in curves if curve.series.split == "train"]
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


DIALECTS = [Yolo, YoloResults, Detectron2, Darknet, CocoScores]
