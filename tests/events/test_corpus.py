"""The event corpus against its answer key."""

import json
import posixpath

import numpy as np
import pytest

import trainreport
from trainreport.config import load_config
from trainreport.discovery import find_sources
from trainreport.readers import read_source


@pytest.fixture(scope="module")
def key(corpus):
    return json.loads((corpus / "tfevents/expected.json").read_text())


@pytest.fixture(scope="module")
def tables(corpus):
    return trainreport.read(corpus / "tfevents", superseded=True)


def from_folder(table, folder):
    sources = [path for path in table.source.unique() if posixpath.dirname(path) == folder and "tfevents" in path]
    return table[table.source.isin(sources)]


def test_every_scalar_count_sum_and_end(key, tables):
    checked = 0
    for folder, expected in key.items():
        rows = from_folder(tables.scalars, folder)
        assert sorted(set(rows.tag))[:12] == list(expected["scalars"]), folder
        for tag, series in expected["scalars"].items():
            points = rows[rows.tag == tag]
            assert len(points) == series["count"], (folder, tag)
            assert points.value[np.isfinite(points.value)].sum() == pytest.approx(series["sum"], rel=1e-9), (
                folder,
                tag,
            )
            for row, (step, value) in ((0, series["first"]), (-1, series["last"])):
                assert points.step.iloc[row] == step, (folder, tag)
                np.testing.assert_equal(points.value.iloc[row], float(value))
            checked += 1
    assert checked > 150


def test_every_histogram_and_image_count(key, tables):
    for folder, expected in key.items():
        histograms = from_folder(tables.histograms, folder).tag.value_counts()
        assert {tag: histograms.get(tag) for tag in expected["histograms"]} == expected["histograms"], folder
        # The key counts logged values; the table has a row for each picture, and "img/none" holds no picture.
        pictures = from_folder(tables.images, folder)
        values = pictures[pictures["index"] == 0].tag.value_counts()
        wanted = {tag: count for tag, count in expected["images"].items() if tag != "img/none"}
        assert {tag: values.get(tag) for tag in wanted} == wanted, folder


def test_graphs_are_found_where_the_key_has_them(key, corpus):
    config = load_config(None, {"logdir": corpus / "tfevents"})
    sources = [source for source in find_sources(config, lambda source: None).sources if source.kind == "events"]
    found = {source.folder for source in sources if read_source(source, config)[0].graphs}
    assert found == {folder for folder, expected in key.items() if expected["graph"]}


def test_folders_fold_into_the_runs_that_their_users_would_name(tables):
    nested = {name for name in tables.runs.run if "/" in name}
    assert nested == {
        "gen-tf2-dtypes/content",
        "gen-tf2-dtypes/typed-fields",
        "hf-truncated/runs/Feb04_10-06-37_host",
        "lightning-hparams/version_1",
        "mlagents/MoveToGoal",
        "sb3-ppo/PPO_1",
        "ultralytics-cls/train",
    }
    assert len(tables.runs) == 28


def test_a_test_of_the_best_checkpoint_hides_nothing(tables):
    rows = from_folder(tables.scalars, "lightning-resumed/version_1")
    assert (len(rows), rows.superseded.sum()) == (835, 0)


def test_a_purge_rewrites_every_tag_of_its_writer(tables):
    rows = from_folder(tables.scalars, "gen-torch-purge")
    assert rows[~rows.superseded].tag.value_counts().to_dict() == {"loss": 12, "only_first": 6}


def test_image_offsets_lead_to_the_pictures(tables, corpus):
    starts = {"png": b"\x89PNG", "jpeg": b"\xff\xd8", "gif": b"GIF8"}
    for image in tables.images.drop_duplicates(["source", "tag", "index"]).itertuples():
        assert (corpus / "tfevents" / image.source).read_bytes()[image.offset :].startswith(starts[image.format])
