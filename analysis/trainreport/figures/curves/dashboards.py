"""Charts of PR curves, embeddings, custom scalars and the machine's own metrics."""

import re
import warnings
from collections import Counter
from contextlib import suppress

import numpy as np

from trainreport.figures.curves.chart import GREY, PALETTE, Band, Chart, Line
from trainreport.figures.curves.panels import Member, Panel
from trainreport.figures.curves.progress import progress_of
from trainreport.figures.curves.run_charts import run_charts
from trainreport.figures.scales import make_axis
from trainreport.tables.media import CustomChart, Embedding, PrCurve
from trainreport.tables.names import natural_key, role_of
from trainreport.tables.numbers import number, plural, spread
from trainreport.tables.run import Run
from trainreport.tables.scalars import Series

_MOST_THRESHOLDS = 300
_MOST_CLASSES = 12
_MOST_LINES = 40
_MOST_REPEATS = 3


def pr_chart(curve: PrCurve) -> Chart:
    rows = np.flatnonzero(np.isfinite(curve.precision))[::-1]
    rows = rows[spread(len(rows), _MOST_THRESHOLDS)]
    x, y = make_axis(0, 1, label="recall"), make_axis(0, 1, label="precision", pad=0.03)
    recall, precision = curve.recall[rows], curve.precision[rows]
    if len(rows) and recall[0] > 0:  # As for its area. A perfect or a constant classifier has only a point at recall 1.
        recall, precision = np.append(0, recall), np.append(precision[0], precision)
    line = Line("precision", recall, precision)
    note = f"Precision against recall at step {curve.step:,}. Area {number(curve.area)}."
    return Chart(f"pr {curve.tag} {curve.step}", curve.tag, x, y, [line], notes=[note], legend=False)


def embedding_chart(embedding: Embedding, classes: list[str], share: float) -> Chart:
    """`classes` get the colours, in order. `share` is of the points to keep."""
    kept = np.array(spread(len(embedding.x), max(round(len(embedding.x) * share), 50)), int)
    labels = np.array(embedding.labels or [""] * len(embedding.x))[kept]
    sets = [(name, at % len(PALETTE), at >= len(PALETTE), labels == name) for at, name in enumerate(classes)]
    sets.append(("other labels" if classes else "rows", GREY if classes else 0, False, ~np.isin(labels, classes)))
    lines = [
        Line(name, embedding.x[kept[rows]], embedding.y[kept[rows]], colour, dashed=as_rings, dots=True)
        for name, colour, as_rings, rows in sets
        if rows.any()
    ]
    x, y = (
        make_axis(values.min(initial=0), values.max(initial=0), label=label, pad=0.05)
        for values, label in ((embedding.x, "first principal component"), (embedding.y, "second"))
    )
    shown = f", of which {len(kept):,} are drawn" * (len(kept) < embedding.rows)
    size = f"{plural(embedding.rows, 'row')} of {plural(embedding.dimensions, 'dimension')}"
    note = (
        f"Step {embedding.step:,}: {size}{shown}. "
        f"The two components hold {embedding.explained[0]:.0%} and {embedding.explained[1]:.0%} of the variance."
    )
    return Chart(f"embedding {embedding.tag} {embedding.step}", embedding.tag, x, y, lines, notes=[note])


def classes_of(embeddings: list[Embedding]) -> list[str]:
    """The commonest labels. Where nearly each row has its own, as words do, they are no classes."""
    counts = Counter(label for one in embeddings for label in one.labels)
    if len(counts) > max(_MOST_CLASSES, max(len(one.labels) for one in embeddings) / 2):
        return []
    return sorted((label for label, _ in counts.most_common(_MOST_CLASSES)), key=natural_key)


def custom_chart(run: Run, layout: CustomChart, points: float) -> Chart | None:
    """None if the run has none of its tags."""
    tags, patterns = {tag for margin in layout.margins for tag in margin}, _safe(layout.patterns)
    members = [
        Member(one, live, " ".join(filter(None, (one.tag, one.variant))))
        for one in run.series
        if (one.tag in tags or one.tag in layout.patterns or any(pattern.match(one.tag[:200]) for pattern in patterns))
        and len(live := one.live())
    ][:_MOST_LINES]
    if not members or not (progress := progress_of(run, [member.live for member in members])):
        return None
    title, role = f"{layout.category}: {layout.title}", role_of(members[0].series.metric)
    (chart,) = run_charts(run, [Panel(title, title, role, progress, members, family=True)], points)
    lines = {line.label: line for line in chart.lines if line.drawn}
    for value, low, high in ([lines[tag] for tag in margin] for margin in layout.margins if set(margin) <= set(lines)):
        if len(low.x) and len(high.x):
            bounds = (np.interp(value.x, bound.x, bound.y) for bound in (low, high))
            chart.bands.append(Band(value.label, value.x, value.y, next(bounds), next(bounds), value.colour, count=0))
            low.colour = high.colour = value.colour
            low.dashed = high.dashed = True
    return chart


def _safe(patterns: list[str]) -> list[re.Pattern[str]]:
    """They come from a log, and one that repeats a group could take for ever to match."""
    compiled = []
    for pattern in patterns:
        is_simple = len(re.findall(r"[*+?{]", pattern)) <= _MOST_REPEATS and not re.search(r"\)[*+{]", pattern)
        with suppress(re.error, RecursionError, OverflowError), warnings.catch_warnings(action="ignore"):
            compiled += [re.compile(pattern)] if is_simple and len(pattern) < 200 else []
    return compiled


def system_charts(run: Run, points: float) -> list[Chart]:
    """Those of like devices share a chart: gpu.0.temp and gpu.1.temp."""
    alike: dict[str, list[Series]] = {}
    for series in sorted(run.system, key=lambda one: natural_key(one.tag)):
        alike.setdefault(re.sub(r"(?<=[._/])\d+(?=[._/])", "*", series.tag), []).append(series)
    panels, machine = [], Run(name=run.name)  # With none of the training's marks or axes.
    for title, own in alike.items():
        members = [Member(one, one, one.tag) for one in own[:_MOST_LINES]]
        progress = progress_of(machine, own)
        if progress and any(len(one) > 1 and np.ptp(np.nan_to_num(one.value)) for one in own):
            panels.append(Panel(f"system {title}", title, "resource", progress, members, family=True))
    return run_charts(machine, panels, points / 4) if panels else []
