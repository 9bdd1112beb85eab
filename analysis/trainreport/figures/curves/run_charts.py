"""The charts of one run."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trainreport.figures.curves.chart import FEWEST_POINTS, GREY, PALETTE, Chart, Line, chart_of, point_limits
from trainreport.figures.curves.marks import marks_of
from trainreport.figures.curves.panels import Member, Panel, last_value, plan_panels
from trainreport.figures.curves.progress import epoch_scale
from trainreport.figures.curves.ranges import may_log
from trainreport.tables.numbers import plural
from trainreport.tables.run import Run
from trainreport.tables.scalars import PLACEHOLDER, REPEATED, REWRITTEN

_POINTS_A_RUN = 20_000  # Shared among the lines, which keeps a run of 20 tags well under 1 MB.
_POINTS_A_LINE = (400, 2000)
_MOST_STRETCHES = 20
_SPLIT_COLOURS = {"train": 0, "val": 1, "test": 2}
_UNDRAWN = {REPEATED: "that another file or rank repeats", PLACEHOLDER: "logged as “not measured”"}


def run_charts(run: Run, panels: Sequence[Panel] | None = None, points: float = 1.0) -> list[Chart]:
    """A chart for each panel, by default all that have a curve. `points` is the share of the usual points to keep."""
    panels = [panel for panel in plan_panels(run) if panel.has_curve] if panels is None else panels
    fewest, most = _POINTS_A_LINE
    share = _POINTS_A_RUN // max(sum(len(panel.members) for panel in panels), 1)
    usual = min(max(share, fewest), most)
    spans = [_span(panel) for panel in panels]
    charts = []
    for place, (panel, span) in enumerate(zip(panels, spans, strict=True)):
        # A chart that ends where the first does also starts where it does, so that the eye can go between them.
        alike = panel.progress == panels[0].progress and math.isclose(span[1], spans[0][1], rel_tol=0.25)
        limit = most if place < 2 and not panel.family else usual  # The first two are drawn large.
        charts.append(_chart(run, panel, limit, points, spans[0] if alike else span))
    return charts


def _span(panel: Panel) -> tuple[float, float]:
    places = [panel.progress.of(member.live) for member in panel.members]
    return float(min(map(np.nanmin, places))), float(max(map(np.nanmax, places)))


def _chart(run: Run, panel: Panel, usual: int, points: float, span: tuple[float, float]) -> Chart:
    ordered = [panel.progress.in_order(member.live) for member in panel.members]
    colours = _colours(run, panel)
    limits = point_limits(colours, usual, points)
    lines, abandoned = [], []
    for member, series, colour, limit in zip(panel.members, ordered, colours, limits, strict=True):
        line = panel.progress.thinned_line(member.label, series, limit)
        second_of_split = not panel.family and member.series.split is not None and colour != _split_colour(member)
        lines.append(replace(line, colour=colour, dashed=second_of_split))
        abandoned += [
            replace(stretch, colour=colour, faint=True, smooth=None, smoothing=0)
            for stretch in _rewritten(panel, member, limit)
        ]
    chart = chart_of(
        panel.id, panel.title, panel.progress.label, abandoned + lines, may_log=may_log(panel.role), span=span
    )
    if panel.progress.is_step:
        chart.top = epoch_scale(max(ordered, key=len), chart.x)
    chart.marks = [mark for mark in marks_of(run, panel) if 0 <= round(float(chart.x.position(mark.x)), 2) <= 1]
    chart.notes, chart.run = list(_notes(panel, lines)), run.name
    chart.tags = list(dict.fromkeys(member.series.tag for member in panel.members))
    return chart


def _colours(run: Run, panel: Panel) -> list[int]:
    """A split has the same colour on every chart. Of a crowd, those with a finding and the extremes get colours."""
    members = panel.members
    if len(members) > len(PALETTE):
        flagged = {finding.tag for finding in run.findings}
        ranked = sorted(members, key=last_value, reverse=True)
        outermost = [member for pair in zip(ranked, reversed(ranked), strict=True) for member in pair]
        picks = list(dict.fromkeys([one for one in members if one.series.tag in flagged] + outermost))[: len(PALETTE)]
        picks.sort(key=last_value, reverse=True)
        return [picks.index(member) if member in picks else GREY for member in members]
    if panel.family:
        return list(range(len(members)))
    reserved = {_split_colour(member): member for member in reversed(members)}
    spare = (colour for colour in (6, 4, 3, 5, 7, 2, 1, 0) if colour not in reserved)
    return [_split_colour(one) if reserved[_split_colour(one)] is one else next(spare) for one in members]


def _split_colour(member: Member) -> int:
    return _SPLIT_COLOURS.get(member.series.split or "", 0)


def _rewritten(panel: Panel, member: Member, limit: int) -> Iterator[Line]:
    """The last few stretches that restarts abandoned."""
    rows = np.flatnonzero(member.series.state == REWRITTEN)
    if not len(rows):
        return
    breaks = np.flatnonzero((np.diff(rows) > 1) | (np.diff(member.series.step[rows]) < 0)) + 1
    stretches = np.split(rows, breaks[-_MOST_STRETCHES:])[-_MOST_STRETCHES:]
    points = max(limit // 2 // len(stretches), FEWEST_POINTS)
    for stretch in stretches:
        if np.isfinite(panel.progress.of(rewritten := member.series.take(stretch))).all():
            yield panel.progress.thinned_line(f"{member.label} (abandoned)", rewritten, points)


def _notes(panel: Panel, lines: list[Line]) -> Iterator[str]:
    total = sum(line.total for line in lines)
    if total > sum(len(line.y) for line in lines):
        yield f"Thinned from {plural(total, 'point')}, keeping the extremes."
    if unplaced := sum(len(member.live) for member in panel.members) - total:
        yield f"Not drawn: {plural(unplaced, 'point')} with no {panel.progress.label}."
    for state, reason in _UNDRAWN.items():
        if amount := sum(int(np.count_nonzero(member.series.state == state)) for member in panel.members):
            yield f"Not drawn: {plural(amount, 'point')} {reason}."
