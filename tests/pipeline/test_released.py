"""What was stored with format version 1, and what was written against that release, keeps working."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import trainreport as package
from support.builds import published

LOGS = ["tao", "singa", "cntk", *(f"digits/{name}" for name in ("baseline", "wide", "diverged", "resumed"))]


@pytest.fixture
def stored(data, examples):
    """The release's config and outdir, without its cache, beside the logs that they were made from."""
    shutil.copytree(data / "released-format-1", ".", dirs_exist_ok=True)
    for name in LOGS:
        shutil.copytree(examples / name, Path("logs", Path(name).name))
    return data / "released-format-1/reports"


def keys_of(value, path=""):
    """The path of every key, through lists too."""
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, path)}
    items = value.items() if isinstance(value, dict) else ()
    return {key for name, item in items for key in (f"{path}/{name}", *keys_of(item, f"{path}/{name}"))}


def test_a_released_outdir_is_continued_with_its_columns_types_and_keys(trainreport, stored):
    for command in (["nightly", "--date", "2026-12-26"], ["review"]):
        assert trainreport(*command, "--config", "config.yaml", logdir=None).status == 0

    before, after = published(stored), published()
    nights = [name for name in before if name.startswith("nightly/2026")]
    assert len(nights) == 6 and all(after[name] == before[name] for name in nights)
    assert json.loads(after["nightly/2026-12-26.json"])["previous"] == "2026-12-25"
    assert json.loads(after["nightly/2026-12-26.json"])["changes"] == []
    assert "2026-12-24" in after["nightly/index.html"].decode()

    for name in ("summary.json", "review.json"):
        assert keys_of(json.loads(before[name])) <= keys_of(json.loads(after[name]))
    assert json.loads(after["nightly/2026-12-26.json"]).keys() >= json.loads(before["nightly/2026-12-25.json"]).keys()

    for table in (stored / "tables").iterdir():
        old, new = pq.read_table(table), pq.read_table(Path("reports/tables", table.name))
        assert [new.schema.field(one.name).type for one in old.schema] == old.schema.types


@pytest.mark.filterwarnings("ignore:No tag matches main_metric")
@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("runs", ["run", "group", "tag", "split", "direction", "best", "best_step", "best_epoch", "last"]),
        ("scalars", ["run", "source", "tag", "step", "step_unit", "value", "superseded"]),
        ("checkpoints", ["run", "path", "step", "epoch", "best"]),
    ],
)
def test_the_released_answers_stand(stored, table, columns):
    today = getattr(package.read(config="config.yaml", superseded=True), table)
    old, new = (
        frame[columns].astype(str).sort_values(columns, ignore_index=True)
        for frame in (pd.read_parquet(stored / "tables" / table), today)
    )
    if table == "checkpoints":  # Corrected: with no held-out metric, the latest is the one to use.
        old.loc[old.run == "singa", "best"] = ["False", "False", "False", "True"]
    pd.testing.assert_frame_equal(old, new)
