"""Stable-Baselines3."""

from dataclasses import replace

import numpy as np

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import ALWAYS, Scheme
from trainreport.parsing.table import Column, Table

_STEP = "time/total_timesteps"
_MONITOR = {"r": "episode_reward", "l": "episode_length"}
_EVALUATIONS = {
    "timesteps": _STEP,
    "results": "eval/mean_reward",
    "ep_lengths": "eval/mean_ep_length",
    "successes": "eval/success_rate",
}


class StableBaselines(Framework):
    name, title = "stable-baselines3", "Stable-Baselines3"
    first_step, has_epochs = 1, False
    telltale_tags = ("rollout/ep_rew_mean", "time/fps")
    checkpoint_names = (Scheme(ALWAYS, r"_(?P<step>#)_steps\.zip$"),)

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
