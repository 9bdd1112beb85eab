"""Builds a run from real checkpoint files and curves made by hand, as the readers would hand them over."""

import numpy as np

from trainreport.config import load_config
from trainreport.derive.assembly import Member, RunPlan
from trainreport.derive.build import build_run
from trainreport.discovery import find_sources
from trainreport.readers import read_source
from trainreport.tables.run import Fact, Log
from trainreport.tables.scalars import Series


def write_files(folder, files):
    """`files` holds paths, which become empty files, or maps paths to their contents."""
    for path, content in (files if isinstance(files, dict) else dict.fromkeys(files, "")).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def run_of(folder, files=(), *, framework=None, series=(), saves=(), endings=(), facts=None, **settings):
    config = load_config(None, {"logdir": write_files(folder, files), **settings})
    stated = [Fact(name, value, "train.log") for name, value in (facts or {}).items()]
    rows = {"series": list(series), "saves": list(saves), "endings": list(endings), "facts": stated}
    logs = [Log(reader="test", medium="console", framework=framework, **rows)]
    logs += [log for source in find_sources(config, lambda source: None).sources for log in read_source(source, config)]
    return build_run(RunPlan("run", "", "logs", [Member(at) for at in range(len(logs))]), logs, config, now=0)


def by_epoch(tag, values, *, first=1, epochs=None):
    """A curve with a point for each epoch, which its log numbers from `first`."""
    done = np.arange(1, len(values) + 1) if epochs is None else np.array(epochs)
    return Series.of(tag, "train.log", done - 1 + first, values, epoch=done, step_unit="epoch")


def by_step(tag, steps, values=None, **columns):
    steps = np.array(steps)
    return Series.of(tag, "train.log", steps, 1 / (2.0 + steps) if values is None else values, **columns)


def epochs_of(run):
    return {row.path: row.epoch for row in run.checkpoints}


def row_of(run, path):
    return next(row for row in run.checkpoints if row.path == path)
