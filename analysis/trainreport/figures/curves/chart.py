"""What a chart shows, apart from how it is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from trainreport.figures.curves.ranges import value_axis
from trainreport.figures.scales import Axis, make_axis
from trainreport.tables.names import role_of
from trainreport.tables.scalars import Floats

# Mostly Okabe and Ito's colour-blind-safe set, as on a light page. templates/css/base.css repeats it.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#c98a00", "#56b4e9", "#5b3fa8", "#7d5a3c")
GREY = -1
"""The colour of the lines that come after the palette has run out."""

FEWEST_POINTS = 16
_GREY_POINTS = 12_000
_LOG_RATES = 1000


@dataclass(eq=False)
class Line:
    label: str
    x: Floats
    y: Floats  # NaN and Inf leave a gap and a mark.
    colour: int = 0  # A place in PALETTE, or GREY.
    smooth: Floats | None = None  # Drawn over `y`, which then fades.
    smoothing: float = 0.0  # The weight of the moving average that is about as smooth as `smooth`.
    dashed: bool = False
    dots: bool = False  # Points that no line joins.
    faint: bool = False  # A stretch that a restart rewrote.
    seed: bool = False  # Its group has a band,
    hidden: bool = False  # which shows it well enough.
    run: str | None = None
    group: str | None = None
    unit: str = "step"  # What `step` counts.
    step: Floats | None = None
    epoch: Floats | None = None
    elapsed: Floats | None = None  # Seconds since the run began.
    counts: dict[str, Floats] = field(default_factory=dict)  # Where its points fall on each logged counter.
    total: int = 0  # How many points there were before thinning,
    unthinned: "Callable[[], Line] | None" = None  # and how to get them, for a page that has the room.

    @property
    def drawn(self) -> bool:
        return not (self.faint or self.hidden)


@dataclass(eq=False)
class Band:
    """The mean and spread of a group of runs."""

    label: str
    x: Floats
    mean: Floats
    low: Floats
    high: Floats
    colour: int
    count: int  # 0 for the logged margin of one run, whose lines are drawn too.


@dataclass
class Mark:
    kind: str  # "restart", "checkpoint", "chosen" (the checkpoint to use), "best", or a finding's severity.
    x: float
    y: float | None  # None for a mark that concerns the whole height.
    label: str


@dataclass(eq=False)
class Chart:
    id: str  # What names the chart for good. The page makes an anchor of it.
    title: str
    x: Axis
    y: Axis
    lines: list[Line] = field(default_factory=list)
    bands: list[Band] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    top: Axis | None = None  # A second scale for x. Its ticks' values are in the units of `x`.
    notes: list[str] = field(default_factory=list)  # What was thinned, clipped or not drawn.
    tags: list[str] = field(default_factory=list)  # The tags that it shows, as logged.
    legend: bool = True
    categories: list[str] = field(default_factory=list)  # What 0, 1, 2, ... stand for on the x axis.
    absent: str = ""  # A sentence on the runs that are not among its lines.
    run: str = ""  # Where all its lines are of one.


def colour_at(place: int) -> int:
    """Leaders get a colour, and the rest grey."""
    return place if place < len(PALETTE) else GREY


def point_limits(colours: Sequence[int], usual: int, share: float) -> list[int]:
    """How many points each line of a chart keeps. A crowd of grey lines shares a budget."""
    grey = min(_GREY_POINTS // max(colours.count(GREY), 1), usual)
    return [max(round((grey if colour == GREY else usual) * share), FEWEST_POINTS) for colour in colours]


def chart_of(
    id: str,
    title: str,
    x_label: str,
    lines: list[Line],
    bands: list[Band] | None = None,
    *,
    may_log: bool = True,
    span: Sequence[float] = (),
) -> Chart:
    """A chart with axes that suit its lines. `may_log` allows a log axis where the values span decades.

    The x axis covers `span` too.
    """
    bands = bands or []
    xs = np.concatenate([span, *(line.x for line in lines), *(band.x for band in bands)])
    xs = xs[np.isfinite(xs)]
    low, high = (xs.min(), xs.max()) if len(xs) else (0, 1)
    if 0 < low <= high * 0.25:
        low = 0
    x = make_axis(low, high, label=x_label, integer=high - low >= 3 or bool((xs % 1 == 0).all()))
    if role_of(x_label) == "lr" and len(xs) and 0 < xs.min() * _LOG_RATES < high:  # As in a search for the best rate.
        x = make_axis(xs.min(), high, label=f"{x_label} (log scale)", log=True)
    values = [line.y for line in lines if line.drawn] + [band.mean for band in bands]
    extras = [edge for band in bands for edge in (band.low, band.high)] + [line.y for line in lines if line.faint]
    return Chart(id, title, x, value_axis(values, extras, allow_log=may_log), lines, bands)
