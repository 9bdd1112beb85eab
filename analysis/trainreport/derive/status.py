"""Whether a run is running, finished, crashed or stalled."""

import math
import posixpath
import re
from typing import NamedTuple

import numpy as np

from trainreport.config import Config
from trainreport.derive.pace import LEAST_PATIENCE, last_logged, pace_of
from trainreport.frameworks import framework_of
from trainreport.parsing.trainings import BRIEF_LAUNCH
from trainreport.tables.checkpoints import short_name
from trainreport.tables.decisions import Answer, first_answer
from trainreport.tables.findings import Ending
from trainreport.tables.names import is_quality, role_of, words
from trainreport.tables.numbers import plural
from trainreport.tables.run import Run
from trainreport.tables.scalars import Floats, Series, interval, last_epoch

# Where logs disagree, the first cause here wins: a time limit also raises an exception in every worker.
STATUS_OF_CAUSE = {
    "time limit": "crashed",
    "out of memory": "crashed",
    "nan": "crashed",
    "exception": "crashed",
    "interrupted": "crashed",
    "finished": "finished",
    "cancelled": "unknown",  # Someone chose to stop it, and the log does not say whether the work was done.
}

STALL_IS_NEWS = 2 * 86400  # Seconds. After this, silence more likely means that the run ended and left no mark.
CLOCK_SKEW = 15 * 3600  # Console logs give local time with no zone, so they can seem to come from the future.
_MANY = 20  # Epochs or steps.
_CLOSING_WORDS = {"final", "hparam", "hparams", "flos"}
_LENGTH = re.compile(r"(?:(?:n|num|max|total|train|training)_)*(?:epochs|steps|iters|iterations)", re.IGNORECASE)
_PATIENCE = re.compile(r"(?i)(?!.*(?:lr|sched|plateau))(?:.*[._])?(?:patience|early_?stop(?:ping)?(?:_rounds)?)")


class Status(NamedTuple):
    name: str
    ending: Ending | None = None
    expires: float | None = None  # When it changes by the clock alone.


def _end_mark(run: Run, *_: object) -> Answer[Status] | None:
    causes = list(STATUS_OF_CAUSE)
    standing = [
        ending
        for ending in run.endings
        if ending.by_tracker
        or not (_resumed_after(ending, run) or _written_after(ending, run) or (ending.weak and _has_just_begun(run)))
    ]
    if not standing:
        return None
    if any(one.cause == "finished" and one.by_tracker for one in standing):
        # A trainer may catch Ctrl-C and close in good order, which is how people stop a run that has done enough.
        standing = [one for one in standing if one.cause != "interrupted"]
    ending = min(reversed(standing), key=lambda ending: (causes.index(ending.cause), ending.weak))
    place = short_name(ending.source) + (f", line {ending.line}" if ending.line else "")
    reason = f"{place} shows that it ended: {ending.cause}" if ending.line else f"{ending.text.rstrip('.')} ({place})"
    return Answer(Status(STATUS_OF_CAUSE[ending.cause], ending), reason)


def _declared_by_framework(run: Run, *_: object) -> Answer[Status] | None:
    sign = framework_of(run.framework).finished(run)
    return _finished(sign, run.series[0].source if run.series else run.name) if sign else None


def _planned_end(run: Run, *_: object) -> Answer[Status] | None:
    for name, unit in (("total_steps", "step"), ("total_epochs", "epoch")):
        plan = run.fact(name)
        if plan and plan.value > 0 and any(_reaches(series, unit, plan.value) for series in run.series):
            return _finished(f"it reached the last planned {unit}, {plan.value:,.0f}", plan.source, plan.line)
    return None


def _out_of_patience(run: Run, *_: object) -> Answer[Status] | None:
    """Early stopping often ends a run without a word."""
    watched = [one for one in run.results if one.split == "val" and (one is run.main or role_of(one.metric) == "loss")]
    for row in (row for row in run.hparams if _PATIENCE.fullmatch(row.name) and row.value.isdecimal()):
        for result in (one for one in watched if one.best_step is not None and int(row.value) > 1):
            since = int((np.unique(run.series_of(result).step) > (result.best_step or 0)).sum())
            if since == int(row.value):
                reason = (
                    f"it stops {plural(since, 'evaluation')} after its best {result.label}, which is its {row.name}"
                )
                return _finished(reason, row.source)
    return None


def _closing_test(run: Run, *_: object) -> Answer[Status] | None:
    """Another kind of score may be due only every so many epochs, unless the log has shown its routine."""
    scores = [one for one in run.series if len(one) and is_quality(one.metric)]
    has_routine = any(one.held_out and len(one) > 1 and not one.closing for one in scores)
    for series in (one for one in scores if one.closing and not _has_just_begun(run)):
        if series.split == "test" or (has_routine and series.split != "train"):
            return _finished(f"{series.tag} was scored only after the last step of training", series.source)
    return None


def _final_model(run: Run, *_: object) -> Answer[Status] | None:
    """A run that is well short of its plan may have found the file there, from an earlier launch."""
    final = next((one for one in run.checkpoints if "final" in words(posixpath.basename(one.path))), None)
    if final and run.series and not _falls_short(run) and not _logged_since(final.path, run):
        return _finished(f"it saved {posixpath.basename(final.path)}", final.path)
    return None


def _by_the_clock(run: Run, config: Config, now: float) -> Answer[Status]:
    """Only logged times count. A file's own time is that of its last copy, which would make any download "running"."""
    ended, unknown = last_logged(run), "nothing shows how it ended"
    if run.started is None or run.ended is None or ended is None:
        return Answer(Status("unknown"), f"{unknown}, and its logs have no times")
    pace = pace_of(run)
    patience = config.check_threshold("stalled") * pace.longest
    is_trial = run.ended - run.started < BRIEF_LAUNCH or pace.points < 4
    may_stall = config.check_is_on("stalled") and not is_trial and not _seems_complete(run)
    quiet = ended + max(patience, BRIEF_LAUNCH if is_trial or _seems_complete(run) else LEAST_PATIENCE)
    timeline = (
        ("unknown", ended - CLOCK_SKEW, f"{unknown}, and its times lie in the future"),
        ("running", quiet, "it has logged lately, and shows no end"),
        ("stalled", quiet + STALL_IS_NEWS * may_stall, "it shows no end, and has been silent for too long"),
    )
    ahead = (Answer(Status(name, expires=until), reason) for name, until, reason in timeline if now < until)
    return next(ahead, Answer(Status("unknown"), unknown))


_RULES = (_end_mark, _declared_by_framework, _planned_end, _out_of_patience, _closing_test, _final_model, _by_the_clock)


def decide_status(run: Run, config: Config, now: float) -> None:
    """Needs `run.results`."""
    _mark_closing_by_time(run)
    answer = first_answer(_RULES, run, config, now)
    (run.status, run.ending, run.status_expires), run.status_basis = answer.value, answer.reason
    run.decisions.append(answer.decision("status"))


def _mark_closing_by_time(run: Run) -> None:
    """A reader marks what closes its own file. Across files, and among events, only the clock shows it."""
    curves = [series for series in run.series if len(series) > 2 and not series.closing]
    lately = max((series.wall_time[-1] for series in curves), default=math.nan)
    for series in run.series:
        series.closing |= bool(len(series) == 1 and series.wall_time[0] >= lately)


def _finished(reason: str, source: str, line: int | None = None) -> Answer[Status]:
    return Answer(Status("finished", Ending("finished", source, line, f"{reason[0].upper()}{reason[1:]}.")), reason)


def _reaches(series: Series, unit: str, total: float) -> bool:
    """Whether it comes to the planned step or epoch, or leaves no room for another point."""
    if not len(series):
        return False
    by_epoch = unit == "epoch" and bool(np.isfinite(series.epoch[-1]))
    if not by_epoch and series.step_unit != unit:
        return False
    reached = series.epoch if by_epoch else series.step
    rise, left = 0 if series.held_out else interval(reached), total - reached[-1]
    # A counter from 0 ends one short. A log that lost its head is far more often that than cut just there.
    headless = left == 1 and reached[0] > max(1, rise) and total >= _MANY and not series.held_out
    left -= headless or (not by_epoch and reached[0] == 0)
    # A run that went far beyond its plan had another plan: specs go stale.
    return bool(
        left >= -1 - (0 if by_epoch else max(total / 100, rise)) and left < max(min(0.999 * rise, total / 10), 1e-6)
    )


def _share_done(run: Run) -> float | None:
    """How much of its planned length the run has logged."""
    epochs, steps = run.fact("total_epochs"), run.fact("total_steps")
    if epochs and epochs.value > 0 and (done := last_epoch(run.series)):
        return done / epochs.value
    reached = max((int(one.step.max()) for one in run.series if one.step_unit == "step" and len(one)), default=None)
    return reached / steps.value if steps and steps.value > 0 and reached is not None else None


def _falls_short(run: Run) -> bool:
    """With early stopping, any length may be the whole."""
    stops_early = any(_PATIENCE.fullmatch(row.name) for row in run.hparams)
    return _has_just_begun(run) or (not stops_early and (_share_done(run) or 1) < 0.1)


def _has_just_begun(run: Run) -> bool:
    """Whether more was planned and nothing has been evaluated yet, so that a score or a save is only the first."""
    curves = [one for one in run.series if len(one) and not one.closing]
    if (plan := run.fact("total_epochs")) and framework_of(run.framework).has_epochs:
        epochs = [known for one in curves if len(known := one.epoch[np.isfinite(one.epoch)])]
        return plan.value > 1 and not any(one[-1] > one[0] + 0.999 for one in epochs)
    return not any(one.held_out for one in curves) and (_share_done(run) or 1) < 0.5


def _logged_since(path: str, run: Run) -> bool:
    """Whether the run logged on well after a file was written. A copy is newer than anything logged."""
    modified = next((file.modified for file in run.files if file.path == path), math.inf)
    return (last_logged(run) or 0) > modified + LEAST_PATIENCE


def _seems_complete(run: Run) -> bool:
    """Signs, short of proof, that the run came to its end."""
    rates = [series.value for series in run.series if len(series) > 4 and role_of(series.metric) == "lr"]
    summed_up = any(one.closing and _CLOSING_WORDS.intersection(words(one.tag)) for one in run.series)
    return summed_up or any(map(_annealed, rates)) or _nearly_done(run)


def _job(source: str) -> str:
    """What slurm-7.out and slurm-7.err have in common. Event files have no extension to drop."""
    return source if "tfevents" in source else posixpath.splitext(source)[0]


def _resumed_after(ending: Ending, run: Run) -> bool:
    """Whether a curve of the job that ended so goes on in a later file."""
    job = _job(ending.source)
    return any(job in map(_job, series.sources) and _job(series.sources[-1]) != job for series in run.series)


def _written_after(ending: Ending, run: Run) -> bool:
    """Whether points were logged long after the file with this ending was last touched, as after a failed launch."""
    modified = {file.path: file.modified for file in run.files}
    others = {series.sources[-1] for series in run.series if _job(series.sources[-1]) != _job(ending.source)}
    # Copying makes a file seem newer, so an event file must also bear this out with its logged times.
    times = [min(modified.get(path, 0), (run.ended or 0) if "tfevents" in path else math.inf) for path in others]
    return max(times, default=0) > modified.get(ending.source, math.inf) + LEAST_PATIENCE


def _nearly_done(run: Run) -> bool:
    """Whether a planned length, as a fact or just a logged setting, ends before the next point was due."""
    plans = [fact.value for fact in run.facts if fact.name in ("total_steps", "total_epochs")]
    plans += [float(one.value) for one in run.hparams if _LENGTH.fullmatch(one.name) and one.value.isdecimal()]
    curves = [series for series in run.series if len(series) > 1] if plans else []
    return any(
        series.step[-1] <= plan <= 2.0 * series.step[-1] - series.step[-2] or series.epoch[-1] == plan
        for series in curves
        for plan in plans
    )


def _annealed(rates: Floats) -> bool:
    """Whether the rate has just glided to zero, as linear and cosine schedules do at their end and only there."""
    fall = rates[-2] - rates[-1]
    return bool(fall > 0 and rates[-1] <= min(2 * fall, 0.05 * rates.max()) and rates[-2] < 0.2 * rates.max())
