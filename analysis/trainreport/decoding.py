"""Bytes to text, for every file that is read as text."""

import codecs
import re
from collections.abc import Iterable, Iterator

import chardet

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_HOLE = re.compile(b"\0\0+")
_TERMINAL_CODES = bytes.maketrans(b"\a\b\v\f\x1b", b"     ")


def decoded(data: bytes) -> str:
    r"""The text of a whole file, however it was saved.

    >>> [decoded("le café\n".encode(encoding)) for encoding in ("utf-8-sig", "utf-16", "cp1252")]
    ['le café\n', 'le café\n', 'le café\n']
    """
    return "".join(decoded_pieces([data]))


def decoded_pieces(pieces: Iterable[bytes]) -> Iterator[str]:
    """The text of a file that comes in pieces. The first that is more than ASCII settles its encoding."""
    encoding, decoder = "ascii", codecs.getincrementaldecoder("ascii")("replace")
    for piece in pieces:
        if encoding == "ascii":
            # Colour codes, and the runs of NULs that a network disk leaves in a log, say nothing of its encoding.
            text = _HOLE.sub(b"", piece.translate(_TERMINAL_CODES))
            found = chardet.detect(
                text,
                max_bytes=len(text) + 1,
                include_encodings=_ENCODINGS,
                no_match_encoding="utf-8",
                empty_input_encoding="ascii",
            )
            encoding = found["encoding"] or encoding
            decoder = codecs.getincrementaldecoder(encoding)("replace")
        yield decoder.decode(piece)
    yield decoder.decode(b"", final=True)
