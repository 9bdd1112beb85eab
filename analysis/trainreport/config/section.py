"""The base of every group of settings."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


class Section(BaseModel):
    # Numbers are taken as text because Snakemake turns `--config logdir=2024` into an integer.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)


def _listed(value: Any) -> Any:
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


Strings = Annotated[list[str], BeforeValidator(_listed)]
"""A list of strings, of which a single one may be given bare."""


def _comma_separated(value: Any) -> Any:
    items = [
        part
        for item in _listed(value)
        for part in (re.split(r",(?![^()]*\))", item) if isinstance(item, str) else [item])
    ]
    return [item.strip() if isinstance(item, str) else item for item in items if item != ""]


Names = Annotated[list[str], BeforeValidator(_comma_separated)]
"""The same, where commas outside brackets also part them."""
