"""The tables of a run's metrics: every series, and the classes of a per-class score."""

import re
from dataclasses import dataclass

import numpy as np

from trainreport.figures.curves.panels import Member, Panel, is_constant, last_value, metric_of
from trainreport.figures.labels import differing_parts
from trainreport.pages.answer import best_place, where
from trainreport.pages.run.curves import Curves
from trainreport.pages.section import Context, Section
from trainreport.tables.names import is_reward
from trainreport.tables.run import Run
from trainreport.tables.scalars import Result

_MOST_ROWS = 2500
_STATISTICS = {"mean", "median", "std", "min", "max", "low", "high", "lower", "upper", "best", "avg"}
_NO_CLASS = re.compile(r"(?:top|@)?[\d.:_@-]+\D*|[sml]|small|medium|large", re.IGNORECASE)


@dataclass
class _ClassRow:
    name: str
    best: float | None
    best_place: str
    at_main: float | None  # Where the main metric was best.
    last: float
    share: float | None  # The last value, as a share of the highest in its table.


def section(run: Run, curves: Curves, context: Context) -> Section | None:
    """Best and last values. This is also where a series that is only a value, not a curve, is shown."""
    anchors = {member.series.key: anchor for panel, anchor in curves.anchors.items() for member in panel.members}
    uncharted = [live for series in run.series if series.key not in anchors and len(live := series.live())]
    constant = {live.key for live in uncharted if is_constant(live)}
    results = context.first(run.results, _MOST_ROWS, "metric", "scalars")
    values = [result for result in results if result.key in constant]
    varying = [result for result in results if result.key not in constant]
    unmeasured = sorted({series.tag for series in run.series} - {result.tag for result in run.results})
    if not (results or unmeasured):
        return None
    html = context.render(
        "sections/metrics.html",
        varying=varying,
        values=values,
        unmeasured=unmeasured,
        anchors=anchors,
        main=run.main,
        where=where,
    )
    return Section("metrics", "Metrics", html, len(run.results))


def class_section(run: Run, panels: list[Panel], context: Context) -> Section | None:
    """A table for each family of scores, such as AP by class."""
    results = {result.key: result for result in run.results}
    tables = []
    for panel in panels:
        if _is_per_class(panel):
            members = sorted(panel.members, key=last_value, reverse=True)
            rows = [_class_row(one, results[one.series.key], run.main, last_value(members[0])) for one in members]
            tables.append((panel.title, context.first(rows, _MOST_ROWS, "per-class row", "scalars")))
    if not tables:
        return None
    return Section("classes", "Classes", context.render("sections/classes.html", tables=tables, main=run.main))


def _is_per_class(panel: Panel) -> bool:
    """Not a family like mAP_50 and mAP_small, whose members are thresholds and sizes, nor of statistics or rewards."""
    if not (panel.family and panel.role == "score"):
        return False
    _, labels = differing_parts([metric_of(member.series) for member in panel.members])
    if set(labels) <= _STATISTICS or is_reward(panel.title):
        return False
    return panel.title.endswith("/*") or not any(_NO_CLASS.fullmatch(label) for label in labels)


def _class_row(member: Member, result: Result, main: Result | None, highest: float) -> _ClassRow:
    at_main = None
    if main and main.step_unit == result.step_unit:
        values = member.live.value[member.live.step == main.best_step]
        at_main = float(values[-1]) if len(values) else None
    share = result.last / highest if highest > 0 and np.isfinite(result.last) and result.last >= 0 else None
    return _ClassRow(member.label, result.best, best_place(result), at_main, result.last, share)
