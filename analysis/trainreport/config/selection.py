"""Which runs are reported on, how they are grouped, and what they are called."""

from pydantic import field_validator

from trainreport.config.condition import Condition
from trainreport.config.section import Names, Section, Strings


class SelectionSettings(Section):
    include_runs: Strings = []  # Globs over the names, labels and groups of runs, as all below are.
    exclude_runs: Strings = []
    where: str | None = None
    groups: dict[str, str] = {}  # Group name -> glob.
    group_by: Names = []  # Hparams.
    labels: dict[str, str] = {}  # Glob -> text.
    run_notes: dict[str, str] = {}  # Glob -> Markdown.
    notes_file: str | None = None

    @field_validator("where")
    @classmethod
    def _is_condition(cls, where: str | None) -> str | None:
        return where if where and where.strip() and Condition(where) else None
