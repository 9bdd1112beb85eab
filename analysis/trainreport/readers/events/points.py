"""Collects scalar points from both reading paths, and sorts them into series in file order."""

from array import array

import numpy as np
from numpy.typing import NDArray

from trainreport.tables.scalars import Floats, Ints, Series

SCALAR_PLUGINS = ("", "scalars")
"""What a one-number tensor may name as its plugin and still be a scalar. TF1 names it on a tag's first value only."""


class Points:
    """The points of one folder. A position is a number that rises through the folder's records."""

    def __init__(self) -> None:
        self._slots: dict[tuple[str, bool], int] = {}
        self._plugins: dict[str, tuple[int, str]] = {}
        self._batches: list[tuple[NDArray, ...]] = []  # Of the block being read.
        self._singles = array("q"), array("i"), array("q"), array("d"), array("d")
        self._columns: list[list[NDArray]] = [[], [], [], []]  # Slot, step, time and value, a piece for each block.
        self._pieces: dict[str, list[Series]] = {}

    def slot(self, tag: str, tensor: bool) -> int:
        """A small number for a tag. Tensors have their own, as only their plugin makes them scalars."""
        return self._slots.setdefault((tag, tensor), len(self._slots))

    def name_plugin(self, tag: str, plugin: str, position: int) -> None:
        if plugin and (tag not in self._plugins or position < self._plugins[tag][0]):
            self._plugins[tag] = position, plugin

    def plugin(self, tag: str, position: int) -> str:
        """The first plugin named for the tag, up to that position."""
        first, plugin = self._plugins.get(tag, (0, ""))
        return plugin if first <= position else ""

    def add_one(self, position: int, slot: int, step: int, wall_time: float, value: float) -> None:
        positions, slots, steps, times, values = self._singles
        positions.append(position)
        slots.append(slot)
        steps.append(step)
        times.append(wall_time)
        values.append(value)

    def add_many(self, positions: Ints, slots: NDArray[np.int32], steps: Ints, times: Floats, values: Floats) -> None:
        self._batches.append((positions, slots, steps, times, values))

    def end_block(self) -> None:
        self._batches.append(tuple(np.array(column) for column in self._singles))
        positions, *columns = (np.concatenate(pieces) for pieces in zip(*self._batches, strict=True))
        order = np.argsort(positions, kind="stable")
        for pieces, column in zip(self._columns, columns, strict=True):
            pieces.append(column.take(order))
        self._batches.clear()
        for singles in self._singles:
            del singles[:]

    def end_file(self, source: str) -> None:
        if not self._columns[0]:
            return
        scalar = [not tensor or self._plugins.get(tag, (0, ""))[1] == "scalars" for tag, tensor in self._slots]
        tags = sorted({tag for (tag, _), kept in zip(self._slots, scalar, strict=True) if kept})
        ranks = {tag: rank for rank, tag in enumerate(tags)}
        rank_of_slot = [ranks[tag] if kept else len(tags) for (tag, _), kept in zip(self._slots, scalar, strict=True)]
        # NumPy sorts 8- and 16-bit keys by radix, in linear time.
        keys = np.array(rank_of_slot, np.min_scalar_type(len(tags))).take(self._drained(0))
        order = np.argsort(keys, kind="stable")
        bounds = np.searchsorted(keys.take(order), np.arange(len(tags) + 1, dtype=keys.dtype)).tolist()
        steps, times, values = (self._drained(column).take(order) for column in (1, 2, 3))
        spans = [
            (tag, slice(start, end)) for tag, start, end in zip(tags, bounds, bounds[1:], strict=False) if end > start
        ]
        for tag, rows in sorted(spans, key=lambda span: order[span[1].start]):
            piece = Series.of(tag, source, steps[rows], values[rows], wall_time=times[rows])
            self._pieces.setdefault(tag, []).append(piece)

    def _drained(self, column: int) -> NDArray:
        whole = np.concatenate(self._columns[column])
        self._columns[column].clear()
        return whole

    def series(self) -> list[Series]:
        """In the order in which the tags were first logged."""
        return [Series.joined(pieces) for pieces in self._pieces.values()]
