"""What the general reader makes of a row."""

from typing import NamedTuple

Span = tuple[int, int]


class Metric(NamedTuple):
    tag: str
    split: str | None
    echo: bool = False  # Said again by a line such as "new best model".


class Form(NamedTuple):
    """What rows must share to be stored together. Each has one number for each slot, then one for each metric."""

    slots: tuple[str, ...]  # Counters and their totals, rank, the clock; "mean 0" and "of 0" go with metric 0.
    metrics: tuple[Metric, ...]
    context: str  # The other words before the first metric.
    split: str | None  # Named outside the metrics.
    outer: str  # The word that names the epoch slot; empty if none does.
    inner: str  # Likewise for the step slot.
    bar: str  # The kind of progress bar that it is part of, if any.
    item: str = ""  # The word that names the item slot: "class".
    part: str = ""  # Likewise for the part slot: "fold".
    wanted: bool = False  # The user asked for these metrics.
    title: str = ""  # The name of a metric whose numbers are on the rows below.


class Record(NamedTuple):
    form: Form
    places: tuple[Span | float, ...]  # Where each number stands in the row, or its value if it has no digits.
