"""How a question about a run is answered: by the first of a list of named rules, which leaves a record of why."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from trainreport.tables.record import Record

T = TypeVar("T")


@dataclass
class Decision(Record):
    question: str  # "files", "split", "first epoch", "restart", "status", "main metric" or "checkpoint".
    rule: str  # The name of the rule that answered.
    reason: str  # What the rule saw, in words for the user.
    subject: str = ""  # The file or tags that it is about, if not the whole run.


class Answer(NamedTuple, Generic[T]):
    """What a rule returns where it applies. Elsewhere it returns None."""

    value: T
    reason: str
    rule: str = ""  # Filled in by `first_answer`.

    def decision(self, question: str, subject: str = "") -> Decision:
        return Decision(question, self.rule, self.reason, subject)


def first_answer(rules: Iterable[Callable[..., Answer[T] | None]], *evidence: object) -> Answer[T]:
    """The last rule of a list must always answer.

    >>> def is_even(number): return Answer(True, "2 divides it") if number % 2 == 0 else None
    >>> def otherwise_odd(number): return Answer(False, "2 does not divide it")
    >>> first_answer([is_even, otherwise_odd], 3)
    Answer(value=False, reason='2 does not divide it', rule='otherwise odd')
    """
    for rule in rules:
        if (answer := rule(*evidence)) is not None:
            return Answer(answer.value, answer.reason, rule_name(rule))
    raise LookupError("no rule answered")


def rule_name(rule: Callable) -> str:
    return rule.__name__.strip("_").replace("_s_", "'s ").replace("_", " ")
