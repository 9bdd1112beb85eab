"""The registry of console dialects. Every module of this package that has a `DIALECTS` list is in it."""

import pkgutil
import re
from functools import cache
from importlib import import_module

from trainreport.parsing.dialect import Dialect


@cache
def registry() -> list[type[Dialect]]:
    """Those that are `final` come first, since they may build on another: TAO prints Keras's bars."""
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    dialects = [dialect for module in modules for dialect in getattr(module, "DIALECTS", ())]
    return sorted(dialects, key=lambda dialect: not dialect.final)


def detect(sample: str, known: list[type[Dialect]]) -> list[type[Dialect]]:
    """The dialects to use, given some more rows and those chosen from the rows before."""
    chosen = []
    for dialect in registry():
        if dialect in known or re.search(dialect.signature, sample, re.MULTILINE):
            chosen.append(dialect)
            if dialect.final:
                break
    return chosen
