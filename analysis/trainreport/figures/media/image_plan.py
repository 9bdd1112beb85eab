"""How many of a run's pictures fit in the room on its page, and how large. Judged from their rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from trainreport.derive.media import Frame
from trainreport.tables.media import Image
from trainreport.tables.numbers import spread

_MOST_PICTURES = 400
_MOST_DECODED_PIXELS = 120_000_000  # Bounds the time spent on packing pictures again.
_MARKUP_BYTES = 200  # What the elements around a picture, or around a tag's pictures, take.
_PACKED_BYTES_PER_PIXEL = 0.3  # A JPEG of a detailed photograph.


@dataclass(frozen=True)
class Level:
    frames: int  # For each tag.
    batch: int  # Pictures in each frame.
    longest: int  # Pixels on the longer side.
    most_bytes: int  # Up to here, a picture goes in as it was logged.

    def estimate(self, image: Image) -> float:
        if image.length <= self.most_bytes:
            return image.length
        shrink = min(self.longest / max(image.width, image.height, 1), 1)
        pixels = image.width * image.height * shrink**2 or self.longest**2
        return pixels * _PACKED_BYTES_PER_PIXEL + 700


LEVELS = (
    Level(40, 16, 1280, 2_000_000),
    Level(24, 16, 1280, 400_000),
    Level(24, 9, 1024, 60_000),
    Level(12, 9, 768, 40_000),
    Level(6, 9, 640, 30_000),
    Level(6, 4, 400, 15_000),
    Level(4, 4, 256, 10_000),
    Level(3, 2, 192, 6_000),
    Level(2, 1, 128, 4_000),
)
"""From the most generous down."""


@dataclass
class Plan:
    level: Level
    reels: dict[str, list[Frame]]
    short_of_room: bool  # A larger page would show more.

    @property
    def images(self) -> list[Image]:
        return [image for frames in self.reels.values() for frame in frames for image in frame.images]

    def size(self, lengths: Sequence[float] = ()) -> float:
        """The bytes that it takes, given the pictures' real lengths or else as estimated."""
        sizes = lengths or [self.level.estimate(image) for image in self.images]
        titles = (len(title.encode(errors="replace")) * (len(frames) + 3) for title, frames in self.reels.items())
        return sum(sizes) + _MARKUP_BYTES * (len(sizes) + len(self.reels)) + sum(titles)

    def is_quick(self) -> bool:
        decoded = sum(image.width * image.height for image in self.images if image.length > self.level.most_bytes)
        return len(self.images) <= _MOST_PICTURES and decoded <= _MOST_DECODED_PIXELS


def plan_for(reels: dict[str, list[Frame]], room: float) -> Plan:
    """The most generous choice that should fit in `room` bytes. Leaving out tags is the last resort."""
    short_of_room = False
    for level in LEVELS:
        plan = Plan(level, {title: _sample(frames, level) for title, frames in reels.items()}, short_of_room)
        if plan.is_quick():
            if plan.size() <= room:
                return plan
            short_of_room = True
    while plan.reels and not (plan.is_quick() and plan.size() <= room):
        kept = list(plan.reels.items())[: len(plan.reels) * 9 // 10]
        plan = Plan(plan.level, dict(kept), short_of_room or plan.is_quick())
    return plan


def _sample(frames: list[Frame], level: Level) -> list[Frame]:
    return [replace(frames[at], images=frames[at].images[: level.batch]) for at in spread(len(frames), level.frames)]
