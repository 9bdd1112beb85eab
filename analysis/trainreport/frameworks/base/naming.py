"""What the numbers in a checkpoint's name mean: by the user's patterns, a framework's schemes, or its words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from trainreport.config.checkpoints import name_pattern
from trainreport.frameworks import framework_of, frameworks
from trainreport.frameworks.base.schemes import ALWAYS, USUALLY, Naming, Scheme

MAX_NAME = 255  # No file system allows more; a log may hold anything.

_SEPARATOR = r"(?<!fold)(?<!seed)(?<!rank)[-_]"  # Before a number that may say how far training had got.
_STEP_WORD = r"(?:steps?|iter(?:ation)?s?|updates?)"
_EPOCH_WORD = r"(?i)(?<![a-z])ep(?:och)?[-_=]?"
# Names that say in words what they count, or that say nothing. The first that matches wins.
_PLAIN_SCHEMES = [
    Scheme(ALWAYS, pattern)
    for pattern in (
        rf"{_EPOCH_WORD}(?P<epoch>#)[-_.]+{_STEP_WORD}[-_=]?(?P<step>#)",
        rf"(?i)(?<![a-z]){_STEP_WORD}[-_=]?(?P<step>#)(?![km]\b|[km]_)",
        rf"{_EPOCH_WORD}(?P<during>#)[-_.]+batch",
        rf"{_EPOCH_WORD}(?P<epoch>#)",
        rf"(?i)(?<![\d.])(?P<step>#)[-_]?{_STEP_WORD}(?![a-z])",
        r"^(?P<number>1[4-9]\d{8})$",  # An export that is named by its Unix time.
        r"^(?:[^.]+(?:\.ckpt)?-)?(?P<passed>#)$",  # model.ckpt-500, checkpoint-500 or just 500.
        rf"(?i)(?:^|{_SEPARATOR}|model|checkpoint|ckpt)(?P<number>#)(?:\.[a-z]\w*)*$",
        r"^(?P<number>#)_(?:net_\w+|[GD])\.pth$",  # pix2pix and its descendants.
    )
]


def read_name(name: str, framework: str | None = None, patterns: Sequence[str] = ()) -> Naming:
    """The meaning of a file or folder name, given the framework of its run, if known, and the user's patterns.

    >>> read_name("checkpoint-3.pth.tar").epoch, read_name("epoch_3.pth").epoch, read_name("epoch_3.pth", "mmcv").epoch
    (4, None, 3)
    """
    if len(name) <= MAX_NAME:
        return _first_naming(name, framework, tuple(patterns))
    return Naming()


@lru_cache(maxsize=16384)
def _first_naming(name: str, framework: str | None, patterns: tuple[str, ...]) -> Naming:
    own = (Scheme(ALWAYS, name_pattern(pattern).pattern, writer="checkpoint_pattern") for pattern in patterns)
    for scheme in (*own, *_schemes_for(framework)):
        if match := _compiled(scheme.pattern).search(name):
            return _naming(scheme, match)
    return Naming()


def role_of_name(name: str) -> str | None:
    """Whether a name says "best", "last" or "final"."""
    match = re.search(r"(?i)(?<![a-z])(?:(best)|(last|latest)|(final))(?:model)?(?![a-z])", name)
    return ("best", "last", "final")[match.lastindex - 1] if match and match.lastindex else None


def _naming(scheme: Scheme, match: re.Match[str]) -> Naming:
    found = {kind: int(digits) for kind, digits in match.groupdict().items()}
    kind = min(found, key=lambda kind: kind == "step")
    number = found[kind]
    below, above = max(number - 1, 0), number + 1
    bounds = {"during0": (number, above), "during1": (below, number), "during": (below, above), "epoch": (below, above)}
    return Naming(
        scheme,
        kind,
        number,
        match.string[: min(match.start(group) for group in found)],
        step=found.get("step", {"passed": number, "step0": number + 1}.get(kind)),
        epoch={"done": number, "epoch0": number + 1}.get(kind),
        bounds=bounds.get(kind),
    )


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> re.Pattern[str]:
    whole_number = r"\d{1,15}(?!\d)"  # Longer ones would not fit the step column.
    return re.compile(pattern.replace("#", whole_number), re.ASCII)


@lru_cache
def _schemes_for(name: str | None) -> list[Scheme]:
    """The run's own framework comes first."""
    own = framework_of(name)
    schemes = [
        replace(scheme, writer=scheme.writer or framework.title)
        for framework in (own, *frameworks())
        for scheme in framework.checkpoint_names
        if framework is own or scheme.applies == ALWAYS or (scheme.applies == USUALLY and not name)
    ]
    return schemes + _PLAIN_SCHEMES
