"""Stable-Baselines3."""

from dataclasses import replace

import numpy as np

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import ALWAYS, Scheme
from trainreport.parsing.table import Column, Table
from trainreport.tables.checkpoints import Checkpoint, Position
from trainreport.tables.decisions import Answer
from trainreport.tables.run import Run

_STEP = "time/total_timesteps"
_MONITOR = {"r": "episode_reward", "l": "episode_length"}
_EVALUATIONS = {
    "timesteps": _STEP,
    "results": "eval/mean_reward",
    "ep_lengths": "eval/mean_ep_length",
    "successes": "eval/success_rate",
}


def _best(run: Run, placed: list[Checkpoint]) -> Position | None:
    """Only a higher reward writes over it."""
    rewards = run.find(_EVALUATIONS["results"])
    if not rewards or rewards.step_unit != "step" or not np.isfinite(rewards.value).all():
        return None
    return Position(f"inferred: the best {rewards.tag} in the log", step=int(rewards.step[rewards.value.argmax()]))


class StableBaselines(Framework):
    name, title = "stable-baselines3", "Stable-Baselines3"
    first_step, has_epochs = 1, False
    telltale_tags = ("rollout/ep_rew_mean", "time/fps")
    checkpoint_names = (Scheme(ALWAYS, r"_(?P<step>#)_steps\.zip$"),)
    habits = {r"best_model\.zip": _best}

    def selection(self, run: Run) -> Answer[str] | None:
        found = run.find(_EVALUATIONS["results"])
        return Answer(found.tag, "EvalCallback keeps best_model.zip by this") if found else None

    def translate_table(self, table: Table) -> Table | None:
        if table.has("timesteps", "results", "ep_lengths"):  # evaluations.npz
            return replace(table, columns={_EVALUATIONS.get(name, name): one for name, one in table.columns.items()})
        settings = dict(table.settings)
        if not table.has("r", "l", "t") or not isinstance(start := settings.pop("t_start", None), int | float):
            return None
        # monitor.csv has a row for each episode of one environment: its reward, length and seconds since the start.
        columns = {_MONITOR.get(name, name): one for name, one in table.columns.items()}
        lengths, seconds = table.columns["l"], columns.pop("t")
        columns[_STEP] = Column(lengths.rows, np.nancumsum(lengths.values))
        columns["wall_time"] = Column(seconds.rows, start + seconds.values)
        return replace(table, columns=columns, settings={name: value for name, value in settings.items() if value})

    def wrote_table(self, table: Table, source: str) -> bool:
        return table.has(_STEP)
