"""All that is known of each training framework, one module each. A subclass of `Framework` here registers itself."""

import pkgutil
from functools import cache
from importlib import import_module

from trainreport.frameworks.base.framework import Framework

HOME_MADE = Framework()


@cache
def frameworks() -> list[Framework]:
    """Those that others build on come last: TAO writes Keras's files too."""
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return [kind() for kind in sorted(Framework.registered, key=lambda kind: (kind.generality, kind.name))]


@cache
def framework_of(name: str | None) -> Framework:
    """By a value of `Run.framework`. A family with no class of its own, such as "tao/ssd", is as its framework."""
    named = {one.name: one for one in frameworks()}
    return named.get(name or "") or named.get((name or "").partition("/")[0], HOME_MADE)
