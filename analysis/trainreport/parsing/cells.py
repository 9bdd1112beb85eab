"""The number in a cell, however it was typed or exported."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from trainreport.parsing.times import iso_time

_EMPTY = frozenset(("", "na", "n/a", "#n/a", "<na>", "none", "null", "-", "--", "–", "—", "?"))
_PLAIN = re.compile(r"-?[0-9]{1,40}(?:\.[0-9]{1,40})?")  # Nearly every cell.
_WRAPPED = re.compile(r"(?:tensor\(\[?|(?:np\.)?float\d\d\(|tf\.Tensor\(|array\(\[?|\[(?=[^,]*$))([^,)\]]+)")
_OUT_OF = re.compile(r"(\d+) ?/ ?\d+")
_SPACED = re.compile(r"[-+]?\d{1,3}(?:[ '’_]\d{3})+(?:[.,]\d+)?")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"),
}
_DECIMAL = re.compile(r"[-+]?\d*(?:[ .,'’]\d{3})*([.,])\d+(?:[eE][-+]?\d+)? ?%?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}(?:[.,]\d{3}|(?:,\d{3})+|(?:\.\d{3})+)")
_LONGEST = 100


def is_empty(cell: str) -> bool:
    """Whether a cell means "not logged". NaN does not."""
    return cell.strip().lower() in _EMPTY


def number(cell: str, decimal_mark: str = ".") -> float | None:
    """The value of a cell, or None. A date and time gives Unix seconds, and "3/10" gives 3.

    >>> [number(cell) for cell in (" 1e-3", "1,200", "85.5%", "tensor(0.5, device='cuda:0')", "3/10", "cat")]
    [0.001, 1200.0, 85.5, 0.5, 3.0, None]
    >>> number("1.200,5", ",")
    1200.5
    """
    if decimal_mark == "." and _PLAIN.fullmatch(cell):
        return float(cell)
    text = normalize("NFKC", cell).strip().removeprefix("'").removesuffix("%").rstrip()
    if not text or len(text) > _LONGEST or ("_" in text[:5] and not _SPACED.fullmatch(text)):
        return None
    if wrapped := _WRAPPED.match(text) or _OUT_OF.fullmatch(text):
        text = wrapped[1]
    elif _SPACED.fullmatch(text):
        text = re.sub("[ '’_]", "", text)
    elif _GROUPED[decimal_mark].fullmatch(text):
        text = text.replace("." if decimal_mark == "," else ",", "")
    try:
        return float(text.replace(decimal_mark, "."))
    except ValueError:
        return iso_time(text)


def decimal_mark(cells: Iterable[str], default: str) -> str:
    """The mark that most cells use, leaving out those like 1,200 that could be read either way.

    >>> decimal_mark(["1.200", "0,5"], "."), decimal_mark(["1,200", "0.5"], ",")
    (',', '.')
    """
    stripped = (cell.strip() for cell in cells if len(cell) <= _LONGEST)
    marks = [match[1] for cell in stripped if (match := _DECIMAL.fullmatch(cell)) and not _EITHER.fullmatch(cell)]
    return max(".,", key=marks.count) if marks else default
