"""The framing of a .wandb file, which is that of LevelDB's log: checksummed chunks in blocks of 32 KiB."""

import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from trainreport.limits import MAX_RECORD_BYTES

MAGIC = b":W&B\xe1\xbe"
HEADER_BYTES = 7  # Of the file, and also of a chunk.
BLOCK_BYTES = 32_768
_CHUNK = struct.Struct("<IHB")
_WHOLE, _FIRST, _MIDDLE, _LAST = 1, 2, 3, 4
_SEEDS = {kind: zlib.crc32(bytes([kind])) for kind in (_WHOLE, _FIRST, _MIDDLE, _LAST)}


class Records:
    """Iterates over the payloads. After damage it goes on with the next sound chunk that begins a record."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.damage: list[int] = []  # Offsets.
        self.is_cut = False  # The file ends inside a record.

    def __iter__(self) -> Iterator[bytes]:
        parts: list[bytes] = []
        for kind, payload in self._chunks():
            if kind == _WHOLE:
                parts = []
                yield payload
            elif kind == _FIRST or (parts and kind == _MIDDLE):
                parts = parts if kind == _MIDDLE else []
                parts.append(payload)
                if len(parts) * BLOCK_BYTES > MAX_RECORD_BYTES:
                    self.damage.append(self._stream.tell())
                    parts = []
            else:
                if parts and kind == _LAST:
                    yield b"".join([*parts, payload])
                parts = []
        self.is_cut |= bool(parts)

    def _chunks(self) -> Iterator[tuple[int, bytes]]:
        """Damage is a chunk of kind 0."""
        offset = self._first_block()
        at = HEADER_BYTES - self._stream.seek(offset)
        while block := self._stream.read(BLOCK_BYTES):
            while at + HEADER_BYTES <= len(block):
                if chunk := _chunk_at(block, at):
                    yield chunk
                    at += HEADER_BYTES + len(chunk[1])
                    continue
                sound = next((start for start in range(at + 1, len(block) - 6) if _chunk_at(block, start)), None)
                end = at + HEADER_BYTES + _CHUNK.unpack_from(block, at)[1]
                if sound is None and len(block) < end <= BLOCK_BYTES and block[at + 6] in _SEEDS:
                    self.is_cut = True
                else:
                    self.damage.append(offset + at)
                yield 0, b""
                at = sound or BLOCK_BYTES
            offset, at = offset + len(block), 0

    def _first_block(self) -> int:
        """Blocks are counted from the start of the file, but in some files of W&B 0.17 from the end of its header."""
        self._stream.seek(BLOCK_BYTES + HEADER_BYTES)
        block = self._stream.read(BLOCK_BYTES)
        return HEADER_BYTES if len(block) >= HEADER_BYTES and _chunk_at(block, 0) else 0


def _chunk_at(block: bytes, at: int) -> tuple[int, bytes] | None:
    checksum, length, kind = _CHUNK.unpack_from(block, at)
    end = at + HEADER_BYTES + length
    if kind not in _SEEDS or end > len(block):
        return None
    payload = block[end - length : end]
    return (kind, payload) if zlib.crc32(payload, _SEEDS[kind]) == checksum else None
