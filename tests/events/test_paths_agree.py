"""The vectorised path against protobuf, and both against what was written."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.compat.proto.summary_pb2 import Summary

from support.events import event, histogram, record, tensor_value, text
from trainreport.discovery.files import File
from trainreport.readers.events import events
from trainreport.readers.events.folder import read_folder

FORMS = {
    "simple": lambda tag, x: Summary.Value(tag=tag, simple_value=x),
    "float_val": lambda tag, x: tensor_value(tag, "scalars", 1, float_val=[x]),
    "double_val": lambda tag, x: tensor_value(tag, "scalars", 2, double_val=[x]),
    "content": lambda tag, x: tensor_value(tag, "scalars", 1, tensor_content=struct.pack("<f", x)),
    "half": lambda tag, x: tensor_value(tag, "scalars", 19, tensor_content=struct.pack("<e", x)),
    "no plugin": lambda tag, x: tensor_value(tag, "", 1, float_val=[x]),
    "other plugin": lambda tag, x: tensor_value(tag, "mesh", 1, float_val=[x]),
}
TAGS = ["a", "b", "ab", "loss", "lös", "val/loss", "a rather long tag, over two words", "x" * 200]
STEPS = [0, 120, 16_380, -20, 2**40, 2**63 - 100]


@st.composite
def streams(draw):
    """Records in stretches, as a training loop writes them, so that the fast path has work to do."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shapes = st.lists(st.tuples(st.sampled_from(TAGS), st.sampled_from(list(FORMS))), min_size=1, max_size=3)
    records = []
    for loop, first in draw(
        st.lists(st.tuples(st.lists(shapes, min_size=1, max_size=3), st.sampled_from(STEPS)), min_size=1, max_size=3)
    ):
        for step in range(first, first + 20):
            for shape in loop:
                values = [FORMS[form](tag, rng.choice([rng.normal(), 0.0, np.nan, np.inf])) for tag, form in shape]
                records.append(event(step, *values, time=rng.choice([1e9 + rng.random(), 0.0], p=[0.9, 0.1])))
        records += [text("a", 1, "note"), histogram("w", 1, [1, 2])]
    return records


def rows(path, data, **how):
    path.write_bytes(data)
    log = read_folder([File(path.name, str(path), len(data), 0.0)], **how)
    scalars = [(one.tag, one.step.tolist(), one.wall_time.tobytes(), one.value.tobytes()) for one in log.series]
    return scalars, [row.text for row in log.texts], len(log.histograms), log.problems


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("paths") / "events.out.tfevents.1"


@given(streams(), st.sampled_from([100, 3000, 1 << 20]))
def test_both_paths_give_the_same_rows(path, records, block_bytes):
    data = b"".join(records)
    assert rows(path, data, block_bytes=block_bytes) == rows(path, data, vectorised=False)


@given(streams(), st.data())
def test_damage_costs_exactly_the_damaged_records(path, records, choice):
    hit = choice.draw(st.sets(st.integers(0, len(records) - 2), min_size=1, max_size=4))
    damaged = list(records)
    for at in hit:
        byte = choice.draw(st.integers(0, len(records[at]) - 1))
        flipped = records[at][:byte] + bytes([records[at][byte] ^ 1 << byte % 8]) + records[at][byte + 1 :]
        damaged[at] = choice.draw(
            st.sampled_from([flipped, bytes(len(flipped)), records[at][: max(min(byte, len(flipped) - 5), 1)]])
        )
    fast = rows(path, b"".join(damaged), block_bytes=choice.draw(st.sampled_from([100, 3000, 1 << 20])))
    assert fast == rows(path, b"".join(damaged), vectorised=False)
    sound = rows(path, b"".join(one for at, one in enumerate(records) if at not in hit), vectorised=False)
    assert fast[:3] == sound[:3]
    lost = [int(problem.message.split(": ")[1].split()[0]) for problem in fast[3] if "bytes lost" in problem.message]
    assert sum(lost) == sum(len(damaged[at]) for at in hit)


@given(streams(), st.randoms(use_true_random=False))
def test_nonsense_with_sound_checksums_reads_alike(path, records, random):
    mangled = []
    for one in records:
        payload = bytearray(one[12:-4])
        if random.random() < 0.2:
            payload[random.randrange(len(payload))] = random.randrange(256)
        mangled.append(record(bytes(payload)))
    assert rows(path, b"".join(mangled)) == rows(path, b"".join(mangled), vectorised=False)


@pytest.mark.parametrize("form", ["simple", "float_val", "double_val", "content", "half"])
@pytest.mark.parametrize("together", [False, True])
def test_plain_scalars_never_reach_the_slow_path(path, monkeypatch, form, together):
    values = [FORMS[form](f"layer{n}", n / 4) for n in range(30)]
    groups = [values] if together else [[value] for value in values]
    data = b"".join(event(step, *group) for step in range(100, 150) for group in groups)
    slow = []
    monkeypatch.setattr(events.EventDecoder, "decode", lambda _, place: slow.append(place))
    scalars = rows(path, data)[0]
    assert len(slow) <= 1  # The last record may be too near the end to slice.
    assert [tag for tag, *_ in scalars] == [f"layer{n}" for n in range(30)]
    assert set(np.frombuffer(scalars[7][3])) == {1.75}
