"""Step-to-epoch maps from logs that give both: an `epoch` scalar, or rows that carry an epoch."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trainreport.derive.epochs.names import from_names
from trainreport.frameworks import framework_of
from trainreport.parsing.first_epoch import first_epoch
from trainreport.tables.checkpoints import EpochMap, short_name
from trainreport.tables.names import role_of, words
from trainreport.tables.run import Run
from trainreport.tables.scalars import Floats, Ints, Series

_SAMPLE = 2000  # Pairs enough to test a fit.
_MAX_DOUBT = 0.1  # How widely steps per epoch may range, as a share, and still serve for an axis.


def _is_epoch_counter(series: Series) -> bool:
    if series.step_unit != "step" or role_of(series.metric or series.tag) != "counter":
        return False
    return words(series.tag)[-1] in ("epoch", "epochs")


def counters_of(run: Run) -> list[Series]:
    """The series of the epoch in progress at each step, longest first."""
    counters = [one.live() for one in run.series if _is_epoch_counter(one)]
    if not counters and (rows := [one.live() for one in estimated_rows(run)]):
        whole = Series.joined(rows)
        steps, first = np.unique(whole.step[whole.epoch > 0], return_index=True)
        counters = [Series.of("epoch", whole.source, steps, np.ceil(whole.epoch[whole.epoch > 0][first]) - 1)]
    return sorted(filter(len, counters), key=len, reverse=True)


def estimated_rows(run: Run) -> list[Series]:
    """The series of a table that gives only the epoch in progress, so that their fractions are its reader's guess."""
    stepped = (one for one in run.series if one.step_unit == "step" and one.source.endswith(".csv"))
    return list(stepped) if framework_of(run.framework).logs_epoch == "in progress" else []


def logged_maps(run: Run, counters: list[Series]) -> Iterator[tuple[EpochMap, Series]]:
    """Each map, with the series whose steps it counts. One for each counter, then one for each source file."""
    for counter in counters:
        basis = f"the {counter.tag} logged at each step in {short_name(counter.source)}"
        if found := _fit(counter.step, counter.value, run, basis, completed=False):
            yield found, counter
    framework = framework_of(run.framework)
    if framework.logs_epoch == "in progress":
        return  # The progress bar of such a trainer counts batches, which are not the steps of its checkpoints.
    if twins := framework.epochs_at_steps(run):
        by_step, epochs = twins
        if found := _fit(by_step.step, epochs, run, f"the validations in {short_name(by_step.source)}", completed=True):
            yield found, by_step
    carriers = [one for one in run.series if one.step_unit == "step" and len(one) and not np.isnan(one.epoch[-1])]
    for series in {one.source: one for one in sorted(carriers, key=len)}.values():
        live = series.live()
        basis = f"the steps and epochs in {short_name(series.source)}"
        if found := _fit(live.step, live.epoch, run, basis, completed=True):
            yield found, live


def _fit(steps: Ints, epochs: Floats, run: Run, basis: str, completed: bool) -> EpochMap | None:
    usable = np.isfinite(epochs) & (epochs >= 0) & (epochs < 1e9) & (steps >= 0)
    if not usable.all():
        steps, epochs = steps[usable], epochs[usable]
    if not len(steps):
        return None
    if completed or framework_of(run.framework).logs_epoch == "completed" or (epochs % 1).any():
        return _snapped(from_pairs(steps, epochs, basis), run)
    return _from_counter(steps, epochs.astype(np.int64), run, basis)


def _snapped(found: EpochMap | None, run: Run) -> EpochMap | None:
    """A stated length is more exact than a fit that comes within a step of it."""
    stated = run.fact("steps_per_epoch")
    if not (found and len(found.steps) and stated and stated.value > 0):
        return found
    error = np.abs(found.steps - found.epochs * stated.value).max()
    return EpochMap(found.basis, stated.value) if error <= 1 + stated.value * _rounding(found.epochs) else found


def from_pairs(steps: Ints, epochs: Floats, basis: str) -> EpochMap | None:
    """A map from the epochs completed at some steps. Logs round them, often to two decimals."""
    if (steps[1:] <= steps[:-1]).any():
        steps, first = np.unique(steps, return_index=True)
        epochs = epochs[first]
    if epochs[-1] <= 0 or steps[-1] <= 0 or (np.diff(epochs) < 0).any():
        return None
    if len(epochs) > 1 and not (epochs % 1).any() and (np.diff(epochs) == 0).any():
        return None  # The epoch in progress, which says nothing of the place within it.
    picked = np.unique(np.linspace(0, len(steps) - 1, _SAMPLE).astype(int))
    at, done = steps[picked].astype(np.float64), epochs[picked]
    rounding = _rounding(done)
    for lag in (0, 1):
        shortest = math.ceil(((at + lag) / (done + rounding)).max())
        later = done > rounding
        if later.any() and shortest == math.floor(((at[later] + lag) / (done[later] - rounding)).min()):
            return EpochMap(basis, float(shortest), lag=lag)
    # No one whole number fits: too few decimals, gradient accumulation, or epochs that differ in length.
    ratio = float(at[-1] / done[-1])
    steady = rounding < done[-1] / 200 and np.abs(at / ratio - done).max() <= 2 * rounding + 1 / ratio
    return EpochMap(basis, round(ratio, 2) if steady else None, at, done)


def _rounding(epochs: Floats) -> float:
    """How far the logged epochs may lie from the true ones. Event files hold them as 32-bit floats."""
    noise = 1e-6 + 2e-7 * epochs[-1]
    for decimals in (0, 2, 3, 4):
        if np.abs(epochs - epochs.round(decimals)).max() <= noise:
            return noise + (0.5 * 10.0**-decimals if decimals else 0)
    return noise


def _from_counter(steps: Ints, epochs: Ints, run: Run, basis: str) -> EpochMap | None:
    """A map from the number of the epoch in progress at each step, as Lightning logs it.

    Each pair bounds the length of an epoch. A test or validation after training logs the counter once more, with the
    step of whichever checkpoint it loaded and an epoch that may not match, so those rows are left out.
    """
    tested = [one.step for one in run.series if one.split == "test" and len(one) < 4]
    trained = ~np.isin(steps, np.concatenate(tested)) if tested else np.ones(len(steps), bool)
    if trained.any():
        steps, epochs = steps[trained], epochs[trained]
    framework = framework_of(run.framework)
    from_one = first_epoch(framework.first_epoch, _lowest(epochs)).value == 1
    tracked = (one.step[0] for one in run.series if one.medium == "tracker" and one.step_unit == "step" and len(one))
    from_zero = framework.first_step == 0 or min([steps.min(), *tracked]) == 0
    lag = int(from_zero or (not from_one and _ends_in_nines(steps)))
    done, index = steps + lag, epochs - int(from_one)
    if index.min() < 0:
        return None
    for rows in (slice(None), done < done.max()):
        if lengths := _possible_lengths(done[rows], index[rows]):
            return _narrowed(lengths, done[rows] - lag, index[rows], run, EpochMap(basis, lag=lag))
    return _irregular(done, index, EpochMap(basis, lag=lag, exact=False))


def _lowest(epochs: Ints) -> int:
    """The number of the first epoch. A resumed log does not show it, and a loop's own variable mostly starts at 0."""
    return int(epochs.min() == 1)


def _ends_in_nines(steps: Ints) -> bool:
    """49, 99, 149 are every 50th step, counted from 0."""
    return bool(np.gcd.reduce(steps + 1) > np.gcd.reduce(steps))


def _possible_lengths(done: Ints, index: Ints) -> range:
    """The lengths S for which index * S < done <= (index + 1) * S in every row."""
    if not len(done):
        return range(0)
    shortest = max(int((-(-done // (index + 1))).max()), 1)
    later = index > 0
    longest = int(((done[later] - 1) // index[later]).min()) if later.any() else 1 << 62
    return range(shortest, longest + 1)


def _narrowed(lengths: range, steps: Ints, index: Ints, run: Run, found: EpochMap) -> EpochMap | None:
    """Picks among the possible lengths by what happens when an epoch ends: a validation or a save."""
    if len(lengths) == 1:
        return replace(found, steps_per_epoch=float(lengths[0]))
    stated = []
    once_an_epoch = len(index) > 1 and len(np.unique(index)) == len(np.unique(steps))
    ends = [one.live().step for one in run.series if one.step_unit == "step" and _is_per_epoch(one, bool(index.any()))]
    for logged in [*ends, steps] if once_an_epoch else ends:
        _, rows, _ = np.intersect1d(steps, logged, return_indices=True)
        whole = (steps[rows] + found.lag) / (index[rows] + 1)
        # The last may have been cut short by a step limit.
        if len(whole) and (whole[:-1] == whole[0]).all() and whole[0].is_integer():
            stated.append(int(whole[0]))
    named, limit = from_names(run), run.fact("total_steps")
    if limit and not index.any():
        lengths = range(max(lengths[0], int(limit.value) + 1), lengths[-1] + 1)  # It may have stopped in mid-epoch.
    if length := next((length for length in stated if length in lengths), None):
        return replace(found, steps_per_epoch=float(length))
    is_narrow = bool(lengths) and len(lengths) <= _MAX_DOUBT * lengths[0]
    if named and named.steps_per_epoch and int(named.steps_per_epoch) in lengths:
        return replace(named, lag=found.lag, exact=named.exact or is_narrow)
    return replace(found, steps_per_epoch=(lengths[0] + lengths[-1]) / 2, exact=False) if is_narrow else None


def _is_per_epoch(series: Series, past_first_epoch: bool) -> bool:
    """An epoch's training mean is also logged when a step limit cuts it short, so one alone proves nothing."""
    return series.split == "val" or (past_first_epoch and series.tag.endswith("_epoch"))


def _irregular(done: Ints, index: Ints, found: EpochMap) -> EpochMap | None:
    """Epochs of differing lengths: each is taken to end at its last logged step."""
    order = np.lexsort((index, done))
    done, index = done[order], index[order]
    ends = np.flatnonzero(np.diff(index))
    if not len(ends) or (np.diff(index) < 0).any():
        return None
    start = [0.0] if index[0] == 0 else []
    return replace(found, steps=np.r_[start, done[ends]], epochs=np.r_[start, index[ends] + 1.0])
