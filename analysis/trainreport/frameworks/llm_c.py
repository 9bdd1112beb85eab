"""llm.c."""

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import ALWAYS, FinishedMark, Scheme
from trainreport.parsing.curve import Curve
from trainreport.parsing.dialect import Dialect


class Console(Dialect):
    name = "llm.c log"
    framework = "llm.c"
    signature = r"^s:\d+ t(?:rl|el):|^step {1,9}\d+/\d+ \| loss .{0,40}z\)\| norm "

    def revise(self, curves: list[Curve]) -> list[Curve]:
        for curve in curves:
            if curve.series.tag == "eval":
                curve.series.metric = "benchmark accuracy"
        return curves


class LlmC(Framework):
    name, title = "llm.c", "llm.c"
    finished_marks = (FinishedMark("DONE_#"),)
    dialects = (Console,)
    checkpoint_names = (Scheme(ALWAYS, r"^model_(?P<step>\d{8})\.bin$"),)
