"""How a build runs, and when it fails."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from trainreport.config.section import Section, Strings


def _gates(value: Any) -> Any:
    """Takes "error", "regression,error" or a list of either."""
    items = value if isinstance(value, list | tuple) else [value]
    return [gate.strip() for item in items for gate in str(item).split(",")]


class WorkflowSettings(Section):
    outdir: str = Field("reports", min_length=1)  # Where reports, tables and the cache go.
    # How many parse jobs, and how many render jobs, share the work. Default: up to two a core, and 32.
    batches: int | None = Field(None, ge=1, le=1000)
    after: Strings = []  # Files that the user's own Snakemake rules make before the logs are listed.
    single_file: bool = False  # Also write report.html, with the index and the run pages inside.
    csv: bool = False  # Makes the `tables` target also write tables/<table>.csv.
    # Exit 1, after writing the reports, on a `worse` review or on a finding at least this severe. One or several.
    fail_on: Annotated[list[Literal["regression", "error", "warning"]], BeforeValidator(_gates)] = Field([])
    strict: bool = False  # Exit 1, after writing the reports, if an input has a problem.

    @field_validator("outdir")
    @classmethod
    def _local(cls, outdir: str) -> str:
        if "://" in outdir:
            raise ValueError("must be a local folder. Build there, then copy the reports")
        return outdir
