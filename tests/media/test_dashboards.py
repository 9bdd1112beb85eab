"""PR curves, audio, embeddings, custom scalars and Markdown."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import trainreport
from support.dashboards import wav, write_dashboards
from support.pages import parsed
from support.reports import only_run
from trainreport.figures.curves.dashboards import pr_chart
from trainreport.pages.run.page import run_page


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return write_dashboards(tmp_path_factory.mktemp("dashboards"))


@pytest.fixture(scope="module")
def page(logs):
    return parsed(run_page(*only_run(logs)))


def test_a_pr_curve_has_no_precision_where_nothing_is_predicted(logs, page):
    curve = trainreport.read(logs).pr_curves.iloc[-1]
    assert (list(curve["thresholds"]), list(curve["recall"]), curve["area"]) == ([0, 0.5, 1], [1, 0.5, 0], 0.75)
    assert str(curve["precision"].tolist()) == "[0.5, 1.0, nan]"
    assert "at step 2. Area 0.75" in page.by_id("pr-curves").text


def test_real_pr_curves_match_their_key(corpus):
    (key,) = json.loads((corpus / "trackers/expected.json").read_text())["tb-plugins"]["each"]
    tables = trainreport.read(corpus / "trackers/tb-plugins")
    for tag, expected in key["pr"].items():
        last = tables.pr_curves[tables.pr_curves["tag"] == tag].iloc[-1]
        assert (last["step"], len(last["thresholds"])) == (expected["last_step"], expected["thresholds"])
        assert last["precision"][0] == pytest.approx(
            expected["positives"] / (expected["positives"] + expected["negatives"])
        )
    assert tables.embeddings[["rows", "dimensions"]].to_numpy().tolist() == [key["embedding_shape"]] * 3


def test_a_clip_is_where_its_row_says(logs):
    clips = trainreport.read(logs).audio
    assert [(logs / row.source).read_bytes()[row.offset :][: row.length] for row in clips.itertuples()] == [wav()] * 2


def test_audio_keeps_within_the_page(tmp_path):
    page = run_page(*only_run(write_dashboards(tmp_path, seconds=40), max_page_mb=0.8))
    assert (page.size < 800_000, page.html.count("<audio"), "Audio: 1 of 2 clips" in page.html) == (True, 1, True)


def test_an_embedding_lies_along_its_first_component_and_is_coloured_by_class(logs, page):
    (embedding,) = only_run(logs)[0].embeddings
    assert (embedding.tag, embedding.step, embedding.rows, embedding.dimensions) == ("hidden", 2, 20, 3)
    assert [*embedding.x, *embedding.explained] == pytest.approx([*np.linspace(-5, 5, 20), 1, 0])
    assert [entry.text for entry in page.by_id("embeddings").all("li")] == [f"c{n}" for n in range(10)]


def test_custom_charts_take_patterns_and_margins(page):
    lines, margin = page.by_id("custom").all("figure")
    assert [entry.text.split()[0] for entry in lines.all("li") if "/" in entry.text] == ["acc/lo", "acc/hi"]
    assert (len(lines.all(cls="band")), len(margin.all(cls="band"))) == (0, 1)


def test_logged_markdown_is_rendered_and_json_is_not(page):
    section = page.by_id("text")
    assert section.rows()[1] == ["a", "<script>alert(1)</script> !x"]
    assert ([one.text for one in section.all("pre")], section.all("img")) == (['{"__name__": "a_b_c"}'], [])


def test_what_is_not_shown_is_named(page):
    assert all(
        words in page.by_id("sources").text for words in ("kind 'mesh' are not shown", "'words/.ATTRIBUTES' is not")
    )


def test_a_blank_label_costs_no_colours(logs, tmp_path):
    shutil.copytree(logs, copy := tmp_path / "run")
    (metadata,) = copy.rglob("*meta*.tsv")
    metadata.write_text("a\n\n" + "b\n" * 18)
    assert only_run(copy)[0].embeddings[0].labels == ["a", "(blank)", *"b" * 18]


def test_a_perfect_classifier_s_curve_spans_its_area(logs):
    curve = replace(only_run(logs)[0].pr_curves[0], recall=np.ones(3), precision=np.array([0.5, 1, 1]))
    (line,) = pr_chart(curve).lines
    assert (line.x.tolist(), line.y.tolist()) == ([0, 1, 1, 1], [1, 1, 1, 0.5])
