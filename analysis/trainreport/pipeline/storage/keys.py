"""Hashes of all that a result depends on. A result is used again for as long as its key stays the same."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from trainreport import bundled
from trainreport.config import Config
from trainreport.config.checks import CheckSettings
from trainreport.config.nightly import NightlySettings
from trainreport.config.notes import notes_of
from trainreport.config.pages import PageSettings
from trainreport.config.review import ReviewSettings
from trainreport.config.section import Section
from trainreport.config.selection import SelectionSettings
from trainreport.config.workflow import WorkflowSettings

_ACROSS_RUNS = (WorkflowSettings, NightlySettings, ReviewSettings, SelectionSettings)


def key_of(*parts: Any) -> str:
    text = json.dumps(parts, default=lambda item: getattr(item, "__dict__", None) or str(item))
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def reading_key(config: Config) -> str:
    """For what is read from a source. Each source names its own logdir, so adding another changes nothing."""
    code = _content_key(Path(bundled.__file__).parent, ".py")
    return key_of(code, _settings(config, *_ACROSS_RUNS, PageSettings, CheckSettings))


def run_key(config: Config, reading: str, live: bool) -> str:
    """For a run's tables and page."""
    folders = [bundled.TEMPLATES, *([Path(config.templates).expanduser()] if config.templates else [])]
    settings = _settings(config, *_ACROSS_RUNS)
    return key_of(reading, settings, live, [_content_key(folder) for folder in folders])


def index_key(config: Config) -> str:
    """For the settings that bear on the index, but on no run by itself."""
    names = {"logdir", "logdir_spec", "baseline", "single_file", *SelectionSettings.model_fields}
    return key_of(config.model_dump(include=names), notes_of(config))


def _settings(config: Config, *unused: type[Section]) -> dict[str, Any]:
    """Names what does not matter, so that a key added to the config is taken to matter."""
    return config.model_dump(exclude={"logdir", "logdir_spec"}.union(*(section.model_fields for section in unused)))


def _content_key(folder: Path, suffix: str = "") -> str:
    """By content, not by time: a fresh install of the same version keeps the cache."""
    digest = hashlib.blake2b()
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        for name in sorted(names):
            file = os.path.join(parent, name)
            if name.endswith(suffix) and os.path.isfile(file) and os.access(file, os.R_OK):
                digest.update(os.fsencode(file.removeprefix(str(folder))) + Path(file).read_bytes())
    return digest.hexdigest()
