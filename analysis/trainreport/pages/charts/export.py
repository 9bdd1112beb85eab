"""The charts of a page as separate files, where `export_figures` asks for them."""

from collections.abc import Iterable, Sequence

from trainreport.config import Config
from trainreport.figures.curves.chart import Chart
from trainreport.figures.curves.run_charts import run_charts
from trainreport.figures.distributions.charts import EvolutionFigure
from trainreport.figures.distributions.layout import parameters_of
from trainreport.pages.index.page import index_charts
from trainreport.pages.paths import slug
from trainreport.pages.section import Context
from trainreport.pages.tags import shown
from trainreport.tables.run import Run

_MOST_SNAPSHOTS = 300


def run_figures(run: Run, config: Config) -> dict[str, bytes]:
    """A run's curves and histograms, by their paths from the output folder."""
    if config.export_figures is None:
        return {}
    visible, folder = shown(run, config), f"figures/runs/{slug(run.name)}"
    tracks = [track for parameter in parameters_of(visible.histograms) for track in parameter if not track.is_blank]
    histograms = (track.figure(_MOST_SNAPSHOTS) for track in tracks)
    return _files(folder, "chart", run_charts(visible), config) | _files(folder, "histogram", histograms, config)


def index_figures(summaries: Sequence[Run], config: Config) -> dict[str, bytes]:
    """The overlays of the index, by their paths from the output folder."""
    return _files("figures/index", "chart", index_charts(summaries, config), config) if config.export_figures else {}


def _files(folder: str, kind: str, figures: Iterable[Chart | EvolutionFigure], config: Config) -> dict[str, bytes]:
    from trainreport.figures.curves.export import chart_file  # Only now, as it imports matplotlib.

    assert config.export_figures
    names, files = Context(config), {}  # A file is named as its figure's anchor is.
    for figure in figures:
        chart, density = (figure, None) if isinstance(figure, Chart) else (figure.chart, figure.density)
        path = f"{folder}/{names.anchor(kind, chart.id)}.{config.export_figures}"
        files[path] = chart_file(chart, config.export_figures, density)
    return files
