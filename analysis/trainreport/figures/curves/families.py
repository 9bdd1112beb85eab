"""Families of metrics that belong on one chart, such as per-class AP and per-layer norms."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from trainreport.tables.names import role_of

# The fewest members, by role. A few losses differ in scale and meaning, so they keep their own charts.
_FEWEST = {"score": 3, "norm": 3, "lr": 2, "error": 5, "loss": 9}
_FEWEST_NUMBERED = 4
_LONGEST_NAME = 300
_SEPARATOR = re.compile(r"[/_\-. :]")
_COCO = re.compile(r"(.*A[PR])(?:[sml]|(?:max)?\d+)")  # AP50, APs and ARmax10 have no separator.
_NUMBER = re.compile(r"\d+")


def find_families(metrics: Sequence[str]) -> list[list[str]]:
    """The sets of names that measure one thing for different classes or layers, each in the order given.

    >>> find_families(["mAP", "AP/car", "AP/bus", "AP/traffic light", "loss", "box_loss", "lr"])
    [['AP/car', 'AP/bus', 'AP/traffic light']]
    """
    options = {metric: _patterns(metric) for metric in metrics if len(metric) <= _LONGEST_NAME}
    sizes = Counter(pattern for patterns in options.values() for pattern in patterns)
    families = defaultdict(list)
    for metric, patterns in options.items():
        if patterns:
            families[max(patterns, key=sizes.__getitem__)].append(metric)
    return [members for (_, fewest), members in families.items() if len(members) >= fewest]


def _patterns(metric: str) -> list[tuple[str, int]]:
    """The ways to read a name as a measure and a member, each with the fewest members that make it a family."""
    role = role_of(metric)
    patterns = []
    if role in _FEWEST:
        cuts = [match.start() for match in _SEPARATOR.finditer(metric)]
        heads = (f"{metric[: at + 1]}*" for at in cuts if _names_member(metric[:at], metric[at:], role))
        tails = (f"*{metric[at:]}" for at in reversed(cuts) if _names_member(metric[at:], metric[:at], role))
        for pattern in filter(None, (next(heads, None), next(tails, None))):
            by_class = role == "score" and pattern.endswith("/*")
            patterns.append((pattern, 2 if by_class else _FEWEST[role]))
    if coco := _COCO.fullmatch(metric):
        patterns.append((f"{coco[1]}*", _FEWEST["score"]))
    if _NUMBER.search(metric):
        patterns.append((_NUMBER.sub("#", metric), _FEWEST_NUMBERED))
    return patterns


def _names_member(measure: str, member: str, role: str) -> bool:
    # A layer may be called "layer_norm", so a slash alone can set a norm apart from its layer.
    set_apart = role == "norm" and "/" in (measure[:1], member[:1])
    return role_of(measure) == role and (set_apart or role_of(member) != role)
