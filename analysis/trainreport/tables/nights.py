"""One night's snapshot, as stored in nightly/<date>.json. Later versions must go on reading it."""

import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict


class _Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class NightFinding(_Stored):
    kind: str
    severity: str
    tag: str | None
    step: int | None
    message: str


class NightRun(_Stored):
    name: str
    status: str
    metric: str | None = None  # The main metric, with its split.
    best: float | None = None
    step: int | None = None  # The last one logged.
    step_unit: str | None = None
    epoch: float | None = None
    progress: float | None = None  # From 0 to 1, where the planned length is known.
    expected_finish: float | None = None  # Unix seconds.
    findings: list[NightFinding] = []
    # These tell a run under another name, and whether it wrote anything. The first release stored none of them.
    started: float | None = None
    files: list[str] = []  # The first few.
    size: int | None = None  # Of all its logs, in bytes.
    title: str | None = None  # What pages call it, if not its name.
    was: str | None = None  # Its name when it was last seen, if that was another.

    @property
    def went_wrong(self) -> bool:
        return self.status == "crashed" or any(row.severity == "error" for row in self.findings)


class NightBest(_Stored):
    """The night's best result in a metric that is some run's main one."""

    metric: str
    direction: str
    value: float
    run: str


class Change(_Stored):
    kind: Literal["crashed", "stalled", "finding", "best", "finished", "running", "advanced", "new", "back", "gone"]
    run: str
    message: str
    severity: str | None = None  # Of a finding, a crash or a stall.


class Night(_Stored):
    format: Literal[1]
    date: datetime.date
    previous: datetime.date | None  # The night that it was compared with.
    changes: list[Change]
    best: list[NightBest]  # The metric of the most runs first.
    runs: list[NightRun]
