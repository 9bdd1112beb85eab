"""One logged picture, from its bytes to what a page may hold."""

import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image as Pillow

from trainreport.figures.media.images import PictureError, picture_of
from trainreport.tables.media import Image

NOISE = np.random.default_rng(0).integers(0, 256, (300, 600, 3), np.uint8)


def encoded(pixels, format="PNG", **options):
    out = io.BytesIO()
    Pillow.fromarray(pixels).save(out, format, **options)
    return out.getvalue()


def decoded(picture):
    return np.asarray(Pillow.open(io.BytesIO(picture.data)))


@pytest.fixture
def logged(tmp_path):
    def row(data, format="png"):
        (tmp_path / "events").write_bytes(b"before" + data + b"after")
        return Image("tag", 0, 0, 1, 1, format, 6, len(data), 0, "events", str(tmp_path / "events"))

    return row


@pytest.mark.parametrize("format, extension", [("PNG", "png"), ("JPEG", "jpg"), ("GIF", "gif"), ("WEBP", "webp")])
def test_a_small_picture_goes_in_as_logged_and_is_known_by_its_bytes(logged, format, extension):
    data = encoded(NOISE[:3, :1], format)
    picture = picture_of(logged(data))
    assert (picture.data, picture.extension, picture.width, picture.height) == (data, extension, 1, 3)


def test_a_small_bmp_keeps_every_pixel(logged):
    assert (decoded(picture_of(logged(encoded(NOISE[:20, :20], "BMP")))) == NOISE[:20, :20]).all()


def test_a_heavy_picture_is_scaled_down_in_proportion(logged):
    picture = picture_of(logged(encoded(NOISE)), longest=200, most_bytes=20_000)
    assert (picture.extension, picture.width, picture.height, picture.reduced) == ("jpg", 200, 100, True)


def test_a_label_map_keeps_exactly_its_colours(logged):
    labels = np.kron(NOISE[:30, :60, 0] // 64 * 80, np.ones((10, 10), np.uint8))
    picture = picture_of(logged(encoded(labels, compress_level=0)), longest=170, most_bytes=20_000)
    assert np.unique(decoded(picture)).tolist() == [0, 80, 160, 240]


def test_sixteen_bit_grey_and_transparency_survive_repacking(logged):
    deep = picture_of(logged(encoded(np.full((300, 300), 0x8000, np.uint16), compress_level=0)))
    assert np.unique(decoded(deep)).tolist() == [128]
    clear = picture_of(logged(encoded(np.dstack([NOISE, np.full(NOISE.shape[:2], 100, np.uint8)]))))
    assert np.unique(decoded(clear)[..., 3]).tolist() == [100]


def png_that_claims(width, height):
    data = encoded(NOISE[:1, :1])
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize(
    "data, format, reason",
    [
        (b"<svg onload='alert(1)'/>", "svg", "SVG is not shown"),
        (b"<svg onload='alert(1)'/>", "png", "not a PNG"),
        (encoded(NOISE[:9, :9], "TIFF"), "unknown", "not a PNG"),
        (b"", "unknown", "not a PNG"),
        (encoded(NOISE[:30, :30])[:500], "png", "damaged"),
        (png_that_claims(8001, 8000), "png", "more than 64,000,000 pixels"),
        (png_that_claims(100_000, 100_000), "png", "more than 64,000,000 pixels"),
    ],
    ids=["svg", "svg as png", "tiff", "nothing", "cut off", "just too large", "far too large"],
)
def test_what_cannot_be_shown_safely_is_refused_with_a_reason(logged, data, format, reason):
    with pytest.raises(PictureError, match=reason):
        picture_of(logged(data, format))


def test_a_file_that_has_gone_is_named_as_the_reason(logged, tmp_path):
    row = logged(encoded(NOISE[:2, :2]))
    (tmp_path / "events").unlink()
    with pytest.raises(PictureError, match="cannot be read"):
        picture_of(row)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "GIF", "WEBP", "BMP"])
@given(place=st.integers(0, 90), byte=st.integers(0, 255), most_bytes=st.sampled_from([0, 10_000]))
def test_a_damaged_picture_is_shown_or_refused_but_never_crashes(logged, format, place, byte, most_bytes):
    data = bytearray(encoded(NOISE[:8, :8], format))
    data[place] = byte
    try:
        assert picture_of(logged(bytes(data)), 16, most_bytes).extension in ("png", "jpg", "gif", "webp")
    except PictureError as error:
        assert str(error)
