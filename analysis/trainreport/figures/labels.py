"""Long names, shortened where they agree."""

import re
from collections.abc import Sequence

_ELLIPSIS = "…"


def shortened(names: Sequence[str], limit: int = 32) -> list[str]:
    """The names, still distinct. If any is longer than `limit`, the words that all begin or end with are cut.

    >>> shortened(["sweeps/resnet50/lr0.1/version_0", "sweeps/resnet50/lr0.03/version_0"], 20)
    ['…lr0.1…', '…lr0.03…']
    >>> shortened(["trainer__plans__3d/fold_0", "trainer__plans__3d/fold_1"], 20)
    ['…fold_0', '…fold_1']
    """
    if all(len(name) <= limit for name in names):
        return list(names)
    start, end = _common_ends(names)
    if all(_core(name, start, end).isdecimal() for name in names):  # "…fold_4" says more than "…4".
        start -= len(re.split(r"[\W_]", names[0][:start][:-1])[-1]) + bool(start)
    cores = [_ELLIPSIS * bool(start) + _core(name, start, end) + _ELLIPSIS * bool(end) for name in names]
    for attempt in ([clipped(core, limit) for core in cores], cores):
        if len(set(attempt)) == len(set(names)):
            return attempt
    return list(names)


def differing_parts(names: Sequence[str]) -> tuple[str, list[str]]:
    """What the names share, with a star for the rest, and what each puts in its place.

    >>> differing_parts(["AP/car_3d", "AP/bus_3d"])
    ('AP/*_3d', ['car', 'bus'])
    """
    start, end = _common_ends(names)
    pattern = names[0][:start] + "*" + names[0][len(names[0]) - end :]
    return pattern, [_core(name, start, end) for name in names]


def clipped(name: str, limit: int) -> str:
    """The name without its middle, if it is too long.

    >>> clipped("encoder.layers.11.attention.weight", 20)
    'encoder.…tion.weight'
    """
    if len(name) <= limit:
        return name
    head = limit * 2 // 5
    return name[:head] + _ELLIPSIS + name[head + 1 - limit :]


def _core(name: str, start: int, end: int) -> str:
    return name[start : len(name) - end]


def _common_ends(names: Sequence[str]) -> tuple[int, int]:
    """How many characters of whole words all names begin with, and end with. Each name keeps a word."""
    if len(set(names)) < 2:
        return 0, 0
    start = _common_words(names)
    return start, _common_words([name[start:][::-1] for name in names])


def _common_words(names: Sequence[str]) -> int:
    first, last = min(names), max(names)  # What these two share, all do.
    length = next((at for at, pair in enumerate(zip(first, last, strict=False)) if pair[0] != pair[1]), len(first))
    shared = first[: min(length, max(min(map(len, names)) - 1, 0))]
    # A dot between digits is part of a number, so it ends no word. The AP of COCO's AP50 and APs is a word.
    ends = [match.end() for match in re.finditer(r"[/_\-, :]|(?<!\d)\.|A[PR](?:max)?$", shared)]
    return ends[-1] if ends else 0
