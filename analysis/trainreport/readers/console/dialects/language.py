"""Trainers of language models: fairseq, Megatron, torchtitan, nanoGPT and llm.c."""

import re

import numpy as np

from trainreport.parsing.block import Block
from trainreport.parsing.curve import Curve
from trainreport.parsing.dialect import NUMBER, Dialect, on
from trainreport.parsing.times import iso_time

_FAIRSEQ_ENTRY = re.compile(rf"""(?<![\w'])"?([a-z]\w{{0,60}})(?:": "?|=| )({NUMBER})(?=["%,}}]| \||$)""")
_FAIRSEQ_COUNTERS = ("epoch", "update", "num_updates")


class Fairseq(Dialect):
    """The logger's name gives the split, and `num_updates` the step."""

    name = "fairseq console"
    framework = "fairseq"
    signature = (
        r"(?:\[train_inner\]\[INFO\]|\| INFO \| (?:train_inner|train|valid) \||^\| epoch \d+[ :]) ?.{0,900}num_updates"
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
        values = dict(_FAIRSEQ_ENTRY.findall(text))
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
            if step is not None and np.isfinite(step) and name not in _FAIRSEQ_COUNTERS:
                self.point(tag, step, value, split=split, step_unit=unit, epoch=epoch, wall_time=time)


class Megatron(Dialect):
    name = "Megatron console"
    framework = "megatron"
    signature = r"iteration {1,9}\d+/ {0,9}\d+ \| consumed samples"

    @on(r"\(after \d+ iterations\) memory|^time \(ms\) \|")
    def resources(self, match: re.Match[str]) -> None:
        """Each rank's report on its memory and timers, which are not curves."""


class Torchtitan(Dialect):
    name = "torchtitan console"
    framework = "torchtitan"
    signature = r"\[titan\] |step: {1,9}\d+  loss: .{0,120} tps: "


class NanoGpt(Dialect):
    name = "nanoGPT console"
    framework = "nanogpt"
    signature = r"^iter \d+: loss .{0,20}, time [\d.]+ms, mfu"

    @on(r"^(?:Overriding: )?max_iters = (\d{1,12})\b", claim=False)
    def planned(self, match: re.Match[str]) -> None:
        self.fact("total_steps", match[1])

    def feed(self, block: Block) -> None:
        if "max_iters" in block.sample:
            super().feed(block)

    def revise(self, curves: list[Curve]) -> list[Curve]:
        # -100% means that it has not been measured yet.
        curves = [curve.take(curve.series.value != -100) if curve.series.tag == "mfu" else curve for curve in curves]
        return [curve for curve in curves if len(curve.rows)]


class LlmC(Dialect):
    name = "llm.c log"
    framework = "llm.c"
    signature = r"^s:\d+ t(?:rl|el):|^step {1,9}\d+/\d+ \| loss .{0,40}z\)\| norm "

    def revise(self, curves: list[Curve]) -> list[Curve]:
        for curve in curves:
            if curve.series.tag == "eval":
                curve.series.metric = "benchmark accuracy"
        return curves


DIALECTS = [Fairseq, Megatron, Torchtitan, NanoGpt, LlmC]
