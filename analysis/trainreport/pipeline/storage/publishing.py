"""Puts pages and tables in their places under the outdir."""

import re
from collections.abc import Mapping, Sequence

from trainreport.pages.page import Page
from trainreport.pipeline.storage.keys import key_of
from trainreport.pipeline.storage.outdir import LIVE_STAMP, Outdir, Sizes
from trainreport.tables.ledger import Ledger
from trainreport.tables.parquet import write_table
from trainreport.tables.run import HEAVY_ROWS, ROWS_OF_TABLE, Run

# The tables that have a Parquet part for each run, and the field of `Run` that holds their rows.
BIG_TABLES = {table: rows for table, rows in ROWS_OF_TABLE.items() if rows in HEAVY_ROWS}
_PART = re.compile(r"run-[\w-]*-[0-9a-f]{24}\.parquet")


def publish_page(outdir: Outdir, page: Page, *, live: bool) -> Sizes:
    """Side files first, so that the page never points at what is not there."""
    sizes = {path: len(data) for path, data in page.files.items()}
    for path, data in page.files.items():
        outdir.claim(path)
        if not outdir.holds({path: len(data)}):  # Its name is the hash of its content.
            outdir.publish(path, data)
    stamp = "../" * page.path.count("/") + LIVE_STAMP
    html = page.html.replace("<html", f'<html data-live="{stamp}"', 1) if live else page.html
    return sizes | publish_claimed(outdir, {page.path: html})


def publish_claimed(outdir: Outdir, files: Mapping[str, str | bytes]) -> Sizes:
    """For files that are to be removed once a build no longer writes them."""
    sizes = {}
    for path, content in files.items():
        outdir.claim(path)
        sizes[path] = outdir.publish(path, content)
    return sizes


def publish_table(outdir: Outdir, table: str, part: str, runs: Sequence[Run], ledger: Ledger | None = None) -> Sizes:
    path = f"tables/{table}/{part}.parquet"
    with outdir.replacing(path) as scratch, scratch.open("wb") as out:
        write_table(table, runs, out, ledger)
    return {path: (outdir.root / path).stat().st_size}


def publish_parts(outdir: Outdir, run: Run) -> Sizes:
    """The run's rows of each big table."""
    part = f"run-{re.sub(r'[^A-Za-z0-9]+', '-', run.name)[:60]}-{key_of(run.name)}"
    sizes: Sizes = {}
    for table, rows in BIG_TABLES.items():
        if getattr(run, rows):
            sizes |= publish_table(outdir, table, part, [run])
    return sizes


def remove_other_parts(outdir: Outdir, kept: Sizes) -> None:
    """Parts are known by their names and need no claim: one left behind by a lost cache would falsify its table."""
    for table in BIG_TABLES:
        for file in (outdir.root / "tables" / table).iterdir():
            if _PART.fullmatch(file.name) and f"tables/{table}/{file.name}" not in kept:
                file.unlink()
