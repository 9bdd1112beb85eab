"""Settings typed as `key=value`, after Snakemake's `--config` or the installed command's `--set`."""

import os
from collections.abc import Iterable
from typing import Any

from trainreport.config import Config
from trainreport.errors import InputError


def typed_settings(entries: Iterable[str]) -> dict[str, Any]:
    """Values stay as typed, for the config to convert: a guess would read the folder `2024_01` as the number 202401.

    >>> typed_settings(["logdir=2024_01", "baseline=[ab]", "include_tags=[loss, acc]"])
    {'logdir': '2024_01', 'baseline': '[ab]', 'include_tags': ['loss', 'acc']}
    """
    settings = {}
    for entry in entries:
        key, equals, text = entry.partition("=")
        if not equals:
            raise InputError(f"expected KEY=VALUE, not '{entry}'")
        settings[key] = _value(key, text) if text else None
    return settings


def _value(key: str, text: str) -> Any:
    field = Config.model_fields.get(key)
    takes_text = field is None or isinstance(field.get_default(call_default_factory=True), str | None)
    takes_text = takes_text and not (key == "candidate" and "," in text and text.endswith("]"))  # [ab] is a glob.
    if takes_text or not text.startswith(("[", "{")) or os.path.exists(text):
        return text
    import yaml

    try:
        return yaml.load(text, yaml.BaseLoader)  # Makes only strings, lists and dicts.
    except yaml.YAMLError:
        return text
