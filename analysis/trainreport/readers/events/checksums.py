"""The masked CRC-32C of TFRecord files, for one record or for thousands at once."""

from functools import cache

import google_crc32c
import numpy as np
from numpy.typing import NDArray

from trainreport.tables.scalars import Ints

HEADER = 12  # A record is its length (8 bytes) and that length's checksum,
FOOTER = 4  # then the payload, then the payload's checksum.

_MASK_OFFSET = 0xA282EAD8  # From TensorFlow's lib/hash/crc32c.h.
_ALL_ONES = 0xFFFFFFFF
_PRIMER = 0x641F6454  # The four bytes that take a CRC-32C register from zero to all ones, its starting state.


def unaligned(data: bytes | NDArray[np.uint8], dtype: str) -> NDArray:
    """A view whose item i is the number that starts at byte i."""
    return np.ndarray(max(len(data) - np.dtype(dtype).itemsize + 1, 0), dtype, data, strides=(1,))


def payload_holds(data: bytes, start: int, end: int) -> bool:
    """Whether the record at data[start:end] has the right payload checksum."""
    crc = google_crc32c.value(data[start + HEADER : end - FOOTER])
    return ((crc >> 15 | crc << 17) + _MASK_OFFSET) & _ALL_ONES == int.from_bytes(data[end - FOOTER : end], "little")


def payloads_hold(data: bytes, starts: Ints, ends: Ints) -> bool:
    """Whether all of these back-to-back records have the right payload checksum, from one pass of the hardware CRC.

    Feeding a CRC register its own value takes it to zero. So in a copy, each header becomes bytes that take a zero
    register to the starting state, and each footer the value that the register should then hold. Every sound record
    hands on a zero, and one unsound record cannot. Several cancel out as rarely as a CRC fails anyway: 1 in 2**32.
    """
    copy = np.frombuffer(data, np.uint8, int(ends[-1])).copy()
    words = unaligned(copy, "<u4")
    rotated = words[ends - FOOTER] - np.uint32(_MASK_OFFSET)
    words[ends - FOOTER] = ~(rotated << 15 | rotated >> 17)
    words[starts] = 0  # The length's upper half is zero already.
    words[starts + 8] = _PRIMER
    # The library inverts the register on the way in and on the way out.
    return google_crc32c.extend(_ALL_ONES, copy[starts[0] :]) == _ALL_ONES


def find_headers(data: bytes) -> tuple[Ints, Ints]:
    """The start and end of every record, under 4 GB, whose header is in `data` and has the right checksum."""
    if len(data) < HEADER:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    zero = np.frombuffer(data, np.uint8)[4:-4] == 0
    zero = zero[:-2] & zero[2:]
    zero = zero[:-1] & zero[1:]  # The length's upper four bytes are zero,
    zero[:-1] = zero[:-1] > zero[1:]  # and nearly always the last four of their run.
    starts = np.flatnonzero(zero)
    sound, lengths = _headers_at(data, starts)
    earlier = (starts[~sound, None] - np.arange(4, 0, -1)).ravel()  # For a checksum that begins with zeros too.
    earlier = earlier[earlier >= 0]
    starts = starts[sound]
    if len(rare := earlier[_headers_at(data, earlier)[0]]):
        starts = np.union1d(starts, rare)
        return starts, starts + _headers_at(data, starts)[1] + (HEADER + FOOTER)
    return starts, starts + lengths[sound] + (HEADER + FOOTER)


def _headers_at(data: bytes, starts: Ints) -> tuple[NDArray[np.bool_], NDArray[np.uint32]]:
    """Whether there is a sound header at each of these places, and the length that it states."""
    lengths, upper, stated = unaligned(data, f"V{HEADER}")[starts].view("<u4").reshape(-1, 3).T
    low, high = _length_tables()
    crc = low.take(lengths & 0xFFFF) ^ high.take(lengths >> 16)
    return ((crc >> 15 | crc << 17) + np.uint32(_MASK_OFFSET) == stated) & (upper == 0), lengths


@cache
def _length_tables() -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """A CRC is linear in its input's bits, so a length's is the XOR of an entry for each of its 16-bit halves."""
    of_zero = google_crc32c.value(bytes(8))
    tables = [np.array([of_zero], np.uint32), np.zeros(1, np.uint32)]
    for bit in range(32):
        effect = np.uint32(google_crc32c.value((1 << bit).to_bytes(8, "little")) ^ of_zero)
        tables[bit // 16] = np.concatenate([tables[bit // 16], tables[bit // 16] ^ effect])
    return tables[0], tables[1]
