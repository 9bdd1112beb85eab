"""Which curves of a training are its validation, where the log calls them something else or nothing."""

import posixpath

from trainreport.parsing.curve import Curve
from trainreport.readers.console.general.labels import is_split_word
from trainreport.readers.console.parts import main_curve
from trainreport.tables.names import direction_of, metric_key, role_of, split_and_metric, words
from trainreport.tables.scalars import Series

_NAMED_AT_MOST = 3


def settle_roles(curves: list[Curve]) -> list[str]:
    """Sets their splits, and returns a note on each guess."""
    judged = [curve for curve in curves if direction_of(_metric(curve.series)) or is_split_word(curve.series.tag)]
    notes = _tests_that_validate(curves, judged) + _scores_apart([curve.series for curve in judged])
    return notes + _name_bare_splits([curve.series for curve in curves if is_split_word(curve.series.tag)])


def _metric(series: Series) -> str:
    return series.metric or split_and_metric(series.tag)[1]


def _tests_that_validate(curves: list[Curve], judged: list[Curve]) -> list[str]:
    """A "test" set that is scored all through training, with no other held out, is what checkpoints are chosen by."""
    if not judged or any(one.series.split == "val" and len(one.rows) > 1 for one in judged):
        return []
    if "test" in words(posixpath.basename(judged[0].series.source)):
        return []  # The validation may be in the file beside it.
    end = main_curve(curves).rows[-1]
    taken = {curve.series.tag for curve in curves if curve.series.split == "val"}
    tests = [one for one in curves if one.series.split == "test" and len(one.rows) > 1 and one.rows[0] < end]
    if not any(one in judged for one in tests):
        return []
    for curve in tests:
        curve.series.split = "test" if curve.series.tag in taken else "val"
    return ["The log's test set is scored throughout training and is the only one held out, so its split is val."]


def _name_bare_splits(bare: list[Series]) -> list[str]:
    """In "train 0.3, val 0.4" both numbers are one metric. One that rises may be a score, or a loss gone wrong."""
    training = next((one for one in bare if one.split == "train" and not one.metric), None)
    if training is None or len(training) < 2:
        return []
    falls = bool(training.value[-1] < training.value[0])
    for series in bare:
        series.metric = series.metric or ("loss" if falls else "value")
    return [f"The log does not name what '{training.tag}' measures. It falls, so it is taken for a loss."] * falls


def _scores_apart(judged: list[Series]) -> list[str]:
    """A score that is not printed with the training loss mostly comes from an evaluation."""
    validated = {metric_key(_metric(one)) for one in judged if one.split == "val"}
    trained = {one.tag for one in judged if one.split == "train"}
    has_loss = any(one.split == "train" and role_of(_metric(one)) == "loss" for one in judged)
    guessed = []
    for series in judged:
        role = role_of(_metric(series))
        if series.split or role == "loss" or series.tag in trained or len(series) < 2:
            continue
        if metric_key(_metric(series)) in validated or (role == "error" and not has_loss):
            series.split = "train"
        else:
            series.split = "val"
            guessed.append(series.tag)
    if not guessed:
        return []
    named = ", ".join(guessed[:_NAMED_AT_MOST]) + " and others" * (len(guessed) > _NAMED_AT_MOST)
    return [f"The log does not say which data it measured {named} on. The split is taken to be val."]
