"""Bytes to clean text, a block of whole lines at a time."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

from trainreport import limits
from trainreport.decoding import decoded, decoded_pieces
from trainreport.discovery.files import File
from trainreport.parsing.block import Block
from trainreport.readers.last_line import is_half_written
from trainreport.tables.findings import Problem

BLOCK_BYTES = 1 << 20
ANY_RATIO_BYTES = 64 << 20  # So much may be unpacked however well it was packed.
GZIP_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile)
_HEAD_BYTES = 8192
_MOST_NUL_RUNS = 20
_TAIL_BYTES = 1 << 16

# Window titles (OSC), cursor moves and colours (CSI), and the short escapes.
_ESCAPE = re.compile(r"\x1b(?:\][^\x07\x1b\r\n]*(?:\x07|\x1b\\)?|\[[0-?]*[ -/]*[@-~]?|[()][0-~]|[=>78M])?")
_BACKSPACES = re.compile("\x08+")
_RETURNS = re.compile(r"\r\r+")
# The end of a tqdm bar with the next straight after it: some ways of saving a log drop the carriage returns.
_GLUED_REDRAW = re.compile(r" \[\d\d:[\d:]{2,6}<[^\[\]\n]{1,400}\](?=[^|\n]{0,100}\d%\|)")
_CONTROL = re.compile("[\x01-\x06\x0e-\x1a\x1c-\x1f]")
_DOCKER_LINE = re.compile(r'^\{"log":("(?:[^"\\\n]|\\["\\/bfnrt]|\\u[\da-f]{4})*+"),"stream":.*\n', re.M)
_WINDOWS_NUMBER = re.compile(r"\b1\.#(INF|IND|[QS]NAN)0*+(?:e\+0+)?")  # As Microsoft's C library prints them.
_LOOKALIKES = {"\ufeff": "", "\xa0": " ", "\u202f": " ", "\u2212": "-", "\uff1a": ":", "\uff0c": ","}


@contextmanager
def open_bytes(file: File) -> Iterator[BinaryIO]:
    """The file's bytes, unpacked if its content is gzip."""
    with file.open() as stream:
        packed = stream.read(2) == b"\x1f\x8b"
        stream.seek(0)
        yield cast(BinaryIO, gzip.GzipFile(fileobj=stream)) if packed else stream


def head(file: File) -> str | None:
    """The first few kilobytes as clean text, or None if the file is not text."""
    try:
        with open_bytes(file) as stream:
            data = stream.read1(_HEAD_BYTES) if isinstance(stream, gzip.GzipFile) else stream.read(_HEAD_BYTES)
    except GZIP_ERRORS:
        return None
    text = decoded(data)
    # A log on a network disk can hold long runs of NULs, but only a few.
    pieces = re.split("\0+", text) if "\0" in text else [text]
    text = "".join(pieces)
    is_binary = len(_CONTROL.findall(text)) > max(2, len(text) // 50) or len(pieces) > _MOST_NUL_RUNS
    return None if is_binary else clean(text).replace("\r", "\n")


def tail(file: File) -> str:
    """The last kilobytes as clean text. Empty for a packed file, which would have to be unpacked to get there."""
    with open_bytes(file) as stream:
        if isinstance(stream, gzip.GzipFile):
            return ""
        stream.seek(max(file.size - _TAIL_BYTES, 0))
        return clean(decoded(stream.read(_TAIL_BYTES))).replace("\r", "\n")


def blocks(file: File, problems: list[Problem], notes: list[str] | None = None) -> Iterator[Block]:
    """The whole file as blocks of clean lines. Damage and passed limits are added to `problems`."""
    line, row = 1, 0
    for text in texts(file, problems, [] if notes is None else notes):
        block = Block(text if text.endswith(("\n", "\r")) else text + "\n", line, row)
        yield block
        line, row = block.next_line, row + block.rows


def texts(file: File, problems: list[Problem], notes: list[str]) -> Iterator[str]:
    """The text of each block."""
    return map(clean, _whole_lines(decoded_pieces(_pieces(file, problems)), file, problems, notes))


def clean(text: str) -> str:
    r"""Text without terminal codes and NULs. A lone CR is left only where the line before it was drawn over.

    >>> clean("\x1b[1m1/2\x1b[0m\b\b\b\r2/2\0\r\r\n")
    '1/2\r2/2\n'
    """
    if "\0" in text:
        text = text.replace("\0", "")
    if text.startswith('{"log":"'):
        text = _DOCKER_LINE.sub(lambda line: json.loads(line[1], strict=False), text)
    if "#" in text and "1.#" in text:
        text = _WINDOWS_NUMBER.sub(lambda number: "inf" if number[1] == "INF" else "nan", text)
    if "\x1b" in text:
        text = _ESCAPE.sub("", text)
    if "\x08" in text:
        text = _BACKSPACES.sub("\r", text)
    if "\r" in text:
        text = _RETURNS.sub("\r", text).replace("\r\n", "\n")
    elif "%" in text and "%|" in text:  # One character is found many times faster than two.
        text = _GLUED_REDRAW.sub("\\g<0>\r", text)
    if not text.isascii():
        for sign, plain in _LOOKALIKES.items():
            text = text.replace(sign, plain)
    return text


def _pieces(file: File, problems: list[Problem]) -> Iterator[bytes]:
    total = 0
    with open_bytes(file) as stream:
        try:
            # `read1` hands over what a cut archive still holds, which `read` would drop with the error.
            while data := stream.read1(BLOCK_BYTES) if isinstance(stream, gzip.GzipFile) else stream.read(BLOCK_BYTES):
                yield data
                total += len(data)
                if isinstance(stream, gzip.GzipFile) and (limit := _passed_limit(stream, total)):
                    problems.append(Problem(file.path, f"unpacks to more than {limit}; the rest was not read"))
                    return
        except GZIP_ERRORS as error:
            problems.append(Problem(file.path, f"the gzip data is cut short or damaged ({error}); read up to there"))


def _passed_limit(stream: gzip.GzipFile, unpacked: int) -> str | None:
    if unpacked > limits.MAX_DECOMPRESSED_BYTES:
        return f"{limits.MAX_DECOMPRESSED_BYTES:,} bytes"
    consumed = cast(BinaryIO, stream.fileobj).tell()
    if unpacked > max(ANY_RATIO_BYTES, limits.MAX_UNPACKING_RATIO * consumed):
        return f"{limits.MAX_UNPACKING_RATIO:,} times its size"
    return None


def _whole_lines(pieces: Iterator[str], file: File, problems: list[Problem], notes: list[str]) -> Iterator[str]:
    """Regroups text into blocks that end at a line end. A line past the limit is left empty."""
    held: list[str] = []  # Whole lines, waiting to fill a block.
    size, rest, skipping, earlier = 0, "", False, ""
    for piece in pieces:
        text = rest + piece.replace("\0", "")
        first_end = min((at for at in (text.find("\n"), text.find("\r")) if at >= 0), default=len(text))
        if skipping or first_end > limits.MAX_LINE_BYTES:
            problem = Problem(file.path, f"a line longer than {limits.MAX_LINE_BYTES:,} characters was skipped")
            if problem not in problems:
                problems.append(problem)
            skipping, text = first_end == len(text), text[first_end:]
        # A CR at the very end may be the first half of CRLF, so it waits for the next piece.
        end = text.rfind("\n") + 1 or text.rstrip("\r").rfind("\r") + 1
        held.append(text[:end])
        earlier = (earlier + text[max(end - _TAIL_BYTES, 0) : end])[-_TAIL_BYTES:]
        size, rest = size + end, _RETURNS.sub("\r", text[end:])
        if size >= BLOCK_BYTES // 2:
            yield "".join(held)
            held, size = [], 0
    if rest and not rest.endswith("\r"):
        if is_half_written(rest, earlier):
            notes.append(f"The last line of {file.name} is half written, and was left out.")
            rest = ""
        elif rest[-1].isdigit():
            notes.append(f"The last line of {file.name} has no line end. It looks whole, and was read.")
    if last := "".join(held) + (rest and rest + "\n"):
        yield last
