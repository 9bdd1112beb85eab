"""A grid of charts."""

from collections.abc import Sequence

from markupsafe import Markup

from trainreport.figures.curves.chart import Chart
from trainreport.pages.section import Context, Section

_FULL_ROWS = {3: 0, 4: 4, 6: 0}  # For so few charts, the number of large ones that leaves no row half empty.


def chart_section(
    id: str, title: str, charts: Sequence[Chart], context: Context, note: str = "", *, major: int = 0
) -> Section | None:
    return Section(id, title, chart_grid(charts, context, note, major=major), len(charts)) if charts else None


def chart_grid(
    charts: Sequence[Chart], context: Context, note: str = "", *, major: int = 0, anchors: Sequence[str] = ()
) -> Markup:
    """The first `major` charts are drawn large, two to a row."""
    figures = [
        context.chart(chart, anchors[place] if anchors else None, minor=0 < major <= place, whole=whole)
        for place, (chart, whole) in enumerate(zip(charts, context.room_for_points(charts), strict=True))
    ]
    if major:
        major = _FULL_ROWS.get(len(charts), major)
    rows = [("grid major", figures[start : start + 2]) for start in range(0, major, 2)] + [("grid", figures[major:])]
    return context.render("sections/charts.html", rows=rows, note=note)


def overlay_note(charts: Sequence[Chart]) -> str:
    """What the reader should know of charts that show several runs."""
    lines = [line for chart in charts for line in chart.lines]
    sentences = {
        "A band is the mean of n runs, ± one standard deviation.": any(chart.bands for chart in charts),
        "Legends give a run's last value.": any(not line.seed for line in lines),
        "Noisy curves are smoothed.": any(line.smooth is not None for line in lines),
        "Long curves are thinned, keeping the extremes.": any(line.total > len(line.y) for line in lines),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
