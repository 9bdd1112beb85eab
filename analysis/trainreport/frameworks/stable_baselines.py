"""Stable-Baselines3."""

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import ALWAYS, Scheme
from trainreport.parsing.table import Table


class StableBaselines(Framework):
    name, title = "stable-baselines3", "Stable-Baselines3"
    first_step, has_epochs = 1, False
    telltale_tags = ("rollout/ep_rew_mean", "time/fps")
    checkpoint_names = (Scheme(ALWAYS, r"_(?P<step>#)_steps\.zip$"),)

    def wrote_table(self, table: Table, source: str) -> bool:
        return table.has("time/total_timesteps")
