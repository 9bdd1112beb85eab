"""The runs that `include_runs`, `exclude_runs` and `where` choose."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from trainreport.compare.matching import hparam_called, hparams_of, means, no_match
from trainreport.config import Config
from trainreport.config.condition import Condition, Value, typed
from trainreport.errors import InputError
from trainreport.tables.arrow import run_row
from trainreport.tables.ledger import PASSED_OVER, Ledger
from trainreport.tables.run import Run


def choose(runs: list[Run], ledger: Ledger, config: Config) -> tuple[list[Run], Ledger]:
    """The runs are named already. In the ledger, the files of the others are passed over."""
    ledger = replace(ledger, cautions=_idle_globs(runs, config))
    if not runs or not (config.include_runs or config.exclude_runs or config.where):
        return runs, ledger
    fulfils = _test(config.where, runs)
    why_not = {}
    for run in runs:
        if config.include_runs and not any(means(glob, run) for glob in config.include_runs):
            why_not[run.name] = "include_runs"
        elif any(means(glob, run) for glob in config.exclude_runs):
            why_not[run.name] = "exclude_runs"
        elif not fulfils(run):
            why_not[run.name] = "where"
    if len(why_not) == len(runs):
        if set(why_not.values()) == {"include_runs"}:
            raise InputError(no_match("include_runs", config.include_runs[0], runs))
        raise InputError(f"no run is left by {' and '.join(dict.fromkeys(why_not.values()))}, of {len(runs):,} found")
    files = [
        replace(row, outcome=PASSED_OVER, run=None, reason=f"`{why_not[row.run]}` leaves out its run, {row.run}")
        if row.run in why_not
        else row
        for row in ledger.files
    ]
    return [run for run in runs if run.name not in why_not], replace(ledger, files=files, unchosen=list(why_not))


def _idle_globs(runs: Sequence[Run], config: Config) -> list[str]:
    """A sentence for each glob that means none of all the runs, as a misspelt one would."""
    keys = ("include_runs", "exclude_runs", "labels", "run_notes")
    globs = [(key, glob) for key in keys for glob in getattr(config, key)]
    return [no_match(key, glob, runs) + "." for key, glob in globs if not any(means(glob, run) for run in runs)]


def _test(where: str | None, runs: list[Run]) -> Callable[[Run], bool]:
    if where is None:
        return lambda run: True
    condition, columns = Condition(where), run_row(runs[0])
    try:
        hparams = {name: hparam_called("where", name, runs, columns) for name in condition.names if name not in columns}
    except InputError as error:
        raise InputError(f"{error}. Text needs quotes") from None

    def fulfils(run: Run) -> bool:
        row, settings = run_row(run), hparams_of(run)

        def value_of(name: str) -> Value:
            value = settings.get(hparams[name]) if name in hparams else row[name]
            return typed(value) if isinstance(value, str) else value

        return condition.holds(value_of)

    return fulfils
