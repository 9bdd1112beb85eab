"""Rows for what is wrong with a training, what is wrong with an input, and how a log ends."""

from dataclasses import dataclass, field

from trainreport.tables.record import INTERNAL, Record

SEVERITIES = ("error", "warning", "info")  # Most severe first.
_UNOPENED = "cannot be read"


@dataclass
class Finding(Record):
    kind: str
    severity: str  # One of SEVERITIES.
    tag: str | None
    step: int | None  # Where it starts, in the steps of that tag.
    message: str  # The numbers, and what to try.
    split: str | None = field(default=None, metadata=INTERNAL)  # With the tag, these find its chart.
    step_unit: str | None = field(default=None, metadata=INTERNAL)


def kind_name(kind: str) -> str:
    return "NaN or Inf" if kind == "non_finite" else kind.replace("_", " ")


@dataclass
class Problem(Record):
    source: str
    message: str

    @classmethod
    def unopened(cls, source: str, error: OSError) -> "Problem":
        return cls(source, f"{_UNOPENED}: {error.strerror or error}")

    @property
    def is_unopened(self) -> bool:
        return self.message.startswith(_UNOPENED)


@dataclass
class Ending(Record):
    """Evidence of how a run ended."""

    cause: str  # "finished", "out of memory", "time limit", "cancelled", "interrupted", "exception" or "nan".
    source: str
    line: int | None = None  # The number of the deciding line, from 1.
    text: str = ""  # The deciding lines.
    by_tracker: bool = False  # It watched the process to its end, so no later file can undo this.
    weak: bool = False  # Scripts print such lines after training, but also before it has got far.
