"""Charts that lay several runs over each other, one chart for each thing that they measure."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trainreport.derive.counters import is_set_by_batch_size
from trainreport.derive.results import shared_main
from trainreport.figures.curves.bands import band_of
from trainreport.figures.curves.chart import GREY, PALETTE, Band, Chart, Line, chart_of, colour_at, point_limits
from trainreport.figures.curves.panels import ROLE_ORDER, is_constant
from trainreport.figures.curves.progress import COUNTER, EPOCHS, Progress, asked_progress, has_epochs, time_unit
from trainreport.figures.curves.ranges import may_log
from trainreport.figures.labels import clipped
from trainreport.figures.scales import make_axis
from trainreport.tables.names import role_of
from trainreport.tables.numbers import plural
from trainreport.tables.run import Run
from trainreport.tables.scalars import Result, Series

Measure = tuple[str, str]

_MOST_GREY_FIRST = 300  # Runs on the first chart,
_MOST_GREY = 50  # and on each of the others. More would only darken the grey.
_MOST_EXPLORABLE = 1000  # Runs, on a page with all its detail.
_POINTS_A_LINE = 300
_UNLIKE_BATCHES = 1.2
_ALL_POINTS = 10.0  # As a share of the usual: more than a printed figure can tell apart.
_LOG_LENGTHS = 10  # Runs whose lengths differ by this factor need a log axis to be seen together.


@dataclass(eq=False)
class _Curve:
    """One run's series for one measure."""

    side: str
    colour: int
    run: Run
    result: Result
    series: Series


def overlay_charts(
    sides: Mapping[str, Sequence[Run]],
    limit: int = 12,
    *,
    points: float = 1.0,
    main: Result | None = None,
    fewest_runs: int = 1,
) -> list[Chart]:
    """The most important charts, main metric first. A side is one run, or several that are drawn as a band.

    Sides take the colours in their order, the same on every chart. `points` is the share of the usual points to keep.
    """
    curves = _curves(sides)
    runs = [run for members in sides.values() for run in members]
    main = main or shared_main(runs)
    main_measure = main.measure if main else None
    measures = [
        measure
        for measure, found in curves.items()
        if (len(found) >= fewest_runs or measure == main_measure) and _worth_a_chart(found)
    ]

    def importance(measure: Measure) -> tuple:
        first = curves[measure][0].result
        rare = len(curves[measure]) * 2 <= len(runs)
        return measure != main_measure, rare, measure[0] != "loss", ROLE_ORDER.index(role_of(first.metric))

    return [
        _chart(measure, curves[measure], points, _MOST_GREY if place else _MOST_GREY_FIRST)
        for place, measure in enumerate(sorted(measures, key=importance)[:limit])
    ]


def _curves(sides: Mapping[str, Sequence[Run]]) -> dict[Measure, list[_Curve]]:
    curves: dict[Measure, list[_Curve]] = {}
    for place, (side, runs) in enumerate(sides.items()):
        for run in runs:
            series = {one.key: one for one in reversed(run.series)}
            own: dict[Measure, Result] = {}
            for result in run.results:
                if result.key in series:
                    own.setdefault(result.measure, result)
            for measure, result in own.items():
                curve = _Curve(side, colour_at(place), run, result, series[result.key].live())
                curves.setdefault(measure, []).append(curve)
    return curves


def _sampled(curves: list[_Curve], most: int) -> list[_Curve]:
    """The curves in colour, and an even sample of about `most` grey ones: whole sides, ending with the last."""
    greys = [curve.side for curve in curves if curve.colour == GREY]
    every = math.ceil(len(greys) / max(most, len(PALETTE))) or 1
    kept = set(list(dict.fromkeys(greys))[::-every])
    return [curve for curve in curves if curve.colour != GREY or curve.side in kept]


def _worth_a_chart(curves: list[_Curve]) -> bool:
    if role_of(curves[0].result.metric) == "counter":
        return False
    return any(len(curve.series) > 1 and (curve.result.direction or not is_constant(curve.series)) for curve in curves)


def _chart(measure: Measure, all_curves: list[_Curve], points: float, most_grey: int) -> Chart:
    axes = _asked_axis(all_curves) or _amount_seen(all_curves) or _common_unit(all_curves)
    aligned = list(axes)
    curves = _sampled(aligned, round(most_grey * points))
    spellings = Counter(" ".join(filter(None, (one.result.split, one.result.metric))) for one in all_curves)
    title = min(spellings, key=lambda label: (-spellings[label], len(label)))
    role = role_of(curves[0].result.metric)
    sides: dict[str, list[Line]] = {}
    for curve, limit in zip(curves, point_limits([one.colour for one in curves], _POINTS_A_LINE, points), strict=True):
        sides.setdefault(curve.side, []).append(_line(curve, axes[curve], limit))
    bands = [band for side, lines in sides.items() if (band := _band(side, lines))]
    lines = [line for own in sides.values() for line in own]
    undrawn = [curve for curve in aligned if curve.side not in sides]
    explorable = undrawn if len(aligned) <= _MOST_EXPLORABLE * points**2 else []
    x_label = axes[aligned[0]].label
    chart = chart_of(" ".join(measure[::-1]), title, x_label, lines, bands, may_log=may_log(role))
    ends = [line.x[-1] for line in lines if len(line.x) > 1]
    if ends and chart.x.high > 1 and not chart.x.log and max(np.median(ends), 1) * _LOG_LENGTHS < chart.x.high:
        chart.x = make_axis(1, chart.x.high, label=f"{x_label} (log scale)", log=True)
    chart.tags = list(dict.fromkeys(curve.series.tag for curve in curves))
    if len(curves) < len(aligned):
        rest = " The explorer has them all." * bool(explorable)
        chart.notes.append(f"The leaders and an even sample: {len(curves):,} of {len(aligned):,} runs.{rest}")
        chart.absent = f"This page has no room for the curves of {plural(len(undrawn), 'more run')}. " * (
            not explorable
        )
    if absent := sorted({curve.run.title for curve in all_curves} - {curve.run.title for curve in aligned}):
        which = ", ".join(clipped(name, 40) for name in absent) if len(absent) <= 2 else plural(len(absent), "run")
        chart.notes.append(f"Not counted by {x_label}, so not drawn: {which}.")
        chart.absent += chart.notes[-1]
    chart.notes += _identical(chart)
    hidden = (replace(_line(curve, axes[curve], _POINTS_A_LINE // 3), hidden=True) for curve in explorable)
    order = {curve.run.name: place for place, curve in enumerate(aligned)}
    chart.lines = sorted([*lines, *hidden], key=lambda line: order[line.run or ""])
    return chart


def _identical(chart: Chart) -> list[str]:
    alike: dict[bytes, list[str]] = {}
    drawn = [
        (line.group if line.group and not line.seed else line.label, line.x, line.y)
        for line in chart.lines
        if line.drawn
    ]
    for name, x, y in (*drawn, *((band.label, band.x, band.mean) for band in chart.bands)):
        alike.setdefault(x.tobytes() + y.tobytes(), []).append(clipped(name, 40))
    names = max(alike.values(), key=len, default=[])
    who = " and ".join(names) if len(names) == 2 else f"{len(names):,} curves"
    return [f"{who} are identical here, so only one shows."] * (len(names) > 1)


def _asked_axis(curves: list[_Curve]) -> dict[_Curve, Progress]:
    axes = {curve: progress for curve in curves if (progress := asked_progress(curve.run, [curve.series]))}
    if not axes:
        return {}
    unit = Counter(progress.unit for progress in axes.values()).most_common(1)[0][0]
    seconds = time_unit(max((curve.run.ended or 0) - (curve.run.started or 0) for curve in axes))
    return {curve: replace(progress, seconds=seconds) for curve, progress in axes.items() if progress.unit == unit}


def _amount_seen(curves: list[_Curve]) -> dict[_Curve, Progress]:
    """A step of a large batch is not one of a small batch. So where all count their tokens or samples, those serve."""
    if len({curve.run.counters[0].tag if curve.run.counters else None for curve in curves} - {None}) != 1:
        return {}
    axes = {curve: Progress(COUNTER, curve.run.started, counters=tuple(curve.run.counters)) for curve in curves}
    if not all(curve.run.counters and np.isfinite(axis.of(curve.series)).all() for curve, axis in axes.items()):
        return {}
    paces = [counter.value[-1] / max(counter.step[-1], 1) for counter in (one.run.counters[0] for one in curves)]
    is_own_chart = curves[0].series.tag == curves[0].run.counters[0].tag
    is_batch = is_set_by_batch_size(curves[0].run.counters[0].tag)
    return axes if is_batch and not is_own_chart and max(paces) > min(paces) * _UNLIKE_BATCHES else {}


def _common_unit(curves: list[_Curve]) -> dict[_Curve, Progress]:
    """The x axis that the most curves can share, and those curves.

    Epochs completed win where batch sizes differ, and over epochs as logged, which may count from 0 or from 1.
    """
    unit, votes = Counter(curve.series.step_unit for curve in curves).most_common(1)[0]
    with_epochs = [curve for curve in curves if has_epochs(curve.series)]
    unlike_epochs = len({curve.run.steps_per_epoch for curve in curves}) > 1
    if len(with_epochs) > votes or (len(with_epochs) == votes and (unlike_epochs or unit == "epoch")):
        unit, aligned = EPOCHS, with_epochs
    else:
        aligned = [curve for curve in curves if curve.series.step_unit == unit]
    return {curve: Progress(unit, curve.run.started, counters=tuple(curve.run.counters)) for curve in aligned}


def _line(curve: _Curve, progress: Progress, limit: int) -> Line:
    line = progress.thinned_line(curve.run.title, progress.in_order(curve.series), limit)
    group = curve.side if curve.side != curve.run.title else None
    return replace(line, colour=curve.colour, run=curve.run.name, group=group, total=curve.result.count)


def _band(side: str, lines: list[Line]) -> Band | None:
    """The side's band. It hides the lines that it covers; one that runs on alone, or holds a NaN, stays in sight."""
    band = band_of(side, lines, lines[0].colour, min(2 * max(len(line.x) for line in lines), _POINTS_A_LINE))
    if band:
        reach = band.x[-1] + (band.x[-1] - band.x[0]) * 0.02
        for line in lines:
            line.seed = True
            line.hidden = bool(line.x[-1] <= reach and np.isfinite(line.y).all())
    return band


def overlay_of(sides: Mapping[str, Sequence[Run]], like: Result) -> Chart:
    """The chart of one measure, which some of the runs have."""
    return _chart(like.measure, _curves(sides)[like.measure], _ALL_POINTS, _MOST_GREY_FIRST)
