"""What a file's settings say about the training: which framework it is for, and the numbers that place checkpoints."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from trainreport.frameworks import framework_of, frameworks

_SECTION = r"(?i)(?:(?:train|training|trainer|solver|args|train_cfg|train_config|training_config|net)\.)?"
# A batch size may be per GPU or over all of them, so it is taken only from frameworks that declare it.
_PLAN = {
    "total_epochs": rf"{_SECTION}(?:(?:num|n|max|total|num_train|number_of)_)?epochs",
    "total_steps": rf"{_SECTION}(?:(?:max|total|train)_(?:time)?steps|n_timesteps|(?:max|total)_iters?|max_batches)",
}


@cache
def _spec_fields() -> dict[str, str]:
    return {field: name for framework in frameworks() for field, name in framework.spec_fields.items()}


def may_be_spec(text: str) -> bool:
    blocks = "|".join(field.partition(".")[0] for field in _spec_fields())
    return bool(re.search(rf"\b(?:{blocks})[ \t]*[:{{]", text))


def spec_framework(settings: Mapping[str, Any]) -> str | None:
    return next((name for field, name in _spec_fields().items() if _holds(settings, field)), None)


def document_framework(settings: Mapping[str, Any]) -> str | None:
    return next((one.name for one in frameworks() for name in one.telltale_settings if _holds(settings, name)), None)


def _holds(settings: Mapping[str, Any], name: str) -> bool:
    block, _, field = name.partition(".")
    return block in settings and (not field or (isinstance(settings[block], dict) and field in settings[block]))


def facts_in(settings: Mapping[str, str], name: str | None) -> dict[str, float]:
    """The facts among the flat settings of the framework of that name. Zero and -1 are how they write "not set"."""
    framework = framework_of(name)
    patterns = {**_PLAN, **framework.stated_facts}
    facts: dict[str, float] = {}
    for setting, value in settings.items():
        if re.fullmatch(r"[1-9][0-9]{0,14}(?:\.[0-9]+)?", value):
            facts = {fact: float(value) for fact, pattern in patterns.items() if re.fullmatch(pattern, setting)} | facts
    framework.correct_facts(facts, settings)
    return facts
