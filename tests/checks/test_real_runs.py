"""The checks on whole files, read as a user reads them."""

import json
import time

import pytest

import trainreport
from support.events import curve, write_events
from support.trainings import falling

# Every warning and error on the corpus, each compared with its curves or its log (model-labelled).
ALARMS = {
    "tfevents": {
        "gen-torch-purge": "divergence",
        "lightning-graph": "overfitting",
    },
    "text": {
        "adhoc-3": "non_finite",
        "caffe-2": "divergence",
        "nanogpt-1": "overfitting",
        **dict.fromkeys(["adhoc-4", "adhoc-5", "hf-console-2", "megatron-1", "nanogpt-2", "nanogpt-3"], "crashed"),
    },
    "tao": {"real_classification_write_failure": "crashed"},
    "cntk": {"diverged": "non_finite"},
    "singa": {"mlp_nan": "non_finite", "mlp_vanishing": "vanishing_gradient"},
}
STATUSES = {"finished": "finished", "unknown": "unknown", "nan": "unknown"}  # Any other ending is a crash.


def alarms(tables):
    return sorted((row.run, row.kind) for row in tables.findings.itertuples() if row.severity != "info")


@pytest.mark.parametrize("part", ALARMS)
def test_the_corpus_raises_only_true_alarms(corpus, part):
    tables = trainreport.read(corpus / part)
    assert alarms(tables) == sorted(ALARMS[part].items())
    if part == "text":
        key = json.loads((corpus / part / "expected.json").read_text(encoding="utf-8"))
        expected = {name: STATUSES.get(entry["ending"], "crashed") for name, entry in key.items()}
        expected["detectron2-json-1"] = "finished"  # Its key overlooks that the last row has no time left.
        # Two of the console logs are those of trainings whose tables are in the corpus too.
        for console, table in {"adhoc-9": "lightning-csv-1", "mmengine-2": "mmengine-json-1"}.items():
            expected[table] = expected.pop(console)
        assert {row.run.split("/")[0]: row.status for row in tables.runs.itertuples()} == expected


def test_of_the_examples_only_the_diverged_run_is_unhealthy(examples):
    tables = trainreport.read(examples)
    assert alarms(tables) == [("digits/diverged", "non_finite")]
    assert set(tables.runs["status"]) == {"finished"}


def test_event_files_are_running_stalled_or_unknown_by_their_age(tmp_path):
    for name, silence in {"running": 5, "stalled": 6 * 3600, "unknown": 90 * 86400}.items():
        write_events(tmp_path / name, curve("loss", falling(200), start=time.time() - silence - 2000, pace=10))
    tables = trainreport.read(tmp_path)
    assert sorted(zip(tables.runs["run"], tables.runs["status"], strict=True)) == [
        (name, name) for name in ("running", "stalled", "unknown")
    ]
    assert alarms(tables) == [("stalled", "stalled")]


def test_a_best_result_that_no_checkpoint_holds(examples):
    findings = trainreport.read(examples / "digits" / "diverged").findings.set_index("kind")
    assert findings.loc["best_not_saved", ["severity", "step"]].tolist() == ["info", 240]
