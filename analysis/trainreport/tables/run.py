"""What a reader makes of one source (`Log`), and the tables of one training (`Run`)."""

import re
from dataclasses import dataclass, field, fields

from trainreport.tables.checkpoints import Checkpoint, EpochMap, Save
from trainreport.tables.decisions import Decision
from trainreport.tables.findings import Ending, Finding, Problem
from trainreport.tables.graphs import Edge, Graph, Node, Norm
from trainreport.tables.media import Audio, CustomChart, Embedding, Histogram, Hparam, Image, PrCurve, Text
from trainreport.tables.numbers import count, number
from trainreport.tables.record import Record, rows
from trainreport.tables.scalars import Restart, Result, Series

MEDIA = ("events", "tracker", "table", "console", "other")
"""Kinds of log, most exact first. "other" holds no curves: checkpoints, specs, graph dumps, last values."""


@dataclass
class Fact(Record):
    """A number that a file states about the training.

    Names: steps_per_epoch, samples_per_epoch, samples_per_step, total_epochs,
    total_steps (both as planned), total_images,
    training_images, val_split (percent), batch_size (per GPU), gpus, checkpoint_interval (epochs),
    checkpoint_steps (steps between saves).
    """

    name: str
    value: float
    source: str
    line: int | None = None


@dataclass
class Ruin(Record):
    """The first point from which the loss is NaN or infinite to the end."""

    tag: str
    split: str | None
    step: int
    step_unit: str
    epoch: float | None
    shown_by: str = ""  # Where the loss was logged as 0 instead: the tag that is NaN there.


@dataclass
class Cell(Record):
    """One figure of a run, such as its test accuracy where validation was best."""

    value: float | None
    label: str  # Of the metric.
    direction: str | None
    # For `at_best`, by the label of each metric that may rank the run beside others, whatever its own main one is.
    at_best_of: dict[str, float | None] = field(default_factory=dict)


@dataclass
class Tracked(Record):
    """What an experiment tracker knows of a run, besides its rows."""

    id: str
    folder: str  # From the logdir. It gives the run its name, and need not exist.
    homes: list[str]  # The folders whose every file is this run's: one for each launch.
    group: str = ""
    notes: str = ""  # The user's, in Markdown.
    aliases: list[str] = field(default_factory=list)  # Other ids that its folders may be named after.
    started: float | None = None
    ended: float | None = None
    is_deleted: bool = False


@dataclass
class SourceFile(Record):
    path: str  # From the logdir.
    reader: str
    size: int | None  # None for a database that other runs share.
    modified: float


@dataclass(kw_only=True)
class Rows(Record):
    """The lists that a run gathers from its logs. A new kind of row is one line here."""

    series: list[Series] = rows("scalars", heavy=True)
    histograms: list[Histogram] = rows("histograms", heavy=True)
    images: list[Image] = rows("images", heavy=True)
    texts: list[Text] = rows("texts", heavy=True)
    pr_curves: list[PrCurve] = rows("pr_curves", heavy=True)
    audio: list[Audio] = rows("audio", heavy=True)
    embeddings: list[Embedding] = rows("embeddings", heavy=True)
    custom_charts: list[CustomChart] = rows(heavy=True)
    system: list[Series] = rows(heavy=True)  # What a tracker measured of the machine, by the second.
    hparams: list[Hparam] = rows("hparams")
    checkpoints: list[Checkpoint] = rows("checkpoints")
    saves: list[Save] = rows(heavy=True)
    facts: list[Fact] = rows()
    graphs: list[Graph] = rows(heavy=True)
    norms: list[Norm] = rows("norms", heavy=True)
    endings: list[Ending] = rows()
    problems: list[Problem] = rows("problems")
    files: list[SourceFile] = rows()  # Left empty by a reader, it is filled in.
    notes: list[str] = rows()  # Sentences for the page on what was guessed or left out.
    restarts: list[Restart] = rows()
    decisions: list[Decision] = rows()


@dataclass(kw_only=True)
class Log(Rows):
    """The rows of one source, or of one of the trainings in it."""

    reader: str  # Shown on the page: "event files", "CSV", "Keras console".
    medium: str  # One of MEDIA.
    framework: str | None = None  # Lower case: "keras", "lightning", "huggingface", "tao/detectnet_v2".
    part: int = 0  # 1, 2, ... where one file holds several trainings. Each becomes a run.
    splits_declared: bool = False  # Its framework says what each split is for, so that none is guessed.
    output_folders: list[str] = rows()  # Where it says that its job writes, as it prints them.
    display_name: str = ""  # What its writer calls the run.
    tracked: Tracked | None = None
    passed_over: str = ""  # Why the source gave no rows, in words. Such a log joins no run.
    looks_like_log: bool = False  # It was passed over though it may well hold a training, so the verdict names it.

    @classmethod
    def given_up(cls, reason: str, looks_like_log: bool = False) -> "Log":
        return cls(reader="none", medium="other", passed_over=reason, looks_like_log=looks_like_log)


@dataclass(kw_only=True)
class Run(Rows):
    name: str
    display_name: str = ""  # What its logs call it.
    label: str = ""  # The user's name for it, else the display name, else `name`.
    title: str = ""  # The label as pages show it: short, and no other run's.
    remark: str = ""  # The user's Markdown on it.
    tracked: Tracked | None = None
    folder: str = ""  # From the logdir; empty for the logdir itself.
    logdir: str = ""  # As the user would type it, so that `logdir/path` finds a checkpoint.
    task: str | None = None  # Its environment or dataset. Runs of different tasks are not ranked together.
    group: str | None = None  # Shared by runs that differ only by seed.
    group_title: str | None = None
    framework: str | None = None
    status: str = "unknown"  # Or "running", "finished", "crashed", "stalled".
    status_basis: str = ""  # Why, in words.
    status_expires: float | None = None  # When the status changes by the clock alone, if no file does.
    ending: Ending | None = None  # The evidence that decided the status.
    steps_per_epoch: float | None = None
    epoch_maps: list[EpochMap] = rows()  # Most trusted first.
    started: float | None = None  # Unix seconds of the first and last logged point.
    ended: float | None = None
    has_utc_times: bool = False  # A text log gives local time with no zone.
    ruin: Ruin | None = None
    results: list[Result] = rows()  # Most important first.
    main: Result | None = None
    main_basis: str = ""  # Why it is that one, or why there is none.
    main_is_trainers: bool = False  # The trainer itself keeps its best model by it.
    nodes: list[Node] = rows("nodes", heavy=True)
    edges: list[Edge] = rows("edges", heavy=True)
    findings: list[Finding] = rows("findings")
    counters: list[Series] = rows(heavy=True)  # Logged measures of progress, such as tokens seen.
    x_axis: str | None = None  # As set: "step", "epoch", "elapsed", or the tag of the first counter.
    columns: dict[str, Cell] = field(default_factory=dict)  # For the results table, by what `columns` calls them.

    def __post_init__(self) -> None:
        self.label = self.label or self.display_name or self.name
        self.title = self.title or self.label

    def fact(self, name: str) -> Fact | None:
        """The first fact of that name. Logs come before specs, which may be stale."""
        return next((fact for fact in self.facts if fact.name == name), None)

    def setting(self, name: str) -> str | None:
        """The value of the first hparam of that name, under whatever section."""
        return next((row.value for row in self.hparams if row.name.rpartition(".")[2] == name), None)

    @property
    def epoch_shift(self) -> int:
        """That of its most exact series by epoch."""
        return next((one.epoch_shift for one in self.series if one.step_unit == "epoch" and len(one)), 0)

    def place(self, unit: str | None, step: int | None) -> str:
        """A logged step in words, with epochs counted as completed."""
        return f"{unit} {count(step if step is None or unit != 'epoch' else step + self.epoch_shift)}"

    def why(self, question: str) -> str:
        return next((one.reason for one in self.decisions if one.question == question), "")

    def subject_of(self, decision: Decision) -> str:
        """The file or tags that a decision is about, or else what was decided."""
        answers = {
            "status": self.status,
            "main metric": f"{self.main.label}, best {number(self.main.best)}" if self.main else "none",
            "checkpoint": self.best_checkpoint.path if self.best_checkpoint else "none",
        }
        return decision.subject or answers.get(decision.question, "")

    def find(self, tag: str) -> Series | None:
        """The live rows of the first series whose tag matches a pattern."""
        return next((live for one in self.series if re.fullmatch(tag, one.tag) and len(live := one.live())), None)

    def series_of(self, result: Result) -> Series:
        """The live rows that a result was taken from."""
        return next(live for one in self.series if one.key == result.key and len(live := one.live()))

    @property
    def best_checkpoint(self) -> Checkpoint | None:
        return next((checkpoint for checkpoint in self.checkpoints if checkpoint.best), None)


ROWS_OF_TABLE = {one.metadata["table"]: one.name for one in fields(Run) if one.metadata.get("table")}
HEAVY_ROWS = [one.name for one in fields(Run) if one.metadata.get("heavy")]
TABLES = ("runs", *ROWS_OF_TABLE, "files")
