"""XGBoost. The general reader follows its rounds."""

import re

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import ALWAYS, CONFIRMED, Scheme
from trainreport.parsing.curve import Curve
from trainreport.parsing.dialect import Dialect, on
from trainreport.tables.names import direction_of


class Rounds(Dialect):
    best_follows = False

    @on(r"[Bb]est iteration(?: is)?:$", claim=False)
    def stopping(self, match: re.Match[str]) -> None:
        self.best_follows = True

    @on(r"\[\d{1,9}\]\s", claim=False)
    def round(self, match: re.Match[str]) -> None:
        if self.best_follows:  # It is an earlier round, printed again.
            self.block.claim(*match.span())
        self.best_follows = False


class Console(Rounds):
    name = "XGBoost console"
    framework = "xgboost"
    signature = r"\[\d+\]\s{1,8}\w{1,40}-[\w@.-]{1,40}:-?\d"

    def revise(self, curves: list[Curve]) -> list[Curve]:
        """`eval_set=[train, valid]` calls the training set `validation_0`. It shows itself by scoring better."""
        by_tag = {curve.series.tag: curve.series for curve in curves}
        first = [series for tag, series in by_tag.items() if tag.startswith("validation_0-")]
        if first and (second := by_tag.get(first[-1].tag.replace("_0-", "_1-"))) is not None:
            higher = first[-1].value[-1] > second.value[-1]
            if higher == (direction_of(second.tag) == "higher"):
                for series in first:
                    series.split = "train"
        return curves


class XgBoost(Framework):
    name, title = "xgboost", "XGBoost"
    first_step, has_epochs = 0, False
    dialects = (Console,)
    end_marks = {"finished": r"(?:Stopping|early stopping)\. Best iteration"}
    checkpoint_names = (Scheme(ALWAYS, r"_(?P<step0>#)\.ubj$"), Scheme(CONFIRMED, r"_(?P<step0>#)\.(?:json|pkl)$"))
