"""Patterns that are tried only on text that holds their cue.

Python tries a pattern at every character unless it opens with a literal, which few of ours do. Looking first for a
piece that every match holds is ten to a hundred times quicker, and most rows lack it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property


class Cued:
    r"""A pattern, and a quicker one in lower case that is found in the lower-cased text wherever the first is.

    >>> seed = Cued("seed", r"(?i)\bseed (\d+)")
    >>> seed.search("Seed 7")[1], seed.search("step 7")
    ('7', None)
    """

    def __init__(self, cue: str, pattern: str) -> None:
        self.cue = re.compile(cue).search
        self._source = pattern

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled when its cue is first met."""
        return re.compile(self._source)

    def search(self, text: str) -> re.Match[str] | None:
        return self.pattern.search(text) if self.cue(text.lower()) else None


def matches(alternatives: Sequence[Cued], text: str) -> Iterator[re.Match[str]]:
    """As `finditer` of the patterns joined by `|`. None of them may match an empty text.

    >>> [match[0] for match in matches([Cued("b", "bc"), Cued("b", "ab|b"), Cued("x", "x")], "abc bc")]
    ['ab', 'bc']
    """
    lowered = text.lower()
    ahead = [match for one in alternatives if one.cue(lowered) and (match := one.pattern.search(text))]
    while ahead:
        first = min(ahead, key=re.Match.start)
        yield first
        end = first.end()
        ahead = [later for one in ahead if (later := one if one.start() >= end else one.re.search(text, end))]
