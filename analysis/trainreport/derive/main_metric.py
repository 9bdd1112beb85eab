"""Which series is a run's main metric: the one that picks its checkpoint and ranks it among other runs."""

import posixpath
import re
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from trainreport.config import Config
from trainreport.derive.checkpoints.metrics import value_at
from trainreport.derive.ranking import Measures, has_name, is_sideline, is_wanted
from trainreport.derive.tasks import names_a_player
from trainreport.frameworks import framework_of, frameworks
from trainreport.tables.checkpoints import short_name
from trainreport.tables.decisions import Answer, first_answer, rule_name
from trainreport.tables.names import is_quality, is_reward, metric_key, role_of, words
from trainreport.tables.run import Run
from trainreport.tables.scalars import Series

Main = Answer[tuple[Series, str | None] | None]  # The series, and which way it is better.
_MOST_TRIED = 12  # Held-out metrics that the checkpoints are held against.
_OF_THE_SCHEDULE = re.compile(r"(?i)sched|plateau|(?<![a-z])lr(?![a-z])")
_SELECTS = re.compile(  # What other trainers call that setting.
    r"(?i)(?<![a-z])(?:best|best_model|early_?stop(?:ping)?|monitor|checkpoint|ckpt|selection|main|primary|key)"
    r"[._](?:metric|indicator|criterion)(?:_name)?$"
)
_SAYS_BEST = re.compile(r"(?i)\b(?:best|improved|decreased|increased)\b")


def _your_setting(measures: Measures, config: Config) -> Main | None:
    series = _chosen(measures.ranked, config.main_metric) if config.main_metric else None
    return _main(series, measures, f"main_metric is set to '{config.main_metric}'") if series else None


def _trainer_s_setting(measures: Measures, _: Config) -> Main | None:
    """Early stopping may watch another metric than checkpointing does, and the rate's schedule a third."""
    names = {name for framework in frameworks() for name in framework.selection_settings}
    rows = [row for row in measures.run.hparams if row.name.rpartition(".")[2] in names or _SELECTS.search(row.name)]
    for row in sorted(rows, key=lambda row: "checkpoint" not in row.name.lower()):
        if not _OF_THE_SCHEDULE.search(row.name) and (series := _watched(measures, row.value)):
            return _main(series, measures, f"the trainer keeps its best model by this: {row.name} is {row.value}")
    return None


def _trainer_s_best_value(measures: Measures, _: Config) -> Main | None:
    fact = measures.run.fact("best_value")
    for series in _held_out(measures) if fact else []:
        if fact and np.isclose(series.value, fact.value, rtol=1e-6, atol=0).any():
            return _main(series, measures, f"the best value that {short_name(fact.source)} records is of this metric")
    return None


def _declared_by_framework(measures: Measures, _: Config) -> Main | None:
    answer = framework_of(measures.run.framework).selection(measures.run)
    series = _chosen(measures.ranked, answer.value) if answer else None
    return _main(series, measures, answer.reason) if answer and series else None


def _named_when_saving(measures: Measures, _: Config) -> Main | None:
    saves = [save for save in measures.run.saves if save.text][-20:]
    patterns = [framework.selection_line for framework in frameworks() if framework.selection_line]
    said = {match[1] for save in saves for pattern in patterns if (match := re.search(pattern, save.text))}
    series = _watched(measures, said.pop()) if len(said) == 1 else None
    series = series or _only_named(measures, [save.text for save in saves if _SAYS_BEST.search(save.text)])
    return _main(series, measures, "the log saves the model when this improves") if series else None


def _named_in_checkpoints(measures: Measures, _: Config) -> Main | None:
    folder = measures.run.folder
    names = [
        re.sub(rf"^{re.escape(folder)}/", "", row.path).rpartition("checkpoints/")[2]
        for row in measures.run.checkpoints
    ]
    series = _only_named(measures, [name for name in names[-50:] if re.search(r"(?i)best|\d\.\d", name)])
    return _main(series, measures, "the names of its checkpoints hold this metric") if series else None


def _best_checkpoints_survive(measures: Measures, _: Config) -> Main | None:
    """A trainer that keeps the best k deletes the rest. One that keeps the latest needs no file called "last"."""
    run = measures.run
    kept = [row for row in run.checkpoints if row.numbered and not row.missing]
    has_last = any("last" in words(posixpath.basename(row.path)) for row in run.checkpoints)
    fitting = {}
    for series in _held_out(measures)[:_MOST_TRIED] if kept else []:
        direction = measures.direction(series)
        if direction and len(series) >= 3 * len(kept) and not is_sideline(series):
            values = [value_at(series, row, run) for row in kept]
            order = np.argsort(series.value if direction == "lower" else -series.value, kind="stable")[: len(kept)]
            last = [value for value in values if value == series.value[-1]]  # An earlier point may tie with it.
            are_latest = order.min() == len(series) - len(kept) or len(last) == len(kept)
            if None not in values and sorted(filter(None, values)) == sorted(series.value[order].tolist()):
                fitting[metric_key(series.metric)] = (series, are_latest and not has_last)
    by_loss = [pair for key, pair in fitting.items() if key == "loss"]
    if (found := list(fitting.values()) if len(fitting) == 1 else by_loss) and not found[0][1]:
        return _main(found[0][0], measures, "the checkpoints that it kept are the best by this metric")
    return None


def _declared_goal(measures: Measures, _: Config) -> Main | None:
    """A goal for the training loss does not outrank what was held out."""
    declared = [one for one in measures.usable if one.goal]
    has_held_out = declared and any(one.held_out and is_quality(one.metric) for one in measures.usable)
    for series in declared:
        if series.held_out or role_of(series.metric) != "loss" or not has_held_out:
            return _main(series, measures, f"the script told its tracker that {series.goal} is better for this")
    return None


def _held_out_metric(measures: Measures, _: Config) -> Main | None:
    """A score whose split is only guessed gives way to a reward."""
    for series in (one for one in measures.usable if is_quality(one.metric) and measures.direction(one)):
        may_be_tested = series.split == "test" or (series.split is None and role_of(series.metric) == "score")
        is_held_out = series.split == "val" or (may_be_tested and len(series) > 1)
        if is_held_out and not (series.split_guessed and _reward_in(measures)):
            return _main(series, measures, "of the metrics on held-out data, its name is the most telling")
    return None


def _reward(measures: Measures, _: Config) -> Main | None:
    series = _reward_in(measures)
    return _main(series, measures, "it is the reward, and nothing was held out") if series else None


def _reward_in(measures: Measures) -> Series | None:
    rewards = [one for one in measures.usable if is_reward(one.metric) and measures.direction(one)]
    # TRL's "ppo/returns/mean" is the value function's target, and "env/reward_mean" the reward.
    return min(rewards, key=lambda one: one.metric.startswith("ppo/"), default=None)


def _moves_like_a_score(measures: Measures, _: Config) -> Main | None:
    for series in measures.usable:
        if series.split == "val" and (direction := measures.direction(series)):
            way = "rises" if direction == "higher" else "falls"
            return _main(series, measures, f"it is measured on held-out data, and {way} as the loss falls")
    return None


def _closing_test(measures: Measures, _: Config) -> Main | None:
    """It cannot pick a checkpoint, but it ranks runs better than their training loss does."""
    for series in measures.usable:
        is_test = series.split == "test" or (series.split is None and role_of(series.metric) != "loss")
        if is_test and is_quality(series.metric) and measures.direction(series):
            return _main(series, measures, "it is the only kind of result on data that was not trained on")
    return None


def _training_metric(measures: Measures, _: Config) -> Main | None:
    series = next((one for one in measures.usable if measures.direction(one)), None)
    return _main(series, measures, "nothing was held out, so it is judged on its training data") if series else None


def _no_best(measures: Measures, _: Config) -> Main:
    if not measures.usable:
        return Answer(None, "it logs no loss or score")
    reason = measures.no_best_loss or "no name says whether lower or higher is better; set main_metric and direction"
    players = [one for one in measures.usable if names_a_player(one)]  # For a GAN, rather than "data", its load time.
    return _main((players or measures.usable)[0], measures, reason)


_BY_THE_TRAINER = (
    _trainer_s_setting,
    _trainer_s_best_value,
    _declared_by_framework,
    _named_when_saving,
    _named_in_checkpoints,
    _best_checkpoints_survive,
)
_BY_NAME = (_held_out_metric, _reward, _moves_like_a_score, _closing_test, _training_metric, _no_best)


def choose_main(measures: Measures, config: Config) -> Main:
    answer = first_answer((_your_setting, *_BY_THE_TRAINER, _declared_goal, *_BY_NAME), measures, config)
    if answer.value is None:
        return answer
    (series, direction), reason = answer.value, answer.reason
    if answer.rule == "your setting":
        return answer._replace(value=(series, config.direction or direction))
    own = first_answer(_BY_NAME, measures, config).value
    if own and metric_key(own[0].metric) != metric_key(series.metric):
        reason += f". By the names alone it would be {own[0].tag}"
    if config.main_metric:
        reason += f". No tag matches main_metric '{config.main_metric}'"
    return answer._replace(
        value=(series, direction if config.main_metric else config.direction or direction), reason=reason
    )


def is_trainers_choice(answer: Main) -> bool:
    return answer.rule in map(rule_name, _BY_THE_TRAINER)


def _main(series: Series, measures: Measures, reason: str) -> Main:
    return Answer((series, measures.direction(series)), reason)


def _held_out(measures: Measures) -> list[Series]:
    return [one for one in measures.ranked if one.held_out and one.step_unit != "batch"]


def _watched(measures: Measures, name: str) -> Series | None:
    """A trainer's "loss" or "f1" is that of the validation."""
    series = _chosen(_held_out(measures), name)
    return series if series and measures.direction(series) else None


def _only_named(measures: Measures, texts: list[str]) -> Series | None:
    """The one held-out metric that some lines or file names mention."""
    said = [f" {metric_key(text)} " for text in texts]
    found: dict[str, Series] = {}
    for series in _held_out(measures)[: 4 * _MOST_TRIED] if texts else []:
        key = metric_key(series.metric.rpartition("/")[2])
        is_named = any(f" {key} " in text and f" train {key} " not in text for text in said)
        if is_named and is_quality(series.metric) and len(series) > 1 and not is_sideline(series):
            found.setdefault(key, series)
    whole = [series for key, series in found.items() if not any(key != other and key in other for other in found)]
    return whole[0] if len(whole) == 1 else None


def _chosen(ranked: list[Series], wanted: str) -> Series | None:
    """By its tag, else by its metric and split, else by a glob."""
    matching = [series for series in ranked if is_wanted(series, wanted)]
    return min(matching, key=lambda series: (series.tag != wanted, not has_name(series, wanted)), default=None)


def unmatched_setting(runs: Sequence[Run], config: Config) -> str:
    """Says so if `main_metric` means nothing in some runs that have curves."""
    wanted, judged = config.main_metric, [run for run in runs if run.results]
    lacking = [run for run in judged if wanted and not (run.main and is_wanted(run.main, wanted))]
    if not (wanted and lacking):
        return ""
    tags = {result.tag.lower(): result.tag for run in lacking for result in run.results}
    nearest = ", ".join(tags[tag] for tag in get_close_matches(wanted.lower(), tags, cutoff=0))
    where = "" if len(lacking) == len(judged) else f" in {len(lacking):,} of {len(judged):,} runs"
    return f"No tag matches main_metric '{wanted}'{where}, so another was chosen. The nearest tags: {nearest}."
