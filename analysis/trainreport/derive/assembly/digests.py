"""The little that must be known of each log to decide which run it belongs to."""

import re
import zlib
from dataclasses import dataclass, field, fields

import numpy as np

from trainreport.discovery.files import Source
from trainreport.tables import codec
from trainreport.tables.findings import Problem
from trainreport.tables.names import (
    is_incidental,
    is_quality,
    is_reward,
    is_split_word,
    metric_key,
    role_of,
    split_and_metric,
    words,
)
from trainreport.tables.record import Record
from trainreport.tables.run import Log, Rows, Tracked
from trainreport.tables.scalars import Floats, Ints, Series

_MOST_SAMPLES = 6
_SAMPLED_VALUES = 24
_MOST_PATHS = 20
_OUTPUT_SETTING = re.compile(
    r"(?i)(?:out(?:put)?|log(?:ging)?|save|work|ckpt|checkpoint|run|exp)[_ ]?(?:dir|path|folder)$"
)
_LENGTH = re.compile(r"epoch|step|iter|ckpt|checkpoint")  # Settings that people change when they resume.


@dataclass(eq=False)
class Sample(Record):
    """Enough of a series to know it again in another file."""

    metric: str  # As `metric_key` spells it.
    split: str | None
    step_unit: str
    count: int
    head: Floats  # Its first values,
    tail: Floats  # and its last.
    steps: Ints  # Of the head, and then of the tail.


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
    tracked: Tracked | None
    display_name: str
    content: str  # A hash of the log, where its source holds other runs too.
    span: Span | None  # None for a log with no curves, unless it is a tracker's run.
    samples: list[Sample]
    only_tag: str | None  # Set if the log is one scalar tag and nothing else, as `add_scalars` writes.
    is_trial: bool  # Settings and at most one point a tag, as `add_hparams` writes.
    splits: list[str]  # Those that its tags name.
    settings: int  # A hash of its hparams.
    stands_alone: bool  # It is worth a page even with no other log.
    trains: bool
    ending: str | None  # The cause of its last end mark.
    paths: list[str]
    saved: list[Saved]
    passed_over: str
    looks_like_log: bool
    files: list[str]  # The paths of those that gave rows.
    problems: list[Problem] = field(default_factory=list)

    @property
    def times(self) -> tuple[float | None, float | None]:
        """When it began and ended."""
        times = [time for one in (self.span, self.tracked) if one for time in (one.started, one.ended) if time]
        return min(times, default=None), max(times, default=None)


def digest(source: Source, log: Log) -> Digest:
    series = [one for one in log.series if len(one)]
    logged = (log.histograms, log.texts, log.graphs, log.norms, log.pr_curves, log.audio, log.embeddings)
    content = any(logged) or (bool(log.images) and source.kind != "pictures")
    placed = [one for one in log.checkpoints if one.is_placed]
    settings = {
        f"{row.name}={row.value}" for row in log.hparams if not (is_incidental(row.name) or _LENGTH.search(row.name))
    }
    modified = {file.path: file.modified for file in log.files}
    measures = [one for one in series if is_quality(one.metric or one.tag) or is_split_word(one.tag)] or series
    return Digest(
        logdir=source.logdir.location,
        logdir_given=source.logdir.given,
        logdir_name=source.logdir.name,
        logdir_title=source.logdir.title,
        kind=source.kind,
        folder=log.tracked.folder if log.tracked else source.folder,
        path=source.path,
        reader=log.reader,
        medium=log.medium,
        framework=log.framework,
        part=log.part,
        tracked=log.tracked,
        display_name=log.display_name,
        content=codec.hash_of(log) if source.kind in ("database", "trackio") else "",
        span=_span(max(measures, key=len)) if series else _empty_span(log.tracked),
        samples=[_sample(one) for one in _telling(measures) if not one.state.all()],
        only_tag=series[0].tag if len(series) == 1 and not content and not log.hparams else None,
        is_trial=source.kind == "events" and bool(log.hparams) and not content and all(len(one) == 1 for one in series),
        splits=sorted({split for one in series if (split := split_and_metric(one.tag)[0])}),
        settings=zlib.crc32("\n".join(sorted(settings)).encode(errors="replace")),
        stands_alone=bool(series or content or placed)
        or sum(one.numbered for one in log.checkpoints) > 1
        or (source.kind == "events" and bool(log.hparams))
        or any(ending.cause != "finished" for ending in log.endings),
        trains=_trains(series),
        ending=log.endings[-1].cause if log.endings else None,
        paths=_printed_paths(log),
        saved=[Saved(one.path, one.step, modified.get(one.path, 0.0)) for one in log.checkpoints],
        passed_over=log.passed_over,
        looks_like_log=log.looks_like_log,
        files=_files_with_rows(log),
        problems=log.problems,
    )


def _files_with_rows(log: Log) -> list[str]:
    """A file with no problem counts too: a writer's first record is no row, but nothing was lost."""
    failed = {problem.source for problem in log.problems}
    for rows in (getattr(log, kind.name) for kind in fields(Rows) if kind.name != "problems") if failed else ():
        failed -= {source for row in rows for source in getattr(row, "sources", [getattr(row, "source", "")])}
    return [file.path for file in log.files if file.path not in failed or log.norms]


def _sample(series: Series) -> Sample:
    split, metric = split_and_metric(series.tag)
    live = series.live()
    values, steps = live.value, np.r_[live.step[:_SAMPLED_VALUES], live.step[-_SAMPLED_VALUES:]]
    ends = values[:_SAMPLED_VALUES].copy(), values[-_SAMPLED_VALUES:].copy()
    return Sample(
        metric_key(series.metric or metric), series.split or split, series.step_unit, len(values), *ends, steps
    )


def _telling(measures: list[Series]) -> list[Series]:
    """Some of the training's and some held out. Short names are those of totals, which every copy of a log has."""
    counted = [one for one in measures if one.step_unit != "line"]  # The others may be settings, printed at the start.
    ordered = sorted(counted or measures, key=lambda one: (len(one) < 2, len(words(one.tag))))
    training, held_out = ([one for one in ordered if one.held_out == wanted] for wanted in (False, True))
    return training[:_MOST_SAMPLES] + held_out[:_MOST_SAMPLES]


def _printed_paths(log: Log) -> list[str]:
    """Where the log says that its job writes."""
    places = [row.value for row in log.hparams if _OUTPUT_SETTING.search(row.name)]
    saved = [save.name for save in log.saves[:_MOST_PATHS] + log.saves[-_MOST_PATHS:]]
    return [path.replace("\\", "/")[-300:] for path in dict.fromkeys(places + log.output_folders + saved) if path]


def _trains(series: list[Series]) -> bool:
    """Whether anything shows weights being changed: a loss or reward of the training, or a counter that has moved."""
    return any(
        (not one.held_out and (role_of(one.metric or one.tag) == "loss" or is_reward(one.tag)))
        or (
            one.step_unit != "line"
            and (len(one) > 1 or (one.step[0] > 0 and (one.split or split_and_metric(one.tag)[0]) != "test"))
        )
        for one in series
    )


def _empty_span(tracked: Tracked | None) -> Span | None:
    return Span("line", 0, 0, 0, tracked.started, tracked.ended) if tracked else None


def _span(series: Series) -> Span:
    strides = np.diff(series.step[:100])
    stride = float(np.sort(strides[strides > 0])[(strides > 0).sum() // 2]) if (strides > 0).any() else 0.0
    started, ended = (float(time) if time > 0 else None for time in series.wall_time[[0, -1]])
    return Span(series.step_unit, int(series.step[0]), int(series.step.max()), stride, started, ended)
