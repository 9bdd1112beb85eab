"""Which of the named numbers are curves, and whether they make the file a training log at all."""

import re
from dataclasses import dataclass

import numpy as np

from trainreport.readers.console.general import labels
from trainreport.readers.console.general.forms import Metric
from trainreport.readers.console.general.streams import Stream
from trainreport.tables import names
from trainreport.tables.decisions import Answer, first_answer
from trainreport.tables.scalars import Floats

_REWARD = re.compile(r"(?i)reward|episod")


@dataclass
class Candidate:
    """A named number, with the rows that print it."""

    stream: Stream
    metric: Metric
    start: int | None  # The log's first row that counts a step or an epoch. Settings come before it.

    def __post_init__(self) -> None:
        self.values, self.points = self.stream.values[self.metric], len(self.stream)
        self.role, self.is_quality = labels.role_of(self.metric.tag), labels.is_quality(self.metric.tag)
        self.has_counter, self.names_counter = _is_counted(self.stream), _names_its_counter(self.stream)
        self.in_training = self.start is not None and bool(self.stream.rows[-1] >= self.start)
        self.beside_quality = self.stream.has_quality


def _asked_for(one: Candidate) -> Answer[bool] | None:
    return Answer(True, "one of your patterns names it") if one.stream.form.wanted else None


def _counter(one: Candidate) -> Answer[bool] | None:
    return Answer(False, "its numbers are counters") if one.role == "counter" else None


def _setting(one: Candidate) -> Answer[bool] | None:
    """With no counter and before the training, a line must keep changing to be more than a setting."""
    if one.has_counter or one.in_training:
        return None
    changes = one.stream.varies and (one.start is None or one.points > 9)
    return None if changes else Answer(False, "its numbers are settings or single results, with no step or epoch")


def _single_result(one: Candidate) -> Answer[bool] | None:
    """A line such as "Test accuracy: 0.91" after the training is a result. "Loss: 1" in passing is not."""
    if not one.is_quality or one.points > 1:
        return None
    is_final = bool(one.metric.split or one.stream.form.bar) or "final" in names.words(one.metric.tag)
    is_result = (is_final or one.role != "loss") and (_fractional(one.values) or one.role == "score")
    return Answer(one.has_counter or (one.in_training and is_result), "a loss or score is printed only once")


def _loss_or_score(one: Candidate) -> Answer[bool] | None:
    if not one.is_quality:
        return None
    return Answer(one.has_counter or _is_measured(one.values), "a loss or score is always the same whole number")


def _rate_or_norm(one: Candidate) -> Answer[bool] | None:
    """A learning rate is a curve even where it is constant."""
    if one.role not in ("lr", "norm"):
        return None
    in_training = one.has_counter or one.in_training
    is_curve = (one.beside_quality or in_training) if one.points > 1 else one.beside_quality and one.has_counter
    return Answer(is_curve, "a learning rate or norm is printed apart from any training")


def _beside_a_loss_or_score(one: Candidate) -> Answer[bool] | None:
    if not one.beside_quality:
        return None
    return Answer((one.has_counter or one.points > 1) and _is_measured(one.values), "its numbers do not change")


def _beside_a_counter(one: Candidate) -> Answer[bool] | None:
    """As in "epoch 3 D_A: 0.46". Whole numbers there are sizes and tallies."""
    if not one.names_counter:
        return None
    is_curve = one.points > 1 and (_fractional(one.values) or one.metric.tag == "value")
    return Answer(is_curve, "its steps or epochs have no measurement that recurs")


def _unknown_name(one: Candidate) -> Answer[bool]:
    recurs = one.role == "other" and one.points > 2 and (one.has_counter or one.in_training)
    finite = one.values[np.isfinite(one.values)]  # In free text, "nan" and "inf" are bits of words.
    return Answer(recurs and _fractional(finite) and _varies(finite), "no loss or score recurs in it")


_CURVE_RULES = (
    _asked_for, _counter, _setting, _single_result, _loss_or_score, _rate_or_norm, _beside_a_loss_or_score,
    _beside_a_counter, _unknown_name,
)  # fmt: skip


def is_curve(candidate: Candidate) -> Answer[bool]:
    """The reason is that for a no."""
    return first_answer(_CURVE_RULES, candidate)


def without_closing_lists(streams: list[Stream]) -> list[Stream]:
    """Numbers with no counter that all come after the training are predictions or the like, unless they are scores."""
    end = max((one.rows[-1] for one in streams if one.values and _is_counted(one)), default=np.inf)
    return [
        one
        for one in streams
        if one.rows[0] <= end or one.form.wanted or any(labels.is_quality(metric.tag) for metric in one.values)
    ]


def _quality_in_training(one: Candidate) -> Answer[bool] | None:
    placed = one.names_counter or (one.in_training and not one.has_counter)
    return Answer(True, "a loss or score stands at a step or epoch") if one.is_quality and placed else None


def _many_rewards(one: Candidate) -> Answer[bool] | None:
    is_reward = one.is_quality and _REWARD.search(one.metric.tag)
    return Answer(True, "a reward recurs") if is_reward and one.points > 9 else None


def _recurring_quality(one: Candidate) -> Answer[bool] | None:
    """A bare score that recurs may be one for each prediction."""
    if not one.is_quality:
        return None
    of_training = one.role == "loss" or one.metric.split is not None or "steps" in one.stream.slots
    return Answer(one.points > 1 and of_training, "its scores have no step, epoch or split, as those of predictions")


def _timing_or_rate(one: Candidate) -> Answer[bool] | None:
    return Answer(False, "it has timings or rates, but no loss or score") if one.role != "other" else None


def _unsteady_letter(one: Candidate) -> Answer[bool] | None:
    """A counter named by one letter, as in "i 3", is believed only if it keeps rising."""
    counter = one.stream.slots.get("step", one.stream.slots.get("epoch"))
    if len(one.stream.form.outer + one.stream.form.inner) == 1 and (counter is None or (np.diff(counter) <= 0).any()):
        return Answer(False, "it has no counter that keeps rising")
    return None


def _unknown_name_in_training(one: Candidate) -> Answer[bool]:
    placed = one.names_counter or bool(one.metric.split and (one.in_training or one.has_counter))
    return Answer(placed and one.points > 2 and _varies(one.values), "no loss or score recurs in it")


_TRAINING_RULES = (
    _asked_for, _quality_in_training, _many_rewards, _recurring_quality, _timing_or_rate, _unsteady_letter,
    _unknown_name_in_training,
)  # fmt: skip


def shows_training(candidate: Candidate) -> Answer[bool]:
    """Whether a curve could hardly come from a list of predictions, a download or a benchmark."""
    return first_answer(_TRAINING_RULES, candidate)


def follows_headings(stream: Stream) -> bool:
    """Whether some unknown names recur on rows that take their counter from another, such as "Batch = 100"."""
    return (
        len(stream) > 3 and not _is_counted(stream) and any(labels.role_of(one.tag) == "other" for one in stream.values)
    )


def _is_counted(stream: Stream) -> bool:
    return _names_its_counter(stream) or (len(stream) > 1 and ("step" in stream.slots or "epoch" in stream.slots))


def _names_its_counter(stream: Stream) -> bool:
    return bool(stream.form.outer or stream.form.inner or (stream.form.bar and stream.has_quality))


def _is_measured(values: Floats) -> bool:
    return _varies(values) or _fractional(values)


def _varies(values: Floats) -> bool:
    return bool((values != values[0]).any())


def _fractional(values: Floats) -> bool:
    return bool((values != np.round(values)).any())
