"""Darknet."""

import re

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import USUALLY, Naming, Scheme
from trainreport.parsing.dialect import NUMBER, Dialect, on
from trainreport.tables.checkpoints import Checkpoint, Save
from trainreport.tables.run import Run


class Console(Dialect):
    name = "Darknet console"
    framework = "darknet"
    signature = r" avg(?<=\d avg)(?: loss)?, [\d.]+ rate, "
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


class Darknet(Framework):
    name, title = "darknet", "Darknet"
    dialects = (Console,)
    end_marks = {"exception": "Darknet error location"}
    stated_facts = {"batch_size": r"net\.batch"}
    checkpoint_names = (Scheme(USUALLY, r"_(?P<step>\d{1,13}00)\.weights$"),)
    checkpoint_signs = ((r".+_(?:\d+|last|best|final)\.weights",),)

    def step_of(self, row: Checkpoint, naming: Naming, save: Save | None, run: Run) -> int | None:
        """The header of a .weights file counts the images seen."""
        return round(row.clues.samples / batch) if row.clues.samples and (batch := _batch_size(run)) else None


def _batch_size(run: Run) -> float | None:
    """A numbered file's header shows it best: the cfg is often edited to batch=1 for testing."""
    for row in run.checkpoints:
        if row.numbered and row.step and row.clues.samples:
            return row.clues.samples / row.step
    stated = run.fact("batch_size")
    return stated.value if stated and stated.value > 1 else None
