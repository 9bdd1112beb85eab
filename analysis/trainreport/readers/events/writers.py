"""Which framework wrote a folder of events, and what its tags and steps therefore mean."""

import json
import re
from contextlib import suppress

from trainreport.readers.events import cntk, tao
from trainreport.readers.settings.meanings import facts_in
from trainreport.tables.findings import Ending
from trainreport.tables.media import Histogram, Image, flat_hparams
from trainreport.tables.run import Fact, Log
from trainreport.tables.scalars import PLACEHOLDER, Series

_TELLTALE_TAGS = {
    "rollout/ep_rew_mean": "stable-baselines3",
    "time/fps": "stable-baselines3",
    "Environment/Cumulative Reward": "ml-agents",
    "global_step/sec": "tensorflow",
}


def adapt(log: Log, folder: str) -> None:
    """Set the framework, and what follows from it, in place. `folder` is the folder's own name."""
    tags = {series.tag: series for series in log.series}
    known = (
        tao.adapt(log)
        or cntk.adapt(log)
        or _huggingface(log, tags)
        or _ultralytics(log, tags)
        or _lightning(log, tags, folder)
        or _keras(log, tags, folder)
    )
    if not known:
        log.framework = next((name for tag, name in _TELLTALE_TAGS.items() if tag in tags), None)
    planned = facts_in({row.name: row.value for row in log.hparams}, None)
    if log.framework == "huggingface" and "total_steps" in planned:
        planned.pop("total_epochs", None)  # The Trainer ignores it then.
    log.facts += [Fact(name, value, log.hparams[0].source) for name, value in planned.items()]


def _count_epochs(log: Log, series: list[Series], first: int) -> None:
    """The steps of these series, and of the histograms and images, are epochs that count from `first`."""
    for one in series:
        one.step_unit, one.epoch = "epoch", one.step.astype(float) + (1 - first)
    snapshots: list[Histogram | Image] = [*log.histograms, *log.images]
    for snapshot in snapshots:
        snapshot.step_unit = "epoch"


def _huggingface(log: Log, tags: dict[str, Series]) -> bool:
    texts = [text for text in log.texts if text.tag == "args/text_summary" and '"per_device_train_batch' in text.text]
    if not texts and not ("train/epoch" in tags and tags.keys() & {"train/learning_rate", "eval/runtime"}):
        return False
    log.framework = "huggingface"
    for text in texts[-1:]:
        with suppress(ValueError, AttributeError, RecursionError):  # Not the Trainer's own arguments, then.
            log.hparams += flat_hparams(json.loads(text.text), text.source)
    if mean := tags.get("train/train_loss"):
        mean.metric = "run mean of loss"  # One closing average, not a point of the curve.
    closing, curve = tags.get("train/train_runtime"), tags.get("train/loss")
    if closing and not (curve and curve.wall_time[-1] > closing.wall_time[-1]):
        log.endings.append(Ending("finished", closing.sources[-1], text="The Trainer logged its closing summary."))
    return True


def _ultralytics(log: Log, tags: dict[str, Series]) -> bool:
    rate = tags.get("lr/pg0") or tags.get("x/lr0")
    if not rate:
        return False
    log.framework = "ultralytics" if rate.tag == "lr/pg0" else "yolov5"
    _count_epochs(log, log.series, first=0 if rate.tag == "x/lr0" or rate.step.min() == 0 else 1)
    for series in log.series:
        if series.tag.startswith("metrics/"):
            series.split, series.metric = "val", series.tag.removeprefix("metrics/")
    return True


def _lightning(log: Log, tags: dict[str, Series], folder: str) -> bool:
    named = re.fullmatch(r"version_\d+", folder) or any(tag.startswith("lr-") for tag in tags)
    if not ("hp_metric" in tags or ("epoch" in tags and named)):
        return False
    log.framework = "lightning"
    if unset := tags.get("hp_metric"):
        unset.state[unset.value == -1] = PLACEHOLDER
    return True


def _keras(log: Log, tags: dict[str, Series], folder: str) -> bool:
    loss = tags.get("epoch_loss")
    if not loss:
        return False
    has_model = any(graph.encoding == "keras" for graph in log.graphs)
    # People log "epoch_loss" from their own loops too, often counting from 1.
    in_place = folder in ("train", "validation") and (loss.source.endswith(".v2") or loss.step[0] == 0)
    if not (has_model or in_place or "epoch_val_loss" in tags):
        return False
    log.framework = "keras"
    per_epoch = [series for series in log.series if series.tag.startswith("epoch_")]
    _count_epochs(log, per_epoch, first=0)
    for series in log.series:
        if named := re.fullmatch(r"(?:epoch|batch)_(val_)?(.+)", series.tag):
            series.split, series.metric = "val" if named[1] else None, named[2]
    return True
