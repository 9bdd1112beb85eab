"""Stores that each tracker wrote itself, against what the scripts handed to it."""

import json

import numpy as np
import pytest

import trainreport
from trainreport.tables.media import setting_text

STORES = [
    *(
        f"wandb-{name}"
        for name in ("full", "watch", "seeds", "endings", "resumed", "typed", "lightning", "tensorboard", "old")
    ),
    *(f"mlflow-{name}" for name in ("files", "sqlite", "old-files", "old-sqlite")),
    *("trackio", "trackio-wal", "trackio-inbox", "dvclive", "sacred", "tb-plugins"),
]


@pytest.mark.parametrize("store", STORES)
def test_store_matches_its_key(corpus, store):
    key = json.loads((corpus / "trackers/expected.json").read_text())[store]
    tables = trainreport.read(corpus / "trackers" / store)
    every = trainreport.read(corpus / "trackers" / store, superseded=True).scalars
    assert sorted(tables.runs["label"]) == sorted(one["name"] for one in key["each"])
    assert list(tables.problems["message"]) == []
    for expected in key["each"]:
        (run,) = tables.runs[tables.runs["label"] == expected["name"]].itertuples()

        def own(table, run=run):
            return table[table["run"] == run.run]

        assert (run.status, run.group) == (expected["status"], expected.get("group", run.group)), run.label
        scalars = own(tables.scalars)
        assert set(scalars["tag"]) <= {
            *expected["scalars"],
            *expected.get("counters", ()),
            *expected.get("summary_only", ()),
        }
        for tag, curve in expected["scalars"].items():
            points = scalars[scalars["tag"] == tag][["step", "value"]].to_numpy()
            finite = points[np.isfinite(points[:, 1]), 1]
            assert (len(points), len(points) - len(finite)) == (curve["count"], curve.get("nonfinite", 0)), tag
            assert [finite.sum(), *points[0], *points[-1]] == pytest.approx(
                [curve["sum"], *curve["first"], *curve["last"]]
            )
        for tag, value in expected.get("summary_only", {}).items():
            assert list(scalars[scalars["tag"] == tag]["value"]) == [value]
        hparams = dict(own(tables.hparams)[["name", "value"]].to_numpy())
        assert hparams == {name: setting_text(value) for name, value in expected["hparams"].items()}
        for table in ("images", "histograms", "checkpoints", "texts", "pr_curves", "audio", "embeddings"):
            count = expected.get(table, expected.get("tables") if table == "texts" else None)
            assert count in (None, len(own(getattr(tables, table)))), table
        if "superseded" in expected:
            assert own(every)["superseded"].sum() == expected["superseded"]
        if "best_checkpoint" in expected:
            assert list(own(tables.checkpoints).query("best")["path"]) == [expected["best_checkpoint"]]
