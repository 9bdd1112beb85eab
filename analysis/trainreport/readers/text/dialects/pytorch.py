"""Trainers built on PyTorch whose lines the general reader follows: Lightning, OpenMMLab, timm and torchvision."""

import re

from trainreport.readers.text.curve import LAST_BATCH, Curve
from trainreport.readers.text.dialect import NUMBER, Dialect, on
from trainreport.readers.text.general import labels


class Lightning(Dialect):
    name = "Lightning console"
    framework = "lightning"
    signature = r"\bv_num[=:]|`Trainer\.fit` stopped|LOCAL_RANK: \d+ - CUDA_VISIBLE_DEVICES"


class LightningBar(Lightning):
    """The user's own prints beside it may count epochs either way, so this is known only where the bar is drawn."""

    signature = r"Epoch \d+: .{0,400}\bv_num="
    epochs_from_zero = True


class OpenMmLab(Dialect):
    name = "OpenMMLab console"
    framework = "mmengine"
    signature = r" - mm[a-z\d]{2,12} - INFO - (?:Epoch|Iter)"

    @on(r" - mm(?!engine)[a-z\d]{2,12} - INFO - workflow: .{1,80}, max: (\d{1,12}) (epoch|iter)s", claim=False)
    def workflow(self, match: re.Match[str]) -> None:
        self.log.framework = "mmcv"
        self.fact("total_epochs" if match[2] == "epoch" else "total_steps", match[1])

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


DIALECTS = [Lightning, LightningBar, OpenMmLab, Timm, Torchvision]
