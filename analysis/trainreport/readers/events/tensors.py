"""The numbers in a TensorProto, for every numeric dtype."""

import math
from typing import Any

import numpy as np

from trainreport.tables.scalars import Floats

_BFLOAT16 = 14
_FLOAT16 = 19

# From TensorFlow's types.proto: dtype -> its form in `tensor_content`, and the field that holds it otherwise.
_DTYPES = {
    1: ("<f4", "float_val"),
    2: ("<f8", "double_val"),
    3: ("<i4", "int_val"),
    4: ("u1", "int_val"),
    5: ("<i2", "int_val"),
    6: ("i1", "int_val"),
    9: ("<i8", "int64_val"),
    10: ("u1", "bool_val"),
    _BFLOAT16: ("<u2", "half_val"),
    17: ("<u2", "int_val"),
    _FLOAT16: ("<u2", "half_val"),
    22: ("<u4", "uint32_val"),
    23: ("<u8", "uint64_val"),
}
_MAX_REPEATED = 1 << 20  # A few bytes may claim any shape, as a short list stands for its last item repeated.


def shape_of(tensor: Any) -> list[int]:
    return [dim.size for dim in tensor.tensor_shape.dim]


def is_one_number(tensor: Any) -> bool:
    return tensor.dtype in _DTYPES and all(dim.size == 1 for dim in tensor.tensor_shape.dim)


def plain_dtype(tensor: Any) -> str | None:
    """The NumPy dtype of the tensor's raw bytes, if a cast is all that they need."""
    return None if tensor.dtype == _BFLOAT16 else "<f2" if tensor.dtype == _FLOAT16 else _DTYPES[tensor.dtype][0]


def numbers(tensor: Any) -> Floats:
    """The elements in row-major order. Raises ValueError if the tensor is not numeric or does not fit its shape."""
    if tensor.dtype not in _DTYPES:
        raise ValueError(f"dtype {tensor.dtype} is not a real number")
    raw, field = _DTYPES[tensor.dtype]
    size = math.prod(shape_of(tensor))
    if content := tensor.tensor_content:
        items = np.frombuffer(content, raw)
    else:
        items = np.array(list(getattr(tensor, field)) or [0][:size])
        if 0 < len(items) < size <= _MAX_REPEATED:
            items = np.pad(items, (0, size - len(items)), "edge")
    if len(items) != size:
        raise ValueError(f"it has {len(items)} elements where its shape needs {size}")
    if tensor.dtype == _BFLOAT16:  # The upper half of a float32.
        items = (items.astype(np.uint32) << 16).view(np.float32)
    elif tensor.dtype == _FLOAT16:
        items = items.astype(np.uint16).view(np.float16)
    with np.errstate(invalid="ignore"):  # Widening a signalling NaN.
        return items.astype(np.float64)
