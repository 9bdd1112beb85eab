"""The fast path: scalars sliced out of whole blocks with NumPy. Whatever fits no layout exactly is left to protobuf."""

from array import array

import numpy as np
from numpy.typing import NDArray

from trainreport.readers.events.checksums import unaligned
from trainreport.readers.events.layouts import Layout, layout_of
from trainreport.readers.events.points import Points
from trainreport.readers.events.records import Block
from trainreport.tables.scalars import Ints

_FEWEST_RECORDS = 8  # Of one length in a block. Protobuf is quicker for fewer.
_LONGEST_PAYLOAD = 0xFFFF
_MOST_LAYOUTS = 32  # Of one length.
_MOST_MISSES = 3  # Records of one length found to hold something else, before the rest are taken to as well.
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class ScalarSlicer:
    def __init__(self, points: Points) -> None:
        self._points = points
        self._layouts: dict[int, list[_KnownTags]] = {}  # By the length of their records.

    def take(self, block: Block, position: int) -> NDArray[np.bool_]:
        """Add the block's scalar records to the points. Returns which records are left."""
        left = np.ones(len(block.starts), bool)
        lengths = np.minimum(block.ends - block.starts, _LONGEST_PAYLOAD).astype(np.uint16)
        order = np.argsort(lengths, kind="stable")
        firsts = _run_starts(lengths.take(order)[None, :]).tolist()
        for first, last in zip(firsts, [*firsts[1:], len(order)], strict=True):
            length = int(lengths[order[first]])
            if last - first >= _FEWEST_RECORDS and 0 < length < _LONGEST_PAYLOAD:
                self._take_length(block, position, order[first:last], length, left)
        return left

    def _take_length(self, block: Block, position: int, records: Ints, length: int, left: NDArray[np.bool_]) -> None:
        known = self._layouts.setdefault(length, [])
        width = -(-length // 8) * 8  # Whole words; a layout ignores what lies past the payload.
        if block.starts[records[-1]] + width > len(block.data):
            records = records[:-1]
        rows = unaligned(block.data, f"V{width}")[block.starts[records]].view("<u8").reshape(len(records), -1)
        # Layouts fall out of use as the step outgrows them, and the one of the last record mostly takes all.
        known.sort(key=lambda tags: bool((rows[-1] & tags.layout.frame != tags.layout.pattern).any()))
        tried = misses = 0
        while len(records) and tried < _MOST_LAYOUTS and misses < _MOST_MISSES:
            if tried == len(known):
                layout = layout_of(rows[0].tobytes()[:length])
                if layout is None:
                    records, rows, misses = records[1:], rows[1:], misses + 1
                    continue
                known.append(_KnownTags(layout, self._points))
            tags, tried = known[tried], tried + 1
            layout = tags.layout
            words = np.bitwise_and(rows.T, layout.frame[:, None], order="C")
            words ^= layout.pattern[:, None]
            fits = np.bitwise_or.reduce(words, axis=0) == 0
            if fits.any():
                every = fits.all()
                taken = records if every else records[fits]
                positions = position + block.starts[taken]
                left[taken] = not self._add(tags, rows if every else rows.compress(fits, axis=0), positions)
                records, rows = records[~fits], rows.compress(~fits, axis=0)

    def _add(self, tags: "_KnownTags", rows: NDArray[np.uint64], positions: Ints) -> bool:
        layout = tags.layout
        try:
            slots = tags.slots_of(rows, positions)
        except UnicodeDecodeError:
            return False
        raw, count = rows.view(np.uint8), len(layout.values)
        steps = np.zeros(len(rows), np.int64)
        for at in reversed(range(layout.step.start, layout.step.stop) if layout.step else ()):
            steps = steps << 7 | raw[:, at] & 0x7F
        times = raw[:, layout.time].view("<f8")[:, 0].copy() if layout.time else np.zeros(len(rows))
        numbers = raw[:, layout.values[0].number] if count == 1 else raw.take(layout.number_bytes, axis=1)
        with np.errstate(invalid="ignore"):  # Widening a signalling NaN.
            values = numbers.view(layout.values[0].dtype).astype(np.float64).ravel()
        if count > 1:
            positions, steps, times = positions.repeat(count), steps.repeat(count), times.repeat(count)
        self._points.add_many(positions, slots.ravel(), steps, times, values)
        return True


class _KnownTags:
    """The tags that records of one layout have held, and their slots. A hash proposes; an exact comparison decides."""

    def __init__(self, layout: Layout, points: Points) -> None:
        self.layout, self._points = layout, points
        self._words = np.flatnonzero(layout.tag_bits)
        self._multipliers = np.full(len(self._words), _HASH_MULTIPLIER).cumprod()
        self._by_hash = np.zeros(1 << 16, np.int32)
        self._numbers: dict[bytes, int] = {}
        self._tags, self._slots = array("Q"), array("i")  # A row for each number.

    def slots_of(self, rows: NDArray[np.uint64], positions: Ints) -> NDArray[np.int32]:
        tags = rows.T[self._words]
        tags &= self.layout.tag_bits[self._words, None]
        hashes = ((tags * self._multipliers[:, None]).sum(axis=0) >> 48).astype(np.uint16)
        numbers, missed = self._by_hash.take(hashes), np.arange(len(rows))
        if self._numbers:
            proposed = np.array(self._tags, np.uint64).reshape(len(self._numbers), -1).T.take(numbers, axis=1)
            missed = np.flatnonzero((proposed != tags).any(axis=0))
        if len(missed):
            missed = missed[np.argsort(hashes[missed], kind="stable")]
            firsts = _run_starts(tags.take(missed, axis=1))
            heads = missed[firsts]
            keys = np.ascontiguousarray(tags.T[heads]).view(f"V{8 * len(tags)}").ravel().tolist()
            for key, head in zip(keys, heads.tolist(), strict=True):
                if key not in self._numbers:
                    self._learn(key, rows[head].tobytes(), int(positions[head]))
            self._by_hash[hashes[heads]] = found = np.array([self._numbers[key] for key in keys])
            numbers[missed] = found.repeat(np.diff(firsts, append=len(missed)))
        return np.array(self._slots, np.int32).reshape(len(self._numbers), -1).take(numbers, axis=0)

    def _learn(self, key: bytes, payload: bytes, position: int) -> None:
        tags = [payload[value.tag].decode() for value in self.layout.values]
        for tag, value in zip(tags, self.layout.values, strict=True):
            self._points.name_plugin(tag, value.plugin, position)
            self._slots.append(self._points.slot(tag, value.tensor))
        self._tags.frombytes(key)
        self._numbers[key] = len(self._numbers)


def _run_starts(columns: NDArray) -> Ints:
    """The indexes of the columns that differ from the one before."""
    return np.flatnonzero(np.append(True, (columns[:, 1:] != columns[:, :-1]).any(axis=0)))
