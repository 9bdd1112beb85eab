"""The image section: each tag's pictures, spread over the run."""

from collections import Counter
from dataclasses import dataclass, replace

from markupsafe import Markup

from trainreport.derive.media import Frame, reels_of
from trainreport.figures.media.image_plan import Level, Plan, plan_for
from trainreport.figures.media.images import Picture, PictureError, picture_of
from trainreport.pages.section import Context, Section
from trainreport.tables.media import Image
from trainreport.tables.numbers import count, plural, spread
from trainreport.tables.run import Run
from trainreport.tables.vocabulary import FIGURE

STYLES = ("images.css",)
"""What a section that holds `image_markup` must name."""
SCRIPTS = ("stepper.js", "images.js", "lightbox.js")

_COLUMNS = 6  # Frames in the grid. The others wait behind the slider.
_TINY = 190  # The width of a cell: a smaller picture is enlarged without blurring.
_THUMBNAIL = 32
_SLIVER = 12  # A picture that is this many times longer than it is thick is stretched.
_RESERVE = 16_000  # Bytes for the section's own words, scripts and styles.


@dataclass
class _Cell:
    frame: Frame
    pictures: list[Markup]
    in_grid: bool


@dataclass
class _Reel:
    title: str
    anchor: str
    facts: str
    cell_size: str
    cells: list[_Cell]


def series_and_figures(run: Run) -> tuple[list[Image], list[Image]]:
    live = [image for image in run.images if not image.superseded]
    return [one for one in live if one.step_unit != FIGURE], [one for one in live if one.step_unit == FIGURE]


def section(images: list[Image], context: Context) -> Section:
    return _section("images", "Images", reels_of(images), context)


def gallery(figures: list[Image], context: Context) -> Section:
    """They are called by their names, and by their paths where two have the same."""
    names = Counter(image.tag for image in figures)
    titled = [replace(image, tag=image.source) if names[image.tag] > 1 else image for image in figures]
    return _section("figures", "Figures", reels_of(titled), context)


def _section(id: str, heading: str, logged: dict[str, list[Frame]], context: Context) -> Section:
    plan, pictures = _fitting(logged, context)
    total = sum(len(frame.images) for frames in logged.values() for frame in frames)
    _tell_omissions(plan, pictures, total, len(logged), context)
    remaining = iter(pictures)
    reels = []
    for title, frames in plan.reels.items():
        grid = spread(len(frames), _COLUMNS)
        cells = [
            _Cell(
                frame,
                [_markup(next(remaining), f"{title}, {frame.caption}", context) for _ in frame.images],
                at in grid,
            )
            for at, frame in enumerate(frames)
        ]
        facts = _facts(logged[title], frames)
        reels.append(_Reel(title, context.anchor("image", title), facts, _cell_size(frames[-1]), cells))
    html = context.render("sections/images.html", reels=reels, is_gallery=id == "figures")
    return Section(id, heading, html, len(logged), STYLES, SCRIPTS)


def image_markup(image: Image, alt: str, context: Context, longest: int = 512) -> Markup:
    """One picture, or a box that says why it cannot be shown."""
    return _markup(_picture(image, Level(1, 1, longest, longest**2 // 2)), alt, context)


def _picture(image: Image, level: Level) -> Picture | str:
    try:
        return picture_of(image, level.longest, level.most_bytes)
    except PictureError as error:
        return str(error)


def _fitting(logged: dict[str, list[Frame]], context: Context) -> tuple[Plan, list[Picture | str]]:
    """A plan whose pictures do fit. Its estimate may be too low, and then it is made again for less room."""
    room = (context.room - _RESERVE) * 1e6 / context.cost(10**6)
    allowance = room
    while True:
        plan = plan_for(logged, allowance)
        pictures = [_picture(image, plan.level) for image in plan.images]
        size = plan.size([len(one.data) if isinstance(one, Picture) else 0 for one in pictures])
        if size <= room or not pictures:
            return plan, pictures
        allowance = plan.size() * room / size * 0.95


def _markup(picture: Picture | str, alt: str, context: Context) -> Markup:
    if isinstance(picture, str):
        return Markup('<span class="picture refused">Not shown: {}.</span>').format(picture)
    short, long = sorted((picture.width, picture.height))
    classes = "picture" + " crisp" * (long < _TINY or short * _SLIVER < long) + " clear" * picture.is_clear
    if short * _SLIVER < long:
        classes += " flat" if long == picture.width else " upright"
    element = Markup('<img class="{}" width="{}" height="{}" alt="{}" src="{}">')
    return element.format(classes, picture.width, picture.height, alt, context.asset(picture.data, picture.extension))


def _cell_size(frame: Frame) -> str:
    """Large or wide pictures, and large batches, get cells of twice the width; thumbnails get half."""
    width, height, batch = frame.images[0].width, frame.images[0].height, len(frame.images)
    if batch > 9 or (width > 3 * _TINY and 2 * width > height) or (width > _TINY and width >= 2 * height):
        return "double"
    return "half" if 0 < max(width, height) * batch <= _THUMBNAIL else "whole"


def _facts(logged: list[Frame], shown: list[Frame]) -> str:
    sizes = {(image.width, image.height) for frame in logged for image in frame.images}
    facts = [f"{width}×{height}" for width, height in sizes if len(sizes) == 1 and width]
    if len(logged) > _COLUMNS or len(shown) < len(logged):
        facts.append(f"logged {count(len(logged))} times")
    batch, kept = (max(len(frame.images) for frame in frames) for frames in (logged, shown))
    if kept < batch:
        facts.append(f"first {kept} of {count(batch)} pictures")
    return " · ".join(facts)


def _tell_omissions(plan: Plan, pictures: list[Picture | str], total: int, tags: int, context: Context) -> None:
    why = " to keep under max_page_mb" * plan.short_of_room
    if len(pictures) < total:
        context.left_out(
            f"Images: {count(total - len(pictures))} of {count(total)} pictures are left out{why}. "
            "The images table says where each one is."
        )
    if missing := tags - len(plan.reels):
        context.left_out(f"Images: the last {plural(missing, 'tag')} of {count(tags)}. Choose tags with include_tags.")
    if reduced := sum(isinstance(one, Picture) and one.reduced for one in pictures):
        context.left_out(
            f"Images: {plural(reduced, 'picture')} compressed or scaled down to at most {plan.level.longest} pixels "
            "a side. Animations among them are still."
        )
