"""What a tag's name says: its split, the metric that it measures, and which way is better."""

import re
from functools import lru_cache

from trainreport.tables.vocabulary import (
    FOREIGN_WORDS,
    INCIDENTAL,
    LOGGED_SPLIT_WORDS,
    QUALIFIER,
    QUALITIES,
    ROLES,
    SPLIT_INITIALS,
)

_WORD = re.compile(
    r"(?<![A-Za-z])(?:[Tt]rain|[Vv]al(?:id)?|[Tt]est)(?=loss|acc)"  # "valloss" is two words.
    r"|m?A[PR](?:max|[sml](?![a-z]))?(?![A-Z](?![a-z]))|m?IoU|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+"
)
_FOREIGN_WORD = re.compile("|".join(FOREIGN_WORDS), re.IGNORECASE)
_GLUED_SPLIT = re.compile(r"(?i)(train|val|valid|test|dev|eval|v)(?=loss|acc|err)")
_SEPARATORS = " _-/.:"


LAUNCH_MARK = re.compile(
    r"version_\d+|[A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d"
    r"|(?<!\d)(?:\d{4}-\d\d-\d\d[-_T /]\d\d[-_:]?\d\d(?:[-_:]?\d\d)?|\d{8}[-_T]\d\d(?:[-_:]?\d\d){1,2}"
    r"|\d{4}(?:\d\d)?[-_]\d{6}|1\d{9}(?:\.\d+)?)(?!\d)"
)
"""What programs put in a path to tell one launch from the next: Lightning's version, a date and time, a Unix time."""

_DIRECTIONS = {"loss": "lower", "error": "lower", "score": "higher"}


@lru_cache(maxsize=16384)
def words(name: str) -> tuple[str, ...]:
    """The lower-case words and numbers of a name.

    >>> words("metrics/mAP50(B)"), words("ValLoss")
    (('metrics', 'map', '50', 'b'), ('val', 'loss'))
    """
    return tuple(map(str.lower, _WORD.findall(name)))


def english(text: str) -> str:
    """With the words for counters, splits and metrics translated."""
    if text.isascii():
        return text
    return _FOREIGN_WORD.sub(lambda word: f" {FOREIGN_WORDS.get(word[0].lower(), word[0])} ", text).strip()


@lru_cache(maxsize=65536)
def split_and_metric(tag: str) -> tuple[str | None, str]:
    """The split that a tag names, and the tag without it.

    >>> [split_and_metric(tag) for tag in ("val_loss", "Loss/train", "Valid Loss", "lr")]
    [('val', 'loss'), ('train', 'Loss'), ('val', 'Loss'), (None, 'lr')]
    >>> [split_and_metric(tag) for tag in ("v_loss", "train/val_loss", "val/IoU/train", "v_num", "valid_1's auc")]
    [('val', 'loss'), ('val', 'loss'), ('val', 'IoU/train'), (None, 'v_num'), ('val', 'auc')]
    >>> split_and_metric("train_eval/mIoU"), split_and_metric("ppo/val/error")
    (('train', 'mIoU'), (None, 'ppo/val/error'))
    """
    if (translated := english(tag)) != tag:
        tag = " ".join(word for word in words(translated) if word.isascii())
    if tag in ("trl", "tel"):
        return LOGGED_SPLIT_WORDS[tag], "loss"
    if tag.startswith("ppo/val/"):  # TRL's value function.
        return None, tag
    found = list(_WORD.finditer(tag))
    if not (named := [word for word in found if word[0].lower() in LOGGED_SPLIT_WORDS]):
        return _abbreviated(tag, found)
    if evaluated := re.match(r"(?i)train(?:ing)?[_ -]eval(?:uation)?/(.+)", tag):  # The training set, evaluated.
        return "train", evaluated[1]
    # In "train/val_loss" the first word only names a section. A last word may be a class that is called "train".
    word = next((word for word in reversed(named) if word is not found[-1]), named[0])
    before = "" if word is not named[0] is found[0] and found[1] is word else tag[: word.start()]
    after = tag[word.end() :]
    if before.endswith(("(", "[")) and after.startswith((")", "]")):
        before, after = before[:-1], after[1:]
    after = re.sub(r"^(?:_\d+)?(?:'s)?(?![^\W_])", "", after)  # "valid_1's rmse", "validation_0-logloss"
    return LOGGED_SPLIT_WORDS[word[0].lower()], (before + after.lstrip(_SEPARATORS)).strip(_SEPARATORS) or tag


def _abbreviated(tag: str, found: list[re.Match[str]]) -> tuple[str | None, str]:
    """For "vloss", "v_loss" and "loss_te"."""
    if glued := _GLUED_SPLIT.match(tag):
        return (LOGGED_SPLIT_WORDS | SPLIT_INITIALS)[glued[1].lower()], tag[glued.end() :]
    if len(found) > 1:
        first, last = found[0], found[-1]
        if first[0].lower() in SPLIT_INITIALS and is_quality(rest := tag[found[1].start() :]):
            return SPLIT_INITIALS[first[0].lower()], rest
        if len(last[0]) > 1 and last[0].lower() in SPLIT_INITIALS and is_quality(rest := tag[: found[-2].end()]):
            return SPLIT_INITIALS[last[0].lower()], rest
    return None, tag


@lru_cache(maxsize=16384)
def split_in(text: str) -> str | None:
    """The split that a phrase names; the last, if it names several.

    >>> split_in("Validating"), split_in("v_loss"), split_in("testacc"), split_in("interval")
    ('val', 'val', 'test', None)
    """
    said = words(english(text))
    # A "test set evaluation" is of the test set.
    named = [word for word in said if word in LOGGED_SPLIT_WORDS and not ("test" in said and "evaluat" in word)]
    return LOGGED_SPLIT_WORDS[named[-1]] if named else split_and_metric(text)[0]


@lru_cache(maxsize=16384)
def is_split_word(text: str) -> bool:
    return re.sub(r"^(?:current|avg|mean) | set$", "", text.lower()) in LOGGED_SPLIT_WORDS


@lru_cache(maxsize=65536)
def metric_key(metric: str) -> str:
    """One spelling for the names of a metric, for matching it across splits, files and runs.

    >>> metric_key("Accuracy") == metric_key("acc") == metric_key("epoch_accuracy")
    True
    """
    spelt = " ".join(words(metric)).replace("accuracy", "acc").replace("learning rate", "lr").split()
    kept = [word for word in spelt if word not in ("epoch", "step", "batch")]
    return " ".join(kept or spelt) or metric


@lru_cache(maxsize=65536)
def role_of(metric: str) -> str:
    """One of counter, lr, norm, speed, resource, loss, error, score and other.

    >>> [role_of(name) for name in ("box_loss", "loss scale", "mAP50", "grad_norm", "lr-Adam", "epoch")]
    ['loss', 'other', 'score', 'norm', 'lr', 'counter']
    >>> [role_of(name) for name in ("loss1/top-1", "losses/entropy", "timing/reward", "lambda_l1")]
    ['score', 'loss', 'resource', 'other']
    """
    text = QUALIFIER.sub("", " ".join(words(english(metric).replace("²", "2"))))
    if text.startswith("neg ") and text.endswith(("error", "log loss")):
        return "score"  # scikit-learn negates errors, so that higher is better.
    role = next((role for role, pattern in ROLES.items() if pattern.search(text)), "other")
    # The last part of a tag says what it measures, and the parts before it only where that was taken.
    if (
        role == "loss"
        and "/" in metric
        and not _is_term(metric)
        and (last := role_of(metric.rpartition("/")[2])) == "score"
    ):
        return last
    return role


def _is_term(metric: str) -> bool:
    """Whether it is a term of a loss that is named after the score that it stands for, such as "loss/dice"."""
    return bool(re.search(r"(?i)(?:^|/)loss(?:es)?/(?!.*(?:acc|top|reward|f1|auc|psnr))", metric))


@lru_cache(maxsize=65536)
def is_quality(metric: str) -> bool:
    """Whether a name measures how good the model is."""
    return role_of(metric) in QUALITIES


def direction_of(metric: str) -> str | None:
    """Whether "lower" or "higher" is better; None where the name does not say."""
    return _DIRECTIONS.get(role_of(metric))


@lru_cache(maxsize=65536)
def is_incidental(setting: str) -> bool:
    """Whether an hparam only says where or when a job ran, so that it differs between launches of one experiment.

    >>> [is_incidental(name) for name in ("output_dir", "run_name", "model_name", "data_dir", "lr")]
    [True, True, False, False, False]
    """
    return bool(INCIDENTAL.search(" ".join(words(setting))))


def natural_key(name: str) -> tuple[tuple[int, str], ...]:
    """Sorts "layer2" before "layer10"."""
    parts = re.split(r"([0-9]+)", name)
    return tuple((len(part.lstrip("0")), part.lstrip("0")) if at % 2 else (0, part) for at, part in enumerate(parts))


def is_reward(metric: str) -> bool:
    return role_of(metric) == "score" and not {"reward", "rewards", "rew", "return", "returns"}.isdisjoint(
        words(metric)
    )
