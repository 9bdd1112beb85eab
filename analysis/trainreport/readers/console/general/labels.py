"""What the text between two numbers says about the second: its name, and whether that is a counter's."""

import re
from dataclasses import dataclass
from functools import lru_cache

from trainreport.tables import names
from trainreport.tables.vocabulary import (
    EPOCH_WORDS,
    ITEM_WORDS,
    LOGGED_SPLIT_WORDS,
    QUALITIES,
    STEP_WORDS,
    TRAINING_WORDS,
)

# A split padded to the width of "Train ", "Training " or "Validation ", so that two lines align.
_PADDED_SPLIT = re.compile(r"(?i)\b(?:(?:val|dev)   |(?:test|eval)  |testing  |training   |train      )$")
_LONGEST_PADDED = len("Validation ")

_AFTER_COUNTER = ("num", "no", "number", "idx", "id", "index", "count", "n", "nr", "cnt", "end")
_NOT_COUNTING = {"per", "best", "max", "every", "warmup", "patience", "skipped", "nan", "remaining", "avg", "last"}
_PREPOSITIONS = {"at", "after", "for", "in", "on", "of"}
_PROSE = _PREPOSITIONS | {"to", "from", "than", "by", "with", "and", "the", "a", "be", "over", "took", "or", "as"}

_WRAPPER = re.compile(r"(?:(?:tf\.)?[Tt]ensor|array|Array|(?:np|numpy)\.(?:float|int)\d\d|Variable)\([\[ ]{0,3}$")
_VERB = re.compile(r" (?:is|was|of|are|equals)$")
_LONGEST_VERB = len(" equals")
_BRACKETED_END = re.compile(r" ?(?:\((?:[\w%/@. ,-]|\(\w{1,9}\)){1,16}\)|\[[\w%/]{1,12}\])$")
_DELIMITER = re.compile(
    r"""[,;|:=\t\x01{}\[\]()<>*!"#~+│]|\s\s|(?:^|\s)[-/]\s|--"""
    r"""|(?<![Vv]al)(?<![Aa]vg)(?<![Aa]cc)\.\s|'(?!s )|[^\w\x00-\x7f]"""
)
_LEADING = re.compile(
    r"(?:[\W_]|(?:with|and|the|The|a|has|got|is|s|ms|secs?|seconds|mins?|dB|[MG]i?B|\w{1,9}/(?:s|sec|it|step)) )*"
)
_ECHO = re.compile(r"(?i)\b(?:best|improv|sav(?:ed|ing)|early.?stop|restor|resum|load(?:ed|ing)|wandb:)")


@dataclass(frozen=True)
class Gap:
    start: int  # Of the label within the gap. It is empty if the number has no name.
    end: int
    explicit: bool  # A colon or equals sign follows the label.
    bracket: str  # The bracket that opens just before the number, if any.
    context: str  # The words before the label.
    echo: bool  # They say that the numbers are repeated from earlier: "new best model".


@lru_cache(maxsize=16384)
def read_gap(gap: str) -> Gap:
    """Finds the label at the end of the text before a number.

    >>> gap = read_gap(" | Test set: Average loss = ")
    >>> " | Test set: Average loss = "[gap.start : gap.end], gap.context
    ('Average loss', 'Test set')
    """
    offset = max(len(gap) - 160, 0)
    text = _WRAPPER.sub("", gap[offset:]) if "(" in gap[-4:] else gap[offset:]
    head = text.rstrip(" \t'\"[(:=>#~-*$→")
    tail = text[len(head) :]
    verb = _VERB.search(head, max(len(head) - _LONGEST_VERB, 0))
    head = head[: verb.start()] if verb else head
    suffix = _BRACKETED_END.search(head) if head.endswith((")", "]")) else None
    stem = head[: suffix.start()] if suffix else head
    start = max(map(re.Match.end, _DELIMITER.finditer(stem)), default=0)
    start = _LEADING.match(stem, start).end()  # type: ignore[union-attr]
    if padded := _PADDED_SPLIT.search(stem, max(start - _LONGEST_PADDED, 0), start):
        start = padded.start()
    end = len(head.rstrip("."))
    if suffix and start >= len(stem):  # The whole name is in brackets: "[loss] 0.3".
        start, end = len(head) - len(suffix[0].lstrip()) + 1, len(head) - 1
    if not re.search(r"[^\W\d_]", head[start:end]):
        start = end = len(head)
    bracket = next((sign for sign in reversed(tail) if sign in "[("), "")
    context = " ".join(re.findall(r"[^\W\d_][\w/-]*", head[:start]))
    explicit = bool(verb) or ":" in tail or "=" in tail
    return Gap(offset + start, offset + end, explicit, bracket, context, bool(_ECHO.search(head[:start])))


@lru_cache(maxsize=16384)
def role_of(tag: str) -> str:
    """As `names.role_of`. A name that is only a split, as in "train: 0.3", is taken for a loss."""
    return "loss" if names.is_split_word(tag) else names.role_of(names.split_and_metric(tag)[1])


def is_quality(tag: str) -> bool:
    """Whether a name measures how good the model is."""
    return role_of(tag) in QUALITIES


@dataclass(frozen=True)
class Counter:
    slot: str  # "epoch", "step", "part" or "item".
    word: str
    rank: int = 0
    subject: str = ""  # The name of the number that follows: "Cost" in "Cost after iteration 100: 0.69".


@lru_cache(maxsize=16384)
def counter_in(label: str) -> Counter | None:
    """The counter that a label names.

    >>> counter_in("Eval Epoch num").slot, counter_in("Cost after iteration").subject, counter_in("ms/batch")
    ('epoch', 'Cost', None)
    """
    words = [word for word in names.words(names.english(label)) if word not in LOGGED_SPLIT_WORDS]
    while len(words) > 1 and words[-1] in _AFTER_COUNTER:
        words.pop()
    if not words or re.search(r"\w/\w", label) or _NOT_COUNTING.intersection(words):
        return None
    word, subject = words[-1], ""
    if len(word) == 1 and len(words) > 1:
        return None
    if phrase := re.match(r"(.+) (?:at|after|for|in|on|of|@) ", label):
        subject = phrase[1] if role_of(phrase[1]) != "other" else ""
    elif " " in label and is_quality(label.rpartition(" ")[0]) and not names.is_split_word(label.rpartition(" ")[0]):
        subject = label.rpartition(" ")[0]  # "Val Acc Epoch 3 = 91.5"
    if not subject and len(words) > 1 and names.role_of(" ".join(words[:-1])) not in ("other", "counter"):
        return None  # "loss_epoch"
    if word in EPOCH_WORDS:
        return Counter("epoch", word, len(word) > 1, subject)
    if word in STEP_WORDS:
        return Counter("step", word, STEP_WORDS[word] + 3 * bool({"global", "total"}.intersection(words)), subject)
    return Counter("part", word) if word in TRAINING_WORDS else Counter("item", word) if word in ITEM_WORDS else None


def may_be_fractional(label: str) -> bool:
    """Whether a counter's name is that of epochs done, and not of a mean over the epoch.

    >>> may_be_fractional("Train Epoch"), may_be_fractional("train/epoch"), may_be_fractional("kl_epoch")
    (True, False, False)
    """
    return bool(re.search(r"(?i)(?:^| )(?:(?:cur|current|train)_)?(?:epoch|episode)$", names.english(label))) and (
        (counter := counter_in(label)) is not None and not counter.subject
    )


_NEVER = re.compile(
    r"\b(?:eta|etc|remain\w*|left|best|lowest|highest|improve\w*|[di][en]creased|reducing|patience|counter|v num"
    r"|max (?:val |test )?acc\w*|min (?:val |test )?loss|largest|(?<!loss )so far|did|not|pid|copypaste|data ?loader"
    r"|version|seed|port|line|job|size|params|parameters)\b"
)


@lru_cache(maxsize=16384)
def names_a_metric(label: str, explicit: bool) -> bool:
    """Whether a label could be the name of a curve, rather than a piece of a sentence or an ETA."""
    words = names.words(label)
    if not words or _NEVER.search(" ".join(words)) or (" " in label and words[-1] in _PROSE and not explicit):
        return False
    if label.lower() in _PROSE and not explicit:
        return False
    return label.count(" ") < (10 if explicit and is_quality(label) else 5 if explicit else 4)
