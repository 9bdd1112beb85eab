"""YOLOv5 and YOLOv7, which count epochs from 0."""

import re

from trainreport.frameworks.base.logs import count_epochs
from trainreport.frameworks.ultralytics import NOT_METRICS, Ultralytics
from trainreport.parsing.dialect import NUMBER, Dialect, on
from trainreport.parsing.table import Table
from trainreport.tables.run import Log
from trainreport.tables.scalars import Series

_RESULT_COLUMNS = (  # Named as in the results.csv of later versions.
    *("train/box_loss", "train/obj_loss", "train/cls_loss", "train/loss", "targets", "img_size"),
    *("metrics/precision", "metrics/recall", "metrics/mAP_0.5", "metrics/mAP_0.5:0.95"),
    *("val/box_loss", "val/obj_loss", "val/cls_loss"),
)


class Results(Dialect):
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
            if tag not in NOT_METRICS:
                split = "train" if tag.startswith("train/") else "val"
                self.point(tag, epoch, cell, split=split, step_unit="epoch", epoch=epoch + 1)


class YoloV5(Ultralytics):
    name, title = "yolov5", "YOLOv5"
    first_epoch = 0
    dialects = (Results,)
    telltale_settings = ("noautoanchor",)
    checkpoint_signs = ()

    def wrote_table(self, table: Table, source: str) -> bool:
        return table.has("epoch", "x/lr0") or table.has("epoch", "train/obj_loss")

    def adapt_events(self, log: Log, tags: dict[str, Series], folder: str) -> bool:
        if "x/lr0" in tags:
            count_epochs(log, log.series, first=0)
        return "x/lr0" in tags
