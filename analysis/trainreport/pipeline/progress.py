"""What a build says while it works."""

import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from typing import TextIO

_SECONDS_BETWEEN_LINES = 5
_MAX_LISTED = 10


def say(message: str) -> None:
    _write(sys.stdout, _printable(message) + "\n")


def complain(message: str) -> None:
    _write(sys.stderr, _printable(f"trainreport: {message}") + "\n")


def listed(heading: str, items: list[str]) -> str:
    more = [f"and {len(items) - _MAX_LISTED:,} more"] if len(items) > _MAX_LISTED else []
    return "\n  ".join([heading, *items[:_MAX_LISTED], *more])


def _write(stream: TextIO, text: str) -> None:
    with suppress(OSError):  # A closed pipe, or a log on a full disk, is no reason to stop a build.
        stream.write(text)
        stream.flush()


def _printable(message: str) -> str:
    """Names come from logs: their control characters must not reach the terminal, nor their letters break it."""
    shown = "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in message)
    encoding = sys.stdout.encoding or "ascii"
    return shown.encode(encoding, "backslashreplace").decode(encoding)


class Progress:
    """Counts the items that jobs finish: on one line that is redrawn, or on a new line every few seconds."""

    def __init__(self) -> None:
        self.redraw = False
        self._done: Counter[str] = Counter()
        self._shown = 0.0
        self._drawn = False
        self._mutex = threading.Lock()

    def advance(self, label: str, count: int, total: int) -> None:
        with self._mutex:
            first = label not in self._done
            self._done[label] += count
            line = f"{label}: {min(self._done[label], total):,} of {total:,}"
            pause = 0.1 if self.redraw else _SECONDS_BETWEEN_LINES
            if first or time.monotonic() - self._shown >= pause:
                self._shown, self._drawn = time.monotonic(), self.redraw
                _write(sys.stdout, f"\r\033[K{line}" if self.redraw else f"{line}\n")

    def clear(self) -> None:
        if self._drawn:
            _write(sys.stdout, "\r\033[K")
            self._drawn = False
