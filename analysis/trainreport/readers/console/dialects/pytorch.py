"""Trainers built on PyTorch whose lines the general reader follows: Lightning, OpenMMLab, timm and torchvision."""

import re

from trainreport.parsing.curve import LAST_BATCH, Curve
from trainreport.parsing.dialect import NUMBER, Dialect, on
from trainreport.readers.console.general import labels


class Lightning(Dialect):
    name = "Lightning console"
    framework = "lightning"
    signature = r"\bv_num[=:]|`Trainer\.fit` stopped|LOCAL_RANK: \d+ - CUDA_VISIBLE_DEVICES"


class LightningBar(Lightning):
    """The user's own prints beside it may count epochs either way, so this is known only where the bar is drawn."""

    signature = r"Epoch \d+: .{0,400}\bv_num="
    epochs_from_zero = True


class LightningCallbacks(Dialect):
    """With the progress bar off, only checkpointing and early stopping print the score that they watch."""

    name = "Lightning console"
    framework = "lightning"
    signature = r"Epoch \d+, global step \d+: .{1,100} reached |Metric \S{1,100} improved.{0,60} New best score: "

    def __init__(self, source: str) -> None:
        super().__init__(source)
        # Row, tag, step and value, by the unit of the step.
        self.scores: dict[str, list[tuple[int, str, int, str]]] = {"epoch": [], "line": []}

    @on(rf"Epoch (\d{{1,9}}), global step \d+: '?([^\s']{{1,100}})'? reached ({NUMBER})", claim=False)
    def checkpoint(self, match: re.Match[str]) -> None:
        self.scores["epoch"].append((self.row, match[2], int(match[1]), match[3]))

    @on(rf"Metric (\S{{1,100}}) improved.{{0,60}} New best score: ({NUMBER})", claim=False)
    def improvement(self, match: re.Match[str]) -> None:
        self.scores["line"].append((self.row, match[1], len(self.scores["line"]) + 1, match[2]))

    def revise(self, curves: list[Curve]) -> list[Curve]:
        curves = [one for one in curves if one.series.tag != "reached" and not one.series.tag.endswith(" reached")]
        printed = {curve.series.tag for curve in curves}
        for unit, scores in self.scores.items():
            for row, tag, step, value in scores:
                if tag not in printed:
                    self.row, epoch = row, step + 1 if unit == "epoch" else None
                    self.point(tag, step, value, split=labels.split_in(tag) or "val", step_unit=unit, epoch=epoch)
            printed |= {tag for _, tag, _, _ in scores}
        if self.has_points():
            self.note("The log prints the watched score only when it is among the best, so its curve has gaps.")
        return curves


class OpenMmLab(Dialect):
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

    @on(r"Epoch\(test\) \[ {0,9}\d+/\d+\](.*)")
    def final_test(self, match: re.Match[str]) -> None:
        """Its counter is of batches, whatever the word says."""
        for tag, value in re.findall(rf"  ([\w/.@-]{{1,100}}): ({NUMBER})(?!\S)", match[1]):
            if labels.is_quality(tag):
                self.point(tag, 0, value, split="test", step_unit="line")

    @on(r"\bmax_(epoch|iter)s ?= ?(\d{1,12})")
    def planned(self, match: re.Match[str]) -> None:
        self.fact("total_epochs" if match[1] == "epoch" else "total_steps", match[2])


class _TestsOnValidationSet(Dialect):
    """These scripts say "Test:" of the validation set."""

    epochs_from_zero = True

    def revise(self, curves: list[Curve]) -> list[Curve]:
        if not any(curve.series.split == "val" and "AP" not in curve.series.tag for curve in curves):
            for curve in curves:
                curve.series.split = "val" if curve.series.split == "test" else curve.series.split
        return curves


class Timm(_TestsOnValidationSet):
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


class Torchvision(_TestsOnValidationSet):
    """The reference scripts, and their descendants such as DETR, DeiT and Swin."""

    name = "torchvision-style console"
    framework = "torchvision"
    signature = r"(?:Epoch: \[\d+\]  |Train: \[\d+/\d+\])\[ {0,9}\d+/\d+\]\s{1,2}eta:? \d"

    def revise(self, curves: list[Curve]) -> list[Curve]:
        # After an evaluation, "Averaged stats" says again what its last line said.
        said = {(one.series.key, one.series.value.tobytes()) for one in curves if one.label == LAST_BATCH}
        fresh = [
            one for one in curves if one.label == LAST_BATCH or (one.series.key, one.series.value.tobytes()) not in said
        ]
        return super().revise(fresh)


DIALECTS = [Lightning, LightningBar, LightningCallbacks, OpenMmLab, Timm, Torchvision]
