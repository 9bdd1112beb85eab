"""Gives the Snakefile its rules' helpers, which depend on who is reading it."""

import atexit
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from trainreport.config import load_config
from trainreport.errors import InputError
from trainreport.pipeline.build import Build
from trainreport.pipeline.execution.alone import AloneRules, exit_on_wrong_input
from trainreport.pipeline.execution.hosted import HostedRules
from trainreport.pipeline.execution.rules import Rules, Setting
from trainreport.pipeline.settings import typed_settings

BY_COMMAND = "started_by_command"
_handed_over: list[Build] = []
_attached: dict[str, Rules] = {}  # By outdir.


def attach(workflow: Any, config: Mapping[str, Any], checkpoints: Any) -> Rules:
    setting = _setting(workflow, config, checkpoints)
    if _handed_over:
        build = _handed_over[-1]
        return AloneRules(replace(setting, config=build.config), build)
    if not workflow.is_main_process:
        return Rules(setting)
    if earlier := _attached.get(setting.config.outdir):
        if earlier.setting.workflow is workflow and earlier.setting.config == setting.config:
            return earlier  # Snakemake reads a module again for each `use rule`.
        earlier.close()  # A program that runs one workflow after another through Snakemake's API.
    rules = _attached[setting.config.outdir] = AloneRules(setting) if setting.is_alone else HostedRules(setting)
    atexit.register(rules.close)
    return rules


@contextmanager
def handed_over(build: Build) -> Iterator[None]:
    """Make the Snakefile carry out a build that the installed command has begun in this process."""
    _handed_over.append(build)
    try:
        yield
    finally:
        _handed_over.pop()


def _setting(workflow: Any, config: Mapping[str, Any], checkpoints: Any) -> Setting:
    if config.get(BY_COMMAND):  # Its settings are in the work folder.
        settings = load_config(None, {"outdir": config["outdir"]})
        return Setting(workflow, checkpoints, settings, settings.outdir, [], is_alone=True, by_command=True)
    if len(list(workflow.included)) == 1:
        with exit_on_wrong_input():
            beside = Path(workflow.basedir) / "config.yaml"
            typed = typed_settings(workflow.config_settings.config_args or ())
            settings = load_config(beside if beside.is_file() else None, {**config, **typed})
        return Setting(workflow, checkpoints, settings, settings.outdir, settings.after, is_alone=True)
    try:
        settings = load_config(None, {**config, "after": None})  # It may be whatever a rule's `input` takes.
    except InputError as error:
        from snakemake.exceptions import WorkflowError

        raise WorkflowError(f"trainreport: {error}") from None
    # The module's `prefix` moves every output, so the jobs must write there too.
    outdir = workflow.modifier.path_modifier.replace_prefix(settings.outdir, "output")
    moved = settings.model_copy(update={"outdir": outdir})
    return Setting(workflow, checkpoints, moved, settings.outdir, config.get("after") or [], is_alone=False)
