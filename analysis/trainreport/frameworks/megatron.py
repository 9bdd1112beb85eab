"""Megatron-LM."""

import re

from trainreport.frameworks.base.framework import Framework
from trainreport.parsing.dialect import Dialect, on


class Console(Dialect):
    name = "Megatron console"
    framework = "megatron"
    signature = r"iteration {1,9}\d+/ {0,9}\d+ \| consumed samples"

    @on(r"\(after \d+ iterations\) memory|^time \(ms\) \|")
    def resources(self, match: re.Match[str]) -> None:
        """Each rank's report on its memory and timers, which are not curves."""


class Megatron(Framework):
    name, title = "megatron", "Megatron"
    scales_loss = True
    dialects = (Console,)
    end_marks = {"finished": "after training is done"}
