"""Made-up trainings for the tests of the checks and the status."""

import numpy as np

from support.events import START
from trainreport.config import Config
from trainreport.derive.checks import run_checks
from trainreport.derive.ruin import find_ruin
from trainreport.derive.status import decide_status
from trainreport.tables.graphs import Norm
from trainreport.tables.names import split_and_metric
from trainreport.tables.run import Run
from trainreport.tables.scalars import Series

EVENTS = "events.out.tfevents.1.host"
YEAR = 365 * 86400


def falling(size=1000, floor=0.3, scatter=0.05, seed=0):
    """A healthy loss from 2.3 down to a floor, with noise in proportion."""
    level = floor + (2.3 - floor) * np.exp(-12 * np.arange(size) / size)
    return level * jitter(size, scatter, seed)


def jitter(size, scatter=0.05, seed=0):
    return np.exp(np.random.default_rng(seed).normal(0, scatter, size))


def series(tag, values, steps=None, source=EVENTS, pace=1.0, **fields):
    steps = np.arange(len(values)) if steps is None else np.asarray(steps)
    split, metric = split_and_metric(tag)
    fields.setdefault("wall_time", START + pace * steps)
    return Series.of(tag, source, steps, values, split=split, metric=metric, **fields)


def layer_norms(direction, sizes, name="weight", every=100):
    """`sizes` maps each layer, from the input on, to its values over time."""
    rows = [
        Norm(at * every, layer, direction, name, float(value), "rms", tag=f"{direction}/{layer}", depth=depth)
        for depth, (layer, values) in enumerate(sizes.items())
        for at, value in enumerate(values)
    ]
    return sorted(rows, key=lambda norm: norm.step)


def judged(*curves, silence=YEAR, checks=None, **rows):
    """The run after its status and checks, `silence` seconds after its last point."""
    run, config = Run(name="run", series=list(curves), **rows), Config(checks={} if checks is None else checks)
    times = [time for curve in curves for time in curve.wall_time[[0, -1]] if np.isfinite(time)]
    run.started, run.ended = min(times, default=None), max(times, default=None)
    now = (run.ended or START) + silence
    decide_status(run, config, now)
    find_ruin(run)
    run_checks(run, config, now)
    return run


def found(*curves, **options):
    return [(finding.kind, finding.step) for finding in judged(*curves, **options).findings]
