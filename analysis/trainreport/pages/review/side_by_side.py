"""A typical run of each side, shown at the same step: weight distributions and images."""

from collections.abc import Sequence
from typing import TypeVar

from trainreport.figures.distributions.charts import distribution_chart
from trainreport.pages.charts.grid import chart_section
from trainreport.pages.run import images
from trainreport.pages.section import Context, Section
from trainreport.tables.media import Histogram, Image
from trainreport.tables.names import natural_key, role_of
from trainreport.tables.run import Run

Snapshot = TypeVar("Snapshot", Histogram, Image)

_MOST_DISTRIBUTIONS = 24
_MOST_IMAGES = 12
_LONGEST_SIDE = 512


def latest_shared(baseline: Sequence[Snapshot], candidate: Sequence[Snapshot]) -> list[tuple[Snapshot, Snapshot]]:
    """For each tag, both sides' snapshots at the last step that they share."""
    before, after = (
        {(row.tag, row.split, row.step): row for row in rows if not row.superseded and not getattr(row, "index", 0)}
        for rows in (baseline, candidate)
    )
    shared = sorted(before.keys() & after.keys(), key=lambda key: (natural_key(key[0]), key[1] or "", key[2]))
    return [(before[key], after[key]) for key in {key[:2]: key for key in shared}.values()]


def distributions_section(baseline: Run, candidate: Run, context: Context) -> Section | None:
    pairs = sorted(
        latest_shared(baseline.histograms, candidate.histograms), key=lambda pair: role_of(pair[0].tag) == "norm"
    )
    if baseline.histograms and candidate.histograms and not pairs:
        context.left_out("Distributions: the two sides logged no histogram with the same tag at the same step.")
    charts = [
        distribution_chart(f"distribution {one.tag}", _title(one), {"baseline": one, "candidate": other})
        for one, other in context.first(pairs, _MOST_DISTRIBUTIONS, "distribution", "histograms")
    ]
    return chart_section("distributions", "Distributions", charts, context, _whose(baseline, candidate))


def images_section(baseline: Run, candidate: Run, context: Context) -> Section | None:
    pairs = latest_shared(baseline.images, candidate.images)
    if not pairs:
        if baseline.images and candidate.images:
            context.left_out("Images: the two sides logged no image with the same tag at the same step.")
        return None
    longest = max(round(_LONGEST_SIDE * context.detail.points), 64)
    rows = [
        (
            _title(one),
            {
                side: images.image_markup(image, f"{_title(image)}, {side}", context, longest)
                for side, image in (("baseline", one), ("candidate", other))
            },
        )
        for one, other in context.first(pairs, _MOST_IMAGES, "image tag", "images")
    ]
    html = context.render("review/images.html", rows=rows, note=_whose(baseline, candidate))
    return Section("images", "Images", html, len(rows), images.STYLES, ("stepper.js", "lightbox.js"))


def _title(snapshot: Histogram | Image) -> str:
    return f"{snapshot.tag}, {snapshot.step_unit} {snapshot.step:,}"


def _whose(baseline: Run, candidate: Run) -> str:
    return f"One run a side, the median one: {baseline.title} and {candidate.title}, at the last step that both logged."
