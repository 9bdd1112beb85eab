"""What the index shows of a sweep: parallel coordinates, the settings by their influence, and a chart for each."""

from collections.abc import Sequence

from markupsafe import Markup

from trainreport.compare.influence import are_few, influences
from trainreport.compare.leaderboards import Board, Entry, Group
from trainreport.compare.matching import hparams_of
from trainreport.compare.results import varying_hparams
from trainreport.figures.curves.chart import Chart, colour_at
from trainreport.figures.curves.parallel import result_upright, setting_upright
from trainreport.figures.curves.ranges import may_log
from trainreport.figures.curves.sweeps import Trial, sweep_chart
from trainreport.pages.charts.grid import chart_grid
from trainreport.pages.section import Context, Section
from trainreport.tables.names import role_of

_FEWEST_RUNS = 3
_MOST_CHARTS = 12
_MOST_UPRIGHTS = 8
_MOST_SETTINGS = 60
_MOST_LINES = 1000
_NOTE = "One dot a run, in its colour from the leaderboard."


def sweep_section(board: Board, context: Context) -> Section | None:
    scored, settings = _scored(board), varying_hparams(board)[:_MOST_SETTINGS]
    if len(scored) < _FEWEST_RUNS or not settings:
        return None
    ranking = influences(board, settings) if board.ranked else []
    settings = [one.setting for one in ranking] or settings
    html = _parallel(board, scored, settings, context) if len(settings) > 1 else Markup()
    if len(ranking) > 1:
        rows = context.first(ranking, _MOST_CHARTS, "ranked setting", "hparams")
        few = len(scored) if are_few(len(scored), len(settings)) else 0
        html += context.render("sections/influence.html", rows=rows, few=few)
    charts = board_sweeps(board, context.detail.charts, settings)
    html += chart_grid(charts, context, _NOTE) if charts else ""
    return Section("sweep", "Hyperparameters", html, len(settings), ("sweep.css",), ("parallel.js",)) if html else None


def board_sweeps(board: Board, share: float = 1.0, settings: Sequence[str] = ()) -> list[Chart]:
    """The main metric against each setting that varies. `share` is of the usual number of charts."""
    if not board.metric or len(board.entries) < _FEWEST_RUNS:
        return []
    names = (settings or varying_hparams(board))[: round(_MOST_CHARTS * share)]
    trials: dict[str, list[Trial]] = {name: [] for name in names}
    for group, entry, score in _scored(board):
        for name, setting in hparams_of(entry.run).items():
            if setting and name in trials:
                trials[name].append(Trial(entry.run.name, entry.run.title, colour_at(group.place), setting, score))
    log = may_log(role_of(board.metric.metric))
    return [chart for name, own in trials.items() if (chart := sweep_chart(name, _result(board), own, may_log=log))]


def _scored(board: Board) -> list[tuple[Group, Entry, float]]:
    return [(group, one, one.score) for group in board.groups for one in group.entries if one.score is not None]


def _result(board: Board) -> str:
    return f"{'best' if board.ranked else 'last'} {board.metric.label if board.metric else ''}"


def _parallel(board: Board, scored: list[tuple[Group, Entry, float]], settings: list[str], context: Context) -> Markup:
    """The most influential setting stands next to the result."""
    assert board.metric
    drawn = context.first(scored, _MOST_LINES, "parallel coordinates' line")
    hparams = [hparams_of(entry.run) for _, entry, _ in drawn]
    columns = {name: [own.get(name, "") for own in hparams] for name in settings[:_MOST_UPRIGHTS][::-1]}
    uprights = [setting_upright(name, values) for name, values in columns.items() if any(values)]
    log = may_log(role_of(board.metric.metric))
    uprights.append(result_upright(_result(board), [score for *_, score in drawn], may_log=log))
    lines = [
        (group, entry.run, [upright.places[at] for upright in uprights]) for at, (group, entry, _) in enumerate(drawn)
    ]
    return context.render(
        "sections/parallel.html", uprights=uprights, lines=lines, unscored=len(board.entries) - len(scored)
    )
