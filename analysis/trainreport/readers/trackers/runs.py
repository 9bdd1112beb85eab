"""What the readers of all trackers do alike."""

import datetime
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from trainreport.readers.documents import with_numbered_blocks
from trainreport.readers.tags import adapt_tags
from trainreport.tables.findings import Ending
from trainreport.tables.media import Hparam, flat_hparams
from trainreport.tables.run import Log, Tracked
from trainreport.tables.scalars import Series

MOST_STEPS = 2**62
_SPELT_OUT = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}


def new_log(reader: str, tracked: Tracked, display_name: str = "") -> Log:
    return Log(reader=reader, medium="tracker", tracked=tracked, display_name=display_name)


def completed(log: Log) -> Log:
    """Sets the machine's own metrics apart, and lets the training's framework explain the rest."""
    log.system += [by_the_second(series) for series in log.series if series.tag.startswith("system/")]
    log.series = [series for series in log.series if not series.tag.startswith("system/")]
    adapt_tags(log, "")
    return log


def by_the_second(series: Series) -> Series:
    """One of the machine's metrics, from its first point."""
    seconds = np.nan_to_num(series.wall_time - series.wall_time[0]).clip(0, MOST_STEPS).round().astype(np.int64)
    return replace(series, tag=series.tag.removeprefix("system/"), step=seconds, step_unit="second")


def number_of(value: Any) -> float | None:
    """A truth value is no number. JSON has no NaN, so some writers spell it as text."""
    if type(value) is float or (type(value) is int and abs(value) < 1e300):
        return float(value)
    return _SPELT_OUT.get(value) if isinstance(value, str) else None


def step_of(value: Any, default: int) -> int:
    return int(value) if type(value) in (int, float) and abs(value) < MOST_STEPS else default


def seconds_of(iso: Any) -> float:
    """NaN for what is no time. One with no zone is in UTC."""
    try:
        time = datetime.datetime.fromisoformat(iso)
    except (TypeError, ValueError):
        return math.nan
    return time.replace(tzinfo=time.tzinfo or datetime.UTC).timestamp()


def leaves(values: Mapping[str, Any], joint: str = ".") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in values.items():
        inner = leaves(value, joint) if isinstance(value, dict) and "_type" not in value else None
        found |= {name: value} if inner is None else {f"{name}{joint}{key}": leaf for key, leaf in inner.items()}
    return found


def hparams_in(settings: Any, source: str) -> list[Hparam]:
    """A tracker keeps records of its own among them, under names that start with _."""
    own = {name: value for name, value in settings.items() if name[:1] != "_"} if isinstance(settings, dict) else {}
    return flat_hparams(with_numbered_blocks(own), source)


def add_summary(log: Log, values: Mapping[str, Any], source: str, last_step: int = 0) -> None:
    """Numbers that were only put in the summary, such as a test score, become one point at the last step."""
    longest = max(log.series, key=len, default=None)
    step, unit = (longest.step.max(), longest.step_unit) if longest else (last_step, "step")
    logged = {series.tag for series in log.series}
    for tag, value in values.items():
        is_new = tag not in logged and tag.rpartition(".")[0] not in logged and not tag.startswith("_")
        if is_new and (number := number_of(value)) is not None:
            log.series.append(Series.of(tag, source, [step], [number], step_unit=unit))


def add_ending(log: Log, cause: str | None, source: str, text: str) -> None:
    log.endings += [Ending(cause, source, text=text, by_tracker=True)] if cause else []


def describe(log: Log, facts: Mapping[str, str]) -> None:
    said = [f"{name} {value}" for name, value in facts.items() if value]
    log.notes += [f"{log.reader}: {'; '.join(said)}."] * bool(said)
