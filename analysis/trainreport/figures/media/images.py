"""A logged picture, made safe and small enough for a page."""

import io
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from trainreport.discovery.files import read_part
from trainreport.limits import MAX_IMAGE_PIXELS
from trainreport.tables.media import PICTURE_FORMATS, Image

if TYPE_CHECKING:
    from PIL.Image import Image as Pixels

_EXTENSIONS = {"PNG": "png", "JPEG": "jpg", "GIF": "gif", "WEBP": "webp"}  # Those that a page may hold as they are.
_QUALITY = 85
_SMALL = 128  # A picture up to this size is never made lossy.
_TOO_LARGE = f"more than {MAX_IMAGE_PIXELS:,} pixels"


class PictureError(Exception):
    """Why a picture cannot be shown, in a few words."""


@dataclass
class Picture:
    data: bytes
    extension: str
    width: int
    height: int
    is_clear: bool  # It has transparency, and was likely drawn for a white page.
    reduced: bool = False  # Scaled down, compressed with loss, or cut to its first frame.


def picture_of(image: Image, longest: int = 512, most_bytes: int = 150_000) -> Picture:
    """The picture as logged if it is at most `most_bytes`, and else packed again, at most `longest` pixels a side."""
    from PIL import Image as Pillow
    from PIL import UnidentifiedImageError

    if image.format == "svg":
        raise PictureError("SVG is not shown, as it can carry scripts")
    data = _read(image)
    try:
        with warnings.catch_warnings(action="ignore"):
            opened = Pillow.open(io.BytesIO(data), formats=PICTURE_FORMATS)
            if opened.width * opened.height > MAX_IMAGE_PIXELS:
                raise PictureError(_TOO_LARGE)
            if opened.format in _EXTENSIONS and len(data) <= most_bytes:
                is_clear = opened.has_transparency_data
                opened.verify()
                return Picture(data, _EXTENSIONS[opened.format], *opened.size, is_clear)
            return _repacked(opened, longest, most_bytes)
    except Pillow.DecompressionBombError:
        raise PictureError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise PictureError("not a PNG, JPEG, GIF, WebP or BMP picture") from None
    except (OSError, SyntaxError, ValueError, EOFError, IndexError):  # Pillow's decoders raise all of these.
        raise PictureError("the picture is damaged") from None


def _read(image: Image) -> bytes:
    try:
        return read_part(image.location, image.offset, image.length)
    except OSError as error:
        raise PictureError(f"its file cannot be read ({error.strerror or 'no access'})") from None


def _repacked(opened: "Pixels", longest: int, most_bytes: int) -> Picture:
    from PIL.Image import Resampling

    logged_size, is_animated = opened.size, getattr(opened, "is_animated", False)
    opened.draft(None, (longest, longest))  # A large JPEG is then decoded at a fraction of its size.
    pixels = _in_plain_colours(opened)
    is_clear = pixels.mode == "RGBA"
    # Masks and label maps have few colours, which must not blend. Grey photographs have more than these.
    is_flat = pixels.getcolors(64) is not None
    pixels.thumbnail((longest, longest), Resampling.NEAREST if is_flat else Resampling.BILINEAR)
    if is_flat or max(pixels.size) <= _SMALL:
        data = _encoded(pixels, "PNG")
        if len(data) <= most_bytes:
            return Picture(data, "png", *pixels.size, is_clear, reduced=is_animated or pixels.size != logged_size)
    format = "WEBP" if is_clear else "JPEG"
    return Picture(_encoded(pixels, format), _EXTENSIONS[format], *pixels.size, is_clear, reduced=True)


def _in_plain_colours(opened: "Pixels") -> "Pixels":
    """Eight-bit grey or RGB, with alpha only if some pixel needs it."""
    from PIL.Image import fromarray

    if opened.mode.startswith("I"):  # Sixteen-bit grey, which `convert` would clip to white.
        return fromarray((np.asarray(opened) >> 8).astype(np.uint8))
    if opened.has_transparency_data:
        pixels = opened.convert("RGBA")
        return pixels if pixels.getchannel("A").getextrema() != (255, 255) else pixels.convert("RGB")
    return opened if opened.mode in ("L", "RGB") else opened.convert("RGB")


def _encoded(pixels: "Pixels", format: str) -> bytes:
    out = io.BytesIO()
    pixels.save(out, format, quality=_QUALITY, method=0)
    return out.getvalue()
