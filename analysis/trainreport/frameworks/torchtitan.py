"""torchtitan."""

from trainreport.frameworks.base.framework import Framework
from trainreport.parsing.dialect import Dialect


class Console(Dialect):
    name = "torchtitan console"
    framework = "torchtitan"
    signature = r"\[titan\] ", r"step: {1,9}\d+  loss: .{0,120} tps: "


class Torchtitan(Framework):
    name, title = "torchtitan", "torchtitan"
    dialects = (Console,)
