"""Bytes to text, for every file that is read as text."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

import chardet

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def decoded(data: bytes) -> str:
    r"""The text of a whole file, however it was saved.

    >>> [decoded("le café\n".encode(encoding)) for encoding in ("utf-8-sig", "utf-16", "cp1252")]
    ['le café\n', 'le café\n', 'le café\n']
    """
    return "".join(decoded_pieces([data]))


def decoded_pieces(pieces: Iterable[bytes]) -> Iterator[str]:
    """The text of a file that comes in pieces. The first settles its encoding."""
    rest = iter(pieces)
    first = next(rest, b"")
    found = chardet.detect(first, max_bytes=len(first) + 1, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    # A log that starts as ASCII, or as the NULs that a network disk leaves, goes on in UTF-8.
    encoding = "utf-8" if found["encoding"] in ("ascii", None) else found["encoding"]
    return codecs.iterdecode(chain([first], rest), encoding, "replace")
