"""The summary of a build as Markdown, short enough for a pull-request comment."""

from collections.abc import Iterator, Sequence

from trainreport.compare.leaderboards import Entry, make_boards
from trainreport.compare.results import ResultsTable, cautions_of, results_table
from trainreport.config import Config
from trainreport.config.notes import notes_of
from trainreport.pages import markdown
from trainreport.pages.answer import best_place, status_of, troubles
from trainreport.pages.index.overview import Overview, all_problems, overview_of
from trainreport.pages.notes import notes_markdown
from trainreport.pages.results import as_markdown
from trainreport.tables.findings import Problem
from trainreport.tables.ledger import Ledger
from trainreport.tables.numbers import number, plural
from trainreport.tables.run import Run

_COMMENT_LIMIT = 65_536
_ROW_LIMITS = (50, 20, 5, 1)  # For each list, tried in turn until the text fits.


def summary_markdown(runs: Sequence[Run], ledger: Ledger, config: Config) -> str:
    boards = make_boards(runs)
    overview = overview_of(runs, boards, ledger)
    listed = [problem for _, problem in all_problems(runs, ledger)]
    caution = markdown.text(" ".join(cautions_of(runs, boards, ledger, config)), 2000)
    notes = notes_markdown(notes_of(config), runs)
    tables = [results_table(board, config) for board in boards]
    for most in _ROW_LIMITS:
        blocks = [
            *_opening(overview, config),
            *filter(None, [caution]),
            *notes,
            *_files(ledger, most),
            *_findings(overview, most),
            *(block for table in tables for block in _board(table, most)),
            *_problems(listed, most),
        ]
        text = "\n\n".join(blocks) + "\n"
        if len(text) < _COMMENT_LIMIT:
            break
    return text


def _opening(overview: Overview, config: Config) -> Iterator[str]:
    yield f"# {markdown.text(config.title, 200)}"
    if config.notes:
        yield markdown.text(config.notes, 2000)
    yield f"**{overview.headline}.**"
    facts = []
    if (tile := overview.best_run) and tile.run:
        facts.append(
            f"- {markdown.text(tile.label, 200)}: **{tile.figure}** in {markdown.code(tile.title)}, {tile.details[0]}"
        )
    if tile := overview.best_group:
        facts.append(f"- {tile.label}: **{tile.figure}** ({markdown.text(tile.details[0])})")
    if tile := overview.checkpoint:
        facts.append(f"- {markdown.checkpoint_line(tile.figure, tile.details)}")
    if facts:
        yield "\n".join(facts)


def _files(ledger: Ledger, most: int) -> Iterator[str]:
    unread = ledger.unread_logs
    yield f"{ledger.sentence()}." + " These may hold a training, and gave nothing:" * bool(unread)
    if unread:
        yield "\n".join(f"- {markdown.code(row.source)}" for row in unread[:most])
        yield from _more(len(unread) - most, "file")


def _findings(overview: Overview, most: int) -> Iterator[str]:
    if overview.findings:
        yield "## Findings"
        rows = [
            (markdown.code(run.title), finding.severity, markdown.code(finding.kind), markdown.text(finding.message))
            for run, finding in overview.findings[:most]
        ]
        yield markdown.table(("Run", "Severity", "Kind", "What happened"), rows)
        yield from _more(len(overview.findings) - most, "finding")


def _board(table: ResultsTable, most: int) -> Iterator[str]:
    board, metric = table.board, table.board.metric
    better = f" ({metric.direction} is better)" if metric and metric.direction else ""
    task = f" on {markdown.text(board.task, 200)}" if board.task else ""
    yield (
        f"## Runs{task} by {markdown.text(metric.label, 200)}{better}"
        if metric
        else "## Runs that are not ranked together"
    )
    if board.has_seeds or table.columns or table.baseline:
        yield as_markdown(table, most)
        yield from _more(len(board.groups) - most, "group")
    header = ("Run", "Status", "Best", "At", "Last", *(() if metric else ("Metric",)))
    yield markdown.table(header, (_row(entry)[: len(header)] for entry in board.entries[:most]), numeric=(2, 4))
    yield from _more(len(board.entries) - most, "run")


def _row(entry: Entry) -> tuple[str, ...]:
    run, result = entry.run, entry.result
    start = markdown.code(run.title), ", ".join(dict.fromkeys([status_of(run), *troubles(run)]))
    if not result:
        return (*start, "", "", "", "")
    return (*start, number(result.best), best_place(result), number(result.last), markdown.text(result.label, 200))


def _problems(problems: list[Problem], most: int) -> Iterator[str]:
    if problems:
        yield "## Input problems"
        yield "\n".join(f"- {markdown.code(one.source)}: {markdown.text(one.message)}" for one in problems[:most])
        yield from _more(len(problems) - most, "problem")


def _more(amount: int, noun: str) -> Iterator[str]:
    if amount > 0:
        yield f"… and {plural(amount, f'more {noun}')}: see `index.html`."
