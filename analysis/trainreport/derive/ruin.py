"""Finds where a training went NaN for good. The weights saved from there on are of no use."""

import math

import numpy as np

from trainreport.tables.names import role_of, words
from trainreport.tables.run import Ruin, Run
from trainreport.tables.scalars import LIVE, PLACEHOLDER, Floats, Series
from trainreport.tables.vocabulary import HELD_OUT


def find_ruin(run: Run) -> None:
    """Set `run.ruin`, and mark the zeros that a trainer logged in place of NaN."""
    losses = [one for one in run.series if role_of(one.metric or one.tag) == "loss" and (one.state == LIVE).any()]
    training = [one for one in losses if one.split in ("train", None)]
    most = max(map(len, training), default=0)
    # A closing summary, or a mean over each epoch, says less than the loss of each step.
    judged = [one for one in training if len(one) == most] or losses
    ruins = [ruin for one in judged if (ruin := _false_zeros(one, run) or _nan_to_the_end(one))]
    # One part of a loss is NaN wherever a batch has no example for it, and the training goes on.
    if ruins and 2 * len(ruins) >= len(judged) and not _validates_after(ruins[0], run):
        run.ruin = min(ruins, key=lambda ruin: ruin.step)
    if run.ruin and run.ruin.shown_by:
        for series in training:
            series.state[(series.state == LIVE) & (series.value == 0) & _from(run.ruin, series)] = PLACEHOLDER


def _nan_to_the_end(series: Series) -> Ruin | None:
    live = series.live()
    return _ruin_at(live, _last_stretch(~np.isfinite(live.value)))


def _false_zeros(series: Series, run: Run) -> Ruin | None:
    """Hugging Face's Trainer leaves NaN losses out of its mean, so a dead run logs a loss of exactly 0."""
    live = series.live()
    if (ruin := _ruin_at(live, _last_stretch(live.value == 0))) is None:
        return None
    for witness in run.series:
        role = role_of(witness.metric or witness.tag)
        is_gradient = role == "norm" and any(word.startswith(("grad", "gnorm")) for word in words(witness.tag))
        if is_gradient or (role == "loss" and witness.split in HELD_OUT):
            later = _values_from(ruin, witness)
            if len(later) and np.isnan(later[-1]) and not np.isfinite(later).any():
                ruin.shown_by = witness.tag
                return ruin
    return None


def _validates_after(ruin: Ruin, run: Run) -> bool:
    """One overflowing batch makes a running mean NaN, while the step is skipped and the weights stay sound."""
    for series in run.series:
        if series.split in HELD_OUT and role_of(series.metric or series.tag) in ("loss", "score"):
            later = _values_from(ruin, series)[-3:]
            if np.isfinite(later).all() and len(set(later.tolist())) == 3:
                return True
    return False


def _last_stretch(flags: np.ndarray) -> int:
    """The index from which all flags are set; their number if the last is not.

    >>> _last_stretch(np.array([1, 0, 1, 1], bool))
    2
    """
    return 0 if flags.all() else len(flags) - int(flags[::-1].argmin())


def _ruin_at(series: Series, row: int) -> Ruin | None:
    if row == len(series):
        return None
    epoch = float(series.epoch[row])
    return Ruin(series.tag, series.split, int(series.step[row]), series.step_unit, None if math.isnan(epoch) else epoch)


def _from(ruin: Ruin, series: Series) -> np.ndarray:
    """Which rows were logged at the ruin or after it."""
    if series.step_unit == ruin.step_unit:
        return series.step >= ruin.step
    return series.epoch >= (math.inf if ruin.epoch is None else ruin.epoch)


def _values_from(ruin: Ruin, series: Series) -> Floats:
    return series.value[(series.state == LIVE) & _from(ruin, series)]
