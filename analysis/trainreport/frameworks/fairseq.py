"""fairseq."""

import re

import numpy as np

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.habits import at_epoch
from trainreport.frameworks.base.schemes import USUALLY, Scheme
from trainreport.parsing.dialect import NUMBER, Dialect, on
from trainreport.parsing.times import iso_time
from trainreport.tables.checkpoints import Checkpoint, Position, short_name
from trainreport.tables.run import Run

_ENTRY = re.compile(rf"""(?<![\w'])"?([a-z]\w{{0,60}})(?:": "?|=| )({NUMBER})(?=["%,}}]| \||$)""")
_COUNTERS = ("epoch", "update", "num_updates")


class Console(Dialect):
    """The logger's name gives the split, and `num_updates` the step."""

    name = "fairseq console"
    framework = "fairseq"
    signature = (
        r"\[train_inner\]\[INFO\] ?.{0,900}num_updates",
        r"\| (?:INFO \| (?:train_inner|train|valid) \||(?<=^\| )epoch \d+[ :]) ?.{0,900}num_updates",
    )
    exclusive = True

    reached: float | None = None  # Validation may come within an epoch, yet its line gives only the epoch's number.

    @on(r"^\[?([\d :-]{19})?.{0,80}?(?:\[(\w{1,40})\]\[INFO\] -|\| INFO \| (\w{1,40}) \|) (?=.*num_updates)(.*)")
    def record(self, match: re.Match[str]) -> None:
        self._add(match[2] or match[3], match[4], iso_time(match[1]))

    @on(r"^\| (?=.*num_updates)(epoch \d{1,9}(?:(: {1,9}\d{1,9} / )| \| (?:valid on '(\w{1,40})')?).*)")
    def early_record(self, match: re.Match[str]) -> None:
        """Before version 0.10 there was no logger to name."""
        self._add("train_inner" if match[2] else match[3] or "train", match[1], None)

    def _add(self, logger: str, text: str, time: float | None) -> None:
        values = dict(_ENTRY.findall(text))
        plain = {tag.removeprefix(f"{logger}_"): float(value) for tag, value in values.items()}
        counters = re.match(r"epoch (\d{1,9})(?:: {1,9}(\d{1,9}) / ([1-9]\d{0,8}))?", text)
        epoch = plain.get("update", plain.get("epoch"))
        if counters:
            epoch = int(counters[1]) - 1 + int(counters[2]) / int(counters[3]) if counters[2] else int(counters[1])
        split = "train" if logger.startswith("train") else "test" if logger.startswith("test") else "val"
        if split == "train":
            self.reached = epoch
        elif self.reached is not None and epoch is not None and epoch - 0.9 < self.reached < epoch - 0.1:
            epoch = self.reached
        step, unit = (epoch, "epoch") if logger == "train" else (plain.get("num_updates"), "step")
        for tag, value in values.items():
            name = tag.removeprefix(f"{logger}_")
            if step is not None and np.isfinite(step) and name not in _COUNTERS:
                self.point(tag, step, value, split=split, step_unit=unit, epoch=epoch, wall_time=time)


def _last_save(run: Run, placed: list[Checkpoint]) -> Position | None:
    steps = [save.step for save in run.saves if save.stated and save.step is not None]
    return Position("the last save in the log", step=steps[-1]) if steps else None


def _best(run: Run, placed: list[Checkpoint]) -> Position | None:
    """Each validation also logs the best score so far, which may date from before this log."""
    best = run.find(r"(?:valid_)?best_\w+")
    scores = run.find(re.escape(best.tag.replace("best_", "", 1))) if best else None
    if not best or not scores or not len(rows := np.flatnonzero(scores.value == best.value[-1])):
        return None
    basis, row = f"the validation with the best score in {short_name(scores.source)}", rows[-1]
    return (
        Position(basis, step=int(scores.step[row]))
        if scores.step_unit == "step"
        else at_epoch(basis, scores.epoch[row])
    )


class Fairseq(Framework):
    name, title = "fairseq", "fairseq"
    scales_loss = True
    dialects = (Console,)
    end_marks = {"nan": "Minimum loss scale reached"}
    selection_settings = ("best_checkpoint_metric",)
    checkpoint_names = (
        Scheme(USUALLY, r"^checkpoint(?P<done>(?!0)#)\.pt$"),
        Scheme(USUALLY, r"^checkpoint_(?P<during1>(?!0)#)_(?P<step>#)\.pt$"),
    )
    checkpoint_signs = ((r"checkpoint_last\.pt", r"checkpoint(?:\d+|_\d+_\d+)\.pt"),)
    habits = {r"checkpoint_last\.pt": _last_save, r"checkpoint_best\.pt": _best}
