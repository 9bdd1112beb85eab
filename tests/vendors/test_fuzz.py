"""Damaged files never raise, and never give series whose columns disagree."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trainreport.discovery.files import File
from trainreport.frameworks import framework_of
from trainreport.parsing.block import Block
from trainreport.readers import tables as tabular
from trainreport.readers.console.endings import EndingScanner
from trainreport.readers.secrets import mask_text

pytestmark = pytest.mark.filterwarnings("error")

NUMBERS = ["0", "1", "2", "-1", "0.5", "nan", "inf", "1e308", "1e-320", "9" * 30, "", "x"]
NAMES = [
    "epoch",
    "step",
    "iter",
    "loss",
    "val_loss",
    "lr",
    "mode",
    "fold",
    "tag",
    "value",
    "time",
    "data_time",
    "mAP",
    "global_step",
    "log_history",
    "kpi",
]
JUNK = st.sampled_from([*NUMBERS, *NAMES, *'\n\t ,;"{}[]:\\', "\\ud800", "\n\n"])
DIALECTS = [dialect for name in ("tao", "cntk", "singa") for dialect in framework_of(name).dialects]
EXAMPLES = Path(__file__).parents[2] / "examples"
CONSOLES = ["tao/train.log", "cntk/stdout.txt", "singa/log/1-mlp-info-20160420-093000.4100"]

values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | st.integers() | st.sampled_from([*NUMBERS, "val"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=6),
    max_leaves=12,
)
records = st.lists(st.dictionaries(st.sampled_from(NAMES), values, min_size=2), min_size=1, max_size=4)
grids = st.lists(st.sampled_from(NAMES), min_size=2, max_size=6).flatmap(
    lambda names: st.lists(st.tuples(*[st.sampled_from(NUMBERS)] * len(names)), max_size=6).map(
        lambda rows: "\n".join(map(",".join, [names, *rows]))
    )
)


@st.composite
def damaged(draw, name):
    text = (EXAMPLES / name).read_text()
    for _ in range(draw(st.integers(1, 8))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(JUNK) + text[start + draw(st.integers(0, 12)) :]
    return text


def assert_sound(all_series):
    for series in all_series:
        assert len(series.step) == len(series.epoch) == len(series.wall_time) == len(series.state) == len(series) > 0


@given(
    grids
    | values.map(json.dumps)
    | records.map(json.dumps)
    | records.map(lambda some: "\n".join(map(json.dumps, some)))
    | damaged("tao/status.json")
    | damaged("tao/yolov3_training_log_resnet18.csv")
)
def test_tables(text):
    with tempfile.NamedTemporaryFile() as file:
        file.write(text.encode())
        file.flush()
        for log in tabular.read(File("log.json", file.name, len(text), 0), text[:8192], False) or []:
            assert_sound(log.series)


@given(st.sampled_from(CONSOLES).flatmap(damaged))
def test_consoles_and_endings(text):
    block = Block(text + "\n")
    for dialect in DIALECTS:
        reader = dialect("log")
        reader.feed(block)
        reader.finish()
        assert_sound(curve.series for curve in reader.curves())
    scanner = EndingScanner("log")
    scanner.feed(block)
    assert all(1 <= ending.line <= block.rows for ending in scanner.endings(0))


@given(st.lists(JUNK | st.sampled_from(["token", "key", "=", "-k", "://", "@"])).map("".join))
def test_a_named_secret_is_masked_after_any_text(text):
    assert "Zq8xV2mN7p" not in mask_text(f"{text}\n api_key=Zq8xV2mN7p")
