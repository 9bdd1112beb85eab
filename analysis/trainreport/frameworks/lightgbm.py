"""LightGBM, which prints its rounds much as XGBoost does."""

import re

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.xgboost import Rounds
from trainreport.parsing.dialect import on


class Console(Rounds):
    name = "LightGBM console"
    framework = "lightgbm"
    signature = r"\[LightGBM\] \[Info\] Iteration:|\[\d+\]\s{1,8}\w{1,40}'s [\w@ -]{1,40}: -?\d"

    @on(r"seconds elapsed, finished iteration")
    def timing(self, match: re.Match[str]) -> None:
        """A clock, not a curve."""


class LightGbm(Framework):
    name, title = "lightgbm", "LightGBM"
    dialects = (Console,)
    end_marks = {"exception": r"\[LightGBM\] \[Fatal\]"}
