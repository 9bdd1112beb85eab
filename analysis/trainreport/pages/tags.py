"""A run as pages show it: with the tags that the user wants, and with one way to count epochs."""

import fnmatch
import math
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from trainreport.config import Config
from trainreport.tables.media import Image
from trainreport.tables.run import Run

_TAGGED = ("series", "histograms", "images", "texts", "pr_curves", "audio", "embeddings")


def shown(run: Run, config: Config) -> Run:
    """The run without the tags that `include_tags` and `exclude_tags` leave out. Its verdict is not changed."""
    run = _in_completed_epochs(run)
    if not (config.include_tags or config.exclude_tags):
        return run
    included, excluded = _matcher(config.include_tags or ["*"]), _matcher(config.exclude_tags)
    kept: dict = {
        name: [row for row in getattr(run, name) if included(row.tag) and not excluded(row.tag)]
        for name in (*_TAGGED, "results")
    }
    return replace(run, **kept)


def _in_completed_epochs(run: Run) -> Run:
    """A picture's file keeps the number in its name, which is not called an epoch if it may count from 0."""
    shift = run.epoch_shift
    from_zero = {row.tag for row in run.images if row.step_unit == "epoch" and row.step == 0}

    def counted(row: Any) -> Any:
        if row.step_unit != "epoch":
            return row
        if isinstance(row, Image) and math.isnan(row.wall_time):
            return replace(row, step_unit="number") if shift or row.tag in from_zero else row
        return replace(row, step=row.step + shift)

    if not (shift or from_zero):
        return run
    rows: dict = {name: list(map(counted, getattr(run, name))) for name in ("histograms", "images", "norms")}
    return replace(run, **rows)


def tags_of(run: Run) -> set[str]:
    return {row.tag for name in _TAGGED for row in getattr(run, name)}


def _matcher(globs: list[str]) -> Callable[[str], bool]:
    """A tag also matches itself, so that "loss[0]" needs no escaping."""
    patterns = [re.compile(fnmatch.translate(glob)) for glob in globs]
    return lambda tag: tag in globs or any(pattern.match(tag) for pattern in patterns)
