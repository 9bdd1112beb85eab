"""What the general table reader cannot know about the tables of particular frameworks. One small class for each."""

import posixpath
import re
from typing import ClassVar

import numpy as np

from trainreport.parsing.axis import SPLITS, Axis
from trainreport.parsing.table import Table
from trainreport.readers import tao
from trainreport.tables.findings import Ending
from trainreport.tables.media import Hparam, flat_hparams, setting_text
from trainreport.tables.run import Fact, Log


class Writer:
    """A home-made table, and the base of the others."""

    name: ClassVar[str] = ""  # Goes before the format on the page: "Keras CSV".
    framework: ClassVar[str | None] = None
    first_epoch: ClassVar[int | None] = None  # What it calls its first epoch; None to judge from the first rows.
    first_step: ClassVar[int | None] = None
    validation: ClassVar[str] = "(?!)"  # Matches the start of the tags that are validation without saying so.
    left_out: ClassVar[tuple[str, ...]] = ()  # Columns that are no curves.

    def __init__(self, table: Table, source: str) -> None:
        self.table, self.source = table, source
        self.file_name = posixpath.basename(source)
        self.starts_at = next((table.columns[name].values[0] for name in table.named("epoch")), None)

    def matches(self) -> bool:
        return True

    @property
    def is_unmistakable(self) -> bool:
        """Keras's columns are common words, which other tables may have too."""
        return self.name not in ("", "Keras")

    def correct(self, axis: Axis) -> None:
        """Called before the rows become series."""

    def finish(self, log: Log) -> None:
        """Called after."""
        log.hparams += flat_hparams(self.table.settings, self.source)


class Tao(Writer):
    name, first_epoch = "TAO", 1

    def matches(self) -> bool:
        classifier = self.file_name == "training.csv" and self.table.has("acc", "lr", "val_acc") and self.starts_at != 0
        named = "_training_log_" in self.file_name and tao.family_in(self.file_name) is not None
        return self.table.has("epoch", "loss") and (
            classifier or named or self.table.has("mAP", "validation_loss", "lr")
        )

    def finish(self, log: Log) -> None:
        log.framework = tao.framework(
            "classification" if self.file_name == "training.csv" else tao.family_in(self.file_name)
        )
        for series in log.series:
            series.metric = ""
        tao.name_series(log.series)


class HuggingFace(Writer):
    name, framework, first_epoch, first_step = "Hugging Face Trainer", "huggingface", 1, 1
    # The closing record sums up the whole run, so its `train_loss` is no point of the curve.
    left_out = ("train_loss", "train_runtime", "train_samples_per_second", "train_steps_per_second", "total_flos")

    def matches(self) -> bool:
        own = "global_step" in self.table.settings or self.table.has("total_flos") or self.table.has("eval_runtime")
        return own and self.table.has("step")

    def finish(self, log: Log) -> None:
        state = {name: value for name, value in self.table.settings.items() if isinstance(value, int | float) and value}
        facts = {"max_steps": "total_steps", "num_train_epochs": "total_epochs", "train_batch_size": "batch_size"}
        log.facts += [
            Fact(fact, state[key], self.source) for key, fact in facts.items() if 0 < state.get(key, 0) < 1e15
        ]
        if self.table.has("train_runtime"):
            log.endings.append(Ending("finished", self.source, text="The history closes with train_runtime."))


class MMCV(Writer):
    name, framework, first_epoch, first_step = "MMCV", "mmcv", 1, 1

    def matches(self) -> bool:
        return self.table.has("mode", "epoch", "iter", "data_time")

    def correct(self, axis: Axis) -> None:
        # On a validation row, `iter` is the number of validation batches.
        training = axis.split == SPLITS.index("train")
        by_epoch = np.any((np.diff(axis.step[training]) <= 0) & (np.diff(axis.epoch[training]) > 0))
        latest = np.maximum.accumulate(np.where(training, np.arange(len(training)), 0))
        axis.step[~training] = np.nan if by_epoch else axis.step[latest][~training]

    def finish(self, log: Log) -> None:
        log.series = [series for series in log.series if (series.tag, series.split) != ("lr", "val")]
        kept = {name: value for name, value in self.table.settings.items() if name in ("seed", "exp_name")}
        log.hparams += flat_hparams(kept, self.source)


class MMEngine(Writer):
    name, framework, first_epoch, first_step = "MMEngine", "mmengine", 1, 1

    def matches(self) -> bool:
        return self.table.has("step", "data_time", "time", "lr", "loss")

    def correct(self, axis: Axis) -> None:
        validation = np.isnan(self.table.dense("lr"))
        axis.split[:] = np.where(validation, SPLITS.index("val"), SPLITS.index("train"))
        steps = axis.step[validation]
        if len(steps) and steps.max() <= np.fmax.reduce(
            axis.epoch
        ):  # An epoch-based run puts the epoch in `step` there.
            axis.epoch[validation], axis.step[validation] = steps, np.nan


class Detectron2(Writer):
    name, framework, first_step = "Detectron2", "detectron2", 0
    validation = r"(?:[\w-]+/)?(?:bbox|segm|keypoints|sem_seg|panoptic_seg|box_proposals)/"

    def matches(self) -> bool:
        return self.table.has("iteration", "total_loss", "data_time")

    def finish(self, log: Log) -> None:
        for series in log.series:
            series.metric = re.sub(r"/AP-(?=.)", " AP/", series.metric, count=1)


class YOLOv5(Writer):
    name, framework, first_epoch, validation = "YOLOv5", "yolov5", 0, "metrics/"

    def matches(self) -> bool:
        return self.table.has("epoch", "x/lr0") or self.table.has("epoch", "train/obj_loss")


class Ultralytics(Writer):
    name, framework, validation = "Ultralytics", "ultralytics", "metrics/"

    def matches(self) -> bool:
        return self.table.has("epoch", "lr/pg0")


class Timm(Writer):
    name, framework, first_epoch = "timm", "timm", 0

    def matches(self) -> bool:
        return self.table.has("epoch", "train_loss", "eval_loss", "eval_top1")


class Detr(Writer):
    """Also DeiT, and the many projects that copy their training loop."""

    name, framework, first_epoch, validation, left_out = "DETR-style", "detr", 0, "test_", ("n_parameters",)

    def matches(self) -> bool:
        return self.table.has("epoch", "train_loss", "train_lr") and (
            self.table.has("n_parameters") or self.starts_at == 0
        )

    def finish(self, log: Log) -> None:
        if count := self.table.columns.get("n_parameters"):
            log.hparams.append(Hparam("n_parameters", setting_text(float(count.values[-1])), self.source))


class StableBaselines(Writer):
    name, framework, first_step = "Stable-Baselines3", "stable-baselines3", 1

    def matches(self) -> bool:
        return self.table.has("time/total_timesteps")


class Lightning(Writer):
    name, framework, first_epoch, first_step = "Lightning", "lightning", 0, 0

    def matches(self) -> bool:
        columns = self.table.columns
        sparse = any(len(column.rows) < self.table.size for column in columns.values())
        suffixed = any(
            name.endswith(("_step", "_epoch")) or name.startswith("lr-") for name in self.table.named("value")
        )
        named = self.file_name == "metrics.csv" and ("version_" in self.source or (sparse and self.starts_at == 0))
        return self.table.has("epoch", "step") and (named or (suffixed and sparse))

    def finish(self, log: Log) -> None:
        for series in log.series:
            if series.split in ("val", "test") and re.search(r"_step(?:/|$)", series.tag):
                series.step_unit = "batch"  # These count validation batches, apart from the training steps.
                series.epoch[:] = np.nan


class Keras(Writer):
    name, framework, first_epoch = "Keras", "keras", 0

    def matches(self) -> bool:
        first, *rest = self.table.columns
        named = first == "epoch" and "loss" in rest and not {"val_loss", "acc", "accuracy"}.isdisjoint(rest)
        if not named or rest != sorted(rest) or self.starts_at == 1:
            return False
        epochs = self.table.columns["epoch"].values
        return bool(len(epochs) == 1 or epochs[1] == epochs[0] + 1)


_WRITERS = (
    Tao,
    HuggingFace,
    MMCV,
    MMEngine,
    Detectron2,
    YOLOv5,
    Ultralytics,
    Timm,
    Detr,
    StableBaselines,
    Lightning,
    Keras,
)


def writer_of(table: Table, source: str) -> Writer:
    return next(writer for kind in (*_WRITERS, Writer) if (writer := kind(table, source)).matches())
