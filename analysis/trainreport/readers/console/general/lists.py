"""Numbers printed together: "MAE/RMSE: 3.1/4.2", "loss, acc = 0.5, 0.8", or a score by class, "Dice [0.9, 0.8]"."""

import re

from trainreport.readers.console.general import labels
from trainreport.readers.console.general.values import VALUE
from trainreport.tables.names import is_split_word

_NAME = r"[A-Za-z][\w@ -]{0,30}"
_NAMES = re.compile(rf"(?<![\w@])({_NAME}(?:, ?{_NAME}){{1,7}})[\])]? ?[:=] ?[\[(]?$")
_BETWEEN_NUMBERS = re.compile(r", {0,9}|\s{1,9}")
_BETWEEN_CLASSES = re.compile(r"\.?\)?(?:, {0,12}| {1,12})(?:[a-z.]{1,12}(?:16|32|64)?\()?")  # "), np.float32("
_LIST_END = re.compile(r"\.?\)? {0,12}\]")
_MAX_CLASSES = 200


def named_numbers(before: str, first: re.Match[str]) -> list[tuple[str, re.Match[str]]]:
    """Pairs the metrics listed before a number with it and those that follow. Empty unless each has its number."""
    if "," not in before:
        return []
    numbers = [first]
    while len(numbers) < 8 and (gap := _BETWEEN_NUMBERS.match(first.string, numbers[-1].end())):
        if not (number := VALUE.match(first.string, gap.end())):
            break
        numbers.append(number)
    if len(numbers) == 1 or not (listed := _NAMES.search(before[-160:])):
        return []
    names = [name.strip() for name in listed[1].split(",")][-len(numbers) :]
    if len(names) < len(numbers) or not all(labels.is_quality(name) for name in names):
        return []
    if len({is_split_word(name) for name in names}) > 1:  # "Train, loss: 0.3 0.4" names one metric.
        return []
    return list(zip(names, numbers, strict=True))


def class_scores(label: str, before: str, first: re.Match[str]) -> list[re.Match[str]]:
    """The numbers of a list in square brackets that follows the name of a score. Empty if there is none."""
    if "[" not in before[-16:] or labels.role_of(label) not in ("score", "error"):
        return []
    numbers = [first]
    while len(numbers) < _MAX_CLASSES and (gap := _BETWEEN_CLASSES.match(first.string, numbers[-1].end())):
        if not (number := VALUE.match(first.string, gap.end())):
            break
        numbers.append(number)
    is_list = len(numbers) > 1 and _LIST_END.match(first.string, numbers[-1].end())
    return numbers if is_list and not any(number["more"] for number in numbers) else []


def slashed(label: str, count: int) -> list[str]:
    """The names that one label gives to several numbers.

    >>> slashed("train/val loss", 2), slashed("MAE/RMSE", 2), slashed("Loss (train/val)", 2), slashed("acc", 2)
    (['train loss', 'val loss'], ['MAE', 'RMSE'], ['Loss (train)', 'Loss (val)'], [])
    """
    match = re.search(r"[\w@-]+(?:[/|][\w@-]+)+", label)
    if not match or len(names := re.split("[/|]", match[0])) != count:
        return []
    return [label[: match.start()] + name + label[match.end() :] for name in names]
