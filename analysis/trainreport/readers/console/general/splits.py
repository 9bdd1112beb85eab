"""The split of a named number."""

import re

from trainreport.readers.console.general import labels
from trainreport.readers.console.general.forms import Metric
from trainreport.readers.console.general.streams import Stream
from trainreport.tables import names

_REWARD = re.compile(r"(?i)reward|episod")
_ONLY_EVALUATED = re.compile(r"\b(?:m?ap|bleu|rougel?|cider|meteor|fid|eer|ndcg|mrr|hits|^hr|nmi)\b")


def split_of(stream: Stream, metric: Metric) -> str | None:
    """The split as named or, for what is printed as training goes, "train". A score by itself could be either."""
    role = labels.role_of(metric.tag)
    if role == "lr" or (role == "resource" and not labels.split_in(metric.tag) and _has_training_loss(stream)):
        return "train"
    if metric.split:
        return metric.split
    if _REWARD.search(metric.tag):
        return "train"
    if "step" not in stream.slots and _ONLY_EVALUATED.search(" ".join(names.words(metric.tag))):
        return "val"
    if role in ("score", "error") and not (_has_training_loss(stream) or "step" in stream.slots or stream.form.bar):
        return "train" if labels.OUTER.get(stream.form.outer, "epoch") != "epoch" else None
    return "train"


def _has_training_loss(stream: Stream) -> bool:
    return any(labels.role_of(one.tag) == "loss" and one.split in (None, "train") for one in stream.form.metrics)
