"""Records to and from one cache file, without pickle: array bytes, then JSON, then the JSON's length."""

import hashlib
import io
import json
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

import trainreport.tables.run  # noqa: F401  (registers the row types)
from trainreport.tables.record import Record

_FOOTER_BYTES = 12  # The JSON's length, then a checksum of everything before it.


class DamagedCache(Exception):
    """The file is missing, cut short, altered or from another version. Make it again."""


def dump(value: Any, out: BinaryIO) -> None:
    """Write records, or lists and dicts of them. Tuples come back as lists."""
    checksum = written = 0
    stored: dict[int, dict[str, Any]] = {}

    def write(data: bytes | memoryview) -> None:
        nonlocal checksum, written
        checksum, written = zlib.crc32(data, checksum), written + len(data)
        out.write(data)

    def plain(item: Any) -> Any:
        if isinstance(item, Record):
            return {"$record": type(item).__name__, **vars(item)}
        if isinstance(item, np.ndarray):
            if id(item) not in stored:  # The series of one log line share their steps, and still do when loaded.
                stored[id(item)] = {"$array": [item.dtype.str, len(item), written]}
                write(np.ascontiguousarray(item).view(np.uint8).data)
                write(bytes(-written % 8))  # Keeps the next array aligned.
            return stored[id(item)]
        if isinstance(item, np.generic):
            return item.item()
        raise TypeError(f"cannot store a {type(item).__name__}")

    text = json.dumps(value, default=plain, separators=(",", ":")).encode()
    write(text)
    write(len(text).to_bytes(8, "little"))
    out.write(checksum.to_bytes(4, "little"))


def hash_of(value: Any) -> str:
    dump(value, out := io.BytesIO())
    return hashlib.blake2b(out.getbuffer(), digest_size=12).hexdigest()


def load(path: Path) -> Any:
    def typed(item: dict[str, Any]) -> Any:
        if "$record" in item:
            return Record.types[item.pop("$record")](**item)
        if "$array" in item:
            return np.frombuffer(data.data, *item["$array"])
        return item

    try:
        data = np.fromfile(path, np.uint8)
        footer = data[-_FOOTER_BYTES:].tobytes()
        if len(footer) < _FOOTER_BYTES or zlib.crc32(data[:-4].data) != int.from_bytes(footer[8:], "little"):
            raise ValueError("wrong checksum")
        text = data[-_FOOTER_BYTES - int.from_bytes(footer[:8], "little") : -_FOOTER_BYTES]
        return json.loads(text.tobytes(), object_hook=typed)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DamagedCache(f"{path}: {error}") from error
