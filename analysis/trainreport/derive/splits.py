"""Which data each series was measured on: training, validation or test. The rules are the same for every format."""

import posixpath
import re
from collections import defaultdict
from functools import cached_property

from trainreport.derive.tasks import learns_by_reward
from trainreport.frameworks import framework_of
from trainreport.tables.decisions import Answer, Decision, first_answer
from trainreport.tables.names import is_quality, is_reward, is_split_word, metric_key, role_of, split_and_metric, words
from trainreport.tables.run import Log
from trainreport.tables.scalars import Series
from trainreport.tables.vocabulary import HELD_OUT, SPLIT_INITIALS

Split = Answer[str | None]
_ONLY_EVALUATED = re.compile(r"\b(?:m?ap|bleu|rougel?|cider|meteor|fid|eer|ndcg|mrr|hits|^hr|nmi)\b")
_NAMED_AT_MOST = 3
_FEW_POINTS = 500  # More are batches, not epochs.


class _Evidence:
    """One log, and the split that its folder or file is named after, if any."""

    def __init__(self, log: Log, place: str | None) -> None:
        self.log, self.place = log, place
        self.held_out_tag = re.compile(framework_of(log.framework).held_out_tags)
        self.stated = {id(one): one.split or split_and_metric(one.tag)[0] for one in log.series}

    @cached_property
    def measured_on(self) -> dict[str, set[str | None]]:
        """For each metric, the splits that the log states for it."""
        found = defaultdict(set)
        for series in self.log.series:
            found[metric_key(series.metric)].add(self.stated[id(series)])
        return found

    @cached_property
    def initials(self) -> dict[str, str]:
        """Beside "v_loss", "v_recons" is validation too."""
        prefixes = ((one.tag.partition("_")[0], self.stated[id(one)]) for one in self.log.series if "_" in one.tag)
        found = {prefix: split for prefix, split in prefixes if split and SPLIT_INITIALS.get(prefix) == split}
        return {} if found and learns_by_reward(self.log.series) else found

    @cached_property
    def training_losses(self) -> list[Series]:
        losses = (one for one in self.log.series if role_of(one.metric) == "loss" and len(one))
        return [one for one in losses if self.stated[id(one)] not in HELD_OUT]


def _held_out_place(series: Series, known: _Evidence) -> Split | None:
    """Keras writes the same tags to train/ and validation/."""
    if known.place in HELD_OUT and split_and_metric(series.tag)[0] != "test":
        return Answer(known.place, "its folder or file is named so")
    return None


def _declared_by_framework(series: Series, known: _Evidence) -> Split | None:
    return (
        Answer("val", "its framework logs validation under this name") if known.held_out_tag.match(series.tag) else None
    )


def _stated_by_the_log(series: Series, known: _Evidence) -> Split | None:
    if re.match(r"(?i)v_?loss", series.tag) and learns_by_reward(known.log.series):
        return Answer("train", "in reinforcement learning this is the loss of the value function")
    split = known.stated[id(series)] or known.initials.get(series.tag.partition("_")[0]) or known.place
    return Answer(split, "its name, line, heading or column says so") if split else None


def _twin_of_a_held_out_metric(series: Series, known: _Evidence) -> Split | None:
    """Beside "val_acc", a plain "acc" is the training's."""
    if not series.variant and known.measured_on[metric_key(series.metric)].intersection(HELD_OUT):
        return Answer("train", "the same metric is logged for held-out data too")
    return None


def _no_score(series: Series, known: _Evidence) -> Split | None:
    """Losses, rewards, rates and timings are logged as training goes."""
    is_score = role_of(series.metric) in ("score", "error") and not is_reward(series.metric)
    return None if is_score else Answer("train", "it is logged as training goes")


def _only_ever_evaluated(series: Series, known: _Evidence) -> Split | None:
    if _ONLY_EVALUATED.search(metric_key(series.metric)) and not _is_per_batch(series):
        return Answer("val", "such a score takes an evaluation")
    return None


def _lone_value(series: Series, known: _Evidence) -> Split | None:
    if len(series) < 2 and not any(_written_together(series, loss) for loss in known.training_losses):
        return Answer(None, "it was logged once, and nothing says on which data")
    return None


def _beside_the_training_loss(series: Series, known: _Evidence) -> Split | None:
    """Where the loss spells out "train" once an epoch and the score does not, the score is another set's."""
    for loss in known.training_losses:
        if _written_together(series, loss) and (_is_per_batch(series) or not split_and_metric(loss.tag)[0]):
            return Answer("train", "it is logged together with the training loss")
    return None


def _the_only_measure(series: Series, known: _Evidence) -> Split | None:
    """With no loss, an error is what is minimised, and a score by step or by episode is the training's own."""
    if not known.training_losses and (role_of(series.metric) == "error" or series.step_unit not in ("epoch", "line")):
        return Answer("train", "the log has no training loss, so this takes its place")
    return None


def _unlike_the_named_validation(series: Series, known: _Evidence) -> Split | None:
    """A log that names its validation, and logs this score at other times, has not said what it is."""
    named = [one for one in known.log.series if known.stated[id(one)] == "val" and len(one) > 1]
    if named and all(abs(len(one) - len(series)) > 1 for one in named):
        return Answer(None, "it is logged neither with the training loss nor with the validation")
    return None


def _score_by_itself(series: Series, known: _Evidence) -> Split:
    return Answer("val", "a score that is logged apart from the training loss mostly comes from an evaluation")


_STATED = (_held_out_place, _declared_by_framework, _stated_by_the_log, _twin_of_a_held_out_metric)
_GUESSED = (
    _no_score,
    _only_ever_evaluated,
    _lone_value,
    _beside_the_training_loss,
    _the_only_measure,
    _unlike_the_named_validation,
    _score_by_itself,
)


def assign_splits(log: Log, place: str | None = None) -> None:
    """Gives each series its `split` and `metric`. `place` is the split that the log's folder or file is named after."""
    known = _Evidence(log, place)
    for series in log.series:
        declared = known.held_out_tag.match(series.tag)
        series.metric = series.metric or split_and_metric(series.tag[declared.end() if declared else 0 :])[1]
    _name_bare_splits(log)
    tags: dict[Split, list[str]] = defaultdict(list)
    for series in log.series:
        series.split_guessed = not any(rule(series, known) for rule in _STATED)
        answer = first_answer(_GUESSED if series.split_guessed else _STATED, series, known)
        series.split = answer.value
        tags[answer].append(series.tag)
    for answer, named in tags.items():
        reason = f"{answer.value or 'unknown'}: {answer.reason}"
        log.decisions.append(Decision("split", answer.rule, reason, _listed(named)))
    if guessed := [one.tag for one in log.series if one.split_guessed and one.split == "val"]:
        log.notes.append(
            f"The log does not say which data it measured {_listed(guessed)} on. The split is taken to be val."
        )
    if log.medium not in ("events", "tracker") and not log.splits_declared and place is None:
        _take_tests_for_validation(log)


def _listed(tags: list[str]) -> str:
    tags = list(dict.fromkeys(tags))
    return ", ".join(tags[:_NAMED_AT_MOST]) + " and others" * (len(tags) > _NAMED_AT_MOST)


def _written_together(one: Series, other: Series) -> bool:
    if one.record or other.record:
        return one.record == other.record
    return (len(one), one.step_unit, one.step[-1]) == (len(other), other.step_unit, other.step[-1])


def _is_per_batch(series: Series) -> bool:
    return len(series) > _FEW_POINTS or bool((series.epoch % 1 > 0).any())


def _name_bare_splits(log: Log) -> None:
    """In "train 0.3, val 0.4" both numbers are one metric. One that rises may be a score, or a loss gone wrong."""
    bare = [one for one in log.series if is_split_word(one.metric) and len(one)]
    first = next((one for one in bare if len(one) > 1 and not one.held_out), None)
    if first := first or next((one for one in bare if len(one) > 2), None):
        falls = bool(first.value[-1] < first.value[0])
        for series in bare:
            series.metric = "loss" if falls else "value"
        log.notes += [
            f"The log does not name what '{first.tag}' measures. It falls, so it is taken for a loss."
        ] * falls


def _take_tests_for_validation(log: Log) -> None:
    """A "test" set that is scored all through training, with no other held out, is what checkpoints are chosen by."""
    judged = [one for one in log.series if is_quality(one.metric) or is_split_word(one.tag)]
    if not judged or any(one.split == "val" and len(one) > 1 and not one.split_guessed for one in judged):
        return
    if "test" in words(posixpath.basename(judged[0].source)):
        return  # The validation may be in the file beside it.
    taken = {one.tag for one in log.series if one.split == "val"}
    tests = [one for one in log.series if one.split == "test" and len(one) > 1 and not one.closing]
    if any(one in judged for one in tests):
        for series in tests:
            series.split = "test" if series.tag in taken else "val"
        reason = "The log's test set is scored throughout training and is the only one held out, so its split is val."
        log.notes.append(reason)
        log.decisions.append(Decision("split", "lone test set", reason, _listed([one.tag for one in tests])))
