"""Flax's checkpoints, and those of Orbax, which it now uses."""

from typing import ClassVar

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import CONFIRMED, FinishedMark, Scheme


class Flax(Framework):
    name, title, generality = "flax", "Flax", 2
    checkpoint_names = (Scheme(CONFIRMED, r"(?:^|_)(?P<passed>#)$"),)
    checkpoint_signs: ClassVar[tuple[tuple[str, ...], ...]] = ((r"checkpoint_\d+",),)


class Orbax(Flax):
    name, title, generality = "orbax", "Orbax", 1
    finished_marks = (FinishedMark("commit_success.txt"),)
    checkpoint_signs = ((r"[^/]+/(?:.*/)?(?:_CHECKPOINT_METADATA|_METADATA|checkpoint)", r"(?:[^/.]*_)?\d+/.*"),)
