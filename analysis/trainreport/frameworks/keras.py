"""Keras 2 and 3. The general reader follows its bars."""

import re

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.logs import count_epochs, lowest_epoch
from trainreport.frameworks.base.schemes import CONFIRMED, USUALLY, Scheme
from trainreport.parsing.block import Block
from trainreport.parsing.curve import Curve
from trainreport.parsing.dialect import Dialect
from trainreport.parsing.table import Table
from trainreport.tables.names import split_in
from trainreport.tables.run import Log, Run
from trainreport.tables.scalars import Floats, Series

_BATCHES = re.compile(r"(?<![\d/])(\d{1,9})/\1 .{0,80}\b\d+s[ /].{0,20}/step")


class Console(Dialect):
    name = "Keras console"
    framework = "keras"
    signature = (
        r" (?:(?<=\d )(?:\[[=>.]{30}\] - |━{20} |- \d+s - ).{0,60}\bloss: "
        r"|(?<=━{20} )\d+s \d+\w+/step - |(?<=^ )- \d+s - loss: )"
    )

    counts_samples = False

    def feed(self, block: Block) -> None:
        self.block = block
        self.counts_samples |= "Train on " in block.sample  # Before TensorFlow 2.2.
        if not (self.log.facts or self.counts_samples) and "Epoch " in block.sample:
            bar = _BATCHES.search(block.text, block.text.find("Epoch "))
            # Older versions also print "us/step", but mean samples.
            if bar and ("us/step" not in bar[0] or "━" in bar[0] or "accuracy" in block.sample):
                self.move_to(bar)
                self.fact("steps_per_epoch", bar[1])

    def revise(self, curves: list[Curve]) -> list[Curve]:
        _name_training([curve.series for curve in curves])
        return curves


_VALIDATION_TWINS = ("epoch_loss", "evaluation_loss_vs_iterations")
_MODEL = r"(?!.*(?i:step|iter|update|batch)s?[-_=]?\d).*\.(?:weights\.h5|h5|hdf5|keras)$"


class Keras(Framework):
    name, title, generality = "keras", "Keras", 2
    first_epoch, common_columns = 0, True
    dialects = (Console,)
    end_marks = {
        "stopping": r"Epoch \d+: early stopping|Restoring model weights from the end of the best",
        "nan": "Invalid loss, terminating",
    }
    saves_with = ("orbax",)
    selection_line = r"Epoch \d+: (\S+) improved from "
    checkpoint_names = (
        Scheme(USUALLY, rf"(?i)(?<![a-z])ep(?:och)?[-_=.]?(?P<done>#){_MODEL}", never_zero=True),
        Scheme(USUALLY, rf"(?<![\d.])\.?(?P<done>\d{{2,4}})[-_]+[a-z_=-]*\d+\.\d+{_MODEL}", never_zero=True),
        Scheme(CONFIRMED, r"^(?P<epoch0>\d{1,4})$"),  # A folder of its OrbaxCheckpoint callback.
        Scheme(USUALLY, r"^cp-(?P<done>\d{4})\.(?:ckpt|weights\.h5)$"),  # Its tutorial saves the untrained model too.
        Scheme(
            CONFIRMED,
            rf"^(?:model|weights|ckpt|checkpoint|cp)[-_.]?(?P<done>\d{{1,3}})(?=\.[a-z]){_MODEL}",
            never_zero=True,
        ),
    )

    def wrote_table(self, table: Table, source: str) -> bool:
        """CSVLogger puts the epoch first, sorts the other columns, and writes a row for every epoch."""
        first, *rest = table.columns
        named = first == "epoch" and "loss" in rest and not {"val_loss", "acc", "accuracy"}.isdisjoint(rest)
        if not named or rest != sorted(rest) or lowest_epoch(table) == 1:
            return False
        epochs = table.columns["epoch"].values
        return bool(len(epochs) == 1 or epochs[1] == epochs[0] + 1)

    def finish_table(self, table: Table, source: str, log: Log) -> None:
        _name_training(log.series)

    def adapt_events(self, log: Log, tags: dict[str, Series], folder: str) -> bool:
        loss = tags.get("epoch_loss")
        if not loss:
            return False
        has_model = any(graph.encoding == "keras" for graph in log.graphs)
        # People log "epoch_loss" from their own loops too, often counting from 1.
        in_place = folder in ("train", "validation") and (loss.source.endswith(".v2") or loss.step[0] == 0)
        if not (has_model or in_place or "epoch_val_loss" in tags):
            return False
        per_epoch = [series for series in log.series if series.tag.startswith("epoch_")]
        count_epochs(log, per_epoch, first=0)
        for series in log.series:
            if named := re.fullmatch(r"(?:epoch|batch)_(val_)?(.+)", series.tag):
                series.split, series.metric = "val" if named[1] else None, named[2]
        return True

    def epochs_at_steps(self, run: Run) -> tuple[Series, Floats] | None:
        """Each validation is logged twice: by epoch, and by optimizer step."""
        by_tag = {one.tag: one for one in run.series if one.split == "val"}
        by_epoch, by_step = (one and one.live() for one in map(by_tag.get, _VALIDATION_TWINS))
        return (by_step, by_epoch.epoch) if by_epoch and by_step and len(by_epoch) == len(by_step) else None


def _name_training(all_series: list[Series]) -> None:
    """Keras marks validation only."""
    for series in all_series:
        series.split = series.split or split_in(series.tag) or "train"
