"""Rows for what is logged besides numbers: histograms, images, texts, settings and the like."""

from dataclasses import dataclass, field

from trainreport.tables.record import INTERNAL, Record
from trainreport.tables.scalars import Floats

# Pillow knows many more formats, some through outside programs. Log folders are untrusted, so it may try only these.
PICTURE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")


@dataclass(eq=False)
class Histogram(Record):
    """One tag at one step. Bins may be unequal, or of zero width. An empty snapshot has no edges."""

    tag: str
    step: int
    edges: Floats  # One more than `counts`. Not finite where the input held NaN or Inf.
    counts: Floats
    min: float
    max: float
    mean: float  # Estimated from the bins where the file has no sums.
    std: float
    wall_time: float
    source: str
    split: str | None = None
    superseded: bool = False
    step_unit: str = "step"


@dataclass
class Image(Record):
    """One picture. Its encoded bytes are `length` bytes at `offset` in the file `source`."""

    tag: str
    step: int
    index: int  # Its place among the pictures of one logged value.
    width: int
    height: int
    format: str  # From the first bytes: "png", "jpeg", "gif", "bmp", "webp", "svg" or "unknown".
    offset: int
    length: int
    wall_time: float
    source: str
    location: str = field(metadata=INTERNAL)  # For `discovery.files.open_location`.
    split: str | None = None
    superseded: bool = False
    step_unit: str = "step"


@dataclass
class Text(Record):
    tag: str
    step: int
    text: str  # A logged table has one line a row, with cells joined by " | ".
    wall_time: float
    source: str
    is_table: bool = field(default=False, metadata=INTERNAL)


@dataclass(eq=False)
class PrCurve(Record):
    """One tag at one step. Precision is NaN at a threshold above every prediction."""

    tag: str
    step: int
    thresholds: Floats
    precision: Floats
    recall: Floats
    area: float  # Average precision: each gain in recall, times the precision there.
    wall_time: float
    source: str


@dataclass
class Audio(Record):
    """One clip. Its encoded bytes are `length` bytes at `offset` in the file `source`."""

    tag: str
    step: int
    index: int
    format: str  # From the first bytes: "wav", "mp3", "ogg", "flac" or "unknown".
    offset: int
    length: int
    wall_time: float
    source: str
    location: str = field(metadata=INTERNAL)
    caption: str = field(default="", metadata=INTERNAL)


@dataclass(eq=False)
class Embedding(Record):
    """One tag at one step, with a sample of its rows on their first two principal components."""

    tag: str
    step: int
    rows: int
    dimensions: int
    source: str
    x: Floats = field(metadata=INTERNAL)
    y: Floats = field(metadata=INTERNAL)
    explained: list[float] = field(metadata=INTERNAL)  # The share of the variance on each.
    labels: list[str] = field(metadata=INTERNAL)  # Of the sample; empty if there are none.


@dataclass
class CustomChart(Record):
    """One chart of a layout of custom scalars."""

    category: str
    title: str
    patterns: list[str]  # Of the tags to draw as lines.
    margins: list[list[str]]  # The tags of a value, its lower bound and its upper bound.


@dataclass
class Hparam(Record):
    name: str  # Nested settings are joined with dots.
    value: str
    source: str


def setting_text(value: object) -> str:
    """A setting as text, so that equal settings from different files compare equal.

    >>> [setting_text(value) for value in (32.0, 0.001, True, "adam", None)]
    ['32', '0.001', 'True', 'adam', 'None']
    """
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(value)


def flat_hparams(settings: dict, source: str, prefix: str = "") -> list[Hparam]:
    """One row for each leaf of nested settings."""
    rows: list[Hparam] = []
    for name, value in settings.items():
        if isinstance(value, dict):
            rows += flat_hparams(value, source, f"{prefix}{name}.")
        else:
            rows.append(Hparam(f"{prefix}{name}", setting_text(value), source))
    return rows
