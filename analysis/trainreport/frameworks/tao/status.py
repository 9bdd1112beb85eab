"""NVIDIA TAO's status.json: JSON Lines in which every record repeats the last values that were set."""

import math
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import numpy as np

from trainreport.frameworks.tao import names as tao
from trainreport.parsing import cells
from trainreport.parsing.detection import fraction
from trainreport.tables.findings import Ending
from trainreport.tables.run import Fact, Log
from trainreport.tables.scalars import Series

_EVALUATED = "Evaluation metrics generated"
_LARGEST_COUNT = 1e15


def read(records: Iterator[tuple[int, dict[str, Any]]], source: str) -> Log:
    status = _Status(source)
    for line, record in records:
        status.add(record, line)
    return status.finish()


class _Status:
    def __init__(self, source: str) -> None:
        self.source = source
        self.log = Log(reader="TAO status.json", medium="table")
        self._family: str | None = None
        self._points: dict[tuple[str, str], list[tuple[float, float, float, float]]] = defaultdict(list)
        self._epoch = 0.0
        self._evaluations = 0
        self._just_evaluated = False
        self._time = math.nan

    def add(self, record: dict[str, Any], line: int) -> None:
        message, self._time = str(record.get("message", "")), _time(record)
        if message.startswith("Starting"):
            self._family = self._family or tao.family_in(message)
        epoch = _number(record.get("epoch"))
        if epoch is not None and 0 <= epoch < _LARGEST_COUNT:
            self._epoch, self.log.endings = epoch, []
            self._add_epoch(record, line)
        elif message.startswith(_EVALUATED):
            self._add_evaluation(record)
        # Later commands, such as `evaluate` and `export`, append to the same file: the first ending is the training's.
        if record.get("status") in ("SUCCESS", "FAILURE") and not self.log.endings:
            cause = "finished" if record["status"] == "SUCCESS" else "exception"
            self.log.endings = [Ending(cause, self.source, line, f"{record['status']}: {message}")]

    def finish(self) -> Log:
        for (tag, unit), points in self._points.items():
            step, value, epoch, time = np.array(points).T.copy()
            self.log.series.append(
                Series.of(tag, self.source, step, value, wall_time=time, epoch=epoch, step_unit=unit)
            )
        tao.name_series(self.log.series)
        self.log.framework = tao.framework(self._family or tao.keras_family([tag for tag, _ in self._points]))
        return self.log

    def _add_epoch(self, record: dict[str, Any], line: int) -> None:
        graphical = _section(record, "graphical")
        lag = int("step" in record)  # The later PyTorch networks count epochs, and `max_epoch`, from 0.
        total = _number(record.get("max_epoch"))
        if total and not any(fact.value == total + lag for fact in self.log.facts):
            self.log.facts = [Fact("total_epochs", total + lag, self.source, line)]
        if "mini_batch_loss" in record:
            self._family = "unet"
        # The Keras and PyTorch networks put validation here too.
        if isinstance(graphical.get("loss", ""), str) and self._family not in ("detectnet_v2", "mask_rcnn"):
            values = {**_section(record, "kpi"), **graphical}
        else:
            values = {name: graphical[name] for name in ("loss", "learning_rate") if name in graphical}
        for tag, value in values.items():
            if not self._is_stale(tag, _number(value)):
                self._point(tag, _number(value), "epoch", self._epoch, self._epoch + lag)
        self._just_evaluated = False

    def _is_stale(self, tag: str, value: float | None) -> bool:
        earlier = self._points.get((tag, "epoch"))
        repeats = bool(earlier and earlier[-1][1] == value) and tao.split_and_metric_of(tag)[0] == "val"
        return repeats and self._evaluations > 0 and not self._just_evaluated

    def _add_evaluation(self, record: dict[str, Any]) -> None:
        self._evaluations += 1
        self._just_evaluated = True
        kpi = _section(record, "kpi")
        if "validation cost" in kpi:
            self._family, epoch = "detectnet_v2", self._epoch + 1
            classes = _section(_section(record, "categorical"), "average_precision")
            scores = {"mean average precision": kpi.get("mean average precision")}
            self._point("validation cost", _number(kpi["validation cost"]), "epoch", epoch, epoch)
            for tag, value in (scores | {f"AP_{name}": value for name, value in classes.items()}).items():
                self._point(tag, _number(value, percent=True), "epoch", epoch, epoch)
        elif "mask_AP" in kpi:
            self._family = "mask_rcnn"  # It evaluates in mid-epoch, and the record does not say where.
            for tag, value in kpi.items():
                self._point(tag, _number(value, percent=True), "evaluation", self._evaluations, math.nan)

    def _point(self, tag: str, value: float | None, unit: str, step: float, epoch: float) -> None:
        if value is not None:
            self._points[tag, unit].append((step, value, epoch, self._time))


def _section(record: dict[str, Any], name: str) -> dict[str, Any]:
    section = record.get(name)
    return section if isinstance(section, dict) else {}


def _number(value: object, percent: bool = False) -> float | None:
    number = cells.number(str(value))
    return fraction(number) if percent and number is not None else number


def _time(record: dict[str, Any]) -> float:
    try:
        return datetime.strptime(f"{record.get('date')} {record.get('time')}", "%m/%d/%Y %H:%M:%S").timestamp()
    except ValueError:
        return math.nan
