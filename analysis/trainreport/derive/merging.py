"""The logs of one run to one set of rows, with each series given its split and metric."""

import re
from collections import defaultdict
from dataclasses import fields, replace
from typing import NamedTuple

from trainreport.derive.assembly import Member, RunPlan
from trainreport.derive.repeats import Stream
from trainreport.derive.restarts import lanes_of
from trainreport.derive.splits import assign_splits
from trainreport.frameworks import framework_of
from trainreport.tables.decisions import Decision
from trainreport.tables.media import Histogram, Hparam, Image
from trainreport.tables.names import metric_key, role_of, split_and_metric
from trainreport.tables.run import MEDIA, Log, Rows, Run
from trainreport.tables.scalars import Restart, Series
from trainreport.tables.vocabulary import FIGURE, SPLIT_WORDS

# What is left of "Training vs. Validation Loss" before "Loss", once the first split is taken out.
_BETWEEN_SPLITS = re.compile(rf"^(?:(?:vs|and|{'|'.join(SPLIT_WORDS)})[\W_]+)+", re.IGNORECASE)


class _Chain(NamedTuple):
    """A log, and those that resume it."""

    medium: str
    rank: int
    logs: list[Log]


def merge(plan: RunPlan, logs: list[Log]) -> tuple[Run, list[Stream]]:
    """The run, and its series once more by where they came from, the most exact source first."""
    called = next((log.display_name for log in sorted(logs, key=lambda log: not log.tracked) if log.display_name), "")
    run = Run(name=plan.name, display_name=called, folder=plan.folder, logdir=plan.logdir, notes=list(plan.notes))
    run.tracked = next((log.tracked for log in logs if log.tracked), None)
    run.remark = run.tracked.notes if run.tracked else ""
    chains: list[_Chain] = []
    for member, log in zip(plan.members, logs, strict=True):
        _label(log, member)
        log.endings = [] if member.is_relaunched else log.endings
        if member.rule:
            run.decisions.append(Decision("files", member.rule, member.reason, _first_file(log, member)))
        if member.resumes and chains:
            chains[-1].logs.append(log)
            longest = max(log.series, key=len)
            run.restarts.append(Restart(int(longest.step[0]), longest.step_unit, longest.source, [longest.tag]))
        else:
            chains.append(_Chain(log.medium, member.rank, [_share_of(log, member)]))
    chains.sort(key=lambda chain: (MEDIA.index(chain.medium), chain.rank))
    ordered = [log for chain in chains for log in chain.logs]
    _mark_synced(ordered)
    for log in ordered:
        for column in (column for column in fields(Rows) if column.name != "series"):
            getattr(run, column.name).extend(getattr(log, column.name))
    joined = [Stream(chain.medium, _joined_series(chain.logs), chain.rank) for chain in chains]
    for place, stream in enumerate(joined):
        for series in stream.series:
            series.stream, series.medium = place, stream.medium
            run.series.append(series)
    run.hparams = _once_each(run.hparams)
    _mark_copied_figures(run.images)
    run.notes = list(dict.fromkeys(run.notes))
    run.framework = _framework(ordered)
    return run, joined


def _mark_synced(logs: list[Log]) -> None:
    """A tracker that follows TensorBoard repeats its histograms and pictures, perhaps with a prefix."""
    tags = {row.tag for log in logs if log.medium == "events" for rows in (log.histograms, log.images) for row in rows}
    for log in (log for log in logs if log.tracked and tags):
        snapshots: list[Histogram | Image] = [*log.histograms, *log.images]
        for row in snapshots:
            row.superseded = row.tag in tags or row.tag.partition("/")[2] in tags


def _mark_copied_figures(images: list[Image]) -> None:
    """A trainer draws them in its own folder, and hands them to the tracker too."""
    firsts: dict[tuple[str, int], Image] = {}
    for image in (image for image in images if image.step_unit == FIGURE):
        image.superseded = firsts.setdefault((image.tag, image.length), image) is not image


def _once_each(hparams: list[Hparam]) -> list[Hparam]:
    """The most exact source's. Hydra's `model.lr` comes again as `lr` where the model logs its own arguments."""
    rows = list({row.name: row for row in reversed(hparams)}.values())[::-1]
    nested = defaultdict(list)
    for row in rows:
        if "." in row.name and ".hydra/" in row.source:
            nested[row.name.rpartition(".")[2]].append(row)
    twins = [(row, [one.value for one in nested[row.name] if one.source != row.source]) for row in rows]
    at_odds = {row.source for row, values in twins if values and row.value not in values}
    return [row for row, values in twins if not values or row.source in at_odds]


def _first_file(log: Log, member: Member) -> str:
    return next(iter(member.checkpoints or [file.path for file in log.files]), "")


def _share_of(log: Log, member: Member) -> Log:
    """The log with only this run's checkpoints, where other runs wrote to their folder as well."""
    if member.checkpoints is None:
        return log
    paths = set(member.checkpoints)
    checkpoints = [one for one in log.checkpoints if one.path in paths]
    return replace(log, checkpoints=checkpoints, files=[one for one in log.files if one.path in paths])


def _label(log: Log, member: Member) -> None:
    for series in log.series:
        series.variant = " ".join(filter(None, (member.variant, series.variant)))
        if member.is_key:
            _label_by_key(series, member)
    assign_splits(log, member.split)
    snapshots: list[Histogram | Image] = [*log.histograms, *log.images]
    for snapshot in snapshots:
        snapshot.split = snapshot.split or member.split


def _label_by_key(series: Series, member: Member) -> None:
    """In `add_scalars("metrics", {"val_acc": ...})` the key knows better than the tag what was measured."""
    series.metric = split_and_metric(series.tag)[1]
    if member.split:
        series.split = member.split
        series.metric = _BETWEEN_SPLITS.sub("", series.metric) or series.metric
    tag_role, key_role = role_of(series.metric), role_of(member.variant)
    if metric_key(member.variant) == metric_key(series.metric):
        series.variant = ""
    elif key_role != tag_role and (key_role == "score" or tag_role == "other"):
        series.metric = member.variant


def _joined_series(stream: list[Log]) -> list[Series]:
    pieces = defaultdict(list)
    for log in stream:
        for series in log.series:
            if len(series):
                pieces[series.key].append(series)
    return [lane for found in pieces.values() for lane in lanes_of(Series.joined(found))]


def _framework(logs: list[Log]) -> str | None:
    """A log with curves knows best, but a framework says more than the one that it is built on."""
    named = [log.framework for log in sorted(logs, key=lambda log: not log.series) if log.framework]
    finer = (name for name in named if name != named[0] and named[0] in framework_of(name).builds_on)
    return max(finer, key=lambda name: "/" in name, default=named[0]) if named else None
