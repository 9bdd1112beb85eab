"""nanoGPT."""

import re

from trainreport.frameworks.base.framework import Framework
from trainreport.parsing.block import Block
from trainreport.parsing.curve import Curve
from trainreport.parsing.dialect import Dialect, on
from trainreport.tables.checkpoints import Save


class Console(Dialect):
    name = "nanoGPT console"
    framework = "nanogpt"
    signature = r"^iter \d+: loss .{0,20}, time [\d.]+ms, mfu"

    @on(r"^(?:Overriding: )?max_iters = (\d{1,12})\b", claim=False)
    def planned(self, match: re.Match[str]) -> None:
        self.fact("total_steps", match[1])

    def feed(self, block: Block) -> None:
        if "max_iters" in block.sample:
            super().feed(block)

    def revise(self, curves: list[Curve]) -> list[Curve]:
        # -100% means that it has not been measured yet.
        curves = [curve.take(curve.series.value != -100) if curve.series.tag == "mfu" else curve for curve in curves]
        return [curve for curve in curves if len(curve.rows)]


class NanoGpt(Framework):
    name, title = "nanogpt", "nanoGPT"
    dialects = (Console,)

    def saved_name(self, save: Save, name: str) -> str | None:
        """Its log names only the folder."""
        return "ckpt.pt"
