"""`trainreport.read`: the tables as pandas DataFrames, made in this process."""

import os
import time
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from trainreport.compare.labels import name_runs
from trainreport.compare.results import setting_cautions
from trainreport.compare.selection import choose
from trainreport.config import Config, load_config
from trainreport.derive.assembly import assemble, digest
from trainreport.derive.build import build_run
from trainreport.derive.ledger import complete
from trainreport.discovery import find_sources, nothing_to_read
from trainreport.garbage import seldom_collected
from trainreport.readers import read_source, why_blank
from trainreport.tables.ledger import Ledger
from trainreport.tables.run import TABLES, Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame

Location = str | os.PathLike[str]


class Tables:
    """One DataFrame for each table, made when first used. docs/tables.md describes the columns."""

    def __init__(self, runs: list[Run], ledger: Ledger, superseded: bool, config: Config) -> None:
        self._runs, self._ledger, self._superseded, self._config = runs, ledger, superseded, config

    def __getattr__(self, table: str) -> "DataFrame":
        if table not in TABLES:
            raise AttributeError(f"there is no table {table!r}; the tables are {', '.join(TABLES)}")
        from trainreport.tables.arrow import to_arrow

        rows = to_arrow(table, self._runs, superseded=self._superseded, ledger=self._ledger)
        setattr(self, table, frame := rows.to_pandas())
        return frame

    def __dir__(self) -> list[str]:
        return [*TABLES, "pivot", "plot", "results"]

    def pivot(self) -> "DataFrame":
        """A row for each run and step, and a column for each tag."""
        from trainreport.frames import pivoted

        return pivoted(self.scalars)

    def results(self) -> "DataFrame":
        """A row for each run, with its main result, the figures that `columns` asks for, and its typed hparams."""
        from trainreport.frames import results_frame

        return results_frame(self._runs, self._config)

    def plot(self, tag: str, ax: "Axes | None" = None) -> "Figure":
        """One metric of all the runs, with seeds as bands, in the report's colours. It is drawn on `ax` if given."""
        from trainreport.frames import plotted

        return plotted(self._runs, tag, ax)

    def __repr__(self) -> str:
        return f"<Tables of {len(self._runs)} run(s): {', '.join(TABLES)}>"


def read(
    logdir: Location | Sequence[Location] | None = None,
    *,
    superseded: bool = False,
    config: Location | None = None,
    **settings: Any,
) -> Tables:
    """Read the runs under one or more logdirs, which may be globs. Nothing is written.

    With `superseded`, the tables keep the rows that a restart rewrote or that another file repeats.
    `config` is a YAML file, and any config key may be given as a keyword.
    Raises InputError for a wrong setting, or if there is nothing to read. Warns of a glob or tag that fits no run.
    """
    with seldom_collected():
        checked = load_config(os.fspath(config) if config else None, {"logdir": logdir, **settings})
        runs, ledger = read_runs(checked)
    for caution in setting_cautions(runs, ledger, checked):
        warnings.warn(caution, stacklevel=2)
    return Tables(runs, ledger, superseded, checked)


def read_runs(config: Config, *, or_none: bool = False) -> tuple[list[Run], Ledger]:
    """The chosen runs in natural order, and the account of every file."""
    found, now = find_sources(config, lambda source: why_blank(read_source(source, config))), time.time()
    pairs = [(source, log) for source in found.sources for log in read_source(source, config)]
    digests = [(source, digest(source, log)) for source, log in pairs]
    assembly = assemble([log for _, log in digests])
    ledger = complete(found.ledger, digests, assembly)
    if not (assembly.plans or or_none):
        raise nothing_to_read(found.logdirs, ledger)
    runs = [build_run(plan, [pairs[one.index][1] for one in plan.members], config, now) for plan in assembly.plans]
    name_runs(runs, config)
    return choose(runs, ledger, config)
