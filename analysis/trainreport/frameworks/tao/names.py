"""One set of names for what NVIDIA TAO logs to its console, CSV, status.json and event files."""

import re
from collections.abc import Collection

import numpy as np

from trainreport.parsing.detection import COCO_SCORES, mark_unmeasured
from trainreport.tables.names import split_and_metric
from trainreport.tables.scalars import PLACEHOLDER, Series

# In order: "dssd" holds "ssd", and the other detectors load their data with DetectNet_v2's code.
_FAMILIES = {
    "yolo_v4_tiny": r"yolo_?v4_tiny|yolov4_(?:training_log_)?cspdarknet_tiny",
    "yolo_v4": r"yolo_?v4",
    "yolo_v3": r"yolo_?v3",
    "retinanet": r"retinanet",
    "dssd": r"dssd",
    "ssd": r"ssd",
    "faster_rcnn": r"faster_?rcnn|frcnn",
    "mask_rcnn": r"mask_?rcnn",
    "multitask": r"multi_?task",
    "classification": r"classification|makenet",
    "unet": r"unet",
    "detectnet_v2": r"detectnet_?v2",
}
_NAMES = [
    (re.compile(pattern, re.IGNORECASE), split, metric)
    for pattern, split, metric in (
        (r"total[_ ](?:cost|loss)(?:_\d+)?|loss\(\w+\)", "train", "loss"),
        (r"validation[_ ](?:cost|loss)", "val", "loss"),
        (r"lr|learning[_ ]rate", "train", "lr"),
        (r"(?:val_)?mAP(?:@0\.50?)?|mean average[_ ]precision(?: \(mAP\))?(?: \(in %\))?", "val", "mAP"),
        (r"mAP@(0\.\d*?[1-9])0*", "val", r"mAP@\1"),
        (r"(mAP@.+|(?:precision|recall|RPN_recall)/.+)", "val", r"\1"),
        (r"AP_(.+)", "val", r"AP/\1"),
        (r"(.+)_AP \(in %\)", "val", r"AP/\1"),
        (rf"((?:mask_)?(?:{'|'.join(COCO_SCORES)}))", "val", r"\1"),
        (r"(\w+_loss)_\d", "train", r"\1"),
    )
]


def family_in(text: str) -> str | None:
    """The family that a file name or message names.

    >>> family_in("dssd_training_log_resnet18.csv"), family_in("Starting Yolo_V4 Training job")
    ('dssd', 'yolo_v4')
    """
    return next((name for name, sign in _FAMILIES.items() if re.search(f"(?i)(?<![a-z])(?:{sign})", text)), None)


def keras_family(tags: Collection[str]) -> str | None:
    """The Keras family that these tags give away. The single-stage detectors all log the same ones."""
    if "rpn_out_class_loss" in tags:
        return "faster_rcnn"
    if "acc" in tags or "training_accuracy" in tags:
        return "classification"
    return "multitask" if any(tag.endswith("_acc") for tag in tags) else None


def framework(family: str | None) -> str:
    return f"tao/{family}" if family else "tao"


def split_and_metric_of(tag: str) -> tuple[str, str]:
    """TAO marks validation only, so whatever else it logs is training.

    >>> [split_and_metric_of(tag) for tag in ("total_cost", "car_AP (in %)", "AP_train", "validation_accuracy")]
    [('train', 'loss'), ('val', 'AP/car'), ('val', 'AP/train'), ('val', 'acc')]
    """
    for pattern, split, metric in _NAMES:
        if match := pattern.fullmatch(tag):
            return split, match.expand(metric)
    if re.match(r"(?:val|validation|train|training)[_ ]", tag):
        named, metric = split_and_metric(tag)
        return named or "train", metric.replace("accuracy", "acc")
    return "train", tag


def name_series(all_series: list[Series]) -> None:
    """Sets the split and metric of each series that has none, and marks the epochs with no validation."""
    for series in all_series:
        if not series.metric:
            series.split, series.metric = split_and_metric_of(series.tag)
        mark_unmeasured(series)
    validation = {series.metric: series for series in all_series if series.split == "val"}
    if (loss := validation.get("loss")) and (score := validation.get("mAP")):
        skipped = np.isin(loss.step, score.step[np.isnan(score.value)])
        loss.state[skipped & np.isnan(loss.value)] = PLACEHOLDER
