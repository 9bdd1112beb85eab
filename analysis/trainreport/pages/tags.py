"""The tags that the user wants on the pages."""

import fnmatch
import re
from collections.abc import Callable
from dataclasses import replace

from trainreport.config import Config
from trainreport.tables.run import Run

_TAGGED = ("series", "histograms", "images", "texts", "pr_curves", "audio", "embeddings")


def shown(run: Run, config: Config) -> Run:
    """The run without the tags that `include_tags` and `exclude_tags` leave out. Its verdict is not changed."""
    if not (config.include_tags or config.exclude_tags):
        return run
    included, excluded = _matcher(config.include_tags or ["*"]), _matcher(config.exclude_tags)
    kept: dict = {
        name: [row for row in getattr(run, name) if included(row.tag) and not excluded(row.tag)]
        for name in (*_TAGGED, "results")
    }
    return replace(run, **kept)


def tags_of(run: Run) -> set[str]:
    return {row.tag for name in _TAGGED for row in getattr(run, name)}


def _matcher(globs: list[str]) -> Callable[[str], bool]:
    """A tag also matches itself, so that "loss[0]" needs no escaping."""
    patterns = [re.compile(fnmatch.translate(glob)) for glob in globs]
    return lambda tag: tag in globs or any(pattern.match(tag) for pattern in patterns)
