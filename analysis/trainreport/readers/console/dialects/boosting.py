"""XGBoost and LightGBM. The general reader follows their rounds."""

import re

from trainreport.parsing.curve import Curve
from trainreport.parsing.dialect import Dialect, on
from trainreport.tables import names


class _Boosting(Dialect):
    best_follows = False

    @on(r"[Bb]est iteration(?: is)?:$", claim=False)
    def stopping(self, match: re.Match[str]) -> None:
        self.best_follows = True

    @on(r"\[\d{1,9}\]\s", claim=False)
    def round(self, match: re.Match[str]) -> None:
        if self.best_follows:  # It is an earlier round, printed again.
            self.block.claim(*match.span())
        self.best_follows = False


class XgBoost(_Boosting):
    name = "XGBoost console"
    framework = "xgboost"
    signature = r"\[\d+\]\s{1,8}\w{1,40}-[\w@.-]{1,40}:-?\d"

    def revise(self, curves: list[Curve]) -> list[Curve]:
        """`eval_set=[train, valid]` calls the training set `validation_0`. It shows itself by scoring better."""
        by_tag = {curve.series.tag: curve.series for curve in curves}
        first = [series for tag, series in by_tag.items() if tag.startswith("validation_0-")]
        if first and (second := by_tag.get(first[-1].tag.replace("_0-", "_1-"))) is not None:
            higher = first[-1].value[-1] > second.value[-1]
            if higher == (names.direction_of(second.tag) == "higher"):
                for series in first:
                    series.split = "train"
        return curves


class LightGbm(_Boosting):
    name = "LightGBM console"
    framework = "lightgbm"
    signature = r"\[LightGBM\] \[Info\] Iteration:|\[\d+\]\s{1,8}\w{1,40}'s [\w@ -]{1,40}: -?\d"

    @on(r"seconds elapsed, finished iteration")
    def timing(self, match: re.Match[str]) -> None:
        """A clock, not a curve."""


DIALECTS = [XgBoost, LightGbm]
