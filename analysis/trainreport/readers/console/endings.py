"""How a run ended, from the lines that follow its last logged point.

Whatever a run logs on after, it survived. So only the end of a log is searched, along with any earlier block that
holds a failure: a thousand dying ranks can bury the first cause under megabytes.
"""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from trainreport.parsing.block import Block
from trainreport.readers.console.end_marks import Weight, mark_in
from trainreport.tables.findings import Ending
from trainreport.tables.scalars import Ints

NO_END = 1 << 62  # A row or line past any file's last.
_KEPT_BLOCKS = 2
_KEPT_FAILURE_BLOCKS = 4
_TRACEBACK = "Traceback (most recent call last)"
_FAILURE_MARKS = (_TRACEBACK, "out of memory", "CANCELLED AT")
_GRACE_LINES = 5  # A job may log another step between a signal and its death, and a buffered line may follow a crash.
_LOOK_BACK = 300  # Lines, to the start of a traceback that ends within the grace.
_LONGEST_TRACEBACK = 2000  # Rows.
_LONGEST_MESSAGE = 12  # Rows.
_ROW_CHARS = 600
_MAX_CLOSING = 100  # Lines. Each costs a search of the tail.

_EXCEPTION = re.compile(r"(?:^|[\s:\]])(?<!raise )(?<!except )(?=[\w.]{0,200}(?:Error|Exception|Interrupt)(?::|$))")
_ANY_EXCEPTION = re.compile(r"(?:\w+\.)*+[A-Z]\w*(?::|$)")
_OUTERMOST_FRAME = re.compile(r"in (?:<module>|_run_module_as_main)$")


@dataclass
class _Evidence:
    weight: Weight
    ending: Ending
    words: str = ""  # Those by which it is known again, if the log printed it during training too.
    may_precede: bool = False  # It holds even if a point follows.


@dataclass
class _Text:
    """What is kept of a block."""

    text: str
    lines: Ints
    sample: str  # Holds each of its words, and is quicker to search.

    @cached_property
    def rows(self) -> list[str]:
        return self.text.split("\n")

    def between(self, first_line: int, end_line: int) -> Iterator[tuple[int, str]]:
        first, end = np.searchsorted(self.lines, [first_line, end_line]).tolist()
        return zip(self.lines[first:end].tolist(), self.rows[first:end], strict=True) if end > first else iter(())


class EndingScanner:
    def __init__(self, source: str) -> None:
        self.source = source
        self._tail: deque[_Text] = deque()
        self._failures: deque[_Text] = deque(maxlen=_KEPT_FAILURE_BLOCKS)

    def feed(self, block: Block, *, is_grouped: bool = False) -> None:
        """A block has a sample for nothing if its rows are grouped by skeleton already."""
        self._tail.append(_Text(block.text, block.line_numbers, block.sample if is_grouped else block.text))
        if len(self._tail) > _KEPT_BLOCKS:
            old = self._tail.popleft()
            if any(mark in old.sample for mark in _FAILURE_MARKS):
                self._failures.append(old)

    def endings(self, last_point: int, first_point: int = 0, end: int = NO_END) -> list[Ending]:
        """The ending of the training whose points lie between two lines, if the lines before `end` show one."""
        search, last_line = _Search(self.source), 0
        for line, row in self._rows(last_point - _LOOK_BACK, end):
            search.read(line, _shortened(row.rstrip()), judge=line >= last_point - _GRACE_LINES)
            last_line = line if row.strip() else last_line
        search.close()
        found = [one for one in search.found if _stands(one, last_point, last_line)]
        doubtful = [one for one in found if one.words][:_MAX_CLOSING]
        training = "\n".join(row for _, row in self._rows(first_point, last_point)).lower() if doubtful else ""
        # What the log also printed while it trained is routine. With no training to compare, a weak sign is no sign.
        news = [one for one in doubtful if one.words.lower() not in training and (training or not one.ending.weak)]
        found = [one for one in found if not one.words or one in news]
        return [max(found, key=lambda one: one.weight).ending] if found else []

    def _rows(self, first_line: int, end_line: int) -> Iterator[tuple[int, str]]:
        """As many of them as are still held."""
        return (pair for text in (*self._failures, *self._tail) for pair in text.between(first_line, end_line))


def _shortened(row: str) -> str:
    """Keeps both ends of a long row, since a message can be glued to a progress bar. No word is cut in two."""
    if len(row) <= 2 * _ROW_CHARS:
        return row
    start, end = row[:_ROW_CHARS].rpartition(" ")[0], row[-_ROW_CHARS:].partition(" ")[2]
    return f"{start} … {end}"


def _stands(evidence: _Evidence, last_point: int, last_line: int) -> bool:
    line = evidence.ending.line or 0
    if evidence.weight == Weight.LONE_ERROR:
        return line >= max(last_point - (last_line - line == 1), last_line - _GRACE_LINES)
    return line >= last_point + evidence.ending.weak - _GRACE_LINES * evidence.may_precede


@dataclass
class _Traceback:
    line: int
    opening: str
    harmless: bool  # Python reports it and carries on.
    rows: list[str] = field(default_factory=list)
    margin: int | None = None  # The width of the rank or logger prefix on its rows.


class _Search:
    """Gathers evidence row by row, following tracebacks to the line that names the exception."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.found: list[_Evidence] = []
        self._traceback: _Traceback | None = None
        self._harmless = False  # Said of the traceback to come.
        self._message: tuple[Ending, str] | None = None  # An exception whose message may go on, and its rows' prefix.
        self._plain: set[bytes] = set()  # Rows that are no mark, less their digits: a long tail has few kinds of row.

    def read(self, line: int, row: str, judge: bool) -> None:
        """Without `judge`, only tracebacks are looked for."""
        if _TRACEBACK in row:
            self._traceback, self._harmless, self._message = _Traceback(line, row, self._harmless), False, None
        elif self._traceback is not None:
            self._follow(line, row, self._traceback)
        elif "Exception ignored" in row or "--- Logging error ---" in row or "Error in atexit" in row:
            self._harmless = True
        elif "During handling of the above exception" in row:
            self._forget_handled()
        elif not (judge and self._judge(line, row)) and self._message:
            self._continue_message(row, *self._message)

    def close(self) -> None:
        """The log may stop inside a traceback."""
        if (traceback := self._traceback) and traceback.margin is not None and not traceback.harmless:
            self.found.append(
                _Evidence(Weight.ECHO, Ending("exception", self.source, traceback.line, traceback.opening))
            )

    def _follow(self, line: int, row: str, traceback: _Traceback) -> None:
        if traceback.margin is None and '  File "' in row:
            traceback.margin = row.index('  File "')
        at_margin = traceback.margin is not None and _ANY_EXCEPTION.match(row, traceback.margin)
        if at_margin or _EXCEPTION.search(row):
            self._traceback = None
            if not traceback.harmless:
                self._add_exception(line, row, traceback)
        elif len(traceback.rows) > _LONGEST_TRACEBACK or "slurmstepd" in row:
            self._traceback = None
            self._judge(line, row)
        else:
            traceback.rows.append(row)

    def _add_exception(self, line: int, row: str, traceback: _Traceback) -> None:
        """One that reached the script's top level ended the process. Any other was caught, and may be routine."""
        frames = [at for at, one in enumerate(traceback.rows) if 'File "' in one]
        first = traceback.rows[frames[0]] if frames else ""
        is_fatal = bool(_OUTERMOST_FRAME.search(first))
        cause, weight = failure_in(row)
        last_frame = traceback.rows[frames[-1] :][:2] if frames else []
        ending = Ending(cause, self.source, line, "\n".join([*last_frame, row]).strip())
        self.found.append(_Evidence(weight, ending, "" if is_fatal else first[first.find('File "') :], is_fatal))
        self._message = ending, row[: traceback.margin or 0]

    def _continue_message(self, row: str, ending: Ending, prefix: str) -> None:
        """A message of several lines goes on where the line before it asks for more, or the next is indented."""
        rest = row.removeprefix(prefix)
        goes_on = ending.text.endswith(":") or rest.startswith((" ", "\t"))
        if goes_on and row.startswith(prefix) and rest.strip() and ending.text.count("\n") < _LONGEST_MESSAGE:
            ending.text += "\n" + row
        else:
            self._message = None

    def _judge(self, line: int, row: str) -> bool:
        if (kind := row.encode(errors="replace").translate(None, b"0123456789")) in self._plain:
            return False
        if (found := mark_in(row)) is None:
            self._plain.add(kind)
            return False
        mark, words = found
        ending = Ending(mark.cause, self.source, line, row.strip(), weak=mark.weight == Weight.CLOSING)
        may_be_routine = mark.weight <= Weight.LONE_ERROR
        self.found.append(_Evidence(mark.weight, ending, (words or row) * may_be_routine, mark.may_precede))
        self._message = None
        return True

    def _forget_handled(self) -> None:
        if self.found and self.found[-1].ending.cause == "exception":
            self.found[-1].weight = Weight.ECHO


def failure_in(message: str) -> tuple[str, Weight]:
    """The cause that the message of a failure gives."""
    found = mark_in(_shortened(message))
    if found and found[0].weight > Weight.FINISHED:
        return found[0].cause, found[0].weight
    return "exception", Weight.CAUSE
