"""Bytes to records. Only a record whose two checksums hold is passed on; what lies between such records is damage."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from trainreport.limits import MAX_RECORD_BYTES
from trainreport.readers.events.checksums import FOOTER, HEADER, find_headers, payload_holds, payloads_hold
from trainreport.tables.scalars import Ints

BLOCK_BYTES = 2 << 20  # Measured: smaller blocks cost more calls, and larger ones fall out of the processor's cache.
_MOST_PASSES = 4


@dataclass(frozen=True)
class Block:
    """Sound records: payload i is `data[starts[i]:ends[i]]`, and `data` begins at `offset` in the file."""

    data: bytes
    offset: int
    starts: Ints
    ends: Ints


@dataclass(frozen=True)
class Loss:
    """Bytes that gave no record. "cut" is a half-written last record, which is normal for a live or killed job."""

    cause: str  # "cut", "damaged" or "oversized".
    offset: int
    size: int


class RecordReader:
    """Iterates over the blocks of the first `size` bytes of a stream. Afterwards `losses` says what was left out."""

    def __init__(self, stream: BinaryIO, size: int, block_bytes: int = BLOCK_BYTES) -> None:
        self.losses: list[Loss] = []
        self._stream, self._size, self._block_bytes = stream, size, block_bytes
        self._done = 0  # Everything before this offset is accounted for.
        self._rejected = 0  # Bytes that were checked in vain.
        self._cut: int | None = None  # The first header since then whose record runs past the end of the file.

    def __iter__(self) -> Iterator[Block]:
        blocks = self._blocks()
        if self._size <= self._block_bytes:
            yield from blocks
            return
        # NumPy releases the GIL, so the next block is read and checked while the caller decodes this one.
        with ThreadPoolExecutor(1) as thread:
            coming = thread.submit(next, blocks, None)
            while block := coming.result():
                coming = thread.submit(next, blocks, None)
                yield block

    def _blocks(self) -> Iterator[Block]:
        offset, needed = 0, 0
        while offset + HEADER <= self._size:
            wanted = min(max(needed + HEADER, self._block_bytes), self._size - offset)
            self._stream.seek(offset)
            data = self._stream.read(wanted)
            if len(data) < wanted:  # The file has shrunk since it was listed.
                self._size = offset + len(data)
            starts, ends, unfinished = self._records_in(data, offset)
            if len(starts):
                yield Block(data, offset, starts + HEADER, ends - FOOTER)
            offset, needed = unfinished or (max(self._done, offset + len(data) - HEADER + 1), 0)
        if self._cut is None and self._size - self._done < HEADER:
            self._cut = self._done
        self._lose("damaged", self._size if self._cut is None else self._cut)
        self._lose("cut", self._size)

    def _records_in(self, data: bytes, offset: int) -> tuple[Ints, Ints, tuple[int, int] | None]:
        """The sound records that lie whole in `data`, and the file offset and size of one that goes on beyond it."""
        starts, ends = find_headers(data)
        breaks = np.flatnonzero(np.append(starts[1:] != ends[:-1], True)[: len(ends)] | (ends > len(data)))
        chained = int(breaks[0]) if len(breaks) else 0
        if chained and payloads_hold(data, starts[:chained], ends[:chained]):
            self._accept(offset + int(starts[0]), offset + int(ends[chained - 1]))
        else:
            chained = 0

        # In a healthy file only the block's last record is left to look at singly.
        sound = np.arange(len(starts)) < chained
        unfinished = None
        for at, (start, end) in enumerate(
            zip(starts[chained:].tolist(), ends[chained:].tolist(), strict=True), chained
        ):
            if offset + start < self._done:
                continue  # Part of a sound record's payload.
            if offset + end > self._size:
                self._cut = offset + start if self._cut is None else self._cut
            elif end - start > MAX_RECORD_BYTES:
                self._lose("damaged", offset + start)
                self._lose("oversized", offset + end)
            elif end > len(data):
                unfinished = offset + start, end - start
                break
            elif payload_holds(data, start, end):
                self._accept(offset + start, offset + end)
                sound[at] = True
            else:
                self._reject(offset + start, offset + end)
        return starts[sound], ends[sound], unfinished

    def _accept(self, start: int, end: int) -> None:
        self._lose("damaged", start)
        self._done, self._cut = end, None

    def _reject(self, start: int, end: int) -> None:
        """Sound records may lie inside a cut one, so look there. Not for ever: a file of headers alone would hang."""
        self._rejected += end - start
        if self._rejected > _MOST_PASSES * self._size:
            self._lose("damaged", end)

    def _lose(self, cause: str, end: int) -> None:
        if end > self._done:
            self.losses.append(Loss(cause, self._done, end - self._done))
            self._done = end
