"""A run's series in the order of how much each says about the model, and which way each is better."""

import math
import re
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np

from trainreport.derive.tasks import is_adversarial, is_reinforcement, names_a_player
from trainreport.tables.names import direction_of, is_quality, is_reward, metric_key, role_of, split_and_metric, words
from trainreport.tables.run import Run
from trainreport.tables.scalars import Result, Series

# Among scores, the ones that papers and leaderboards lead with come first.
_HEADLINES = [
    re.compile(pattern)
    for pattern in (
        r"\bmap (?:50 95|0 5 0 95)\b",
        r"\bmap$|(?:^|\b(?:bbox|segm|keypoints|coco) )ap$",
        r"\bmap\b(?! [sml]\b)",
        r"\b(?:m?iou|io u|m?dice|dsc|bleu|psnr|pck)\b",
        r"\b(?:acc|top 1)\b(?!.*\b5\b)",
        r"\b(?:rewards?|rew|returns?)\b",
        r"\b(?:f 1|au(?:ro|pr)?c)\b",
    )
]
_ROLE_ORDER = ("score", "error", "loss", "other", "norm", "lr", "speed", "resource", "counter")
_WHOLE_LOSS = re.compile(
    r"(?:(?:tot(?:al)?|overall|combined|sum|all|avg|mean|lm) )?(?:loss|cost)(?: (?:tot(?:al)?|sum|all|avg))?|total"
)
_SETTING = re.compile(r"(?i)(?:^|/)(?:config|cfg|settings|args|params|hyperparam\w*)/")
# A record, an extreme of a batch or an auxiliary head is a poor stand-in for the metric itself.
_SIDELINE = {"best", "max", "min", "highest", "lowest", "aux", "auxiliary", "rejected", "chosen", "margins"}
_AVERAGE = {"mean", "avg", "average", "total", "episode", "episodic", "ep", "cumulative", "macro", "overall", "all"}
_CLASS = re.compile(
    r"(?i)(?<![a-z])(?:class|cls|label)[ _/-]?\d|[/\[]\d+\]?$|\b(?:AP|IoU|Acc|Dice)[./-](?!\d|top|val|train|test)\w"
)
_CLEARLY = 0.6  # A correlation.
_FEWEST_TO_CORRELATE = 4


class Measures:
    def __init__(self, run: Run) -> None:
        self.run = run
        lives: dict[tuple, Series] = {}
        for series in run.series:
            if series.key not in lives and len(live := series.live()):
                lives[series.key] = live
        self.ranked = sorted(lives.values(), key=_rank)

    @cached_property
    def usable(self) -> list[Series]:
        """Those that may be the main metric without the user or the trainer having said so."""
        found = [one for one in self.ranked if role_of(one.metric) in _ROLE_ORDER[:4] and not _SETTING.search(one.tag)]
        found = [one for one in found if one.step_unit != "batch" and _has_a_number(one)] or found
        found = [one for one in found if not _is_constant(one)] or found
        return [one for one in found if not self._is_outranked_by_tracker(one)] or found

    def _is_outranked_by_tracker(self, series: Series) -> bool:
        """What a script sends to its tracker says more than what it prints, unless only that was held out."""
        if series.medium != "console" or not self._tracked:
            return False
        is_no_news = len(series) == 1 or any(
            metric_key(one.metric) == metric_key(series.metric) for one in self._tracked
        )
        return any(one.held_out and len(one) > 1 for one in self._tracked) or (series.split_guessed and is_no_news)

    @cached_property
    def _tracked(self) -> list[Series]:
        return [one for one in self.ranked if one.medium == "tracker" and is_quality(one.metric)]

    @cached_property
    def no_best_loss(self) -> str | None:
        """Why a lower training loss is no better model, where that is so."""
        if is_adversarial(self.run):
            return "the losses of a GAN chase each other, so none of them ranks its models"
        return "in reinforcement learning no loss ranks the models" if is_reinforcement(self.run) else None

    def direction(self, series: Series) -> str | None:
        """As declared, by its name, or else for validation by how it moves beside the training loss."""
        if series.goal:
            return series.goal
        if _SETTING.search(series.tag):  # Ray logs "config/policy_map_capacity" as a scalar.
            return None
        if self.no_best_loss and (names_a_player(series) or not _judges_a_contest(series)):
            return None
        if named := direction_of(series.metric):
            return named
        if series.split == "val" and role_of(series.metric) == "other":
            return self._by_behaviour(series)
        return "lower" if metric_key(series.metric) == "total" and (series.value % 1).any() else None

    def _by_behaviour(self, series: Series) -> str | None:
        losses = (one for one in self.ranked if role_of(one.metric) == "loss" and len(one) >= _FEWEST_TO_CORRELATE)
        loss = min(losses, key=lambda one: one.split != "train", default=None)
        if loss is None or len(series) < _FEWEST_TO_CORRELATE:
            return None
        beside = loss.value[np.linspace(0, len(loss) - 1, len(series)).astype(int)]
        finite = np.isfinite(beside) & np.isfinite(series.value)
        ranks = [values[finite].argsort().argsort() for values in (beside, series.value)]
        agreement = float(np.corrcoef(*ranks)[0, 1]) if finite.sum() >= _FEWEST_TO_CORRELATE else 0.0
        return "higher" if agreement < -_CLEARLY else "lower" if agreement > _CLEARLY else None


def _judges_a_contest(series: Series) -> bool:
    """What still ranks the models of a GAN or an agent: a score, or anything measured on held-out data."""
    is_own_accuracy = metric_key(series.metric) == "acc"  # The discriminator's, in "D loss: 0.4, acc: 62%".
    is_score = (role_of(series.metric) == "score" and not is_own_accuracy) or bool(
        re.search(r"\b[fk]id\b", metric_key(series.metric))
    )
    return is_score or (series.held_out and not series.split_guessed)


def _has_a_number(series: Series) -> bool:
    return math.isfinite(series.value[0]) or bool(np.isfinite(series.value).any())


def _is_constant(series: Series) -> bool:
    values = series.value
    return len(values) > 2 and bool(values[0] == values[-1] and (values == values[0]).all())


def is_wanted(measure: Series | Result, wanted: str) -> bool:
    """Whether the `main_metric` setting may mean this one."""
    return measure.tag == wanted or has_name(measure, wanted) or fnmatchcase(measure.tag, wanted)


def has_name(measure: Series | Result, wanted: str) -> bool:
    split, metric = split_and_metric(wanted)
    return metric_key(measure.metric) == metric_key(metric) and split in (None, measure.split)


def is_sideline(series: Series) -> bool:
    """Whether it is only a part of a metric: one class, one head, or a record so far."""
    return bool(_SIDELINE.intersection(words(series.metric)) or _CLASS.search(series.metric))


def _rank(series: Series) -> tuple:
    """Held-out scores first, then held-out losses, then what was measured on the training data."""
    key, role = metric_key(series.metric), role_of(series.metric)
    headlines = _HEADLINES if role == "score" else []
    headline = next((at for at, pattern in enumerate(headlines) if pattern.search(key)), len(_HEADLINES))
    if role not in _ROLE_ORDER[:3] or series.step_unit == "batch":  # Single validation batches are no result.
        tier = 5
    elif series.split == "val" or (is_reward(series.metric) and len(series) > 1):
        tier = 0 if series.split == "val" and not series.split_guessed else 1
    elif len(series) == 1:
        tier = 4
    elif series.split == "test" or (series.split is None and role == "score"):
        tier = 1
    else:
        tier = 2 if role == "loss" else 3
    minor_score = role == "score" and headline == len(_HEADLINES)
    per_epoch = series.step_unit == "epoch" or "epoch" in words(series.tag)
    return (
        tier,
        len(series) == 1,  # A closing value gives way to a curve of its kind.
        is_sideline(series),
        2.5 if minor_score and tier < 2 else _ROLE_ORDER.index(role),  # A lone precision says less than the loss.
        headline if role == "score" else not _WHOLE_LOSS.fullmatch(key),
        series.stream,
        sum(word not in _AVERAGE for word in key.split()),
        not (per_epoch and len(series) > 1),
        bool(series.variant),
        -_head_number(series.tag),
    )


def _head_number(tag: str) -> int:
    """Of loss1/top-1 to loss3/top-1, the last head is the model's own."""
    return int(head[1]) if (head := re.match(r"(?:loss|head|out(?:put)?)_?(\d{1,2})/", tag)) else 0
