"""The positions that checkpoints record beside their weights, or in a plain header. No pickle is ever opened."""

import json
import math
import os
import re
import struct

from trainreport.discovery.files import File
from trainreport.readers.documents import Unreadable, read_document, read_text
from trainreport.readers.settings.prototext import parse_prototext
from trainreport.tables.checkpoints import MAX_STEP, Clues

_PEEK_BYTES = 1 << 16


def trainer_state(file: File) -> Clues:
    """Hugging Face sorts the keys, so the position comes before a history that may run to megabytes."""
    with file.open() as stream:
        head, history, _ = stream.read(_PEEK_BYTES).partition(b'"log_history"')
    try:
        state = json.loads(head + history + b": []}")
    except (ValueError, RecursionError):
        state = None
    if not isinstance(state, dict) or not state.keys() >= {"global_step", "epoch"}:
        state = read_document(file)
    if not isinstance(state, dict):
        raise Unreadable("it has no global_step")
    step, epoch = _count(state.get("global_step")), _count(state.get("epoch"))
    if step is None:
        raise Unreadable("it has no global_step")
    return Clues(file.path, int(step), epoch)


def _count(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < MAX_STEP else None


def cntk_state(file: File) -> Clues:
    """The learner's counters, which a .ckp file keeps in a protobuf dictionary before or after its gradients."""
    with file.open() as stream:
        data = stream.read(_PEEK_BYTES)
        stream.seek(max(file.size - _PEEK_BYTES, len(data)))
        data += stream.read(_PEEK_BYTES)
    step, samples = (_cntk_counter(data, name) for name in (b"minibatchCount", b"sample_count"))
    return Clues(file.path, step, samples=samples) if step is not None or samples is not None else Clues()


def _cntk_counter(data: bytes, name: bytes) -> int | None:
    # After the key come the value's length, its version, its type (size_t) and the number as a varint.
    match = re.search(name + rb"\x12.\x08.\x10\x03\x28([\x80-\xff]{0,7}[\x00-\x7f])", data, re.DOTALL)
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(match[1])) if match else None


def darknet_header(file: File) -> Clues:
    """Three version numbers, then the images seen: in 64 bits from version 0.2, and in 32 before."""
    with file.open() as stream:
        header = stream.read(20)
    if len(header) < 20:
        return Clues()
    major, minor, _, seen = struct.unpack("<iiiQ", header)
    if major * 10 + minor < 2:
        seen &= 0xFFFFFFFF
    return Clues(file.path, samples=seen) if 0 <= major < 10 and 0 <= minor < 10 and seen < MAX_STEP else Clues()


def save_times(pointer: File) -> dict[str, float]:
    """When each checkpoint was saved, by base name, from TensorFlow's `checkpoint` file. Its paths may be stale."""
    state = parse_prototext(read_text(pointer))
    paths, times = (
        value if isinstance(value := state.get(f"all_model_checkpoint_{key}", []), list) else [value]
        for key in ("paths", "timestamps")
    )
    if len(paths) != len(times):
        return {}
    return {
        re.split(r"[/\\]", str(path))[-1]: time
        for path, time in zip(paths, times, strict=True)
        if isinstance(time, float) and math.isfinite(time)
    }


def identity(file: File) -> tuple[int, int] | None:
    """The same for a local file and for any hard or symbolic link to it."""
    try:
        status = os.stat(file.location)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None
