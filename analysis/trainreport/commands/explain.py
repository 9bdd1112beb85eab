"""`trainreport explain`: what became of a file, or why each run of a folder is as it is."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from trainreport.errors import InputError
from trainreport.pipeline.progress import say
from trainreport.tables.ledger import READ, FileRow, Ledger
from trainreport.tables.numbers import plural

if TYPE_CHECKING:
    from trainreport.tables.run import Run


def explain(
    path: Annotated[str, typer.Argument(help="A file, or a folder of runs.", metavar="PATH")],
    logdir: Annotated[
        str | None, typer.Option(metavar="DIR", help="Judge PATH as a part of this logdir.  [default: its own folder]")
    ] = None,
    config: Annotated[str | None, typer.Option(metavar="FILE", help="A YAML file of settings.")] = None,
    entries: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any setting. May be repeated.")
    ] = None,
) -> None:
    """Say what was read into which run, what was not, and why."""
    from trainreport.api import read_runs
    from trainreport.config import load_config
    from trainreport.discovery.remote import is_remote
    from trainreport.pipeline.settings import typed_settings

    is_url = is_remote(path)
    if not is_url and not os.path.lexists(path):
        raise InputError(f"{path} does not exist")
    root = logdir or (path if is_url or os.path.isdir(path) else _folder_around(path))
    inside = "" if path == root else os.path.relpath(path, root).removesuffix(".")
    if inside.split("/")[0] == "..":
        raise InputError(f"{path} does not lie in the logdir {root}")
    settings = typed_settings(entries or []) | {"logdir": [root], "logdir_spec": None}
    runs, ledger = read_runs(load_config(config, settings), or_none=True)
    if inside:
        ledger = Ledger([row for row in ledger.files if row.covers(inside) or row.source.startswith(inside + "/")])
        runs = [run for run in runs if _uses(run, ledger)]
    is_file = not (is_url or os.path.isdir(path))
    say("\n".join(_of_file(path, root, runs, ledger) if is_file else _of_folder(runs, ledger)))


def _folder_around(file: str) -> str:
    """That of its run: a file in checkpoints/ or logs/ is judged together with what lies beside that folder."""
    from trainreport.derive.assembly.naming import STORAGE_FOLDER
    from trainreport.discovery.weights import logged_checkpoint

    folder = os.path.dirname(os.path.abspath(file))
    while STORAGE_FOLDER.fullmatch(name := os.path.basename(folder)) or logged_checkpoint(name):
        folder = os.path.dirname(folder)
    return folder if os.path.isabs(file) else os.path.relpath(folder)


def _uses(run: "Run", ledger: Ledger) -> bool:
    return any(row.run == run.name or any(row.covers(file.path) for file in run.files) for row in ledger.files)


def _of_file(path: str, root: str, runs: list["Run"], ledger: Ledger) -> Iterator[str]:
    if not ledger.files:
        yield f"{path}: passed over: it is trainreport's own output"
    for row in ledger.files[:1]:
        into = f", into the run {row.run}" if row.run else ""
        yield f"{path}: {row.outcome.replace('_', ' ')}{into}: {row.reason}"
    yield f"Judged as a part of the logdir {root}."
    for run in runs:
        yield from ("", *_of_run(run, Ledger()))


def _of_folder(runs: list["Run"], ledger: Ledger) -> Iterator[str]:
    yield f"{plural(len(runs), 'run')}. {ledger.sentence()}."
    for run in runs:
        yield from ("", *_of_run(run, ledger))
    if unread := [row for row in ledger.files if row.outcome != READ]:
        yield from ("", "Not read")
        yield from (f"  {_name(row)}: {row.outcome.replace('_', ' ')}: {row.reason}" for row in unread)


def _of_run(run: "Run", ledger: Ledger) -> Iterator[str]:
    yield f"Run {run.name}"
    yield from (f"  read {_name(row)}: {row.reason}" for row in ledger.files if row.run == run.name)
    for one in run.decisions:
        subject = run.subject_of(one)
        yield f"  {one.question}{f': {subject}' if subject else ''}: {one.reason} [{one.rule}]"
    yield from (f"  note: {note}" for note in dict.fromkeys(run.notes))
    yield from (f"  problem: {one.source}: {one.message}" for one in run.problems)


def _name(row: FileRow) -> str:
    return row.source + f" ({row.count:,} files)" * (row.count > 1)
