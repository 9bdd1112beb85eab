"""What a column is for, going by its name."""

import re
from collections.abc import Iterable
from functools import lru_cache

from trainreport.tables.names import role_of, split_and_metric, words

STEP_KINDS = ("global step", "step", "iteration", "batch", "episode")  # Best first.
COUNTER_KINDS = (*STEP_KINDS, "epoch")
LABEL_KINDS = ("split", "tag", "group")

_NOW = r"(?:(?:current|cur|train|training|trainer|num|n) )?"
_NUMBER = r"(?: (?:idx|index|id|no|nr|num|number|count))?"
_KINDS = {
    "global step": rf"{_NOW}(?:global (?:steps?|iter)|(?:total )?time ?steps(?: total)?|(?:total )?env steps)",
    "step": rf"{_NOW}steps?{_NUMBER}",
    "iteration": rf"{_NOW}(?:iter(?:ation)?s?|itr?|updates?|rounds?){_NUMBER}",
    "batch": rf"{_NOW}(?:mini ?)?batch{_NUMBER}",
    "episode": rf"{_NOW}(?:episodes?|generation){_NUMBER}",
    "epoch": rf"{_NOW}(?:epochs?|ep|[eé]poque|[eé]poca|epoche){_NUMBER}",
    "clock": r"wall ?time|time ?stamp|date ?time|date|time|ts",
    "split": r"split|mode|phase|stage|set|subset|data ?set|type|context",
    "tag": r"tags?|metric|metric name|name|key|variable",
    "group": r"(?:run|fold|seed|trial|model|experiment|exp|dir)(?: (?:id|name|idx))?",
    "ignored": r"|index|unnamed \d+|rank|pid|eta|eta seconds|percentage|(?:max|total) (?:steps|epochs?|iters?)|v num",
}
_KIND = re.compile("|".join(f"({pattern})" for pattern in _KINDS.values()))
_DATA = re.compile(
    r"(?:\w+ )?(?:id|labels?|target|class|preds?|prediction|predicted|prob|probability|y true|y pred|truth|image"
    r"|img|file|file ?name|path|text|sentence|question|answer|prompt|caption|input|output|bbox|category|threshold"
    r"|title|subject|patient)"
)
# A letter may follow, as in a GAN's loss_D, but not an accelerometer's acc_x.
_ENDS_AS_METRIC = re.compile(
    r"(?:loss|losses|\bacc|accs|accuracy|accuracies|rewards?)(?: (?:epoch|history|list|mean|[^\Wxyz]))?$"
)


@lru_cache(maxsize=65536)
def kind_of(name: str) -> str:
    """A key of `_KINDS`, or "value".

    >>> [kind_of(name) for name in ("Epoch", "time/total_timesteps", "_step", "Wall time", "loss_step", "time/step")]
    ['epoch', 'global step', 'step', 'clock', 'value', 'step']
    """
    if name.endswith(("__MIN", "__MAX")):  # The bands of a Weights & Biases export.
        return "ignored"
    folder, _, last = name.rpartition("/")
    match = _KIND.fullmatch(" ".join(words(last)))
    kind = list(_KINDS)[match.lastindex - 1] if match and match.lastindex else "value"
    # "loss/epoch" and "train/time" are measurements, but "train/epoch" is a counter.
    if folder and (kind not in COUNTER_KINDS or role_of(folder) not in ("other", "resource")):
        return "value"
    return kind if last.isascii() or kind != "ignored" else "value"


def is_training_metric(name: str) -> bool:
    return kind_of(name) == "value" and role_of(name) in ("loss", "error", "score", "lr", "norm")


def is_surely_a_curve(name: str) -> bool:
    """Whether a name is enough to show a training log, with no counter beside it.

    >>> [is_surely_a_curve(name) for name in ("val_loss", "Loss/train", "loss_weights", "precision")]
    [True, True, False, False]
    """
    return bool(_ENDS_AS_METRIC.search(" ".join(words(split_and_metric(name)[1]))))


def describes_a_sample(name: str) -> bool:
    return kind_of(name) == "value" and bool(_DATA.fullmatch(" ".join(words(name))))


def names_suggest_data(names: Iterable[str]) -> bool:
    """Whether the first names of a table rule out a training log, so that it need not be read."""
    names = list(names)
    counted = any(kind_of(name) in COUNTER_KINDS for name in names)
    measured = any(map(is_surely_a_curve, names))
    if {"action", "actions"} & set(names) and not any(role_of(name) == "loss" for name in names):
        return True  # Recorded play: a reward for each action, not for each episode.
    if any(map(describes_a_sample, names)):
        return not (counted and (measured or any(role_of(name) == "loss" for name in names)))
    return not (counted or measured)
