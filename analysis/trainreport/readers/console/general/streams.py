"""Decides which shapes print the same series, and joins them."""

import heapq
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trainreport.readers.console.general import labels
from trainreport.readers.console.general.epochs import Epochs
from trainreport.readers.console.general.forms import Form, Metric
from trainreport.readers.console.general.shapes import Shape
from trainreport.tables import names
from trainreport.tables.scalars import Floats, Ints
from trainreport.tables.vocabulary import HELD_OUT

_SHARED_SLOTS = ("epoch", "completed", "step", "steps", "time", "bar length")
_MAX_RIVALS = 200  # Series of one name that are told apart by the words around it.
_MAX_ECHOED = 20  # Shapes in which the number of a "new best" line is looked for.

Column = tuple[Shape, int]  # A metric of a shape, by its index.


@dataclass(eq=False)
class Stream:
    """Metrics that are printed on the same rows."""

    form: Form  # Of the commonest shape.
    rows: Ints
    slots: dict[str, Floats]
    values: dict[Metric, Floats]
    means: dict[Metric, Floats]  # The running mean, where one is printed in brackets.
    other_rank: int | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def has_quality(self) -> bool:
        """Whether its rows print a loss or a score."""
        return any(labels.is_quality(metric.tag) for metric in self.form.metrics)

    @cached_property
    def has_training_loss(self) -> bool:
        return any(labels.role_of(one.tag) == "loss" and one.split in (None, "train") for one in self.form.metrics)

    @cached_property
    def varies(self) -> bool:
        """Whether any of its numbers changes. It is settled before the numbers that are no curves are dropped."""
        return any((values != values[0]).any() for values in self.values.values())

    @property
    def held_out(self) -> bool:
        return (
            bool(self.values)
            and all(metric.split in HELD_OUT for metric in self.values if labels.is_quality(metric.tag))
            and any(metric.split in HELD_OUT for metric in self.values)
        )

    def take(self, picked: np.ndarray) -> "Stream":
        slots = {name: column[picked] for name, column in self.slots.items()}
        values, means = ({key: column[picked] for key, column in one.items()} for one in (self.values, self.means))
        return Stream(self.form, self.rows[picked], slots, values, means, self.other_rank)


def join_shapes(shapes: list[Shape], epochs: Epochs) -> list[Stream]:
    """Shapes that differ only by an optional word or metric feed one series. Two that both log at each step do not."""
    said_first = {_meaning(metric) for shape in shapes for metric in shape.form.metrics if not metric.echo}
    said_first |= {(name, False) for name, _ in said_first}  # A "best" line need not say the split again.
    longest = heapq.nlargest(_MAX_ECHOED, shapes, key=len)
    candidates: dict[tuple, list[Column]] = {}
    for rank, shape in _by_rank(shapes):
        counters = "epoch" in shape.slots, "step" in shape.slots, shape.form.bar
        for index, metric in enumerate(shape.form.metrics):
            if not (metric.echo and (_meaning(metric) in said_first or _copies(shape, index, longest))):
                candidates.setdefault((metric._replace(echo=False), rank, counters), []).append((shape, index))
    together: dict[tuple, dict[Metric, list[Column]]] = {}
    for (metric, rank, _), columns in candidates.items():
        for group in _compatible(columns, epochs):
            together.setdefault((rank, *(shape for shape, _ in group)), {})[metric] = group
    return [_joined(members, metrics, rank) for (rank, *members), metrics in together.items()]


def _meaning(metric: Metric) -> tuple[str, bool]:
    name = names.metric_key(names.split_and_metric(metric.tag)[1])
    return name, metric.split in HELD_OUT


def _copies(echo: Shape, index: int, shapes: list[Shape]) -> bool:
    """Whether a line such as "new best (Dice: 0.8)" only repeats the line before, whatever it calls the number."""
    for shape in shapes:
        before = np.searchsorted(shape.rows, echo.rows) - 1
        for metric, values in zip(shape.form.metrics, shape.values, strict=True):
            if not metric.echo and np.array_equal(values[before], echo.values[index]):
                return True
    return False


def _by_rank(shapes: list[Shape]) -> list[tuple[int | None, Shape]]:
    """Each shape cut by rank. The rank is None for the one that stands for the run: the lowest that prints it."""
    cut: list[tuple[int | None, Shape]] = []
    for shape in shapes:
        ranks = shape.slots.get("rank")
        if ranks is None or not np.ptp(ranks) or len(distinct := np.unique(ranks)) > len(shape) // 2:
            cut.append((None, shape))
        else:
            cut += [(int(rank) if rank > distinct[0] else None, shape.take(ranks == rank)) for rank in distinct]
    return cut


def _compatible(columns: list[Column], epochs: Epochs) -> list[list[Column]]:
    groups: list[list[Column]] = []
    for column in sorted(columns, key=lambda column: -len(column[0])):
        group = next((group for group in groups if not _rivals(group[0], column, epochs)), None)
        if group is not None:
            group.append(column)
        elif len(groups) < _MAX_RIVALS:
            groups.append([column])
    return groups


def _rivals(first: Column, second: Column, epochs: Epochs) -> bool:
    """Whether most rows of the second shape stand next to the first's, at their step, and copy none of them."""
    (one, one_index), (other, other_index) = first, second
    counters = [slot for slot in ("epoch", "step") if slot in one.slots]
    if not counters and one.form.context != other.form.context and not one.form.bar:
        return True
    after = np.searchsorted(one.rows, other.rows)
    clash, copy = np.zeros((2, len(other)), bool)
    for near in (np.maximum(after - 1, 0), np.minimum(after, len(one) - 1)):
        same = ~np.isnan(other.values[other_index])
        for slot in counters:
            same &= one.slots[slot][near] == other.slots[slot]
        if "epoch" not in counters and len(epochs):
            same &= epochs.at(one.rows[near])[0] == epochs.at(other.rows)[0]
        clash |= same
        copy |= same & (one.values[one_index][near] == other.values[other_index])
    return bool((clash & ~copy).mean() > 0.5) and (bool(counters) or len(epochs) > 0 or len(other) > len(one) // 2)


def _joined(shapes: list[Shape], metrics: dict[Metric, list[Column]], rank: int | None) -> Stream:
    rows = np.concatenate([shape.rows for shape in shapes]) if len(shapes) > 1 else shapes[0].rows
    order = np.argsort(rows, kind="stable") if len(shapes) > 1 else slice(None)

    def join(columns: list[Floats]) -> Floats:
        return np.concatenate(columns)[order] if len(columns) > 1 else columns[0]

    slots = {
        name: join([shape.slots[name] if name in shape.slots else np.full(len(shape), np.nan) for shape in shapes])
        for name in _SHARED_SLOTS
        if any(name in shape.slots for shape in shapes)
    }
    values = {metric: join([shape.values[at] for shape, at in columns]) for metric, columns in metrics.items()}
    means = {
        metric: join([shape.slots.get(f"mean {at}", shape.values[at]) for shape, at in columns])
        for metric, columns in metrics.items()
        if any(f"mean {at}" in shape.slots for shape, at in columns)
    }
    return Stream(shapes[0].form, rows[order], slots, values, means, rank)
