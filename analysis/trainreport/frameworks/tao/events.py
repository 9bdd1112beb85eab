"""The habits of NVIDIA TAO's event files. Each family is known by its whole set of tags, so as never to misfire."""

import posixpath
import re
from collections import defaultdict
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from trainreport.frameworks.tao import names as tao
from trainreport.tables.run import Fact, Log
from trainreport.tables.scalars import Series

_UNET_TAG = re.compile(r"(?:total|regularization|crossentropy|\w*dice\w*)_loss(?:_\d)?")
_KERAS_TAG = re.compile(r"lr|(?:\w+_)?(?:loss|acc)|mAP(?:@.+)?|AP_.+")
_PER_EPOCH_TAG = re.compile(r"val_|validation_|mAP|AP_")
_ALWAYS_AT_STEP_0 = re.compile(r"batch_imgs/\d+|(?:image/)?augmented_images/image/\d+")


def adapt(log: Log) -> bool:
    """If this writer made the log, set its framework, units, splits and epochs in place, and return True."""
    tags = {series.tag: series for series in log.series}
    _number_images(log)
    if {"total_cost", "task_cost", "regularization_cost"} <= tags.keys():
        log.framework = tao.framework("detectnet_v2")
    elif {"total_loss_1", "regularization_loss_1"} < tags.keys() and all(map(_UNET_TAG.fullmatch, tags)):
        log.framework = tao.framework("unet")
    elif _is_mask_rcnn(tags):
        log.framework = tao.framework("mask_rcnn")
    elif not _adapt_keras(log, tags):
        return False
    tao.name_series(log.series)
    return True


def _is_mask_rcnn(tags: dict[str, Series]) -> bool:
    """It writes nothing but COCO's scores, into a new file at each evaluation."""
    scored = {"AP", "ARmax1", "mask_AP"} <= tags.keys() and all(
        tao.split_and_metric_of(tag)[0] == "val" for tag in tags
    )
    return scored and len(tags["AP"]) <= len(tags["AP"].sources)


def _number_images(log: Log) -> None:
    """These are written once an epoch, but all at step 0."""
    by_tag = defaultdict(list)
    for image in log.images:
        if _ALWAYS_AT_STEP_0.fullmatch(image.tag):
            by_tag[image.tag].append(image)
    stuck = [images for images in by_tag.values() if len(images) > 1 and not any(image.step for image in images)]
    for images in stuck:
        for epoch, image in enumerate(images):
            image.step, image.step_unit = epoch, "epoch"
    if stuck:
        log.notes.append("Images were all logged at step 0, once an epoch, so they are numbered in the order written.")


def _adapt_keras(log: Log, tags: dict[str, Series]) -> bool:
    """The eight Keras families count batches and epochs from 0, often under one tag."""
    rate, loss = tags.get("lr"), tags.get("loss")
    if not (rate and loss and np.median(np.diff(rate.step, prepend=-1)) == 1 and all(map(_KERAS_TAG.fullmatch, tags))):
        return False
    if posixpath.basename(posixpath.dirname(rate.source)) not in ("events", "logs", ""):
        return False
    ends = _epoch_points(loss, rate)
    scored = {"mAP", "validation_loss"} <= tags.keys() and any(tag.startswith("AP_") for tag in tags)
    if ends.any() and rate.step[0] == 0:
        epochs = loss.take(ends)
    elif scored and len(tags["mAP"]) < len(rate) and (tags["mAP"].step[0] == 0 or np.isnan(tags["mAP"].value).any()):
        epochs = tags["mAP"]  # SSD, DSSD and RetinaNet write it at every epoch, NaN or not.
    else:
        return False
    if epochs.step[0] == 1 or (len(epochs) > 1 and np.median(np.diff(epochs.step)) != 1):
        return False
    length = int(ends.argmax()) if ends.any() else _batches_per_epoch(rate, epochs)
    log.series = [part for series in log.series for part in _by_unit(series, rate)]
    if length:
        _place_batches(log, epochs, length)
    for histogram in log.histograms:
        histogram.step_unit = "epoch"  # Written as an epoch begins, so its step is epochs completed.
    log.framework = tao.framework(tao.keras_family(tags))
    return True


def _epoch_points(series: Series, rate: Series) -> NDArray[np.bool_]:
    """Every batch also logs `lr` at its step, so a point that breaks from those steps is an epoch's."""
    ends, found = np.zeros(len(series), bool), 0
    for row in (np.flatnonzero(np.diff(series.step) != 1) + 1).tolist():
        batch = row - found
        if (batch >= len(rate) and not ends[row - 1]) or (batch < len(rate) and series.step[row] != rate.step[batch]):
            ends[row], found = True, found + 1
    batches = series.step[~ends]
    shared = min(len(batches), len(rate))
    return ends & (abs(len(batches) - len(rate)) <= 1 and np.array_equal(batches[:shared], rate.step[:shared]))


def _by_unit(series: Series, rate: Series) -> list[Series]:
    ends = np.ones(len(series), bool) if _PER_EPOCH_TAG.match(series.tag) else _epoch_points(series, rate)
    batches, epochs = series.take(~ends), series.take(ends)
    epochs.step_unit, epochs.epoch = "epoch", (epochs.step + 1).astype(np.float64)
    return [part for part in (batches, epochs) if len(part)]


def _batches_per_epoch(rate: Series, epochs: Series) -> int | None:
    length = int(np.sum(rate.wall_time <= epochs.wall_time[0]))
    fits = length and len(epochs) * length <= len(rate) <= (len(epochs) + len(rate.sources)) * length
    return length if fits else None


def _place_batches(log: Log, epochs: Series, length: int) -> None:
    """A resumed job counts its batches from 0 again, in a new file. Its first epoch says where it resumed."""
    first_epochs = {
        source: int(epochs.step[start])
        for source, (start, end) in zip(epochs.sources, pairwise([*epochs.source_starts, len(epochs)]), strict=True)
        if end > start
    }
    for series in log.series:
        if series.step_unit == "step":
            for source, (start, end) in zip(
                series.sources, pairwise([*series.source_starts, len(series)]), strict=True
            ):
                series.step[start:end] += first_epochs.get(source, int(epochs.step[-1]) + 1) * length
            series.epoch = (series.step + 1) / length
    log.facts.append(Fact("steps_per_epoch", length, epochs.source))
    if any(first_epochs.values()):
        log.notes.append("TAO counts batches from 0 again when it resumes, so those steps were moved to their epochs.")
