"""Where the time, step, tags and values lie in a record of scalars. Protobuf vouches for the record first."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from tensorboard.compat.proto.event_pb2 import Event

from trainreport.readers.events.points import SCALAR_PLUGINS
from trainreport.readers.events.tensors import is_one_number, plain_dtype

# A field's key on the wire is its number << 3 | its wire type.
_WALL_TIME, _STEP, _SUMMARY = 0x09, 0x10, 0x2A
_VALUE = _TAG = 0x0A
_SIMPLE_VALUE, _TENSOR = 0x15, 0x42
_TENSOR_CONTENT, _FLOAT_VAL, _DOUBLE_VAL = 0x22, 0x2A, 0x32
_FIXED_SIZES = {1: 8, 5: 4}
_LONGEST_STEP = 9  # Negative steps take ten bytes, and are left to protobuf.


@dataclass(frozen=True)
class ValueLayout:
    tag: slice
    number: slice
    dtype: str
    tensor: bool
    plugin: str


@dataclass(frozen=True)
class Layout:
    """Records that agree with `pattern` on the bits in `frame` differ only in their time, step, tags and numbers."""

    frame: NDArray[np.uint64]
    pattern: NDArray[np.uint64]
    tag_bits: NDArray[np.uint64]
    time: slice | None  # A zero is not written.
    step: slice | None
    values: list[ValueLayout]
    number_bytes: NDArray[np.intp]  # The bytes of all the values' numbers, in order.


def layout_of(payload: bytes) -> Layout | None:
    """None unless the record holds only scalars, of one fixed-width type, written as protobuf itself writes them."""
    try:
        event = Event.FromString(payload)
        values = event.summary.value
        if not values or not all(map(_is_scalar, values)) or event.SerializeToString() != payload:
            return None
        fields = dict(_fields(payload, slice(0, len(payload))))
        spans = [span for key, span in _fields(payload, fields[_SUMMARY]) if key == _VALUE]
        layouts = [_value_layout(payload, span, value) for span, value in zip(spans, values, strict=True)]
    except (DecodeError, LookupError, ValueError):
        return None
    time, step = fields.get(_WALL_TIME), fields.get(_STEP)
    if len({value.dtype for value in layouts}) > 1 or (step and step.stop - step.start > _LONGEST_STEP):
        return None

    frame, pattern, tag_bits = np.zeros((3, -(-len(payload) // 8) * 8), np.uint8)
    frame[: len(payload)] = 0xFF
    pattern[: len(payload)] = np.frombuffer(payload, np.uint8)
    frame[time or slice(0)] = 0
    frame[step or slice(0)] = 0x80  # The bits that give a varint its length.
    for value in layouts:
        frame[value.tag] = frame[value.number] = 0
        tag_bits[value.tag] = 0xFF
    number_bytes = np.array([at for value in layouts for at in range(value.number.start, value.number.stop)])
    return Layout(
        frame.view("<u8"), (pattern & frame).view("<u8"), tag_bits.view("<u8"), time, step, layouts, number_bytes
    )


def _is_scalar(value: Any) -> bool:
    if value.HasField("tensor"):
        return value.metadata.plugin_data.plugin_name in SCALAR_PLUGINS and is_one_number(value.tensor)
    return value.HasField("simple_value")


def _value_layout(payload: bytes, span: slice, value: Any) -> ValueLayout:
    fields = dict(_fields(payload, span))
    if _SIMPLE_VALUE in fields:
        return ValueLayout(fields[_TAG], fields[_SIMPLE_VALUE], "<f4", False, "")
    inner = dict(_fields(payload, fields[_TENSOR]))
    dtype = plain_dtype(value.tensor)
    number = inner.get(_TENSOR_CONTENT) or inner[{"<f4": _FLOAT_VAL, "<f8": _DOUBLE_VAL}[dtype or ""]]
    if dtype is None or number.stop - number.start != np.dtype(dtype).itemsize:
        raise ValueError("not one fixed-width number")
    return ValueLayout(fields[_TAG], number, dtype, True, value.metadata.plugin_data.plugin_name)


def _fields(payload: bytes, message: slice) -> Iterator[tuple[int, slice]]:
    """The key and content of each field of a message."""
    at = message.start
    while at < message.stop:
        key, start = _varint(payload, at)
        if key & 7 == 0:
            at = _varint(payload, start)[1]
        elif key & 7 == 2:
            size, start = _varint(payload, start)
            at = start + size
        else:
            at = start + _FIXED_SIZES[key & 7]
        yield key, slice(start, at)


def _varint(payload: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while payload[at] & 0x80:
        number, shift, at = number | (payload[at] & 0x7F) << shift, shift + 7, at + 1
    return number | payload[at] << shift, at + 1
