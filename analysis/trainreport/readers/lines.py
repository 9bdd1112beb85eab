"""Bytes to clean text, a block of whole lines at a time."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

from trainreport import limits
from trainreport.discovery.files import File
from trainreport.parsing.block import Block
from trainreport.tables.findings import Problem

BLOCK_BYTES = 1 << 20
ANY_RATIO_BYTES = 64 << 20  # So much may be unpacked however well it was packed.
GZIP_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile)
_HEAD_BYTES = 8192

# Window titles (OSC), cursor moves and colours (CSI), and the short escapes.
_ESCAPE = re.compile(r"\x1b(?:\][^\x07\x1b\r\n]*(?:\x07|\x1b\\)?|\[[0-?]*[ -/]*[@-~]?|[()][0-~]|[=>78M])?")
_BACKSPACES = re.compile("\x08+")
_RETURNS = re.compile(r"\r\r+")
# The end of a tqdm bar with the next straight after it: some ways of saving a log drop the carriage returns.
_GLUED_REDRAW = re.compile(r" \[\d\d:[\d:]{2,6}<[^\[\]\n]{1,400}\](?=[^|\n]{0,100}\d%\|)")
_CONTROL_BYTES = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
_LOOKALIKES = {"\ufeff": "", "\xa0": " ", "\u202f": " ", "\u2212": "-", "\uff1a": ":", "\uff0c": ","}


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("trainreport-cp1252", _as_windows_text)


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
    encoding = _encoding(data)
    if encoding == "utf-8" and _is_binary(data):
        return None
    return clean(_decoder(encoding).decode(data)).replace("\r", "\n")


def blocks(file: File, problems: list[Problem]) -> Iterator[Block]:
    """The whole file as blocks of clean lines. Damage and passed limits are added to `problems`."""
    line, row = 1, 0
    for text in _whole_lines(_decoded(file, problems), file, problems):
        block = Block(clean(text), line, row)
        yield block
        line, row = block.next_line, row + block.rows


def clean(text: str) -> str:
    r"""Text without terminal codes and NULs. A lone CR is left only where the line before it was drawn over.

    >>> clean("\x1b[1m1/2\x1b[0m\b\b\b\r2/2\0\r\r\n")
    '1/2\r2/2\n'
    """
    if "\0" in text:
        text = text.replace("\0", "")
    if "\x1b" in text:
        text = _ESCAPE.sub("", text)
    if "\x08" in text:
        text = _BACKSPACES.sub("\r", text)
    if "\r" in text:
        text = _RETURNS.sub("\r", text).replace("\r\n", "\n")
    elif "%|" in text:
        text = _GLUED_REDRAW.sub("\\g<0>\r", text)
    if not text.isascii():
        for sign, plain in _LOOKALIKES.items():
            text = text.replace(sign, plain)
    return text


def _encoding(start: bytes) -> str:
    if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "utf-16"
    even, odd = start[0:512:2], start[1:512:2]
    for encoding, low, high in (("utf-16-le", even, odd), ("utf-16-be", odd, even)):
        if high.count(0) > 0.8 * len(high) > 0 and 0 not in low:
            return encoding
    return "utf-8"


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    return codecs.getincrementaldecoder(encoding)("trainreport-cp1252" if encoding == "utf-8" else "replace")


def _is_binary(start: bytes) -> bool:
    # NULs prove nothing: a log on a network disk can hold long runs of them.
    data = start.replace(b"\0", b"")
    return len(data) - len(data.translate(None, _CONTROL_BYTES)) > max(2, len(data) // 50)


def _decoded(file: File, problems: list[Problem]) -> Iterator[str]:
    decoder, total = None, 0
    with open_bytes(file) as stream:
        try:
            # `read1` hands over what a cut archive still holds, which `read` would drop with the error.
            while data := stream.read1(BLOCK_BYTES) if isinstance(stream, gzip.GzipFile) else stream.read(BLOCK_BYTES):
                decoder = decoder or _decoder(_encoding(data))
                yield decoder.decode(data)
                total += len(data)
                if isinstance(stream, gzip.GzipFile) and (limit := _passed_limit(stream, total)):
                    problems.append(Problem(file.path, f"unpacks to more than {limit}; the rest was not read"))
                    return
        except GZIP_ERRORS as error:
            problems.append(Problem(file.path, f"the gzip data is cut short or damaged ({error}); read up to there"))
    if decoder:
        yield decoder.decode(b"", final=True)


def _passed_limit(stream: gzip.GzipFile, unpacked: int) -> str | None:
    if unpacked > limits.MAX_DECOMPRESSED_BYTES:
        return f"{limits.MAX_DECOMPRESSED_BYTES:,} bytes"
    consumed = cast(BinaryIO, stream.fileobj).tell()
    if unpacked > max(ANY_RATIO_BYTES, limits.MAX_UNPACKING_RATIO * consumed):
        return f"{limits.MAX_UNPACKING_RATIO:,} times its size"
    return None


def _whole_lines(pieces: Iterator[str], file: File, problems: list[Problem]) -> Iterator[str]:
    """Regroups text into blocks that end at a line end. A line past the limit is left empty."""
    held: list[str] = []  # Whole lines, waiting to fill a block.
    size, rest, skipping = 0, "", False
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
        size, rest = size + end, _RETURNS.sub("\r", text[end:])
        if size >= BLOCK_BYTES // 2:
            yield "".join(held)
            held, size = [], 0
    if last := "".join(held) + (rest and rest + "\n"):
        yield last
