"""Whether the curves found in a text are a training's, and what becomes of a text that has none."""

import re

import numpy as np

from trainreport.parsing.curve import Curve
from trainreport.readers.console import sniff
from trainreport.readers.console.general import Reading, labels
from trainreport.readers.console.scan import Scan
from trainreport.tables.decisions import Answer, first_answer
from trainreport.tables.names import is_split_word
from trainreport.tables.run import Log

_LONG_TEXT_ROWS = 200
_LONG_TEXT_CHARS = 50_000
_FEW_POINTS = 10
_MANY_NAMES = 20
_ADVICE = (
    "looks like a log, but no curves were found in it. If it has some, describe their lines with `patterns` in the "
    "config: a regular expression such as 'it (?P<step>\\d+) J=(?P<loss>\\S+)'"
)
_TRAINING_PROGRAM = re.compile(
    r"(?i)(?<![a-z])(?:train|fine_?tun|fit\(|epoch|loss|data_?(?:set|loader)|checkpoint|model|gpu|slurm|srun|pbs\b|lsf\b)"
    r"|torch|tensorflow|keras|jax\b|cuda|nccl|wandb|transformers|lightning|deepspeed|out of memory|oom.?kill"
)
_JOB_OUTPUT = re.compile(r"(?i)(?<![a-z])(?:runs?|exp(?:eriments?)?|job|std(?:err|out)|nohup|err|[oe]\d+)(?![a-z])")


def _no_curves(_: Scan, reading: Reading, named: bool) -> Answer[bool] | None:
    if reading.shows_training or (named and any(len(curve.rows) > 1 for curve in reading.curves)):
        return None
    return Answer(False, reading.doubt)


def _only_a_tally(scan: Scan, reading: Reading, named: bool) -> Answer[bool] | None:
    """A pipeline that counts its rows by town prints "Baton Rouge: 411" and "Pearson: 3", each of them once."""
    scores = [curve.series for curve in reading.curves if labels.is_quality(curve.series.tag)]
    are_counts = len(scores) > 2 and all(len(one) == 1 and one.value[0] % 1 == 0 for one in scores)
    has_long_curve = any(
        len(curve.rows) > (2 if curve.series.step_unit == "epoch" else _FEW_POINTS) for curve in reading.curves
    )
    if are_counts and not (named or has_long_curve or scan.patterns.has_matched()):
        return Answer(False, "what is named like a score in it is a whole number, and never recurs")
    return None


def _known_for_a_log(scan: Scan, _: Reading, named: bool) -> Answer[bool] | None:
    is_log = named or sniff.has_log_name(scan.file.name) or scan.patterns.has_matched()
    return Answer(True, "it is known to be a log") if is_log else None


def _only_whole_numbers(_: Scan, reading: Reading, __: bool) -> Answer[bool] | None:
    """A dataset of sums says "Step 1: the loss is 30 dollars". A game's score may well be whole."""
    for series in (curve.series for curve in reading.curves):
        if labels.role_of(series.tag) == "score" or series.step_unit == "episode" or np.any(series.value % 1):
            return None
    return Answer(False, "text with only whole numbers, where a training has measurements")


def _scattered_numbers(scan: Scan, reading: Reading, _: bool) -> Answer[bool] | None:
    """A corpus of papers or a bundle of code has many words before numbers, and none that a training would repeat."""
    is_crowded = len(reading.curves) >= _MANY_NAMES and len(scan.first_block.text) > _LONG_TEXT_CHARS
    few = max(_FEW_POINTS, scan.first_block.rows / 50)
    if is_crowded and not any(len(curve.rows) > few or _is_moving_quality(curve) for curve in reading.curves):
        return Answer(False, "a long text with many words before numbers, but no loss or score that moves")
    return None


def _is_moving_quality(curve: Curve) -> bool:
    tag, values = curve.series.tag, curve.series.value
    return (
        labels.is_quality(tag)
        and not is_split_word(tag)
        and bool(np.any(values[1:] != values[0]) and np.any(values % 1))
    )


def _chance_matches(scan: Scan, reading: Reading, _: bool) -> Answer[bool]:
    """In a long text, a few words will happen to stand before numbers."""
    if scan.first_block.rows < _LONG_TEXT_ROWS or any(map(_is_telling, reading.curves)):
        return Answer(True, "it has curves")
    return Answer(False, "a long text with neither a loss nor a curve of three points")


_RULES = (_no_curves, _only_a_tally, _known_for_a_log, _only_whole_numbers, _scattered_numbers, _chance_matches)


def is_training(scan: Scan, reading: Reading, named: bool) -> Answer[bool]:
    return first_answer(_RULES, scan, reading, named)


def _is_telling(curve: Curve) -> bool:
    tag = curve.series.tag
    if len(curve.rows) > 2:
        return curve.series.step_unit != "line" or labels.is_quality(tag)
    return labels.role_of(tag) == "loss" and not is_split_word(tag)


def without_curves(scan: Scan, log: Log, reading: Reading, named: bool) -> Log:
    """The log, if it has something to give to a run. Else the reason why it is passed over."""
    is_log = named or sniff.has_log_name(scan.file.name)
    log.endings = log.endings or scan.endings.endings(0)
    failures = [ending.text for ending in log.endings if ending.cause != "finished"]
    if log.series or log.graphs or log.texts or log.facts or (is_log and log.problems):
        return log
    if failures:
        evidence = "\n".join([scan.file.path, *failures, scan.first_block.sample])
        if named or log.framework or _TRAINING_PROGRAM.search(evidence) or _JOB_OUTPUT.search(scan.file.path):
            return log
        return Log.given_up("it holds an error, but no sign that it is a training's")
    if sniff.has_measurements(scan.first_block.text, unnamed_too=is_log) and not reading.shows_training:
        return Log.given_up(_ADVICE, looks_like_log=True)
    if is_log and log.endings:
        return log
    return Log.given_up(sniff.no_sign(scan.file) if scan.gave_up else is_training(scan, reading, named).reason)
