"""MMCV's runner, which came before MMEngine."""

import numpy as np

from trainreport.frameworks.base.habits import newest
from trainreport.frameworks.mmengine import MmEngine, latest_rows
from trainreport.parsing.positions import SPLITS, RowPositions
from trainreport.parsing.table import Table
from trainreport.tables.run import Log


class Mmcv(MmEngine):
    name, title, generality = "mmcv", "MMCV", 1
    dialects = ()
    checkpoint_signs = ((r"latest\.pth", r"(?:epoch|iter)_\d+\.pth"),)
    habits = {r"latest\.pth": newest}

    def wrote_table(self, table: Table, source: str) -> bool:
        return table.has("mode", "epoch", "iter", "data_time")

    def correct_axis(self, table: Table, axis: RowPositions) -> None:
        """On a validation row, `iter` is the number of validation batches."""
        training = axis.split == SPLITS.index("train")
        by_epoch = np.any((np.diff(axis.step[training]) <= 0) & (np.diff(axis.epoch[training]) > 0))
        axis.step[~training] = np.nan if by_epoch else axis.step[latest_rows(training)][~training]

    def finish_table(self, table: Table, source: str, log: Log) -> None:
        log.series = [series for series in log.series if (series.tag, series.split) != ("lr", "val")]
        log.hparams = [row for row in log.hparams if row.name in ("seed", "exp_name")]
