"""Which of a run's series share a chart, and in what order the charts come."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from trainreport.figures.curves.families import find_families
from trainreport.figures.curves.progress import Progress, has_epochs, progress_of
from trainreport.figures.labels import differing_parts
from trainreport.tables.names import direction_of, metric_key, natural_key, role_of, split_and_metric
from trainreport.tables.run import Run
from trainreport.tables.scalars import Series

ROLE_ORDER = ("loss", "score", "error", "lr", "norm", "other", "speed", "resource", "counter")
_SPLIT_ORDER = {"train": 0, None: 1, "val": 2, "test": 3}
_PACE_WORD = re.compile(r"^(?:epoch|step|batch)[_/ ]|[_/ ](?:epoch|step|batch)$", re.IGNORECASE)
# Ways to name the series of a chart. Each gets the first that tells it from the others.
_NAMINGS: tuple[Callable[[Series], tuple[str | None, ...]], ...] = (
    lambda one: (one.split or (None if one.variant else one.tag), one.variant),
    lambda one: (one.split or one.tag, one.variant, f"per {one.step_unit}"),
    lambda one: (_unspoken_split(one), one.tag, one.variant),
    lambda one: (_unspoken_split(one), one.tag, one.variant, f"per {one.step_unit}"),
)


@dataclass(eq=False)
class Member:
    """A series on a panel."""

    series: Series  # With all its rows,
    live: Series  # and with those that are drawn.
    label: str = ""


@dataclass(eq=False)
class Panel:
    """The series of one chart."""

    id: str
    title: str
    role: str
    progress: Progress
    members: list[Member]
    family: bool = False
    secondary: bool = False  # Another panel has the same metric, on an axis that these series cannot share.

    @property
    def has_curve(self) -> bool:
        """A flat learning rate is just a value, but a flat loss is news. An epoch counter is on the axes already."""
        lives = [member.live for member in self.members]
        if self.role == "counter" and all(map(has_epochs, lives)):
            return False
        judged = direction_of(metric_of(lives[0]))
        return any(len(live) > 1 and (judged or not is_constant(live)) for live in lives)

    def member(self, key: tuple) -> Member | None:
        return next((member for member in self.members if member.series.key == key), None)


def plan_panels(run: Run) -> list[Panel]:
    """The loss, then the main metric, then the rest by role."""
    members = [Member(series, live) for series in run.series if len(live := series.live())]
    metrics = _grouped(members, lambda member: metric_key(metric_of(member.series)))
    panels = [
        _metric_panel(part, progress, secondary=place > 0)
        for group in metrics
        for place, (part, progress) in enumerate(_aligned(group, run))
    ]
    panels = _with_families(panels, run)
    panels.sort(key=lambda panel: (panel.secondary, ROLE_ORDER.index(panel.role), panel.family, *_plainness(panel)))
    first_loss = [panel for panel in panels if panel.role == "loss" and panel.has_curve][:1]
    main = [panel for panel in panels if run.main and panel.member(run.main.key)]
    return list(dict.fromkeys([*first_loss, *main, *panels]))


def metric_of(series: Series) -> str:
    return series.metric or series.tag


def _unspoken_split(series: Series) -> str | None:
    return None if split_and_metric(series.tag)[0] else series.split


def is_constant(series: Series) -> bool:
    return bool((series.value == series.value[0]).all())


def _plainness(panel: Panel) -> tuple:
    """Charts with several splits lead, and "loss" comes before "box_loss"."""
    whole = metric_key(panel.title) in ("loss", "total loss", "loss total")
    return not whole, len({member.series.split for member in panel.members}) < 2, natural_key(panel.title.lower())


def _grouped(members: Sequence[Member], key: Callable[[Member], object]) -> list[list[Member]]:
    groups = defaultdict(list)
    for member in members:
        groups[key(member)].append(member)
    return list(groups.values())


def _aligned(members: list[Member], run: Run) -> list[tuple[list[Member], Progress]]:
    """The members in as few sets as can each share an x axis, the largest first."""
    if progress := progress_of(run, [member.live for member in members]):
        return [(members, progress)]
    parts = _grouped(members, lambda member: has_epochs(member.live) or member.series.step_unit)
    return [pair for part in sorted(parts, key=len, reverse=True) for pair in _aligned(part, run)]


def _metric_panel(members: list[Member], progress: Progress, *, secondary: bool) -> Panel:
    members.sort(key=lambda member: (_SPLIT_ORDER.get(member.series.split, 1), -len(member.live)))
    for alike in _grouped(members, lambda member: _NAMINGS[0](member.series)):
        naming = next((one for one in _NAMINGS if len({one(m.series) for m in alike}) == len(alike)), _NAMINGS[-1])
        for member in alike:
            member.label = " ".join(filter(None, naming(member.series)))
    spellings = {metric_of(member.series) for member in members}
    metric = min(sorted(spellings), key=len)
    if len(spellings) > 1:
        metric = _PACE_WORD.sub("", metric) or metric  # "loss_step" beside "loss_epoch" is just the loss.
    suffix = f" by {progress.label}" if secondary else ""
    return Panel(metric_key(metric) + suffix, metric + suffix, role_of(metric), progress, members, secondary=secondary)


def _with_families(panels: list[Panel], run: Run) -> list[Panel]:
    """The panels, with each family's merged into one for each split. The main metric keeps its own."""
    free = {panel.title: panel for panel in panels if not (run.main and panel.member(run.main.key))}
    merged: list[Panel] = []
    taken: set[Panel] = set()
    for titles in find_families(list(free)):
        titles.sort(key=natural_key)
        pattern, labels = differing_parts(titles)
        if not pattern.endswith("/*") and any(len(label) < 2 or label.isdigit() for label in labels):
            labels = titles  # A bare "50" or "s" is no name.
        members = [
            Member(member.series, member.live, label if len(free[title].members) == 1 else _within(label, member))
            for title, label in zip(titles, labels, strict=True)
            for member in free[title].members
        ]
        taken.update(free[title] for title in titles)
        for one_split in _grouped(members, lambda member: member.series.split):
            for part, progress in _aligned(one_split, run):
                title = " ".join(filter(None, (part[0].series.split, pattern)))
                merged.append(Panel(title, title, free[titles[0]].role, progress, part, family=True))
    return [panel for panel in panels if panel not in taken] + merged


def _within(label: str, member: Member) -> str:
    """A family's panels are one split each, so only the rest of a member's own label is needed."""
    return f"{label} {member.label.removeprefix(member.series.split or '').strip()}".strip()


def last_value(member: Member) -> float:
    """The last finite value, for ranking."""
    finite = member.live.value[np.isfinite(member.live.value)]
    return float(finite[-1]) if len(finite) else -np.inf
