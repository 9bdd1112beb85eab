"""`trainreport.read`: the tables as pandas DataFrames, made in this process."""

import os
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from trainreport.compare.groups import assign_groups
from trainreport.config import Config, load_config
from trainreport.derive.assembly import assemble, digest
from trainreport.derive.build import build_run
from trainreport.discovery import find_sources, nothing_to_read
from trainreport.readers import read_source
from trainreport.tables.findings import Problem
from trainreport.tables.run import Run

if TYPE_CHECKING:
    from pandas import DataFrame

Location = str | os.PathLike[str]


class Tables:
    """One DataFrame for each table, made when first used. docs/tables.md describes the columns."""

    runs: "DataFrame"
    scalars: "DataFrame"
    histograms: "DataFrame"
    images: "DataFrame"
    texts: "DataFrame"
    hparams: "DataFrame"
    checkpoints: "DataFrame"
    nodes: "DataFrame"
    edges: "DataFrame"
    norms: "DataFrame"
    findings: "DataFrame"
    problems: "DataFrame"

    def __init__(self, runs: list[Run], problems: list[Problem], superseded: bool) -> None:
        self._runs, self._problems, self._superseded = runs, problems, superseded

    def __getattr__(self, table: str) -> "DataFrame":
        if table not in Tables.__annotations__:
            raise AttributeError(f"there is no table {table!r}; the tables are {', '.join(Tables.__annotations__)}")
        from trainreport.tables.arrow import to_arrow

        rows = to_arrow(table, self._runs, superseded=self._superseded, problems=self._problems)
        setattr(self, table, frame := rows.to_pandas())
        return frame

    def __dir__(self) -> list[str]:
        return list(Tables.__annotations__)

    def __repr__(self) -> str:
        return f"<Tables of {len(self._runs)} run(s): {', '.join(Tables.__annotations__)}>"


def read(
    logdir: Location | Sequence[Location] | None = None,
    *,
    superseded: bool = False,
    config: Location | None = None,
    **settings: Any,
) -> Tables:
    """Read the runs under one or more logdirs. Nothing is written.

    With `superseded`, the tables keep the rows that a restart rewrote or that another file repeats.
    `config` is a YAML file, and any config key may be given as a keyword.
    Raises InputError for a wrong setting, or if there is nothing to read.
    """
    checked = load_config(os.fspath(config) if config else None, {"logdir": logdir, **settings})
    return Tables(*read_runs(checked), superseded)


def read_runs(config: Config) -> tuple[list[Run], list[Problem]]:
    """The runs in natural order, and the problems that belong to none."""
    found, now = find_sources(config), time.time()
    pairs = [(source, log) for source in found.sources for log in read_source(source, config)]
    plans, problems, _ = assemble([digest(source, log) for source, log in pairs])
    if not plans:
        raise nothing_to_read(found.logdirs, found.problems + problems)
    runs = [build_run(plan, [pairs[member.index][1] for member in plan.members], config, now) for plan in plans]
    assign_groups(runs, config)
    return runs, found.problems + problems
