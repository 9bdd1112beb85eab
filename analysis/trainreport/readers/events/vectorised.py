"""The fast path: scalars sliced out of whole blocks with NumPy. Whatever fits no layout exactly is left to protobuf."""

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
        self._layouts: dict[int, list[Layout]] = {}
        self._slots: dict[tuple[int, bytes], list[int]] = {}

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
        tried = misses = 0
        while len(records) and tried < _MOST_LAYOUTS and misses < _MOST_MISSES:
            if tried == len(known):
                layout = layout_of(rows[0].tobytes()[:length])
                if layout is None:
                    records, rows, misses = records[1:], rows[1:], misses + 1
                    continue
                known.append(layout)
            layout, tried = known[tried], tried + 1
            words = np.ascontiguousarray(rows.T)
            fits = np.bitwise_or.reduce((words & layout.frame[:, None]) ^ layout.pattern[:, None], axis=0) == 0
            if fits.any():
                every = fits.all()
                taken = records if every else records[fits]
                positions = position + block.starts[taken]
                left[taken] = not self._add(layout, rows if every else rows.compress(fits, axis=0), positions)
                records, rows = records[~fits], rows.compress(~fits, axis=0)

    def _add(self, layout: Layout, rows: NDArray[np.uint64], positions: Ints) -> bool:
        try:
            slots = self._slots_of(layout, rows, positions)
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

    def _slots_of(self, layout: Layout, rows: NDArray[np.uint64], positions: Ints) -> NDArray[np.int32]:
        """The slot of each row's tags. A hash brings equal tags together; an exact comparison tells them apart."""
        used = np.flatnonzero(layout.tag_bits)
        tags = rows.T[used] & layout.tag_bits[used, None]
        hashes = (tags * np.full((len(used), 1), _HASH_MULTIPLIER).cumprod(axis=0)).sum(axis=0) >> 48
        order = np.argsort(hashes.astype(np.uint16), kind="stable")
        firsts = _run_starts(tags.take(order, axis=1))
        heads = order[firsts]
        keys = np.ascontiguousarray(tags.T[heads]).view(f"V{8 * len(used)}").ravel().tolist()
        table = [
            self._slots.get((id(layout), key)) or self._learn_tags(layout, key, rows[head].tobytes(), positions[head])
            for key, head in zip(keys, heads.tolist(), strict=True)
        ]
        slots = np.empty((len(rows), len(layout.values)), np.int32)
        slots[order] = np.array(table, np.int32).repeat(np.diff(firsts, append=len(rows)), axis=0)
        return slots

    def _learn_tags(self, layout: Layout, key: bytes, payload: bytes, position: int) -> list[int]:
        slots = []
        for value in layout.values:
            tag = payload[value.tag].decode()
            self._points.name_plugin(tag, value.plugin, int(position))
            slots.append(self._points.slot(tag, value.tensor))
        self._slots[id(layout), key] = slots
        return slots


def _run_starts(columns: NDArray) -> Ints:
    """The indexes of the columns that differ from the one before."""
    return np.flatnonzero(np.append(True, (columns[:, 1:] != columns[:, :-1]).any(axis=0)))
