"""What several frameworks ask of their tables and do to their events."""

from trainreport.parsing.table import Table
from trainreport.tables.media import Histogram, Image
from trainreport.tables.run import Log
from trainreport.tables.scalars import Series


def lowest_epoch(table: Table) -> float | None:
    """The epoch in its first row."""
    return next((float(table.columns[name].values[0]) for name in table.named("epoch")), None)


def count_epochs(log: Log, series: list[Series], first: int) -> None:
    """The steps of these series, and of the histograms and images, are epochs that count from `first`."""
    for one in series:
        one.step_unit, one.epoch = "epoch", one.step.astype(float) + (1 - first)
    snapshots: list[Histogram | Image] = [*log.histograms, *log.images]
    for snapshot in snapshots:
        snapshot.step_unit = "epoch"
