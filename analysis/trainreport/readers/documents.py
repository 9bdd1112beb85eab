"""Small files that are parsed whole, as plain data within the size and nesting limits. No YAML tag is ever acted on."""

import json
import re
from typing import Any

from trainreport import limits
from trainreport.decoding import decoded
from trainreport.discovery.files import File
from trainreport.readers import lines

MAX_VALUES = 100_000  # YAML's aliases let a few lines stand for billions of values.

_DECIMAL = re.compile(r"[-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?", re.ASCII)
_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
_WORDS = {"true": True, "false": False, "null": None, "~": None}


class Unreadable(Exception):
    """The file is not what its name promises. The message gives the cause."""


def too_deep() -> Unreadable:
    return Unreadable(f"it is nested more than {limits.MAX_NESTING} levels deep")


def too_large() -> Unreadable:
    return Unreadable(f"it is larger than {limits.MAX_DOCUMENT_BYTES:,} bytes")


def read_text(file: File) -> str:
    try:
        with lines.open_bytes(file) as stream:
            data = stream.read(limits.MAX_DOCUMENT_BYTES + 1)
    except lines.GZIP_ERRORS as error:
        raise Unreadable(f"the gzip data is cut short or damaged ({error})") from None
    if len(data) > limits.MAX_DOCUMENT_BYTES:
        raise too_large()
    return lines.clean(decoded(data)).replace("\r", "\n")


def read_document(file: File) -> Any:
    """What a JSON or YAML file holds."""
    is_json = not file.name.lower().endswith((".yaml", ".yml"))
    text = read_text(file)
    return _Copier(typed=not is_json).copy(_json(text) if is_json else _yaml(text))


def scalar(text: str) -> Any:
    """The number or truth value that a bare word stands for, or else the word.

    >>> [scalar(text) for text in ("12", "1e-3", "True", "007", "adam")]
    [12, 0.001, True, '007', 'adam']
    """
    if _WHOLE.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) else _WORDS.get(text.lower(), text)


def _json(text: str) -> Any:
    try:
        return json.loads(text) if text.strip() else None
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise Unreadable(f"not valid JSON: {error}") from None


def _yaml(text: str) -> Any:
    import yaml

    # The base loader builds only strings, lists and dicts, so `!!python/object` is read as the data under it.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = 0  # Measured first, since the loader recurses in C.
        for count, event in enumerate(yaml.parse(text, loader)):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.MAX_NESTING:
                raise too_deep()
            if count > 4 * MAX_VALUES:  # A value takes at most a key, a start and an end.
                raise _too_many()
        return next(yaml.load_all(text, loader), None)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}: " if mark else ""
        raise Unreadable(f"{place}not valid YAML: {getattr(error, 'problem', None) or error}") from None


def _too_many() -> Unreadable:
    return Unreadable(f"it holds more than {MAX_VALUES:,} values")


class _Copier:
    """Writes out aliases and merges, and stops where they pass a limit."""

    def __init__(self, typed: bool) -> None:
        self.typed, self.values, self.characters = typed, 0, 0

    def copy(self, value: Any, depth: int = 0) -> Any:
        self.values += 1
        if self.values > MAX_VALUES:
            raise _too_many()
        if depth > limits.MAX_NESTING:
            raise too_deep()
        if isinstance(value, list):
            return [self.copy(item, depth + 1) for item in value]
        if isinstance(value, dict):
            copied = {self._counted(name): self.copy(item, depth + 1) for name, item in value.items()}
            return copied.pop("<<") | copied if isinstance(copied.get("<<"), dict) else copied
        if isinstance(value, str):
            return scalar(self._counted(value)) if self.typed else self._counted(value)
        return value

    def _counted(self, text: str) -> str:
        self.characters += len(text)
        if self.characters > limits.MAX_DOCUMENT_BYTES:
            raise Unreadable(f"its aliases make it larger than {limits.MAX_DOCUMENT_BYTES:,} bytes")
        return text


def with_numbered_blocks(value: Any) -> Any:
    """Gives each setting in a list of blocks a name of its own, by which a secret among them is known."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        return {name: with_numbered_blocks(item) for name, item in value.items()}
    return value
