"""TensorBoard event files, read without TensorFlow or PyTorch."""

import posixpath
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from trainreport.config import Config
from trainreport.discovery.files import File, Source
from trainreport.parsing.curve import Curve
from trainreport.parsing.trainings import first_row, main_curve, returns_in, training_starts
from trainreport.readers.events.folder import read_folder
from trainreport.readers.tags import adapt_tags
from trainreport.tables.decisions import Answer
from trainreport.tables.names import is_quality, is_reward
from trainreport.tables.run import Log, SourceFile


def read(source: Source, config: Config) -> list[Log]:
    log = _read_files(source.files, source, config)
    answers = _later_trainings(log, source.files)
    if not answers:
        return [log]
    logs = []
    bounds = pairwise([0, *(answer.value for answer in answers), len(source.files)])
    for number, ((start, end), answer) in enumerate(zip(bounds, answers[:1] + answers, strict=True), 1):
        files = source.files[start:end]
        logs.append(part := _read_files(files, source, config))
        part.part, part.decisions = number, [answer.decision("restart", files[0].path)]
        part.files = [SourceFile(file.path, part.reader, file.size, file.modified) for file in files]
    return logs


def _later_trainings(log: Log, files: Sequence[File]) -> list[Answer[int]]:
    """The first file of each training after the first, where launches from step 0 share a folder."""
    if len(files) < 2 or not any(is_quality(series.tag) and len(series.sources) > 1 for series in log.series):
        return []
    place = {file.path: at for at, file in enumerate(files)}
    every = [
        Curve(one, np.repeat([place[source] for source in one.sources], np.diff([*one.source_starts, len(one)])))
        for one in log.series
    ]
    curves = [one for one in every if is_quality(one.series.tag)]
    # An agent's loss wanders, so only its reward shows whether a launch began afresh.
    main = main_curve([one for one in curves if is_reward(one.series.tag)] or curves)
    turns = np.flatnonzero(np.diff(main.rows)) + 1
    if (main.series.wall_time[turns] < main.series.wall_time[turns - 1]).any():
        return []  # Several processes wrote at the same time.
    launches = set(main.rows[np.intersect1d(turns, returns_in(main.series.step))].tolist())
    answers = {one.value: one for one in training_starts([main], [], timed=True)}
    # A launch that died before its first reward goes with the training after it, or it would rewrite the one before.
    return [
        answer._replace(value=first_row(every, int(main.rows[main.rows < first][-1]), first))
        for first, answer in answers.items()
        if first in launches
    ]


def _read_files(files: Sequence[File], source: Source, config: Config) -> Log:
    log = read_folder(files)
    if config.reader == "tbparse":
        from trainreport.readers.events.reference import replace_scalars

        replace_scalars(log, files)
    adapt_tags(log, posixpath.basename(source.folder) or source.logdir.title)
    return log
