"""The condition of `where`. It is written like Python, and only its syntax tree is walked: no code is ever run."""

import ast
import math
import operator
import re
from collections.abc import Callable
from typing import Any

Value = str | float | bool | None

_LONGEST = 2000
_ORDERS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_ALLOWED = (
    *(ast.Expression, ast.Load, ast.Name, ast.Attribute, ast.Constant, ast.List, ast.Tuple),
    *(ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub, ast.BinOp, *_ARITHMETIC),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.In, ast.NotIn, *_ORDERS),
)
_WORDS: dict[str, Value] = {"true": True, "false": False, "none": None, "null": None}
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
_QUOTED = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|`([^`]+)`""")


def typed(text: str) -> Value:
    """An hparam's text as what it stands for.

    >>> [typed(text) for text in ("1e-3", "32", "True", "None", "adam", "2024_01")]
    [0.001, 32, True, None, 'adam', '2024_01']
    """
    if len(text) < 100 and _NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    return _WORDS.get(text.lower(), text)


class Condition:
    """Raises ValueError for text that is no condition.

    >>> Condition("`top-k` * 2 > 5 and model.kind in ['a', 'b']").holds({"top-k": 3, "model.kind": "b"}.get)
    True
    """

    def __init__(self, text: str) -> None:
        self._backticked: dict[str, str] = {}
        if len(text) > _LONGEST:
            raise ValueError(f"is longer than {_LONGEST:,} characters")
        try:
            self._tree = ast.parse(_QUOTED.sub(self._stand_in, text).replace("\xa0", " ").strip(), mode="eval")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            advice = "Compare with ==, quote text, and put an odd name in `backticks`"
            raise ValueError(f"'{text}' is not a condition. {advice}") from None
        if not all(isinstance(node, _ALLOWED) for node in ast.walk(self._tree)):
            raise ValueError(f"'{text}' may hold only names, values, + - * /, comparisons, in, and, or and not")
        self.names: list[str] = []
        try:
            self.holds(self.names.append)
        except RecursionError:
            raise ValueError("is nested too deeply") from None

    def holds(self, value_of: Callable[[str], Value]) -> bool:
        """`value_of` gives None for what a run lacks, which is neither less nor more than anything."""
        return bool(self._value(self._tree.body, value_of))

    def _stand_in(self, match: re.Match[str]) -> str:
        if match[1]:
            return match[1]
        self._backticked[name := f"_backticked_{len(self._backticked)}"] = match[2]
        return name

    def _value(self, node: ast.expr, value_of: Callable[[str], Value]) -> Any:
        if isinstance(node, ast.Constant):
            return typed(node.value) if isinstance(node.value, str) else node.value
        if isinstance(node, ast.Name | ast.Attribute):
            name = ast.unparse(node)
            return _WORDS[name] if name in _WORDS else value_of(self._backticked.get(name, name))
        parts = [self._value(one, value_of) for one in ast.iter_child_nodes(node) if isinstance(one, ast.expr)]
        if isinstance(node, ast.BoolOp):
            return all(parts) if isinstance(node.op, ast.And) else any(parts)
        if isinstance(node, ast.Compare):
            return all(map(_compared, node.ops, parts, parts[1:]))
        if isinstance(node, ast.UnaryOp):
            return not parts[0] if isinstance(node.op, ast.Not) else _worked_out(ast.Sub(), 0, parts[0])
        return _worked_out(node.op, *parts) if isinstance(node, ast.BinOp) else parts


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def _worked_out(sign: ast.operator, left: Any, right: Any) -> float | None:
    try:
        return _ARITHMETIC[type(sign)](float(left), float(right)) if _is_number(left) and _is_number(right) else None
    except ArithmeticError:
        return None


def _compared(sign: ast.cmpop, left: Any, right: Any) -> bool:
    if isinstance(sign, ast.In | ast.NotIn):
        found = any(_equal(left, one) for one in right) if isinstance(right, list) else str(left) in str(right or "")
        return found == isinstance(sign, ast.In)
    if isinstance(sign, ast.Eq | ast.NotEq):
        return _equal(left, right) == isinstance(sign, ast.Eq)
    if _equal(left, right) and left is not None:
        return isinstance(sign, ast.LtE | ast.GtE)
    alike = (_is_number(left) and _is_number(right)) or (isinstance(left, str) and isinstance(right, str))
    return alike and bool(_ORDERS[type(sign)](left, right))


def _equal(left: Any, right: Any) -> bool:
    """An event file keeps 0.003 as a 32-bit float."""
    if _is_number(left) and _is_number(right) and max(abs(left), abs(right)) < 1e7:
        return math.isclose(left, right, rel_tol=6e-8)
    return bool(left == right)
