"""Each kind of value, and each kind of bad file, through `trainreport.read`."""

import math
import struct

import numpy as np
import pytest
from tensorboard.compat.proto.summary_pb2 import Summary

import trainreport
from support.events import (
    curve,
    event,
    histogram,
    hparams,
    image,
    masked_crc,
    png,
    record,
    scalar,
    tensor_value,
    text,
    write_events,
)
from trainreport.readers.events import checksums, records


def read(folder, *content, **settings):
    write_events(folder, *content)
    return trainreport.read(folder, **settings)


@pytest.mark.parametrize(
    ("dtype", "fields", "expected"),
    [
        (1, {"float_val": [0.5]}, 0.5),
        (1, {}, 0.0),
        (2, {"tensor_content": struct.pack("<d", 0.1)}, 0.1),
        (3, {"int_val": [-7]}, -7),
        (4, {"tensor_content": b"\xff"}, 255),
        (5, {"tensor_content": struct.pack("<h", -300)}, -300),
        (6, {"int_val": [-3]}, -3),
        (9, {"int64_val": [2**40]}, 2**40),
        (10, {"bool_val": [True]}, 1),
        (14, {"half_val": [0x3F00]}, 0.5),
        (14, {"tensor_content": b"\x00\x3f"}, 0.5),
        (17, {"int_val": [65535]}, 65535),
        (19, {"half_val": [0x3800]}, 0.5),
        (22, {"uint32_val": [2**32 - 1]}, 2**32 - 1),
        (23, {"uint64_val": [2**63]}, 2**63),
    ],
)
def test_every_dtype(tmp_path, dtype, fields, expected):
    assert read(tmp_path, event(1, tensor_value("x", "scalars", dtype, **fields))).scalars.value.tolist() == [expected]


def test_a_plugin_named_once_holds_for_the_tag_and_unnamed_tensors_are_no_scalars(tmp_path):
    named = [event(step, tensor_value("x", "" if step else "scalars", 1, float_val=[step])) for step in range(30)]
    unnamed = [event(step, tensor_value("y", "", 1, float_val=[step])) for step in range(30)]
    scalars = read(tmp_path, *named, *unnamed).scalars
    assert (set(scalars.tag), scalars.value.tolist()) == ({"x"}, list(range(30)))


def test_a_legacy_histogram_is_trimmed_to_its_data(tmp_path):
    histo = {"min": -0.5, "max": 3, "num": 4, "sum": 4, "sum_squares": 8}
    histo |= {"bucket_limit": [-1, 0, 2, 1.7e308], "bucket": [0, 1, 2, 1]}
    (row,) = read(tmp_path, event(0, Summary.Value(tag="w", histo=histo))).histograms.itertuples()
    assert (row.edges.tolist(), row.counts.tolist(), row.mean, row.std) == ([-0.5, 0, 2, 3], [1, 2, 1], 1, 1)


def test_tensor_histograms_empty_constant_and_nan(tmp_path):
    snapshots = [[0, 1, 1, 1, 3, 1], [], [0, 0, 0], [2, 2, 0, 2, 2, 5], [math.nan, math.nan, 3]]
    values = [tensor_value("w", "histograms", 2, (len(rows) // 3, 3), double_val=rows) for rows in snapshots]
    table = read(tmp_path, *(event(step, value) for step, value in enumerate(values))).histograms
    assert [counts.tolist() for counts in table.counts] == [[1, 1], [], [], [5], [3]]
    np.testing.assert_equal(table["mean"].to_numpy(), [1.25, np.nan, np.nan, 2, np.nan])


def test_images_in_both_forms_point_at_their_bytes(tmp_path):
    pictures = [png(np.full((2, 3), shade)) for shade in (0, 9)]
    batch = tensor_value("batch", "images", 7, (4,), string_val=[b"3", b"2", *pictures])
    images = read(tmp_path, image("one", 0, np.full((2, 3), 9)), event(1, batch)).images
    data = next(tmp_path.iterdir()).read_bytes()
    assert [data[row.offset : row.offset + row.length] for row in images.itertuples()] == [pictures[1], *pictures]
    assert images[["index", "width", "height"]].values.tolist() == [[0, 3, 2], [0, 3, 2], [1, 3, 2]]


def test_a_picture_over_the_limit_is_a_problem_whatever_size_was_logged(tmp_path):
    small = png(np.zeros((2, 2)))
    picture = {
        "width": 2,
        "height": 2,
        "encoded_image_string": small[:16] + struct.pack(">II", 9000, 9000) + small[24:],
    }
    tables = read(tmp_path, event(0, Summary.Value(tag="big", image=picture)))
    assert "over the limit of 64,000,000 pixels" in tables.problems.message.item()


def test_texts_tables_and_hparams(tmp_path):
    table = tensor_value("table", "text", 7, (2, 2), string_val=[b"a", b"b", b"1", b"\xff"])
    tables = read(
        tmp_path, text("note", 0, "<b>é"), event(0, table), hparams(lr=0.1, batch=32, net="vit", odd=math.nan)
    )
    assert tables.texts.text.tolist() == ["<b>é", "a | b\n1 | �"]
    assert dict(tables.hparams[["name", "value"]].values) == {"lr": "0.1", "batch": "32", "net": "vit", "odd": "nan"}


def test_a_cut_last_record_is_no_problem(tmp_path):
    for cut in (3, 12, 20):
        tables = read(tmp_path, curve("loss", [3, 2]), scalar("loss", 2, 1)[:cut])
        assert (tables.scalars.value.tolist(), len(tables.problems)) == ([3, 2], 0)


def test_a_block_of_zeros_is_reported_with_offset_and_size(tmp_path):
    before = curve("loss", [3, 2])
    tables = read(tmp_path, before, bytes(3_000_000), scalar("loss", 2, 1))
    assert tables.scalars.value.tolist() == [3, 2, 1]
    assert f"offset {40 + len(before)}: 3000000 bytes lost" in tables.problems.message.item()


def test_a_record_longer_than_a_block_is_read(tmp_path):
    tables = read(tmp_path, scalar("loss", 0, 2), text("big", 0, "word " * 500_000), scalar("loss", 1, 1))
    assert (len(tables.texts.text.item()), len(tables.scalars), len(tables.problems)) == (2_500_000, 2, 0)


def test_a_record_over_the_limit_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD_BYTES", 1 << 20)
    tables = read(tmp_path, scalar("loss", 0, 2), text("big", 0, "word " * 500_000), scalar("loss", 1, 1))
    assert (len(tables.texts), len(tables.scalars)) == (0, 2)
    assert "over the limit" in tables.problems.message.item()


def test_a_file_of_headers_alone_is_not_checked_over_and_over(tmp_path, monkeypatch):
    checked, real = [], records.payload_holds
    monkeypatch.setattr(records, "payload_holds", lambda *where: checked.append(1) or real(*where))
    tables = read(tmp_path, scalar("loss", 0, 2), record(bytes(60_000))[:12] * 10_000)
    assert (len(tables.scalars), len(tables.problems) > 0, len(checked) < 20) == (1, True, True)


def test_bad_values_cost_only_themselves(tmp_path):
    short = tensor_value("w", "histograms", 2, (5, 3), tensor_content=bytes(8))
    tables = read(tmp_path, record(b"\xff\xff"), event(0, short), histogram("v", 0, [1, 2]), scalar("loss", 0, 1))
    assert (len(tables.scalars), tables.histograms.tag.tolist()) == (1, ["v"])
    assert [message[:20] for message in tables.problems.message] == ["a record is not an e", "a value of 'w' canno"]


def test_an_lfs_pointer_is_named(tmp_path):
    write_events(tmp_path / "good", curve("loss", [2, 1]))
    (tmp_path / "events.out.tfevents.1").write_text(
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"
    )
    tables = trainreport.read(tmp_path)
    assert tables.runs.run.tolist() == ["good"]
    assert "Git LFS pointer" in tables.problems.message.item()


def test_headers_are_found_whatever_their_checksums_begin_with():
    """The search goes by where zeros end. The last length is the one whose checksum is all zeros."""
    lengths = [*range(3000), 233_286_277]
    headers = [(size := struct.pack("<Q", length)) + masked_crc(size) for length in lengths]
    assert headers[-1].endswith(bytes(8))
    starts, ends = checksums.find_headers(b"\x09".join(headers))
    assert (starts.tolist(), (ends - starts - 16).tolist()) == (list(range(0, 13 * len(lengths), 13)), lengths)
