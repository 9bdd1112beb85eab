"""Which of a run's checkpoints is the one to use."""

import math
import re
from dataclasses import dataclass

from trainreport.config import Config
from trainreport.derive.checkpoints.entries import Entry
from trainreport.derive.checkpoints.metrics import holds_best_value
from trainreport.derive.ranking import is_wanted
from trainreport.tables.decisions import Answer, first_answer
from trainreport.tables.names import is_reward, metric_key, role_of
from trainreport.tables.run import Ruin, Run
from trainreport.tables.vocabulary import HELD_OUT

Choice = Answer[Entry | None]
_DISCRIMINATOR = re.compile(r"(?<![A-Za-z])(?:net)?D(?![A-Za-z])|(?i:disc|critic)")


@dataclass
class Candidates:
    run: Run
    usable: list[Entry]  # In the order of training, and then those with no place.
    top: Entry | None  # The one with the best value of the main metric.
    metric_is_users: bool


def _your_metric(found: Candidates) -> Choice | None:
    return _by_score(found) if found.metric_is_users and found.top else None


def _named_by_the_trainer(found: Candidates) -> Choice | None:
    entry = next((one for one in found.usable if one.trainers_best), None)
    return Answer(entry, "the trainer's records name it as the best") if entry else None


def _called_best(found: Candidates) -> Choice | None:
    """Unless it is known to score worse than another, or a numbered one is known to hold the very best result."""
    run, top = found.run, found.top
    called = [one for one in found.usable if one.role == "best" and (one.row.value is None or one is top)]
    if run.main_is_trainers or not _ranks_models(found):
        called = called or [one for one in found.usable if one.role == "best"]
    elif top and top.role != "best" and top.row.numbered and _holds_the_only_best(top, run):
        return None
    metric = metric_key(run.main.metric) if run.main else ""
    entry = max(
        reversed(called),
        key=lambda one: (one is top, not _DISCRIMINATOR.search(one.name), metric in metric_key(one.name)),
        default=None,
    )
    return Answer(entry, "the training itself called it the best") if entry else None


def _best_score(found: Candidates) -> Choice | None:
    top, main = found.top, found.run.main
    was_tested = top and main and main.split in HELD_OUT and not top.row.nearby
    return _by_score(found) if top and (was_tested or _ranks_models(found)) else None


def _before_it_got_worse(found: Candidates) -> Choice | None:
    """A training loss is too noisy to pick by, unless it has climbed a good part of the way back."""
    main, scored = found.run.main, [one.row.value for one in found.usable if one.row.value is not None]
    if not (found.top and main and (best := found.top.row.value) is not None):
        return None
    learned, lost = abs(float(found.run.series_of(main).value[0]) - best), abs(scored[-1] - best)
    if lost <= max(learned / 4, abs(best) / 2):
        return None
    return Answer(found.top, f"the {main.label} is far worse at the later checkpoints")


def _only_one(found: Candidates) -> Choice | None:
    return Answer(found.usable[0], "it is the only one that can be used") if len(found.usable) == 1 else None


def _latest(found: Candidates) -> Choice | None:
    """Not where a held-out curve shows that an earlier model was better."""
    main = found.run.main
    if main and _ranks_models(found) and main.split in HELD_OUT and main.best != main.last:
        return None
    models = [one for one in found.usable if not _DISCRIMINATOR.search(one.name)] or found.usable
    numbered = [one for one in models if one.naming.number is not None]
    if len({one.naming.family for one in numbered}) > 1:
        numbered = [one for one in numbered if one.row.is_placed]
    called = [one for one in models if one.role == "final"] or [one for one in models if one.role == "last"]
    furthest = max(numbered, key=_progress, default=None)
    if called and not (furthest and called[0].row.is_placed and _progress(furthest)[:2] > _progress(called[0])[:2]):
        furthest = called[0]
    return Answer(furthest, "it is the latest, and no held-out metric speaks for an earlier one") if furthest else None


def _undecided(found: Candidates) -> Choice:
    if found.usable:
        return Answer(None, "no logged metric could be matched to a checkpoint")
    return Answer(None, "every checkpoint is gone, half written, or from after the loss went NaN")


_RULES = (
    _your_metric,
    _named_by_the_trainer,
    _called_best,
    _best_score,
    _before_it_got_worse,
    _only_one,
    _latest,
    _undecided,
)


def mark_best(entries: list[Entry], run: Run, config: Config) -> None:
    if not entries:
        return
    for entry in entries:
        if run.ruin and not entry.row.unusable and _may_follow(run.ruin, entry, run):
            entry.row.unusable = "it is not known to have been saved before the loss went NaN"
    usable = [one for one in entries if not (one.row.missing or one.row.unusable)]
    scored = [one for one in usable if one.row.value is not None and math.isfinite(one.row.value)]
    sign = {"lower": 1, "higher": -1}.get(run.main.direction or "") if run.main else None
    top = min(scored, key=lambda one: (sign * (one.row.value or 0), *_tie_break(one)), default=None) if sign else None
    is_users = bool(config.main_metric and run.main and is_wanted(run.main, config.main_metric))
    answer = first_answer(_RULES, Candidates(run, usable, top, is_users))
    run.decisions.append(answer.decision("checkpoint"))
    if answer.value:
        answer.value.row.best = True


def _may_follow(ruin: Ruin, entry: Entry, run: Run) -> bool:
    """A file called best was saved for a good score, which NaN weights do not get."""
    row, bounds = entry.row, entry.naming.bounds
    if row.step is not None and ruin.step_unit == "step":
        return row.step >= ruin.step
    epoch = row.epoch if row.epoch is not None else bounds[1] if bounds else None
    if epoch is not None and ruin.epoch is not None:
        return epoch >= ruin.epoch
    if row.readings and run.main and run.main.step_unit == ruin.step_unit:
        return row.readings[0].step >= ruin.step
    return entry.role != "best"


def _holds_the_only_best(entry: Entry, run: Run) -> bool:
    """A score that is logged to two digits ties at many steps."""
    assert run.main
    return holds_best_value(entry.row, run) and (run.series_of(run.main).value == run.main.best).sum() == 1


def _by_score(found: Candidates) -> Choice:
    assert found.run.main
    return Answer(found.top, f"of those that can be used, it has the best {found.run.main.label}")


def _ranks_models(found: Candidates) -> bool:
    """Whether the main metric is a curve that says how good a model is: held out, a reward, or an unmarked score."""
    main = found.run.main
    if not main or not main.direction or main.count < 2:
        return False
    return main.split in HELD_OUT or is_reward(main.metric) or (not main.split and role_of(main.metric) != "loss")


def _tie_break(entry: Entry) -> tuple[float, bool, bool, bool]:
    row = entry.row
    distance = abs(row.readings[0].step - (row.mark or 0)) if row.nearby else -1
    return distance, entry.role != "best", not row.numbered, bool(_DISCRIMINATOR.search(entry.name))


def _progress(entry: Entry) -> tuple[float, float, float]:
    return entry.row.epoch or 0, entry.row.step or 0, entry.naming.number or 0
