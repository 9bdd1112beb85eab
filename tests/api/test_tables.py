"""The public tables: their columns, their storage, and the layers that make them."""

import ast
import gc
import io
import re

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import trainreport
from support.events import curve, write_events
from trainreport.api import read_runs
from trainreport.bundled import ROOT
from trainreport.config import load_config
from trainreport.garbage import seldom_collected
from trainreport.tables import codec
from trainreport.tables.arrow import schema_of
from trainreport.tables.parquet import write_table
from trainreport.tables.run import TABLES
from trainreport.tables.scalars import Series

LAYERS = [
    "config",
    "tables",
    "discovery",
    "parsing",
    "frameworks",
    "readers",
    "derive",
    "compare",
    "figures",
    "pages",
    "pipeline",
    "commands",
]


def test_the_docs_list_every_column():
    rows = re.findall(r"(?m)^\| `(\w+)` \| [^|]+ \| (.+) \|$", (ROOT / "docs/tables.md").read_text())
    documented = {table: ["run", *re.findall(r"`(\w+)`", columns)] for table, columns in rows}
    assert documented == {table: schema_of(table).names for table in TABLES}


def test_parquet_holds_what_read_gives_and_its_format(examples):
    logdir = [examples / "digits/resumed", examples / "singa"]
    runs, ledger = read_runs(load_config(None, {"logdir": logdir}))
    tables = trainreport.read(logdir, superseded=True)
    for table in TABLES:
        write_table(table, runs, out := io.BytesIO(), ledger)
        pd.testing.assert_frame_equal(pd.read_parquet(out), getattr(tables, table))
        assert pq.read_schema(out).metadata[b"trainreport.format"] == b"1"
    assert tables.scalars.superseded.any()


def test_read_writes_nothing_and_gives_plain_frames(tmp_path, monkeypatch):
    events = write_events(tmp_path / "run", curve("loss", np.linspace(2, 1, 20_000)))
    monkeypatch.chdir(tmp_path)
    scalars = trainreport.read(".").scalars
    scalars.loc[0, ["value", "tag"]] = 5.0, "changed"
    assert scalars.tag.value_counts().to_dict() == {"loss": 19_999, "changed": 1}
    assert sorted(tmp_path.rglob("*")) == [events.parent, events]


def test_the_cache_keeps_arrays_and_notices_any_damage(tmp_path):
    codec.dump({"all": [Series.of("a", "f", [1, 2, 3], [0.5, np.nan, np.inf])]}, out := io.BytesIO())
    file, data = tmp_path / "cached", out.getvalue()
    file.write_bytes(data)
    np.testing.assert_equal(codec.load(file)["all"][0].value, [0.5, np.nan, np.inf])
    for damaged in (b"", data[:-1], b"\xff" + data[1:]):
        file.write_bytes(damaged)
        with pytest.raises(codec.DamagedCache):
            codec.load(file)


def test_the_cache_stores_a_shared_array_once():
    steps = np.arange(1000)
    codec.dump([steps] * 3, out := io.BytesIO())
    assert steps.nbytes < len(out.getvalue()) < steps.nbytes + 200


def test_a_layer_imports_only_from_those_before_it():
    upward = []
    for at, layer in enumerate(LAYERS):
        for file in (ROOT / "analysis/trainreport" / layer).rglob("*.py"):
            modules = [
                node.module or "" for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.ImportFrom)
            ]
            later = tuple(f"trainreport.{name}" for name in LAYERS[at + 1 :] + ["readers"] * (layer == "derive"))
            upward += [(file.name, module) for module in modules if module.startswith(later)]
    assert upward == []


@pytest.mark.parametrize("users", [(700, 10, 10), (0, 10, 10)])
def test_a_read_leaves_the_garbage_collector_as_it_was(tmp_path, users):
    usual = gc.get_threshold()
    gc.set_threshold(*users)
    try:
        with pytest.raises(trainreport.InputError):
            trainreport.read(tmp_path)
        first, second = seldom_collected(), seldom_collected()  # As two threads would.
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None), second.__exit__(None, None, None)
        assert gc.get_threshold() == users
    finally:
        gc.set_threshold(*usual)
