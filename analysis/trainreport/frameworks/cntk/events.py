"""CNTK's TensorBoardProgressWriter: `minibatch/` tags count minibatches, and `summary/` tags count epochs."""

import re

import numpy as np

from trainreport.frameworks.cntk.names import name_metric
from trainreport.tables.run import Fact, Log
from trainreport.tables.scalars import Series

_TAG = re.compile(r"(minibatch|summary)/(test_)?avg_(loss|metric)")


def adapt(log: Log) -> bool:
    """If this writer made the log, set its units, splits and epochs in place, and return True."""
    own = {series.tag: (series, match) for series in log.series if (match := _TAG.fullmatch(series.tag))}
    if not own:
        return False
    for series, match in own.values():
        series.split, series.metric = "val" if match[2] else "train", match[3]
        if match[1] == "summary" and match[2]:
            series.step_unit = "evaluation"
        elif match[1] == "summary":
            series.step_unit, series.epoch = "epoch", series.step.astype(np.float64)
    name_metric([series for series, _ in own.values()], log)
    if "minibatch/avg_loss" in own and "summary/avg_loss" in own:
        windows, epochs = own["minibatch/avg_loss"][0], own["summary/avg_loss"][0]
        if length := _minibatches_per_epoch(windows, epochs):
            log.facts.append(Fact("steps_per_epoch", length, windows.source))
    return True


def _minibatches_per_epoch(windows: Series, epochs: Series) -> int | None:
    """The cadence starts again at each epoch, so the steps repeat a pattern: 10, 20, 35, 45 for 25 an epoch."""
    per_epoch, rest = divmod(len(windows), len(epochs))
    if rest or len(epochs) < 2 or epochs.step[-1] != len(epochs) or windows.wall_time[-1] > epochs.wall_time[-1]:
        return None
    lengths = windows.step[per_epoch:] - windows.step[:-per_epoch]
    return int(lengths[0]) if lengths.min() == lengths.max() > 0 else None
