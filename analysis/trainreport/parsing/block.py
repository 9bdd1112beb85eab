"""A block of clean lines, with its rows grouped by skeleton: their text with each run of digits reduced to one 0.

A long log has few skeletons. Whatever is learnt from one row holds for all the rows of its skeleton, so the slow
work is done once for each, and the rest by NumPy.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from trainreport.tables.scalars import Ints

FILE_ENDING = r"\.(?:pth?|ckpt|h5|hdf5|keras|pkl|tar|bin|jpe?g|png|npy|json|txt|csv|wav|gz|whl)"
"""Of a word that names a file, and so no metric."""

_ENDS_FILE_NAME = re.compile(rf"{FILE_ENDING}(?![\w./])")  # Not the layer in "block1.bin.weight".
_NEWLINE, _RETURN, _ZERO, _DASH, _DOT, _SPACE = b"\n\r0-. "
_FEW_SKELETONS = 1000
_IS_LETTER = np.array([chr(code).isalpha() and code < 128 for code in range(256)])
_JOINS_NAME = _IS_LETTER | np.isin(np.arange(256), list(b"@_"))
_ENDS_CUTOFF = np.isin(np.arange(256), list(b"@p"))  # As in "Top 5" and "Recall @ 10".


class Block:
    """Some whole lines. Each redraw of a line is a *row* of its own, but has the line number that `grep -n` gives."""

    def __init__(self, drawn: str, first_line: int = 1, first_row: int = 0) -> None:
        self._drawn = drawn
        self.text = drawn.replace("\r", "\n")  # Every row ends with a newline.
        self.first_line = first_line
        self.first_row = first_row
        self.rows = len(self.ends)
        self.claimed = np.zeros(self.rows, bool)  # The rows that the general reader must leave alone.

    @cached_property
    def codes(self) -> NDArray[np.uint8]:
        """One byte for each character, so that offsets agree with `text`. Those past ASCII are folded into 128-254."""
        if self._drawn.isascii():
            return np.frombuffer(self._drawn.encode("ascii"), np.uint8)
        wide = np.frombuffer(self._drawn.encode("utf-32-le", "replace"), np.uint32)
        codes, folded = wide.astype(np.uint8), np.flatnonzero(wide > 127)
        codes[folded] = 128 + wide[folded] % 127
        return codes

    @cached_property
    def ends(self) -> Ints:
        """The offset of each row's newline."""
        breaks = self.codes == _NEWLINE
        return np.flatnonzero(breaks | (self.codes == _RETURN) if "\r" in self._drawn else breaks)

    @cached_property
    def starts(self) -> Ints:
        return np.concatenate(([0], self.ends + 1))[:-1]

    @cached_property
    def redrawn(self) -> NDArray[np.bool_]:
        """Which rows were drawn over by the next."""
        return self.codes[self.ends] == _RETURN

    @cached_property
    def line_numbers(self) -> Ints:
        return self.first_line + np.concatenate(([0], np.cumsum(~self.redrawn)))[:-1]

    @property
    def next_line(self) -> int:
        return self.first_line + self.rows - int(self.redrawn.sum())

    def row_at(self, offset: int) -> int:
        return max(bisect_right(self._start_list, offset) - 1, 0)

    def rows_at(self, offsets: list[int]) -> Ints:
        return np.maximum(np.searchsorted(self.starts, np.array(offsets, np.int64), "right") - 1, 0)

    def line_at(self, offset: int) -> int:
        """The number in the file, from 1, of the line that holds an offset of `text`."""
        return int(self.line_numbers[self.row_at(offset)])

    def row_text(self, row: int) -> str:
        return self.text[self.starts[row] : self.ends[row]]

    def row_texts(self, rows: Ints) -> list[str]:
        bounds = zip(self.starts[rows].tolist(), self.ends[rows].tolist(), strict=True)
        return [self.text[start:end] for start, end in bounds]

    def rows_like(self, test: Callable[[str], object]) -> Ints:
        """The rows that pass a test which does not depend on their numbers. It is run once for each skeleton."""
        _, firsts, kinds = self.skeletons
        passed = np.array([bool(test(text)) for text in self.row_texts(firsts)], bool)
        return np.flatnonzero(passed[kinds])

    def rows_with(self, words: Iterable[bytes], end: int) -> list[int]:
        """The rows that hold any of these lower-case words, in any case, before an offset of `text`."""
        lowered = self.codes[:end].tobytes().lower()
        offsets = [match.start() for word in words for match in re.finditer(re.escape(word), lowered)]
        return sorted(set(self.rows_at(offsets).tolist()))

    def without(self, stretches: list[range]) -> "Block":
        """The same lines, with these stretches of rows left empty. They are in order, and do not overlap."""
        pieces: list[str] = []
        done = 0
        for rows in stretches:
            ends = self.ends[rows.start : rows.stop]
            pieces += self._drawn[done : self.starts[rows.start]], self.codes[ends].tobytes().decode()
            done = int(ends[-1]) + 1
        return Block("".join(pieces) + self._drawn[done:], self.first_line, self.first_row)

    def claim(self, start: int, end: int) -> None:
        """Hides from the general reader every row that `text[start:end]` touches."""
        self.claimed[self.row_at(start) : self.row_at(max(start, end - 1)) + 1] = True

    def claim_all(self, starts: list[int], ends: list[int]) -> None:
        """As `claim`, for many matches at once."""
        firsts = self.rows_at(starts)
        lasts = np.maximum(self.rows_at([end - 1 for end in ends]), firsts)
        self.claimed[spans(firsts, np.minimum(lasts + 1, self.rows) - firsts)] = True

    @cached_property
    def digit_runs(self) -> tuple[Ints, Ints]:
        """Where each run of digits starts and ends."""
        edges = np.flatnonzero(np.diff(self._is_digit, prepend=False))
        return edges[0::2].copy(), edges[1::2].copy()

    @cached_property
    def skeletons(self) -> tuple[list[bytes], Ints, Ints]:
        """The distinct skeletons, the first row of each, and for each row the index of its skeleton."""
        starts, ends = self.digit_runs
        named = self._in_names()
        grouped = self._grouped(named)
        if len(grouped[0]) > _FEW_SKELETONS and (serial := named & (ends - starts > 2)).any():
            return self._grouped(named & ~serial)  # They were numbers after all: "step100", "img_0042.jpg".
        return grouped

    def _grouped(self, named: NDArray[np.bool_]) -> tuple[list[bytes], Ints, Ints]:
        starts, ends = self.digit_runs
        codes, kept = self.codes.copy(), ~self._is_digit
        codes[starts[~named]] = _ZERO
        codes[self.ends] = _NEWLINE
        kept[starts] = True
        kept[spans(starts[named], (ends - starts)[named])] = True
        rows = codes[kept].tobytes().split(b"\n")[:-1]
        first: dict[bytes, int] = {}
        first_rows = np.fromiter(map(first.setdefault, rows, range(self.rows)), np.int64, self.rows)
        firsts = np.fromiter(first.values(), np.int64, len(first))
        return list(first), firsts, np.searchsorted(firsts, first_rows)

    @cached_property
    def sample(self) -> str:
        """The first row of each skeleton. Search it to learn cheaply whether `text` is worth searching."""
        firsts = self.skeletons[1]
        if len(firsts) > self.rows // 2:
            return self.text
        return "\n".join([*self.row_texts(firsts), ""])

    @cached_property
    def _start_list(self) -> list[int]:
        return self.starts.tolist()

    @cached_property
    def _is_digit(self) -> NDArray[np.bool_]:
        return self.codes - np.uint8(_ZERO) < 10

    def _in_names(self) -> NDArray[np.bool_]:
        """Which runs of digits stay in the skeleton because they tell names apart: top1, top-5, mAP@0.75."""
        starts, ends = self.digit_runs
        codes = self.codes
        before = codes.take(starts - 1)
        named = _JOINS_NAME.take(before)
        dashed = np.flatnonzero(before == _DASH)
        named[dashed] = _IS_LETTER.take(codes.take(starts[dashed] - 3))  # Not the exponent of 1e-5.
        spaced = np.flatnonzero((before == _SPACE) & (ends - starts < 3))
        named[spaced] = _ENDS_CUTOFF.take(codes.take(starts[spaced] - 2))
        in_names = np.flatnonzero(named)
        dotted = in_names[codes[ends[in_names]] == _DOT]
        named[dotted[self._is_digit[ends[dotted] + 1]] + 1] = True
        # But "Saved epoch_1.pt" and "Saved epoch_2.pt" are one kind of row.
        suffixed = dotted[_IS_LETTER[codes[ends[dotted] + 1]]]
        named[suffixed] = [not _ENDS_FILE_NAME.match(self.text, end) for end in ends[suffixed].tolist()]
        return named


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The indexes of several ranges, one range after another.

    >>> spans(np.array([10, 20]), np.array([2, 3])).tolist()
    [10, 11, 20, 21, 22]
    """
    indexes = (starts - lengths.cumsum() + lengths).repeat(lengths)
    indexes += np.arange(len(indexes))
    return indexes
