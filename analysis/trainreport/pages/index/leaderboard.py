"""A board as tables and overlaid curves."""

from dataclasses import dataclass

from markupsafe import Markup

from trainreport.compare.groups import differing_hparams
from trainreport.compare.leaderboards import Board, Entry
from trainreport.compare.results import Figure, results_table
from trainreport.config.condition import typed
from trainreport.figures.curves.chart import Chart, colour_at
from trainreport.figures.curves.overlay import overlay_charts
from trainreport.figures.curves.svg import colour_class
from trainreport.figures.labels import shortened
from trainreport.pages.answer import best_place, duration_of, status_of, troubles
from trainreport.pages.results import trouble_of
from trainreport.pages.section import Context
from trainreport.tables.names import is_incidental
from trainreport.tables.run import Run

_MOST_ROWS = 5000
_MOST_SETTINGS = 30
_NAME_LENGTH = 44
_HEADING_LENGTH = 40


@dataclass
class _Row:
    entry: Entry
    rank: int | None
    name: str  # Shortened.
    colour: str
    status: str
    troubles: dict[str, str]
    place: str  # Of the best value.
    seconds: float | None
    group: str
    words: str  # That the filter finds it by.


def board_tables(board: Board, context: Context) -> Markup:
    table = results_table(board, context.config)
    group_of = {entry: group for group in board.groups for entry in group.entries}
    varying = set([name for name in differing_hparams(board.runs) if not is_incidental(name)][:_MOST_SETTINGS])
    entries = context.first(board.entries, _MOST_ROWS, "leaderboard row", "runs")
    names = shortened([entry.run.title for entry in entries], _NAME_LENGTH)
    rows = [
        _Row(
            entry,
            rank if board.ranked and entry.score is not None else None,
            name,
            colour_class(colour_at(group_of[entry].place)),
            status_of(entry.run),
            troubles(entry.run),
            best_place(entry.result, brief=True),
            duration_of(entry.run),
            group_of[entry].name,
            _words(entry.run, varying),
        )
        for rank, (entry, name) in enumerate(zip(entries, names, strict=True), 1)
    ]
    groups = context.first(board.groups, _MOST_ROWS, "seed group") if board.has_seeds else []
    figures = {column.key for column in table.columns if isinstance(column, Figure)}
    settings = [column.key for column in table.columns if column.key not in figures]
    return context.render(
        "sections/leaderboard.html",
        board=board,
        table=table,
        rows=rows,
        groups=list(zip(groups, shortened([group.name for group in groups], _NAME_LENGTH), strict=True)),
        headings=dict(zip(settings, _headings(settings), strict=True)),
        trouble_of=trouble_of,
        has_trouble=any(trouble_of(group.runs) for group in groups),
        typed=typed,
        timed=not context.config.columns and any(row.seconds for row in rows),
    )


def _words(run: Run, varying: set[str]) -> str:
    settings = (f"{row.name}={row.value[:40]}" for row in run.hparams if row.name in varying)
    return " ".join(dict.fromkeys((run.name, run.title, status_of(run), *troubles(run), *settings)))


def _headings(names: list[str]) -> list[str]:
    """Long nested names are known by their last part, where that is enough."""
    lasts = [name.rpartition(".")[2] if len(name) > _HEADING_LENGTH else name for name in names]
    telling = len(set(lasts)) == len(names) and not any(last.isdigit() or not last for last in lasts)
    return shortened(lasts if telling else names, _HEADING_LENGTH)


def board_curves(board: Board, limit: int, points: float = 1.0) -> list[Chart]:
    """The overlays. Runs with no metric in common get none."""
    if not board.metric:
        return []
    return overlay_charts(board.sides, limit, points=points, main=board.metric, fewest_runs=min(len(board.entries), 2))
