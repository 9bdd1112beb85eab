"""Samples and result figures that lie in a folder as files."""

import math
import warnings
from collections import Counter

from trainreport.config import Config
from trainreport.discovery.files import File, Source
from trainreport.discovery.pictures import Placing, placings
from trainreport.discovery.remote import is_remote
from trainreport.tables.media import PICTURE_FORMATS, Image
from trainreport.tables.run import Log


def read(source: Source, config: Config) -> list[Log]:
    log, taken = Log(reader="pictures", medium="other"), Counter[Placing]()
    placed = placings([file.path for file in source.files])
    for file in source.files:
        if (placing := placed.get(file.path)) and (image := image_in(file, placing.tag, placing.step, taken[placing])):
            image.step_unit = placing.unit
            log.images.append(image)
            taken[placing] += 1
    return [log if log.images else Log.given_up("named like a picture, but not one")]


def image_in(file: File, tag: str, step: int, index: int, wall_time: float = math.nan) -> Image | None:
    """None for what is no picture, such as a Git LFS pointer. A remote one is not fetched just for its size."""
    from PIL import Image as Pillow

    size, format = (0, 0), "unknown"
    if not is_remote(file.location):
        try:
            with (
                warnings.catch_warnings(action="ignore"),
                Pillow.open(file.location, formats=PICTURE_FORMATS) as opened,
            ):
                size, format = opened.size, (opened.format or format).lower()
        except Pillow.DecompressionBombError:
            pass  # Its page says so.
        except (OSError, ValueError):
            return None
    return Image(tag, step, index, *size, format, 0, file.size, wall_time, file.path, file.location)
