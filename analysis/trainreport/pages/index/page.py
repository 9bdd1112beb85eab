"""The front page: what went wrong, the best run and its checkpoint, then leaderboards and overlaid curves."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from trainreport.compare.leaderboards import Board, make_boards
from trainreport.compare.results import cautions_of
from trainreport.config import Config
from trainreport.config.notes import notes_of
from trainreport.figures.curves.chart import Chart
from trainreport.figures.labels import clipped
from trainreport.pages.charts.grid import chart_grid, chart_section, overlay_note
from trainreport.pages.index.leaderboard import board_curves, board_tables
from trainreport.pages.index.overview import all_problems, overview_of
from trainreport.pages.index.sweep import board_sweeps, sweep_section
from trainreport.pages.notes import notes_html, remarks_section
from trainreport.pages.page import Page, assemble, fitted
from trainreport.pages.run.inputs import problem_section
from trainreport.pages.section import Context, Section
from trainreport.pages.tags import shown
from trainreport.tables.ledger import READ, Ledger
from trainreport.tables.run import Run

_MOST_CHARTS = 11
_MOST_MINOR_CHARTS = 3  # For a board that holds only a small part of the logdir.
_MOST_FINDINGS = 300
_MOST_FILES = 300
_FINDINGS_ON_TOP = 4  # Each is the worst of its run.


def index_page(
    summaries: Sequence[Run], ledger: Ledger, config: Config, *, has_nights: bool = False, absent: Sequence[str] = ()
) -> Page:
    """`absent` are sentences on what the file around the page leaves out."""
    boards = boards_of(summaries, config)

    def build(context: Context) -> Page:
        context.omissions += absent
        return _page(summaries, boards, ledger, context, has_nights)

    return fitted(config, "index.html", build)


def index_charts(summaries: Sequence[Run], config: Config) -> list[Chart]:
    """The page's charts, for export."""
    boards = boards_of(summaries, config)
    return [chart for board in boards for chart in board_curves(board, _MOST_CHARTS) + board_sweeps(board)]


def boards_of(summaries: Sequence[Run], config: Config) -> list[Board]:
    # A run's main result ranks it even where the tag filters hide its curve.
    return make_boards([_with_main(shown(run, config)) for run in summaries])


def _with_main(run: Run) -> Run:
    return replace(run, results=[run.main, *run.results]) if run.main and run.main not in run.results[:1] else run


def _page(runs: Sequence[Run], boards: list[Board], ledger: Ledger, context: Context, has_nights: bool) -> Page:
    overview = overview_of(runs, boards, ledger)
    sections: list[Section | None] = [remarks_section(runs, context)]
    for board in boards:
        sections += _main_board(board, context) if board.dominates(len(runs)) else [_minor_board(board, context)]
    first_board = next((one.id for one in sections[1:] if one), "summary")
    worst = {run.name: (run, finding) for run, finding in reversed(overview.findings)}
    on_top = [worst[name] for name in dict.fromkeys(run.name for run, _ in overview.findings)][:_FINDINGS_ON_TOP]
    if len(overview.findings) > len(on_top):
        rows = context.first(overview.findings, _MOST_FINDINGS, "finding", "findings")
        html = context.render("sections/findings.html", rows=rows)
        sections.append(Section("findings", "Findings", html, len(overview.findings)))
    found = [problem for _, problem in all_problems(runs, ledger)]
    sections += [problem_section(found, context), _passed_over(ledger, context)]
    return assemble(
        "index.html",
        context,
        sections,
        title=context.config.title,
        runs=runs,
        overview=overview,
        on_top=on_top,
        first_board=first_board,
        statuses=Counter(run.status for run in runs).most_common(),
        mixed=len(boards) > 1 and not boards[0].dominates(len(runs)),
        problem_count=len(found),
        ledger=ledger,
        has_nights=has_nights,
        caution=" ".join(cautions_of(runs, boards, ledger, context.config)),
        conclusions=notes_html(notes_of(context.config)),
    )


def _passed_over(ledger: Ledger, context: Context) -> Section | None:
    """Those that may hold a training come first."""
    rows = sorted((row for row in ledger.files if row.outcome != READ), key=lambda row: not row.may_hold_training)
    if not rows:
        return None
    html = context.render("sections/ledger.html", rows=context.first(rows, _MOST_FILES, "unread file", "files"))
    return Section("files", "Files not read", html, sum(row.count for row in rows), open=bool(ledger.unread_logs))


def _main_board(board: Board, context: Context) -> Iterator[Section | None]:
    title = "Leaderboard" if board.ranked else "Runs"
    yield Section("leaderboard", title, board_tables(board, context), len(board.entries))
    charts, note = _curves(board, _MOST_CHARTS, context)
    yield chart_section("curves", "Curves", charts, context, note, major=2)
    yield sweep_section(board, context)


def _minor_board(board: Board, context: Context) -> Section:
    title = f"By {clipped(board.metric.label, 40)}" if board.metric else "Other runs"
    title = f"{clipped(board.task, 40)}, {title[0].lower()}{title[1:]}" if board.task else title
    charts, note = _curves(board, _MOST_MINOR_CHARTS, context)
    html = board_tables(board, context) + chart_grid(charts, context, note)
    return Section(context.anchor("runs", title.lower()), title, html, len(board.entries))


def _curves(board: Board, most: int, context: Context) -> tuple[list[Chart], str]:
    """A board's overlays, and what the reader should know of them."""
    charts = list(context.first(board_curves(board, most, context.detail.points), most, "overlay chart", fewest=2))
    return charts, f"{overlay_note(charts)} Each run's page has all its metrics." if charts else ""
