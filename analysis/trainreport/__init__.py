"""Tables and self-contained HTML reports from training logs.

Public: `read`, `show`, `Tables`, `InputError` and `SNAKEFILE`. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from trainreport.bundled import SNAKEFILE
from trainreport.errors import InputError

if TYPE_CHECKING:
    from trainreport.api import Tables, read
    from trainreport.notebook import show

__version__ = "0.2.0"
__all__ = ["SNAKEFILE", "InputError", "Tables", "read", "show"]

# Loaded on first use: every workflow job imports this package, and most never need pandas.
_HOMES = {"read": "api", "Tables": "api", "show": "notebook"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
