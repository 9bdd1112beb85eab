"""What a framework may declare. Every declaration is optional, and its default is what holds for a home-made script."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Literal

from trainreport.frameworks.base.habits import Habit
from trainreport.frameworks.base.schemes import FinishedMark, Naming, Scheme
from trainreport.parsing.dialect import Dialect
from trainreport.parsing.positions import RowPositions
from trainreport.parsing.table import Table
from trainreport.tables.checkpoints import Checkpoint, Save
from trainreport.tables.decisions import Answer
from trainreport.tables.run import Log, Run
from trainreport.tables.scalars import Floats, Series


class Framework:
    registered: ClassVar[list[type["Framework"]]] = []

    name: ClassVar[str] = ""  # The `framework` column.
    title: ClassVar[str] = ""  # As pages spell it.
    generality: ClassVar[int] = 0  # Higher where other frameworks write its files too, so that they are asked first.
    builds_on: ClassVar[tuple[str, ...]] = ()  # Frameworks that its logs may be taken for.

    def __init_subclass__(cls) -> None:
        Framework.registered.append(cls)

    # Counting

    first_epoch: ClassVar[int | None] = None  # In its tables and events. A dialect declares its console's own.
    first_step: ClassVar[int | None] = None  # At 0, the row of step 499 is written once 500 are done.
    has_epochs: ClassVar[bool] = True
    logs_epoch: ClassVar[Literal["completed", "in progress"] | None] = None  # What its `epoch` value means.
    batches_over_gpus: ClassVar[Literal["ceil", "floor", "undivided"] | None] = None  # How it sizes an epoch, if known.
    scales_loss: ClassVar[bool] = False  # Its mixed precision overflows on purpose, and skips that step.

    def epochs_at_steps(self, run: Run) -> tuple[Series, Floats] | None:
        """A series by step, and the epochs completed at its points, where it logs a value on both counters."""
        return None

    # Console

    dialects: ClassVar[tuple[type[Dialect], ...]] = ()
    # Cause -> a pattern of the line that says so. A log may show nothing else of its framework, so all are looked for.
    end_marks: ClassVar[Mapping[str, str]] = {}

    # Tables and event files

    held_out_tags: ClassVar[str] = "(?!)"  # Matches the start of the tags that are validation without saying so.
    common_columns: ClassVar[bool] = False  # A table that is no log may have the same columns.
    other_columns: ClassVar[tuple[str, ...]] = ()  # Columns that are no curves.
    telltale_tags: ClassVar[tuple[str, ...]] = ()  # Any one shows that it wrote an event file.

    def translate_table(self, table: Table) -> Table | None:
        """A table of its own whose columns mean nothing to others, with the usual names and counters."""
        return None

    def wrote_table(self, table: Table, source: str) -> bool:
        return False

    def correct_axis(self, table: Table, axis: RowPositions) -> None:
        """Called before the rows of its table become series."""

    def finish_table(self, table: Table, source: str, log: Log) -> None:
        """Called after."""

    def wrote_records(self, first: list[dict[str, Any]]) -> bool:
        """Whether a JSON Lines file that starts so is one that only `read_records` can make sense of."""
        return False

    def read_records(self, records: Iterator[tuple[int, dict[str, Any]]], source: str) -> Log | None:
        """Each record comes with its line number."""
        return None

    def adapt_events(self, log: Log, tags: dict[str, Series], folder: str) -> bool:
        """If it wrote these events, set their units and epochs in place and return True. `folder` is a bare name."""
        return not tags.keys().isdisjoint(self.telltale_tags)

    # Settings

    spec_fields: ClassVar[Mapping[str, str]] = {}  # A field of its protobuf-text specs -> the framework that it shows.
    telltale_settings: ClassVar[tuple[str, ...]] = ()  # Any one shows that a YAML or JSON file is for it.
    stated_facts: ClassVar[Mapping[str, str]] = {}  # The name of a `Fact` -> a pattern of the setting that states it.

    def correct_facts(self, facts: dict[str, float], settings: Mapping[str, str]) -> None:
        """Adds its defaults, and drops what it would ignore."""

    # Result and ending

    selection_settings: ClassVar[tuple[str, ...]] = ()  # Those that name the metric by which it keeps the best model.
    selection_line: ClassVar[str | None] = None  # A pattern of a line about a save, whose group is that metric.

    def selection(self, run: Run) -> Answer[str] | None:
        """The tag by which it keeps the best model, where no setting or line says so."""
        return None

    def finished(self, run: Run) -> str | None:
        """What shows that the run came to its end, in words, where no line says so."""
        return None

    # Checkpoints

    checkpoint_names: ClassVar[tuple[Scheme, ...]] = ()
    # Its folders of checkpoints: each pattern of one tuple matches some path there.
    checkpoint_signs: ClassVar[tuple[tuple[str, ...], ...]] = ()
    saves_with: ClassVar[tuple[str, ...]] = ()  # Libraries that write its checkpoints, under its own numbering.
    unfinished_marks: ClassVar[tuple[str, ...]] = ()  # Patterns of the files that only a half-written one holds.
    finished_marks: ClassVar[tuple[FinishedMark, ...]] = ()
    habits: ClassVar[Mapping[str, Habit]] = {}  # A pattern of a name with no number -> where that file stands.

    def saved_name(self, save: Save, name: str) -> str | None:
        """The checkpoint that a line means by `name`, where that is not plain."""
        return None

    def step_of(self, row: Checkpoint, naming: Naming, save: Save | None, run: Run) -> int | None:
        """The steps completed, where the name leaves them out and its habits give them."""
        return None
