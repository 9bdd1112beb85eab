"""NVIDIA TAO. Each family of networks logs in its own way, and is a framework such as "tao/unet"."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Literal

import numpy as np

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.habits import like
from trainreport.frameworks.base.logs import lowest_epoch
from trainreport.frameworks.base.schemes import ALWAYS, CONFIRMED, Naming, Scheme
from trainreport.frameworks.tao import events, names, status
from trainreport.frameworks.tao import tensorflow_consoles as consoles
from trainreport.frameworks.tao.console import TaoConsole
from trainreport.frameworks.tao.keras_console import KerasFamilies
from trainreport.parsing.table import Table
from trainreport.tables.checkpoints import MAX_STEP, Checkpoint, Position, Save
from trainreport.tables.run import Log, Run
from trainreport.tables.scalars import Series

_BACKBONES = r"resnet|vgg|googlenet|alexnet|mobilenet_v\d|squeezenet|(?:csp)?darknet\w*|efficientnet_b\d|byom"


def _final(run: Run, placed: list[Checkpoint]) -> Position | None:
    planned = run.fact("total_epochs")
    if placed and (run.status == "finished" or (planned and placed[-1].epoch == planned.value)):
        return like(placed[-1], "the final model, saved together with")
    return None


class Tao(Framework):
    name, title, generality = "tao", "TAO", -1
    builds_on = ("tao", "keras", "tensorflow")
    first_epoch = 1
    batches_over_gpus: ClassVar[Literal["ceil", "floor", "undivided"] | None] = "ceil"
    # MaskRCNN prints DetectNet_v2's epoch line too, and a log of the converter may go on to train.
    dialects = (consoles.MaskRcnn, consoles.UNet, consoles.DetectNet, KerasFamilies, TaoConsole)
    end_marks = {"finished": r"Execution status: PASS|Time taken to run \S+main", "echo": "Execution status: FAIL"}
    # The first that is present wins. A name also covers the fields nested under it.
    spec_fields = {
        **dict.fromkeys(("num_steps_per_eval", "maskrcnn_config"), "tao/mask_rcnn"),
        **dict.fromkeys(("cost_function_config", "bbox_rasterizer_config"), "tao/detectnet_v2"),
        **{f"yolov{version}_config": f"tao/yolo_v{version}" for version in (3, 4)},
        **{f"{family}_config": f"tao/{family}" for family in ("ssd", "dssd", "retinanet")},
        "model_config.anchor_box_config": "tao/faster_rcnn",
        "dataset_config.train_csv_path": "tao/multitask",
        "train_config.n_epochs": "tao/classification",
        "training_config.epochs": "tao/unet",
        **dict.fromkeys(("training_config", "kitti_config", "coco_config"), "tao"),
    }
    stated_facts = {
        "batch_size": r"train(?:ing)?_config\.batch_size(?:_per_gpu)?|train_batch_size",
        "checkpoint_interval": r"training_config\.checkpoint_interval",
        "checkpoint_steps": r"num_steps_per_eval",
        "training_images": r"num_examples_per_epoch",
        "val_split": r"kitti_config\.val_split",
    }
    checkpoint_names: ClassVar[tuple[Scheme, ...]] = (
        Scheme(ALWAYS, r"^model\.epoch-(?P<done>#)\.(?:tlt|hdf5|ckzip)$"),
        Scheme(ALWAYS, r"^model\.step-(?P<step>#)\.(?:tlt|hdf5|ckzip)$"),
        Scheme(ALWAYS, r"[._]epoch_?(?P<done>#)\.tlt$"),
        Scheme(CONFIRMED, r"[._]epoch_?(?P<done>#)\.hdf5$"),
        Scheme(ALWAYS, rf"^(?:{_BACKBONES})_(?P<done>\d{{3,4}})\.(?:tlt|hdf5)$"),
        Scheme(ALWAYS, r"^model_epoch_(?P<during0>\d{3})_step_(?P<step>\d{5,9})\.pth$", True, writer="TAO PyTorch"),
    )
    checkpoint_signs = ((r".*\.(?:tlt|ckzip)",),)
    habits = {r"weights/[^/]+\.(?:tlt|hdf5)": _final}

    checkpoint_interval = 0  # The family's default, where it has one.

    def correct_facts(self, facts: dict[str, float], settings: Mapping[str, str]) -> None:
        if settings.get("kitti_config.partition_mode") == "sequence":
            facts.pop("val_split", None)  # Whole sequences are held out instead.
        if self.checkpoint_interval and "total_epochs" in facts:
            facts.setdefault("checkpoint_interval", self.checkpoint_interval)

    def wrote_table(self, table: Table, source: str) -> bool:
        file = posixpath.basename(source)
        classifier = file == "training.csv" and table.has("acc", "lr", "val_acc") and lowest_epoch(table) != 0
        named = "_training_log_" in file and names.family_in(file) is not None
        return table.has("epoch", "loss") and (classifier or named or table.has("mAP", "validation_loss", "lr"))

    def finish_table(self, table: Table, source: str, log: Log) -> None:
        file = posixpath.basename(source)
        log.framework = names.framework("classification" if file == "training.csv" else names.family_in(file))
        names.name_series(log.series)

    def wrote_records(self, first: list[dict[str, Any]]) -> bool:
        return any({"date", "time", "status", "verbosity"} <= record.keys() for record in first)

    def read_records(self, records: Iterator[tuple[int, dict[str, Any]]], source: str) -> Log | None:
        """UNet keeps a copy of the latest record of status.json in monitor.json."""
        return None if posixpath.basename(source) == "monitor.json" else status.read(records, source)

    def adapt_events(self, log: Log, tags: dict[str, Series], folder: str) -> bool:
        return events.adapt(log)


class Classification(Tao):
    """It drops the batches that do not fill every GPU."""

    name, batches_over_gpus = "tao/classification", "floor"


class MultiTask(Classification):
    name = "tao/multitask"


class DetectNet(Tao):
    name, checkpoint_interval = "tao/detectnet_v2", 10


class UNet(Tao):
    name, generality, checkpoint_interval = "tao/unet", -3, 1
    checkpoint_signs = ((r"model\.epoch-\d+\.tlt/.*",),)


class MaskRcnn(Tao):
    name, generality = "tao/mask_rcnn", -2
    batches_over_gpus = "undivided"  # Its user has already divided by them.
    checkpoint_names = (
        Scheme(CONFIRMED, r"^model\.epoch-(?P<during0>#)\.tlt$", writer="TAO MaskRCNN"),
        *Tao.checkpoint_names,
    )
    checkpoint_signs = ((r"model\.epoch-\d+\.tlt",),)

    def step_of(self, row: Checkpoint, naming: Naming, save: Save | None, run: Run) -> int | None:
        """It saves at each evaluation and names the file by whole epochs, so an epoch's last save is what is left."""
        length, epoch = run.steps_per_epoch, naming.number or 0
        if not length or not naming.bounds or (epoch + 1) * length > MAX_STEP:
            return None
        first, last = round(epoch * length), round((epoch + 1) * length) - 1
        if evaluated := [one.step for one in run.series if one.split == "val" and one.step_unit == "step"]:
            steps = np.r_[0, max(evaluated, key=len)]
            if len(within := steps[(steps >= first) & (steps <= last)]):
                return int(within.max())
        interval, total, planned = map(run.fact, ("checkpoint_steps", "total_steps", "total_epochs"))
        if not interval or interval.value < 1:
            return save.step if save else None
        end = total.value if total else planned.value * length if planned else -1
        if end == first:
            return first
        every = int(interval.value)
        step = int(end) if first < end <= last else last // every * every
        # The newest file may not yet have been written over for the last time.
        is_settled = step - every < first or any(_epoch_in(one.path) > epoch for one in run.checkpoints)
        return step if step >= first and is_settled else None


def _epoch_in(path: str) -> int:
    return int(number[1]) if (number := re.search(r"\.epoch-(\d{1,15})\.tlt$", path)) else 0
