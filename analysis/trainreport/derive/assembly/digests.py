"""The little that must be known of each log to decide which run it belongs to."""

import math
import re
import zlib
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from trainreport.discovery.files import Source
from trainreport.tables.findings import Problem
from trainreport.tables.names import is_incidental, metric_key, role_of, split_and_metric
from trainreport.tables.record import Record
from trainreport.tables.run import Log
from trainreport.tables.scalars import Series

_MOST_SAMPLES = 12
_MEASURES = ("loss", "error", "score")
_LENGTH = re.compile(r"epoch|step|iter|ckpt|checkpoint")  # Settings that people change when they resume.


@dataclass
class Sample(Record):
    """Enough of a series to know it again in another file."""

    metric: str  # As `metric_key` spells it.
    split: str | None
    step_unit: str
    count: int
    values: list[float]  # The first three and the last.


@dataclass
class Span(Record):
    """How far a log's longest series goes."""

    step_unit: str
    first: int
    last: int
    stride: float
    started: float | None
    ended: float | None


@dataclass
class Saved(Record):
    """A checkpoint on disk."""

    path: str
    step: int | None
    modified: float


@dataclass(kw_only=True)
class Digest(Record):
    logdir: str
    logdir_given: str
    logdir_name: str
    logdir_title: str
    kind: str
    folder: str
    path: str
    reader: str
    medium: str
    framework: str | None
    part: int
    span: Span | None  # None for a log with no curves.
    samples: list[Sample]
    only_tag: str | None  # Set if the log is one scalar tag and nothing else, as `add_scalars` writes.
    is_trial: bool  # Settings and at most one point a tag, as `add_hparams` writes.
    splits: list[str]  # Those that its tags name.
    settings: int  # A hash of its hparams.
    stands_alone: bool  # It is worth a page even with no other log.
    names_checkpoints: bool
    saved: list[Saved]
    passed_over: str
    looks_like_log: bool
    problems: list[Problem] = field(default_factory=list)


def digest(source: Source, log: Log) -> Digest:
    series = [one for one in log.series if len(one)]
    content = bool(log.histograms or log.images or log.texts or log.graphs or log.norms)
    placed = [one for one in log.checkpoints if one.step is not None or one.epoch is not None]
    settings = {
        f"{row.name}={row.value}" for row in log.hparams if not (is_incidental(row.name) or _LENGTH.search(row.name))
    }
    modified = {file.path: file.modified for file in log.files}
    measures = [one for one in series if role_of(one.metric or one.tag) in _MEASURES] or series
    return Digest(
        logdir=source.logdir.location,
        logdir_given=source.logdir.given,
        logdir_name=source.logdir.name,
        logdir_title=source.logdir.title,
        kind=source.kind,
        folder=source.folder,
        path=source.path,
        reader=log.reader,
        medium=log.medium,
        framework=log.framework,
        part=log.part,
        span=_span(max(measures, key=len)) if series else None,
        samples=[_sample(one) for one in measures[:_MOST_SAMPLES]],
        only_tag=series[0].tag if len(series) == 1 and not content and not log.hparams else None,
        is_trial=source.kind == "events" and bool(log.hparams) and not content and all(len(one) == 1 for one in series),
        splits=sorted({split for one in series if (split := split_and_metric(one.tag)[0])}),
        settings=zlib.crc32("\n".join(sorted(settings)).encode(errors="replace")),
        stands_alone=bool(series or content or placed)
        or sum(one.numbered for one in log.checkpoints) > 1
        or (source.kind == "events" and bool(log.hparams))
        or any(ending.cause != "finished" for ending in log.endings),
        names_checkpoints=bool(log.saves),
        saved=[Saved(one.path, one.step, modified.get(one.path, 0.0)) for one in log.checkpoints],
        passed_over=log.passed_over,
        looks_like_log=log.looks_like_log,
        problems=log.problems,
    )


def share_values(one: Digest, other: Digest) -> bool:
    """Whether two logs hold one series, however each names and rounds it."""
    return any(_same_series(*pair) for pair in product(one.samples, other.samples))


def _same_series(one: Sample, other: Sample) -> bool:
    if (one.metric != other.metric and one.count != other.count) or min(one.count, other.count) < 2:
        return False
    compared = min(one.count, other.count, 3) + (one.count == other.count)
    pairs = list(zip(one.values[:compared], other.values, strict=False))
    return (
        all(math.isclose(*pair, rel_tol=2e-3, abs_tol=6e-5) for pair in pairs) and len(set(one.values[:compared])) > 1
    )


def _sample(series: Series) -> Sample:
    split, metric = split_and_metric(series.tag)
    values = [*series.value[:3].tolist(), float(series.value[-1])]
    return Sample(metric_key(series.metric or metric), series.split or split, series.step_unit, len(series), values)


def _span(series: Series) -> Span:
    strides = np.diff(series.step[:100])
    stride = float(np.sort(strides[strides > 0])[(strides > 0).sum() // 2]) if (strides > 0).any() else 0.0
    started, ended = (float(time) if time > 0 else None for time in series.wall_time[[0, -1]])
    return Span(series.step_unit, int(series.step[0]), int(series.step.max()), stride, started, ended)
