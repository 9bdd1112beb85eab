"""Detectron2."""

import re

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import CONFIRMED, USUALLY, Scheme
from trainreport.parsing.dialect import NUMBER, Dialect, on
from trainreport.parsing.table import Table
from trainreport.tables.checkpoints import Checkpoint, Position, short_name
from trainreport.tables.findings import Ending
from trainreport.tables.run import Log, Run
from trainreport.tables.scalars import Series


class Console(Dialect):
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
        if " eta: 0:00:00 " in self.row_text:  # The time left is the whole run's.
            self.ending("finished")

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


def _final(run: Run, placed: list[Checkpoint]) -> Position | None:
    planned = run.fact("total_steps")
    if planned:
        return Position(f"the last iteration that {short_name(planned.source)} plans", step=int(planned.value))
    losses = run.find(r"total_loss")
    if losses and not (placed and (placed[-1].step or 0) > losses.step[-1] + 1):
        return Position("the last iteration in the log", step=int(losses.step[-1]) + 1)
    return None


class Detectron2(Framework):
    name, title = "detectron2", "Detectron2"
    first_step = 0
    dialects = (Console,)
    held_out_tags = r"(?=(?:[\w-]+/)?(?:bbox|segm|keypoints|sem_seg|panoptic_seg|box_proposals)/)"
    telltale_settings = ("SOLVER.IMS_PER_BATCH",)
    checkpoint_names = (
        Scheme(USUALLY, r"^model_(?P<step0>\d{6}9)\.pth$"),
        Scheme(CONFIRMED, r"^model_(?P<step0>\d{7})\.pth$"),
    )
    checkpoint_signs = ((r"model_\d{6}9\.pth",),)
    habits = {r"model_final\.pth": _final}

    def wrote_table(self, table: Table, source: str) -> bool:
        return table.has("iteration", "total_loss", "data_time")

    def finish_table(self, table: Table, source: str, log: Log) -> None:
        _name_classes(log)
        if left := table.columns.get("eta_seconds"):
            _end_at_no_time_left(log, float(left.values[-1]), source)

    def adapt_events(self, log: Log, tags: dict[str, Series], folder: str) -> bool:
        if known := {"total_loss", "data_time", "eta_seconds"} <= tags.keys():
            _name_classes(log)
            _end_at_no_time_left(log, float(tags["eta_seconds"].value[-1]), tags["eta_seconds"].sources[-1])
        return known


def _name_classes(log: Log) -> None:
    for series in log.series:
        if "/AP-" in series.tag:
            series.metric = re.sub(r"/AP-(?=.)", " AP/", series.tag, count=1)


def _end_at_no_time_left(log: Log, seconds: float, source: str) -> None:
    if seconds == 0:
        log.endings.append(Ending("finished", source, text="The last iteration logged no time left."))
