"""What the pages show, and how they are packed."""

from typing import Literal

from pydantic import Field

from trainreport.config.section import Names, Section, Strings


class PageSettings(Section):
    title: str = "Training report"  # The heading of the index and of summary.md.
    notes: str = ""  # Plain text under the heading of every page.
    include_tags: Strings = Field([])  # Globs. If any are given, pages show only the tags that match one.
    exclude_tags: Strings = Field([])  # Globs of tags to leave off the pages. Tables and checks keep every tag.
    columns: Names = Field([])  # Of the results table: hparams, and best, last, min, max or at_best of a tag.
    x_axis: str | None = None  # "step", "epoch", "elapsed", or a tag or glob.
    templates: str | None = None  # A folder whose files replace those of the same name in templates/.
    embed: bool = True  # False writes CSS, scripts and pictures as side files, for Jenkins's default policy.
    max_page_mb: float = Field(10, gt=0, le=1e6)  # Above this, a page drops images, then points, then minor charts.
    export_figures: Literal["svg", "png", "pdf"] | None = None  # Also write each chart as a file, for papers.
