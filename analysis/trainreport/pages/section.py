"""A section of a page, and what its maker is given.

To add one to the run page, write `section(run, context) -> Section | None` and list it in `pages/run/page.py`.
"""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from markupsafe import Markup

from trainreport.config import Config
from trainreport.derive.thinning import POINTS_A_MB
from trainreport.figures.curves.chart import Chart
from trainreport.pages import templating
from trainreport.pages.charts.data import hidden_points, unthinned
from trainreport.pages.charts.markup import chart_markup
from trainreport.pages.paths import slug
from trainreport.tables.numbers import plural

T = TypeVar("T")

_MEDIA_TYPES = {"jpg": "image/jpeg", "svg": "image/svg+xml", "mp3": "audio/mpeg"}
_MEDIA_TYPES |= {name: f"audio/{name}" for name in ("wav", "ogg", "flac")}


@dataclass
class Section:
    id: str  # Its anchor.
    title: str
    html: Markup
    count: int | None = None  # How many things it lists.
    styles: tuple[str, ...] = ()  # Files in templates/css/,
    scripts: tuple[str, ...] = ()  # and in templates/js/.
    open: bool = True


@dataclass(frozen=True)
class Detail:
    """The shares of its usual points and charts that a section may show. They fall when a page is too large."""

    points: float = 1.0
    charts: float = 1.0
    unthinned: bool = False  # The explorer gets every point, where there is room.
    interactive: bool = True  # The last to go are the scripts, and the data that they read.


@dataclass
class Context:
    """One attempt at one page."""

    config: Config
    path: str = "index.html"  # From the output folder.
    detail: Detail = Detail()
    used: int = 0  # Bytes taken by what has been rendered so far.
    files: dict[str, bytes] = field(default_factory=dict)
    omissions: list[str] = field(default_factory=list)
    has_charts: bool = False
    _more_points: int = 0
    _anchors: set[str] = field(default_factory=set)

    @property
    def root(self) -> str:
        """The way from the page to the output folder."""
        return "../" * self.path.count("/")

    @property
    def room(self) -> int:
        """The bytes that are still free."""
        return max(int(self.config.max_page_mb * 1e6) - self.used, 0)

    def render(self, template: str, /, **values: Any) -> Markup:
        return templating.render(template, self.config, context=self, **values)

    def cost(self, size: int) -> int:
        """How much of the room an asset of that many bytes takes."""
        return size * 4 // 3 + 40 if self.config.embed else size + 40

    def asset(self, data: bytes, extension: str) -> str:
        """The address of a picture or other file: a data URI, or a side file that is named after its content."""
        if self.config.embed:
            media_type = _MEDIA_TYPES.get(extension, f"image/{extension}")
            return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
        path = f"assets/{hashlib.sha256(data).hexdigest()[:20]}.{extension}"
        self.files[path] = data
        return self.root + path

    def left_out(self, sentence: str) -> None:
        """Tell the reader of something that the page does not show."""
        if sentence not in self.omissions:
            self.omissions.append(sentence)

    def first(
        self, rows: Sequence[T], most: int, noun: str, table: str | None = None, *, fewest: int = 10
    ) -> Sequence[T]:
        """The first rows of a list that may be very long. The page says how many more there are, and in what table."""
        limit = max(round(min(len(rows), most) * self.detail.charts), fewest)
        if len(rows) > limit:
            rest = f" The {table} table has them all." if table else ""
            self.left_out(f"{len(rows) - limit:,} of {plural(len(rows), noun)}.{rest}")
        return rows[:limit]

    def anchor(self, kind: str, name: str) -> str:
        """An id that is unique on the page, and the same in the next build."""
        anchor = first = f"{kind}-{slug(name.replace(' ', '-'))}"
        repeat = 1
        while anchor in self._anchors:
            repeat += 1
            anchor = f"{first}--{repeat}"
        self._anchors.add(anchor)
        return anchor

    def room_for_points(self, charts: Sequence[Chart]) -> list[bool]:
        """Which may keep every point: those that would fit if no other took more than they."""
        wanted = np.array([hidden_points(chart) for chart in charts], int)
        room = (self.config.max_page_mb * POINTS_A_MB - self._more_points) * self.detail.unthinned
        fits = [bool(more > 0 and np.minimum(wanted, more).sum() <= room) for more in wanted]
        self._more_points += int(wanted[fits].sum())
        return fits

    def chart(self, chart: Chart, anchor: str | None = None, *, minor: bool = False, whole: bool = False) -> Markup:
        """A chart as a figure, with its legend and the data for the explorer: with `whole`, every point."""
        self.has_charts = True
        data = (unthinned(chart) if whole else chart) if self.detail.interactive else None
        return chart_markup(chart, anchor or self.anchor("chart", chart.id), self.config, minor=minor, data=data)
