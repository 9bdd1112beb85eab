"""DeepSpeed. Its monitor counts samples, and its checkpoints count steps."""

import numpy as np

from trainreport.frameworks.base.framework import Framework
from trainreport.tables.run import Fact, Log
from trainreport.tables.scalars import Series

_PREFIX = "Train/Samples/"


class DeepSpeed(Framework):
    name, title, generality = "deepspeed", "DeepSpeed", 3
    scales_loss = True

    def adapt_events(self, log: Log, tags: dict[str, Series], folder: str) -> bool:
        if not (loss := tags.get(f"{_PREFIX}train_loss")):
            return False
        for series in log.series:
            if series.tag.startswith(_PREFIX):
                series.step_unit, series.split = "sample", "val" if series.tag.endswith("eval_loss") else "train"
                series.metric = series.tag.removeprefix(_PREFIX).removeprefix("train_").removeprefix("eval_")
        # The loss is logged at every step. Where the batch grows in training, no one number converts the two.
        if len(batches := np.unique(np.diff(np.unique(loss.step)))) == 1:
            log.facts.append(Fact("samples_per_step", float(batches[0]), loss.source))
        return True
