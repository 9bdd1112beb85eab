"""What kind of training a run is, and what it was trained on."""

import re
from collections.abc import Iterable

from trainreport.tables.names import is_reward, role_of, words
from trainreport.tables.run import Run
from trainreport.tables.scalars import Series

_GENERATOR = {"g", "gen", "generator", "gloss", "errg", "lossg"}
_DISCRIMINATOR = {"d", "dis", "dloss", "errd", "lossd", "critic"}
_ADVERSARIAL = {"gan", "adv", "adversarial", "disc", "discriminator", "wasserstein"}
_REINFORCEMENT = {"policy", "actor", "reward", "rewards", "rew", "episode", "episodes", "episodic", "rollout", "td",
                  "return", "returns", "qf", "pg", "ppo", "dqn", "advantage", "advantages", "critic"}  # fmt: skip
_TASK_SETTING = re.compile(r"(?i)(?:.*\.)?(?:env|env_id|env_name|environment|gym_id|dataset|dataset_name|task_name)")
_ENVIRONMENT = re.compile(r"(?<![A-Za-z0-9])[A-Z][A-Za-z0-9]+-v\d+(?!\d)")  # As Gymnasium names them.


def is_adversarial(run: Run) -> bool:
    """Whether two networks are trained against each other, so that no loss says how good either is."""
    said = _words_of(run.series)
    return bool(said & _ADVERSARIAL or (said & _GENERATOR and said & _DISCRIMINATOR))


def is_reinforcement(run: Run) -> bool:
    return learns_by_reward(run.series) and not is_adversarial(run)


def learns_by_reward(all_series: Iterable[Series]) -> bool:
    return bool(_words_of(all_series) & _REINFORCEMENT)


def _words_of(all_series: Iterable[Series]) -> set[str]:
    named = (one for one in all_series if role_of(one.metric or one.tag) in ("loss", "error", "score", "other"))
    return {word for one in named for word in words(one.tag) + words(one.variant)}


def task_of(run: Run) -> str | None:
    """The environment or dataset, where a setting or the run's path names it."""
    for row in run.hparams:
        if _TASK_SETTING.fullmatch(row.name) and row.value not in ("", "None", "***"):
            return row.value.rstrip("/").rpartition("/")[2]  # A dataset's folder differs from host to host.
    return environment[0] if (environment := _ENVIRONMENT.search(run.name)) else None


def are_other_environments(runs: Iterable[Run], others: Iterable[Run]) -> bool:
    """Their rewards cannot be compared, whereas models of two datasets may be scored on one."""
    tasks = [{run.task or "" for run in side} for side in (runs, others)]
    return tasks[0].isdisjoint(tasks[1]) and all(_ENVIRONMENT.search(task) for side in tasks for task in side)


def names_a_player(series: Series) -> bool:
    """Whether it measures one side of a GAN, as the discriminator's accuracy does."""
    return not (_GENERATOR | _DISCRIMINATOR | _ADVERSARIAL).isdisjoint(words(series.metric)) and not is_reward(
        series.metric
    )
