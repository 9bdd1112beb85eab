"""`trainreport results`: the results table, for a terminal, a comment, a paper or a spreadsheet."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING

from trainreport.errors import InputError
from trainreport.pipeline.progress import complain, say

if TYPE_CHECKING:
    from trainreport.config import Config


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    latex = "latex"
    csv = "csv"


def print_results(config: "Config", format: Format) -> None:
    """Only the table goes to standard output. Runs of other tasks or metrics get tables of their own."""
    from trainreport.api import read_runs
    from trainreport.compare.results import cautions_of, column_faults, results_table
    from trainreport.pages import results
    from trainreport.pages.index.overview import all_problems
    from trainreport.pages.index.page import boards_of

    runs, ledger = read_runs(config)
    if faults := column_faults(runs, config):
        raise InputError("\n".join(faults))
    boards = boards_of(runs, config)
    for caution in cautions_of(runs, boards, ledger, config):
        complain(caution)
    if lost := len(all_problems(runs, ledger)) + len(ledger.unread_logs):
        complain(f"the table may lack data from {lost:,} of the files. `trainreport explain` says why")
    tables = [results_table(board, config) for board in boards]
    if format is Format.csv:
        sys.stdout.buffer.write(f"{results.as_csv(tables)}\n".encode(errors="replace"))
    else:
        say("\n\n".join(map(getattr(results, f"as_{format}"), tables)))
