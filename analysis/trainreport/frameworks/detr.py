"""DETR, DeiT, and the many projects that copy their training loop."""

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.habits import every_epoch
from trainreport.frameworks.base.logs import lowest_epoch
from trainreport.frameworks.base.schemes import USUALLY, Scheme
from trainreport.parsing.table import Table
from trainreport.tables.media import Hparam, setting_text
from trainreport.tables.run import Log


class Detr(Framework):
    name, title, generality = "detr", "DETR-style", 1
    first_epoch = 0
    held_out_tags = "test_"
    other_columns = ("n_parameters",)
    checkpoint_names = (Scheme(USUALLY, r"^checkpoint(?P<epoch0>\d{4})\.pth$", writer="DETR"),)
    checkpoint_signs = ((r"checkpoint\.pth", r"checkpoint\d{4}\.pth"),)
    habits = {r"checkpoint\.pth": every_epoch}

    def wrote_table(self, table: Table, source: str) -> bool:
        return table.has("epoch", "train_loss", "train_lr") and (table.has("n_parameters") or lowest_epoch(table) == 0)

    def finish_table(self, table: Table, source: str, log: Log) -> None:
        if count := table.columns.get("n_parameters"):
            log.hparams.append(Hparam("n_parameters", setting_text(float(count.values[-1])), source))
