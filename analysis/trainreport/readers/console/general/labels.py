"""What the text between two numbers says about the second: its name, and whether that is a counter's."""

import re
from dataclasses import dataclass
from functools import lru_cache

from trainreport.tables import names

_SPLITS = {
    **names.SPLIT_WORDS,
    **dict.fromkeys(("validating", "evaluating", "evaluate", "validated", "vali", "va", "tel"), "val"),
    **dict.fromkeys(("learn", "trl"), "train"),
}
_SHORT_SPLITS = {"v": "val", "vl": "val", "cv": "val", "te": "test", "ts": "test"}
_FOREIGN = {
    "训练次数": "step", "迭代次数": "step", "迭代": "step", "批次": "batch", "轮次": "epoch", "轮": "epoch",
    "步": "step", "训练": "train", "验证": "val", "测试": "test", "损失": "loss", "准确率": "accuracy",
    "正确率": "accuracy", "精度": "accuracy", "学习率": "lr",
    "エポック": "epoch", "損失": "loss", "検証": "val", "에폭": "epoch", "에포크": "epoch", "손실": "loss",
    "정확도": "accuracy", "검증": "val", "эпоха": "epoch", "эпизод": "episode", "итерация": "step", "потери": "loss",
    "точность": "accuracy", "награда": "reward", "época": "epoch", "époque": "epoch", "pérdida": "loss",
    "precisión": "accuracy", "acurácia": "accuracy", "validación": "val", "validação": "val",
}  # fmt: skip
_FOREIGN_WORD = re.compile("|".join(_FOREIGN), re.IGNORECASE)
# A split padded to the width of "Train ", "Training " or "Validation ", so that two lines align.
_PADDED_SPLIT = re.compile(r"(?i)\b(?:(?:val|dev)   |(?:test|eval)  |testing  |training   |train      )$")
_GLUED_SPLIT = re.compile(r"(?i)(train|val|valid|test|dev|eval|v)(?:loss|acc|err)")

# Counters that hold others, by the unit that they count.
OUTER = {
    **dict.fromkeys(("epoch", "epochs", "ep", "epo", "epc", "eph", "epoche", "epoca", "e", "pass"), "epoch"),
    **dict.fromkeys(("episode", "episodes", "epi"), "episode"),
    **dict.fromkeys(("round", "rounds"), "round"),
    "generation": "generation",
}
# Counters of steps. Where a row has several, the highest is the one least likely to start again with each epoch.
INNER = {
    **dict.fromkeys(("s", "i", "b", "idx", "ite"), 1),
    **dict.fromkeys(("batch", "batches", "minibatch", "batchid"), 2),
    **dict.fromkeys(("steps", "iters", "iterations", "frames", "timesteps"), 3),
    **dict.fromkeys(("step", "iter", "iteration", "it", "itr", "timestep", "update"), 4),
    **dict.fromkeys(("updates", "gstep", "globalstep"), 5),
}
_PARTS = ("fold", "trial", "run", "seed")
_ITEMS = ("class", "client", "task", "layer", "head", "label", "agent", "category")
_AFTER_COUNTER = ("num", "no", "number", "idx", "id", "index", "count", "n", "nr", "cnt", "end")
_NOT_COUNTING = {"per", "best", "max", "every", "warmup", "patience", "skipped", "nan", "remaining", "avg", "last"}
_PREPOSITIONS = {"at", "after", "for", "in", "on", "of"}
_PROSE = _PREPOSITIONS | {"to", "from", "than", "by", "with", "and", "the", "a", "be", "over", "took", "or", "as"}

_WRAPPER = re.compile(r"(?:(?:tf\.)?[Tt]ensor|array|Array|(?:np|numpy)\.(?:float|int)\d\d|Variable)\([\[ ]{0,3}$")
_VERB = re.compile(r" (?:is|was|of|are|equals)$")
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
    text = _WRAPPER.sub("", gap[offset:])
    head = text.rstrip(" \t'\"[(:=>#~-*$→")
    tail = text[len(head) :]
    head, verbs = _VERB.subn("", head)
    suffix = _BRACKETED_END.search(head)
    stem = head[: suffix.start()] if suffix else head
    start = max((match.end() for match in _DELIMITER.finditer(stem)), default=0)
    start = _LEADING.match(stem, start).end()  # type: ignore[union-attr]
    if padded := _PADDED_SPLIT.search(stem, 0, start):
        start = padded.start()
    end = len(head.rstrip("."))
    if suffix and start >= len(stem):  # The whole name is in brackets: "[loss] 0.3".
        start, end = len(head) - len(suffix[0].lstrip()) + 1, len(head) - 1
    if not re.search(r"[^\W\d_]", head[start:end]):
        start = end = len(head)
    bracket = next((sign for sign in reversed(tail) if sign in "[("), "")
    context = " ".join(re.findall(r"[^\W\d_][\w/-]*", head[:start]))
    explicit = bool(verbs) or ":" in tail or "=" in tail
    return Gap(offset + start, offset + end, explicit, bracket, context, bool(_ECHO.search(head[:start])))


def _english(text: str) -> str:
    if text.isascii():
        return text
    return _FOREIGN_WORD.sub(lambda word: f" {_FOREIGN.get(word[0].lower(), word[0])} ", text).strip()


@lru_cache(maxsize=16384)
def split_in(text: str) -> str | None:
    """The split that some words name; the last, if they name several.

    >>> split_in("Validating"), split_in("v_loss"), split_in("testacc"), split_in("interval")
    ('val', 'val', 'test', None)
    """
    words = names.words(_english(text))
    # A "test set evaluation" is of the test set.
    named = [_SPLITS[word] for word in words if word in _SPLITS and not ("test" in words and "evaluat" in word)]
    if named:
        return named[-1]
    if glued := _GLUED_SPLIT.match(text):
        return (_SPLITS | _SHORT_SPLITS)[glued[1].lower()]
    if len(words) > 1 and names.role_of(words[0]) in ("loss", "error", "score"):
        return {"te": "test", "ts": "test", "vl": "val"}.get(words[1])  # "loss_te"
    return _SHORT_SPLITS.get(words[0]) if len(words) > 1 and not words[1].isdigit() else None


def is_split_word(text: str) -> bool:
    return re.sub(r"^(?:current|avg|mean) | set$", "", text.lower()) in _SPLITS


def metric_of(tag: str) -> str:
    """The tag less its split, where it is spelt in a way that only console logs use; else empty.

    >>> metric_of("v_loss"), metric_of("vloss"), metric_of("trl"), metric_of("val_loss")
    ('loss', 'loss', 'loss', '')
    """
    if tag in ("trl", "tel"):
        return "loss"
    if (english := _english(tag)) != tag:
        return " ".join(word for word in names.words(english) if word.isascii() and word not in _SPLITS)
    if names.split_and_metric(tag)[0] or not split_in(tag):
        return ""
    if glued := _GLUED_SPLIT.match(tag):
        return tag[glued.end(1) :]
    first, *rest = names.words(tag)
    if split_in(f"{first} x"):
        return tag[len(first) :].lstrip(" _-/.")
    return " ".join([first, *rest[1:]]) if rest and rest[0] in _SHORT_SPLITS else ""


@lru_cache(maxsize=16384)
def role_of(tag: str) -> str:
    """As `names.role_of`. A name that is only a split, as in "train: 0.3", is taken for a loss."""
    return "loss" if is_split_word(tag) else names.role_of((metric_of(tag) or tag).replace("²", "2"))


def is_quality(tag: str) -> bool:
    """Whether a name measures how good the model is."""
    return role_of(tag) in ("loss", "error", "score")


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
    words = [word for word in names.words(_english(label)) if word not in _SPLITS]
    while len(words) > 1 and words[-1] in _AFTER_COUNTER:
        words.pop()
    if not words or re.search(r"\w/\w", label) or _NOT_COUNTING.intersection(words):
        return None
    word, subject = words[-1], ""
    if len(word) == 1 and len(words) > 1:
        return None
    if phrase := re.match(r"(.+) (?:at|after|for|in|on|of|@) ", label):
        subject = phrase[1] if role_of(phrase[1]) != "other" else ""
    elif " " in label and is_quality(label.rpartition(" ")[0]) and not is_split_word(label.rpartition(" ")[0]):
        subject = label.rpartition(" ")[0]  # "Val Acc Epoch 3 = 91.5"
    if not subject and len(words) > 1 and names.role_of(" ".join(words[:-1])) not in ("other", "counter"):
        return None  # "loss_epoch"
    if word in OUTER:
        return Counter("epoch", word, len(word) > 1, subject)
    if word in INNER:
        return Counter("step", word, INNER[word] + 3 * bool({"global", "total"}.intersection(words)), subject)
    return Counter("part", word) if word in _PARTS else Counter("item", word) if word in _ITEMS else None


def may_be_fractional(label: str) -> bool:
    """Whether a counter's name is that of epochs done, and not of a mean over the epoch.

    >>> may_be_fractional("Train Epoch"), may_be_fractional("train/epoch"), may_be_fractional("kl_epoch")
    (True, False, False)
    """
    return bool(re.search(r"(?i)(?:^| )(?:(?:cur|current|train)_)?(?:epoch|episode)$", _english(label))) and (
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
