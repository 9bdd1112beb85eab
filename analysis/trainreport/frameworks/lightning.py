"""PyTorch Lightning."""

import posixpath
import re
from typing import ClassVar

import numpy as np

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.logs import lowest_epoch
from trainreport.frameworks.base.schemes import ALWAYS, CONFIRMED, Scheme
from trainreport.parsing.curve import Curve
from trainreport.parsing.dialect import NUMBER, Dialect, Signature, on
from trainreport.parsing.table import Table
from trainreport.tables.names import split_in
from trainreport.tables.run import Log
from trainreport.tables.scalars import PLACEHOLDER, Series
from trainreport.tables.vocabulary import HELD_OUT


class Console(Dialect):
    name = "Lightning console"
    framework = "lightning"
    signature: ClassVar[Signature] = (
        r"v_num(?<!\wv_num)[=:]",
        r"`Trainer\.fit` stopped",
        r"LOCAL_RANK: \d+ - CUDA_VISIBLE_DEVICES",
    )


class Bar(Console):
    """The user's own prints beside it may count epochs either way, so this is known only where the bar is drawn."""

    signature = r"Epoch \d+: .{0,400}\bv_num="
    first_epoch = 0


class Callbacks(Dialect):
    """With the progress bar off, only checkpointing and early stopping print the score that they watch."""

    name = "Lightning console"
    framework = "lightning"
    signature = r"Epoch \d+, global step \d+: .{1,100} reached ", r"Metric \S{1,100} improved.{0,60} New best score: "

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
                    self.point(tag, step, value, split=split_in(tag) or "val", step_unit=unit, epoch=epoch)
            printed |= {tag for _, tag, _, _ in scores}
        if self.has_points():
            self.note("The log prints the watched score only when it is among the best, so its curve has gaps.")
        return curves


class Lightning(Framework):
    name, title, generality = "lightning", "Lightning", 1
    first_epoch, first_step, logs_epoch = 0, 0, "in progress"
    dialects = (Console, Bar, Callbacks)
    end_marks = {"stopping": r"`Trainer\.fit` stopped|Signaling Trainer to stop"}
    selection_settings = ("monitor",)
    selection_line = r"global step \d+: '?([^\s']+)'? reached "
    checkpoint_names = (
        Scheme(ALWAYS, r"(?<![a-z])epoch=(?P<during0>#).*?(?<![a-z])step=(?P<step>#)", ends_epoch=True),
        Scheme(ALWAYS, r"(?<![a-z])step=(?P<step>#).*?(?<![a-z])epoch=(?P<during0>#)", ends_epoch=True),
        Scheme(ALWAYS, r"(?<![a-z])epoch=(?P<during0>#).*\.ckpt$", ends_epoch=True),
        Scheme(ALWAYS, r"(?<![a-z])step=(?P<step>#).*\.ckpt$"),
        Scheme(ALWAYS, r"^hpc_ckpt_(?P<counter>#)\.ckpt$"),
        Scheme(CONFIRMED, r"(?<![a-z])epoch[-_]?(?P<during0>#).*\.ckpt$", ends_epoch=True),
    )

    def wrote_table(self, table: Table, source: str) -> bool:
        sparse = any(len(column.rows) < table.size for column in table.columns.values())
        suffixed = any(name.endswith(("_step", "_epoch")) or name.startswith("lr-") for name in table.named("value"))
        # It logs training and validation in rows of their own. One empty cell is no sign of that.
        apart = any(len(column.rows) <= 0.75 * table.size for column in table.columns.values())
        in_place = "version_" in source or (apart and lowest_epoch(table) == 0)
        named = posixpath.basename(source) == "metrics.csv" and in_place
        return table.has("epoch", "step") and (named or (suffixed and sparse))

    def finish_table(self, table: Table, source: str, log: Log) -> None:
        _count_validation_batches(log)

    def adapt_events(self, log: Log, tags: dict[str, Series], folder: str) -> bool:
        named = re.fullmatch(r"version_\d+", folder) or any(tag.startswith("lr-") for tag in tags)
        if not (tags.keys() & {"hp_metric", "trainer/global_step"} or ("epoch" in tags and named)):
            return False
        if unset := tags.get("hp_metric"):
            unset.state[unset.value == -1] = PLACEHOLDER
        _count_validation_batches(log)
        return True


def _count_validation_batches(log: Log) -> None:
    """`val_loss_step` has a counter of its own, apart from the training steps."""
    for series in log.series:
        if re.search(r"_step(?:/|$)", series.tag) and split_in(series.tag) in HELD_OUT:
            series.step_unit = "batch"
            series.epoch[:] = np.nan
