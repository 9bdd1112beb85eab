"""rsl_rl, the trainer beneath Isaac Lab, legged_gym and Genesis."""

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import CONFIRMED, Scheme
from trainreport.tables.run import Log
from trainreport.tables.scalars import Series


class RslRl(Framework):
    name, title = "rsl_rl", "rsl_rl"
    has_epochs = False
    checkpoint_names = (Scheme(CONFIRMED, r"^model_(?P<step>#)\.pt$"),)

    def adapt_events(self, log: Log, tags: dict[str, Series], folder: str) -> bool:
        known = {"Perf/total_fps", "Loss/surrogate"} <= tags.keys()
        for series in log.series if known else ():
            if series.tag.endswith("/time"):  # The same curve once more, over the seconds since the start.
                series.step_unit = "second"
        return known
