"""torchvision's reference scripts. DETR, DeiT, Swin and timm descend from them."""

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.habits import every_epoch, last_trained_epoch, newest
from trainreport.frameworks.base.schemes import CONFIRMED, Scheme
from trainreport.parsing.curve import LAST_BATCH, Curve
from trainreport.parsing.dialect import Dialect
from trainreport.tables.checkpoints import Checkpoint, Position
from trainreport.tables.run import Run


class TestsOnValidationSet(Dialect):
    """These scripts say "Test:" of the validation set."""

    first_epoch = 0

    def revise(self, curves: list[Curve]) -> list[Curve]:
        if not any(curve.series.split == "val" and "AP" not in curve.series.tag for curve in curves):
            for curve in curves:
                curve.series.split = "val" if curve.series.split == "test" else curve.series.split
        return curves


class Console(TestsOnValidationSet):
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


def _last(run: Run, placed: list[Checkpoint]) -> Position | None:
    """Where the log stops short, it still stands with the newest numbered file."""
    return every_epoch(run, placed) or (newest(run, placed) if last_trained_epoch(run) else None)


class Torchvision(Framework):
    name, title = "torchvision", "torchvision"
    dialects = (Console,)
    checkpoint_names = (Scheme(CONFIRMED, r"^model_(?P<epoch0>#)\.pth$"),)
    checkpoint_signs = ((r"checkpoint\.pth", r"model_\d{1,3}\.pth"),)
    habits = {r"checkpoint\.pth": _last}
