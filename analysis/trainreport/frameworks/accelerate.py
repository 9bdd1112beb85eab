"""Hugging Face's Accelerate, which numbers its saves."""

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import ALWAYS, Scheme


class Accelerate(Framework):
    name, title = "accelerate", "Accelerate"
    checkpoint_names = (Scheme(ALWAYS, r"^checkpoint_(?P<counter>#)$"),)
    checkpoint_signs = ((r"checkpoint_\d+/random_states_\d+\.pkl",),)
