"""Every setting, checked before any work starts. `config.yaml` explains each key."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from trainreport.config.checkpoints import CheckpointSettings
from trainreport.config.checks import CheckSettings
from trainreport.config.inputs import InputSettings
from trainreport.config.nightly import NightlySettings
from trainreport.config.pages import PageSettings
from trainreport.config.review import ReviewSettings
from trainreport.config.selection import SelectionSettings
from trainreport.config.text import TextSettings
from trainreport.config.workflow import WorkflowSettings
from trainreport.errors import InputError

CONFIG_FORMAT = 1


class Config(
    InputSettings,
    TextSettings,
    CheckpointSettings,
    CheckSettings,
    PageSettings,
    SelectionSettings,
    ReviewSettings,
    NightlySettings,
    WorkflowSettings,
):
    """All keys, flat."""


def load_config(file: str | Path | None = None, overrides: Mapping[str, Any] | None = None) -> Config:
    """The settings of a YAML file, if any, with overrides on top. A key set to None is left at its default."""
    values = {}
    if file:
        from trainreport.config.yaml_file import read_yaml

        values = _checked(read_yaml(Path(file)), str(file))
    given = _checked(overrides or {}, "settings")
    if given.keys() & {"logdir", "logdir_spec"}:  # Naming a place replaces the file's places; it does not add to them.
        values = {key: value for key, value in values.items() if key not in ("logdir", "logdir_spec")}
    return Config.model_validate(values | given)


def _checked(values: Mapping[str, Any], origin: str) -> dict[str, Any]:
    given = {str(key): _paths_as_text(value) for key, value in values.items()}
    if str(given.pop("format", CONFIG_FORMAT)) != str(CONFIG_FORMAT):
        raise InputError(f"{origin}: this version of trainreport reads config format {CONFIG_FORMAT} only")
    given = {key: value for key, value in given.items() if value is not None or key not in Config.model_fields}
    try:
        Config.model_validate(given)
    except ValidationError as error:
        raise InputError("\n".join(f"{origin}: {_explained(fault)}" for fault in error.errors())) from None
    return given


def _paths_as_text(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [os.fspath(item) if isinstance(item, os.PathLike) else item for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _explained(fault: Mapping[str, Any]) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        return f"{key}: {fault['msg'].removeprefix('Value error, ')}"
    near = difflib.get_close_matches(key.lower(), Config.model_fields, n=1)
    return f"unknown key '{key}'. " + (f"Did you mean '{near[0]}'?" if near else "`trainreport --help` lists the keys.")
