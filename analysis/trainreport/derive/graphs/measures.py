"""Norms of layers from what event files and text logs hold: histograms, and norms logged as scalars."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from trainreport.derive.graphs.matching import NodeIndex
from trainreport.derive.graphs.tags import OUTPUT, WEIGHTS, LayerTag, may_name_a_norm, parse_tags
from trainreport.tables.graphs import BACKWARD, FORWARD, OUTPUT_NAMES, Norm
from trainreport.tables.media import Histogram
from trainreport.tables.run import Run
from trainreport.tables.scalars import Floats, Ints
from trainreport.tables.vocabulary import HELD_OUT

# Logged norms are whole in the scalars table. As norms they are thinned to about this many rows a run.
MAX_LOGGED_ROWS = 20_000
_FEWEST_STEPS = 8


@dataclass
class _Measure:
    tag: str
    about: LayerTag
    kind: str
    step_unit: str
    step: Ints
    value: Floats


def event_norms(run: Run) -> list[Norm]:
    """In the order of logging. One direction has one kind of norm, since kinds cannot be compared."""
    index = NodeIndex(run.nodes)
    sources = _from_histograms(run.histograms, index), _from_scalars(run)
    measures = []
    for gradient in (False, True):
        rms, logged = ([one for one in source if one.about.gradient == gradient] for source in sources)
        measures += logged if len(logged) > len(rms) else rms
    _thin([one for one in measures if one.kind == "logged"], run.notes)
    matches = index.match_all({(one.about.layer, one.about.parameter) for one in measures})
    norms = []
    for one in measures:
        match = matches.get((one.about.layer, one.about.parameter))
        if match and one.about.parameter == OUTPUT != match.name:
            match = None  # The output of something inside the layer.
        node, name = (match.node, match.name) if match else (one.about.layer, one.about.parameter)
        direction = BACKWARD if one.about.gradient else FORWARD
        name = OUTPUT_NAMES[direction] if name == OUTPUT else name
        points = dict(zip(one.step.tolist(), one.value.tolist(), strict=True))
        norms += [
            Norm(step, node, direction, name, value, one.kind, None, one.tag, one.step_unit)
            for step, value in points.items()
        ]
    return norms


def root_mean_square(histogram: Histogram) -> float:
    if math.isinf(histogram.min) or math.isinf(histogram.max):
        return math.inf
    return math.hypot(histogram.mean, histogram.std)


def _from_histograms(histograms: list[Histogram], index: NodeIndex) -> list[_Measure]:
    by_tag = defaultdict(list)
    for histogram in histograms:
        if len(histogram.edges) and not histogram.superseded:
            by_tag[histogram.tag].append(histogram)
    parsed = parse_tags(by_tag)
    measures = []
    for tag, all_splits in by_tag.items():
        about = parsed.get(tag) or (LayerTag(tag, WEIGHTS, False) if index.is_parameter(tag) else None)
        if about:
            snapshots = [one for one in all_splits if one.split not in HELD_OUT] or all_splits
            steps, values = [one.step for one in snapshots], [root_mean_square(one) for one in snapshots]
            measures.append(_Measure(tag, about, "rms", snapshots[0].step_unit, np.array(steps), np.array(values)))
    return measures


def _from_scalars(run: Run) -> list[_Measure]:
    if not any(may_name_a_norm(series.tag) for series in run.series):
        return []
    parsed = parse_tags(series.tag for series in run.series)
    measures: dict[tuple, _Measure] = {}
    for series in run.series:
        about = parsed.get(series.tag)
        if not about or series.split in HELD_OUT:
            continue
        live = series.live()
        is_norm = about.norm or (about.gradient and about.parameter != WEIGHTS)
        if is_norm and len(live) and not (live.value < 0).any():
            measure = _Measure(series.tag, about, "logged", series.step_unit, live.step, live.value)
            measures.setdefault((about.layer, about.parameter, about.gradient), measure)
    # A lone "actor/grad_norm" is about a whole model.
    return list(measures.values()) if len({layer for layer, _, _ in measures}) > 1 else []


def _thin(measures: list[_Measure], notes: list[str]) -> None:
    """Keeps evenly spaced steps, that of the largest value, and the first that is not finite with the one before."""
    if sum(len(one.step) for one in measures) <= MAX_LOGGED_ROWS:
        return
    steps = np.unique(max((one.step for one in measures), key=len))
    spaced = np.linspace(0, len(steps) - 1, max(MAX_LOGGED_ROWS // len(measures), _FEWEST_STEPS))
    kept = steps[spaced.round().astype(int)].tolist()
    finite = [np.where(np.isfinite(one.value), one.value, -1) for one in measures]
    peak = max(range(len(measures)), key=lambda at: finite[at].max())
    kept.append(measures[peak].step[finite[peak].argmax()])
    if bad := [one.step[values < 0].min() for one, values in zip(measures, finite, strict=True) if values.min() < 0]:
        kept += [min(bad), steps[max(int(np.searchsorted(steps, min(bad))) - 1, 0)]]
    for one in measures:
        rows = np.isin(one.step, kept)
        rows[[0, -1]] = True
        one.step, one.value = one.step[rows], one.value[rows]
    notes.append(
        f"Layer norms are taken at {len(set(kept)):,} of {len(steps):,} logged steps. The scalars table has all."
    )
