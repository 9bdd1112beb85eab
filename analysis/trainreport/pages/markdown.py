"""Markdown in which users' text stays text: it cannot break a table, add a link or mention anyone."""

import re
from collections.abc import Callable, Iterable, Sequence

from trainreport.figures.labels import clipped

_SPACE = re.compile(r"[\s\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069]+")
# An underscore inside a word is no emphasis, so `val_loss` stays readable in the source.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# GitHub links mentions, issue numbers and addresses after it has undone escapes. Only a character between stops it.
_LINKED = re.compile(r"@|#(?=\d)|:(?=//)|\bwww(?=\.)|\bGH(?=-\d)", re.IGNORECASE)
_ZERO_WIDTH_SPACE = "\u200b"


def text(value: object, limit: int = 1000) -> str:
    r"""One line of plain text.

    >>> print(text("a|b\n*c* <i> val_loss"))
    a\|b \*c\* &lt;i&gt; val_loss
    """
    return _escaped(value, limit).translate(_ENTITIES)


def chat_text(value: object, limit: int = 1000) -> str:
    """The same for chat services, some of which would show an entity as it is written."""
    return re.sub("[<>&]", r"\\\g<0>", _escaped(value, limit))


def inert(value: object, limit: int) -> str:
    """One line that mentions nobody and links nowhere."""
    return _LINKED.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", one_line(value, limit))


def code(value: object, limit: int = 300, as_text: Callable[[str, int], str] = text) -> str:
    """A name or path as a code span, or as plain text if it holds a character that could end the span or its cell.

    >>> code("runs/best_model.pt")
    '`runs/best_model.pt`'
    """
    line = one_line(value, limit)
    return as_text(line, limit) if not line or re.search(r"[`|<@]|\]\(", line) else f"`{line}`"


def checkpoint_line(path: str, details: Sequence[str]) -> str:
    return f"Checkpoint to use: {code(path, 1000)} ({text('; '.join(filter(None, details)))})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[int] = ()) -> str:
    """A table of cells that are Markdown already. The columns listed in `numeric` are aligned right."""
    rule = ["--:" if column in numeric else "---" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def _escaped(value: object, limit: int) -> str:
    return _MARKUP.sub(r"\\\g<0>", inert(value, limit))


def one_line(value: object, limit: int = 1000) -> str:
    return clipped(_SPACE.sub(" ", str(value).encode(errors="replace").decode()).strip(), limit)
