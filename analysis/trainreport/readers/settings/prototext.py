"""Protobuf's text format, read without a schema: TAO specs, SINGA's job.conf, TensorFlow's `checkpoint` file."""

import re
from collections.abc import Iterator
from typing import Any

from trainreport import limits
from trainreport.readers.documents import Unreadable, scalar, too_deep

_TOKEN = re.compile(
    r"""(?P<blank>\s+|\#.*)
      | (?P<string>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|“[^”\n]*+”)
      | (?P<word>[\w.+/-]+)
      | (?P<sign>.)""",
    re.VERBOSE,
)
_CLOSERS = {"{": "}", "<": ">"}
_END = ""


def parse_prototext(text: str) -> dict[str, Any]:
    """Nested dicts, with a list for each field that is repeated.

    >>> parse_prototext("a { b: 1, b: 2.5 }  # note\\n c: { d: 'x' e: SGD }")
    {'a': {'b': [1, 2.5]}, 'c': {'d': 'x', 'e': 'SGD'}}
    """
    return _Parser(text).message(_END, 0)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: Iterator[re.Match[str]] = (one for one in _TOKEN.finditer(text) if one.lastgroup != "blank")
        self.token, self.kind, self.offset = _END, "", 0
        self.take()

    def take(self) -> str:
        taken, match = self.token, next(self.tokens, None)
        self.token, self.kind = (match[0], match.lastgroup or "") if match else (_END, "")
        self.offset = match.start() if match else self.offset
        return taken

    def skip(self, *signs: str) -> bool:
        return self.token in signs and bool(self.take())

    def expected(self, what: str) -> Unreadable:
        # The text found is left out: it may be part of a key.
        line = self.text.count("\n", 0, self.offset) + 1
        return Unreadable(
            f"line {line}: expected {what}" + (" before the end of the file" if self.token == _END else "")
        )

    def message(self, closer: str, depth: int) -> dict[str, Any]:
        if depth > limits.MAX_NESTING:
            raise too_deep()
        fields: dict[str, list[Any]] = {}
        while self.token != closer:
            if self.kind != "word":
                raise self.expected(f"a field name or '{closer}'" if closer else "a field name")
            name = self.take()
            if not self.skip(":") and self.token not in _CLOSERS:
                raise self.expected("':' or '{'")
            fields.setdefault(name, []).extend(self.items(depth) if self.skip("[") else [self.value(depth)])
            self.skip(",", ";")
        self.take()
        return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}

    def items(self, depth: int) -> list[Any]:
        items = []
        while not self.skip("]"):
            items.append(self.value(depth))
            self.skip(",")
        return items

    def value(self, depth: int) -> Any:
        if self.token in _CLOSERS:
            return self.message(_CLOSERS[self.take()], depth + 1)
        if self.kind == "word":
            return scalar(self.take())
        if self.kind != "string":
            raise self.expected("a value")
        pieces = []
        while self.kind == "string":  # Neighbouring strings are one, as in C.
            pieces.append(re.sub(r"""\\([\\"'])""", r"\1", self.take()[1:-1]))
        return "".join(pieces)
