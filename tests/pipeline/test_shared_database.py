"""Runs that share one database are still built, reviewed and followed one by one."""

import json
from pathlib import Path

from support.builds import falling_loss, identities, pages, published
from support.trackers import add_to_mlflow_database

DATABASE = Path("logs/mlflow.db")


def test_one_changed_run_redoes_only_its_page(trainreport):
    for at, id in enumerate("bcd"):
        add_to_mlflow_database(DATABASE, id, {"loss": falling_loss(floor=0.1 + at / 10)})
    trainreport("nightly", "--date", "2024-01-01")
    before = identities(pages())
    add_to_mlflow_database(DATABASE, "c", {"loss": [0.05, 0.04]})
    add_to_mlflow_database(DATABASE, "a", {"loss": falling_loss(floor=0.9)}, "FAILED")
    assert trainreport("review", "--baseline", "run-b", "--candidate", "run-d", "--tolerance", "0.01").status == 0
    after = identities(pages())
    assert [name[-1] for name in after if after[name] != before.get(name)] == ["a", "c"]
    assert json.loads(Path("reports/review.json").read_text())["candidates"][0]["head_start"]["reached"] == 0

    trainreport("nightly", "--date", "2024-01-02")
    assert {
        change["run"][-1] for change in json.loads(Path("reports/nightly/2024-01-02.json").read_text())["changes"]
    } == {"a", "c"}
    assert "run-a (crashed)" in Path("reports/nightly/2024-01-02.md").read_text()
    trainreport("build", "--out", "cold")
    assert {path: data for path, data in published().items() if path.startswith("runs/")} == {
        path: data for path, data in published("cold").items() if path.startswith("runs/")
    }
