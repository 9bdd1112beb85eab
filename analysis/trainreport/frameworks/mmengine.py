"""MMEngine, beneath MMDetection and the other OpenMMLab toolboxes. MMCV, which came before it, shares its console."""

import re
from typing import ClassVar

import numpy as np

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import CONFIRMED, USUALLY, Scheme
from trainreport.parsing.dialect import NUMBER, Dialect, on
from trainreport.parsing.positions import SPLITS, RowPositions
from trainreport.parsing.table import Table
from trainreport.tables.names import is_quality


class Console(Dialect):
    name = "OpenMMLab console"
    framework = "mmengine"
    signature = r" - mm[a-z\d]{2,12} - INFO - (?:Epoch|Iter)"

    @on(r" - mm(?!engine)[a-z\d]{2,12} - INFO - workflow: .{1,80}, max: (\d{1,12}) (epoch|iter)s", claim=False)
    def workflow(self, match: re.Match[str]) -> None:
        self.log.framework = "mmcv"
        self.fact("total_epochs" if match[2] == "epoch" else "total_steps", match[1])

    @on(r"(?:Epoch|Iter)\((?:val|test)\) [\[\]\d/ ]{1,60} eta: .{1,80} data_time: \S{1,20}(?:  memory: \d+)? *$")
    def evaluating(self, match: re.Match[str]) -> None:
        """Timings of the evaluation, which are not curves."""

    @on(r" - INFO - (?:Epoch|Iter).{0,60}lr: .{1,60} eta: 0:00:00", claim=False)
    def no_time_left(self, match: re.Match[str]) -> None:
        self.ending("finished")

    @on(r"Epoch\(test\) \[ {0,9}\d+/\d+\](.*)")
    def final_test(self, match: re.Match[str]) -> None:
        """Its counter is of batches, whatever the word says."""
        for tag, value in re.findall(rf"  ([\w/.@-]{{1,100}}): ({NUMBER})(?!\S)", match[1]):
            if is_quality(tag):
                self.point(tag, 0, value, split="test", step_unit="line")

    @on(r"\bmax_(epoch|iter)s ?= ?(\d{1,12})")
    def planned(self, match: re.Match[str]) -> None:
        self.fact("total_epochs" if match[1] == "epoch" else "total_steps", match[2])


class MmEngine(Framework):
    name, title = "mmengine", "MMEngine"
    first_epoch, first_step = 1, 1
    scales_loss = True
    dialects: ClassVar[tuple[type[Dialect], ...]] = (Console,)
    selection_settings = ("save_best",)
    selection_line = r"The best checkpoint with \S+ (\S+) at "
    checkpoint_names = (
        Scheme(USUALLY, r"^best_(?:coco|accuracy_top|pascal|mIoU).*_epoch_(?P<done>#)\.pth$", writer="MMEngine"),
        Scheme(CONFIRMED, r"(?:^|_)epoch_(?P<done>#)\.pth$", writer="MMEngine"),
    )
    checkpoint_signs: ClassVar[tuple[tuple[str, ...], ...]] = (
        (r"last_checkpoint", r"(?:epoch|iter)_\d+\.pth"),
        (r"best_(?:(?:coco|accuracy|pascal_voc)[_/].+|mIoU)_(?:epoch|iter)_\d+\.pth",),
    )

    def wrote_table(self, table: Table, source: str) -> bool:
        return table.has("step", "data_time", "time", "lr", "loss")

    def correct_axis(self, table: Table, axis: RowPositions) -> None:
        validation = np.isnan(table.dense("lr"))
        axis.split[:] = np.where(validation, SPLITS.index("val"), SPLITS.index("train"))
        steps = axis.step[validation]
        if not steps.any():  # Some releases write step 0 on every validation of a run that counts iterations.
            axis.step[validation] = axis.step[latest_rows(~validation)][validation]
        elif steps.max() <= np.fmax.reduce(axis.epoch):  # A run that counts epochs puts the epoch in `step` there.
            axis.epoch[validation], axis.step[validation] = steps, np.nan


def latest_rows(wanted: np.ndarray) -> np.ndarray:
    """For each row, the last of the wanted ones up to there."""
    return np.maximum.accumulate(np.where(wanted, np.arange(len(wanted)), 0))
