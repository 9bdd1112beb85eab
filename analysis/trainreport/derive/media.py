"""Choosing among logged histograms and pictures, and naming them."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trainreport.tables.media import Histogram, Image
from trainreport.tables.names import natural_key
from trainreport.tables.vocabulary import FIGURE


def distinct_titles(rows: Sequence[Histogram | Image]) -> list[str]:
    """The rows' tags, with the split and then a number added where they would be the same."""
    splits = Counter(tag for tag, _ in {(row.tag, row.split) for row in rows})
    names = [f"{row.tag} ({row.split})" if row.split and splits[row.tag] > 1 else row.tag for row in rows]
    totals, seen, titles = Counter(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        titles.append(f"{name} #{seen[name]}" if totals[name] > 1 else name)
    return titles


@dataclass
class Frame:
    """The pictures of one logged value."""

    images: list[Image]
    repeat: int  # How many earlier frames of its tag have the same step.
    is_repeated: bool = False

    @property
    def step(self) -> int:
        return self.images[0].step

    @property
    def caption(self) -> str:
        if self.images[0].step_unit == FIGURE:
            return posixpath.basename(self.images[0].source)
        return f"{self.images[0].step_unit} {self.step:,}" + f" #{self.repeat + 1}" * self.is_repeated


def reels_of(images: Iterable[Image]) -> dict[str, list[Frame]]:
    """The live frames of each tag, by step and then in file order. Tags are in natural order."""
    by_tag: dict[tuple[str, str | None, str], list[Image]] = {}
    for image in images:
        if not image.superseded:
            by_tag.setdefault((image.tag, image.split, image.step_unit), []).append(image)
    titles = distinct_titles([rows[0] for rows in by_tag.values()])
    reels = dict(zip(titles, map(_frames, by_tag.values()), strict=True))
    return {title: reels[title] for title in sorted(reels, key=natural_key)}


def _frames(images: list[Image]) -> list[Frame]:
    frames: list[Frame] = []
    for image in sorted(images, key=lambda image: image.step):
        if not frames or frames[-1].step != image.step:
            frames.append(Frame([image], 0))
        elif image.index > frames[-1].images[-1].index:
            frames[-1].images.append(image)
        else:
            frames[-1].is_repeated = True
            frames.append(Frame([image], frames[-1].repeat + 1, is_repeated=True))
    return frames
