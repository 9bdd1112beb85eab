"""Which dialects a console log is in."""

import re
from functools import cache

from trainreport.frameworks import frameworks
from trainreport.parsing.dialect import Dialect, Signature
from trainreport.readers.console.aligned import Boxes, Columns
from trainreport.readers.console.summaries import CocoScores, History


@cache
def _dialects() -> list[type[Dialect]]:
    """Those that are `final` come first, since they may build on another: TAO prints Keras's bars."""
    declared = dict.fromkeys(dialect for framework in frameworks() for dialect in framework.dialects)
    return sorted([Columns, Boxes, *declared, CocoScores, History], key=lambda dialect: not dialect.final)


@cache
def _compiled(signature: Signature) -> list[re.Pattern[str]]:
    patterns = (signature,) if isinstance(signature, str) else signature
    return [re.compile(pattern, re.MULTILINE) for pattern in patterns]


def detect(sample: str, known: list[type[Dialect]]) -> list[type[Dialect]]:
    """The dialects to use, given some more rows and those chosen from the rows before."""
    chosen = []
    for dialect in _dialects():
        if dialect in known or any(pattern.search(sample) for pattern in _compiled(dialect.signature)):
            chosen.append(dialect)
            if dialect.final:
                break
    return chosen
