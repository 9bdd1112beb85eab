"""Reading makes many objects and little garbage, so Python's searches for it are mostly wasted."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_SEARCHES = 50_000  # Python's own 700 has it walk all of pandas within one small read.


@contextmanager
def seldom_collected() -> Iterator[None]:
    usual = gc.get_threshold()
    if not 0 < usual[0] < _OBJECTS_BETWEEN_SEARCHES:  # Turned off, or raised by the user or by another thread's read.
        yield
        return
    gc.set_threshold(_OBJECTS_BETWEEN_SEARCHES)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
