"""Reads text as a log, and checks print styles against the series written down beside them.

A style is `=== name`, its lines (`\\r` is a carriage return), then what is expected:

    >>> tag | split | values [| unit steps [| epochs]]
    >>> not tag
    >>> once tag
    >>> ending cause
    >>> parts count
"""

import re

import numpy as np

from trainreport.config import Config
from trainreport.derive.splits import assign_splits
from trainreport.derive.status import decide_status
from trainreport.discovery.files import File, Logdir, Source
from trainreport.readers import text
from trainreport.tables.run import Run


def source_of(path):
    file = File(path.name, str(path), path.stat().st_size, 0.0)
    return Source("text", Logdir(str(path.parent), str(path.parent)), "", (file,))


def read_path(path, **settings):
    """The logs of a file; none if it was passed over."""
    return [decided(log) for log in text.read(source_of(path), Config(**settings)) if not log.passed_over]


def decided(log):
    """The log with its splits, and with the ending that decides its status."""
    assign_splits(log)
    run = Run(name="run", series=log.series, facts=log.facts, endings=log.endings, framework=log.framework)
    decide_status(run, Config(), now=0)
    log.endings = [run.ending] if run.ending else []
    return log


def read_text(folder, content, name="train.log", **settings):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_path(path, **settings)


def live_series(logs):
    return [live for log in logs for series in log.series if len(live := series.live())]


def values_of(logs, tag):
    (series,) = [series for series in live_series(logs) if series.tag == tag]
    return series.value.tolist()


def styles_in(path):
    """The name, text and expectations of each style."""
    for style in re.split(r"^=== (?=[\w-]+$)", path.read_text("utf-8"), flags=re.M)[1:]:
        name, *rows = style.rstrip("\n").split("\n")
        content = "".join(row.replace("\\r", "\r") + "\n" for row in rows if not row.startswith(">>> "))
        yield name, content, [row[4:] for row in rows if row.startswith(">>> ")]


def unmet(logs, expectations):
    return [expectation for expectation in expectations if not _is_met(logs, expectation)]


def _is_met(logs, expectation):
    word, _, rest = expectation.partition(" ")
    if "|" in expectation:
        return any(_matches(series, *expectation.split(" | ")) for series in live_series(logs))
    if word == "not":
        return rest not in [series.tag for series in live_series(logs)]
    if word == "once":
        return [series.tag for series in live_series(logs)].count(rest) == 1
    if word == "parts":
        return len(logs) == int(rest)
    return [ending.cause for log in logs[-1:] for ending in log.endings] == ([] if rest == "none" else [rest])


def _matches(series, tag, split, values, steps=None, epochs=None):
    unit, _, steps = (steps or "").partition(" ")
    return (
        series.tag == tag
        and split in ("any", series.split)
        and unit in ("", series.step_unit)
        and all(_same(*pair) for pair in ((series.value, values), (series.step, steps), (series.epoch, epochs)))
    )


def _same(found, wanted):
    numbers = [float(number) for number in (wanted or "").split()]
    return not numbers or (
        len(found) == len(numbers) and np.allclose(found, numbers, rtol=1e-9, atol=0, equal_nan=True)
    )
