"""Which of the named numbers are curves, and whether they make the file a training log at all."""

import re

import numpy as np

from trainreport.readers.console.general import labels
from trainreport.readers.console.general.forms import Metric
from trainreport.readers.console.general.streams import Stream
from trainreport.tables import names
from trainreport.tables.scalars import Floats

_REWARD = re.compile(r"(?i)reward|episod")


def is_curve(stream: Stream, metric: Metric, start: int | None) -> bool:
    """`start` is the first row that counts a step or an epoch. Settings come before it."""
    values, role = stream.values[metric], labels.role_of(metric.tag)
    counted = _is_counted(stream)
    in_training = start is not None and stream.rows[-1] >= start
    if stream.form.wanted:
        return True
    moves = any(map(_varies, stream.values.values())) and (start is None or len(stream) > 9)
    if role == "counter" or not (counted or in_training or moves):
        return False
    if labels.is_quality(metric.tag):
        if len(stream) == 1:
            is_result = bool(metric.split or stream.form.bar) or role != "loss" or "final" in names.words(metric.tag)
            return counted or (in_training and is_result and (_fractional(values) or role == "score"))
        return _varies(values) or _fractional(values) or counted
    in_company = any(labels.is_quality(other.tag) for other in stream.form.metrics)
    if role in ("lr", "norm"):
        return (in_company and (counted or len(stream) > 1)) or (len(stream) > 1 and (counted or in_training))
    if in_company:
        return (counted or len(stream) > 1) and (_varies(values) or _fractional(values))
    if _names_its_counter(stream):
        return len(stream) > 1 and (_fractional(values) or metric.tag == "value")
    return role == "other" and len(stream) > 2 and (counted or in_training) and _varies(values) and _fractional(values)


def without_closing_lists(streams: list[Stream]) -> list[Stream]:
    """Numbers with no counter that all come after the training are predictions or the like, unless they are scores."""
    end = max((one.rows[-1] for one in streams if one.values and _is_counted(one)), default=np.inf)
    return [
        one
        for one in streams
        if one.rows[0] <= end or one.form.wanted or any(labels.is_quality(metric.tag) for metric in one.values)
    ]


def shows_training(stream: Stream, metric: Metric, start: int | None) -> bool:
    """Whether a curve could hardly come from a list of predictions, a download or a benchmark."""
    role, in_training = labels.role_of(metric.tag), start is not None and stream.rows[-1] >= start
    if stream.form.wanted:
        return True
    if labels.is_quality(metric.tag):
        if _names_its_counter(stream) or (in_training and not _is_counted(stream)):
            return True
        if _REWARD.search(metric.tag) and len(stream) > 9:
            return True
        return len(stream) > 1 and (role == "loss" or metric.split is not None or "steps" in stream.slots)
    if role != "other":
        return False
    if len(stream.form.outer + stream.form.inner) == 1:  # A lone letter is believed only if its number keeps rising.
        counter = stream.slots.get("step", stream.slots.get("epoch"))
        if counter is None or (np.diff(counter) <= 0).any():
            return False
    if not (_names_its_counter(stream) or (metric.split and (in_training or _is_counted(stream)))):
        return False
    return len(stream) > 2 and _varies(stream.values[metric])


def follows_headings(stream: Stream) -> bool:
    """Whether some unknown names recur on rows that take their counter from another, such as "Batch = 100"."""
    return (
        len(stream) > 3 and not _is_counted(stream) and any(labels.role_of(one.tag) == "other" for one in stream.values)
    )


def _is_counted(stream: Stream) -> bool:
    return _names_its_counter(stream) or (len(stream) > 1 and ("step" in stream.slots or "epoch" in stream.slots))


def _names_its_counter(stream: Stream) -> bool:
    form = stream.form
    return bool(form.outer or form.inner) or (
        bool(form.bar) and any(labels.is_quality(one.tag) for one in form.metrics)
    )


def _varies(values: Floats) -> bool:
    return bool((values != values[0]).any())


def _fractional(values: Floats) -> bool:
    return bool((values != np.round(values)).any())
