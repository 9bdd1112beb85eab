"""timm's training script."""

import re

import numpy as np

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.habits import at_epoch, every_epoch
from trainreport.frameworks.base.schemes import USUALLY, Scheme
from trainreport.frameworks.torchvision import TestsOnValidationSet
from trainreport.parsing.dialect import on
from trainreport.parsing.table import Table
from trainreport.tables.checkpoints import Checkpoint, Position, short_name
from trainreport.tables.run import Run


class Console(TestsOnValidationSet):
    name = "timm console"
    framework = "timm"
    signature = r"Train: \d+ \[ {0,9}\d+/\d+ \( {0,3}\d+%\)\]  Loss: "

    @on(r"Scheduled epochs: (\d{1,9})")
    def planned(self, match: re.Match[str]) -> None:
        self.fact("total_epochs", match[1])

    @on(r"\*\*\* Best metric: \S{1,40} \(epoch (\d{1,9})\)")
    def best(self, match: re.Match[str]) -> None:
        self.save("model_best.pth.tar", epoch=int(match[1]) + 1)
        self.log.saves[-1].stated = True


def _best(run: Run, placed: list[Checkpoint]) -> Position | None:
    metric = run.setting("eval_metric") or "top1"
    series = run.find(f"eval_{re.escape(metric)}")
    if not series or not np.isfinite(series.value).all():
        return None
    row = np.argmin(series.value) if metric == "loss" else np.argmax(series.value)
    return at_epoch(f"inferred: the best {series.tag} in {short_name(series.source)}", series.epoch[row])


class Timm(Framework):
    name, title = "timm", "timm"
    first_epoch = 0
    dialects = (Console,)
    end_marks = {"finished": r"\*\*\* Best metric: "}
    telltale_settings = ("checkpoint_hist",)
    selection_settings = ("eval_metric",)
    checkpoint_names = (
        Scheme(USUALLY, r"^checkpoint-(?P<epoch0>#)\.pth\.tar$"),
        Scheme(USUALLY, r"^milestone-(?P<done>#)\.pth\.tar$"),
        Scheme(USUALLY, r"^recovery-(?P<during0>#)-#\.pth\.tar$"),
    )
    checkpoint_signs = ((r"last\.pth\.tar", r"(?:checkpoint-\d+|model_best)\.pth\.tar"),)
    habits = {r"last\.pth\.tar": every_epoch, r"model_best\.pth\.tar": _best}

    def wrote_table(self, table: Table, source: str) -> bool:
        return table.has("epoch", "train_loss", "eval_loss", "eval_top1")
