"""What the review page says."""

import math

from support.pages import make_run, parsed
from support.trainings import series
from trainreport.compare.review import compare
from trainreport.config import Config
from trainreport.pages.review.page import review_page
from trainreport.tables.findings import Finding, Problem

HOSTILE = "</script><img src=x onerror=alert(1)>\"'<!--"


def run(name, last, tag="val_loss", **fields):
    return make_run(series(tag, [2, 1, last]), name=name, **fields)


def page_of(baseline, candidate):
    config = Config(baseline="old*", candidate="new*")
    return parsed(review_page([compare(baseline, candidate, config)], (baseline[0], candidate[0]), {}, config))


def test_one_run_a_side_gets_no_interval_column_and_the_legend_names_the_sides():
    page = page_of([run("old1", 0.5)], [run("new1", 0.25)])
    assert page.all("h1")[0].text == "new1 against old1"
    assert page.by_id("metrics").rows()[1] == ["val loss ↓", "inconclusive", "0.5", "0.25", "-0.25"]
    assert [entry.text for entry in page.all("ul", "legend")[0].all("li")] == ["baseline 0.5", "candidate 0.25"]


def test_a_mean_has_the_decimals_of_its_deviation():
    page = page_of([run("old1", 0.51234), run("old2", 0.71234)], [run("new1", 0.25), run("new2", 0.26)])
    assert page.by_id("metrics").rows()[1][2:4] == ["0.61 ± 0.14", "0.2550 ± 0.0071"]


def test_a_divergence_that_decides_the_verdict_comes_first_and_seeds_are_not_advised():
    findings = [Finding("non_finite", "error", "val_loss", 2, "…")]
    page = page_of([run("old", 0.5)], [run("new", math.nan, status="finished", findings=findings)])
    reasons = page.by_id("summary").all("p")[0].text
    assert reasons.startswith("The candidate diverged and the baseline did not")
    assert "seeds" not in reasons
    assert page.by_id("runs").rows()[2][2] == "finished NaN or Inf"


def test_a_sides_only_run_is_not_counted():
    page = page_of([run("old", 0.5, status="crashed")], [run("new", 0.25)])
    assert "The baseline's only run diverged or crashed." in page.by_id("summary").text


def test_damaged_input_is_admitted_beside_the_verdict():
    page = page_of([run("old", 0.5)], [run("new", 0.25, problems=[Problem("new/events", "78 bytes lost")])])
    assert "1 problem with the input files" in page.by_id("summary").text
    assert "new/events 78 bytes lost" in page.by_id("problems").text


def test_hostile_text_stays_text():
    def hostile(name):
        findings, problems = [Finding("spike", "error", None, 1, HOSTILE)], [Problem(HOSTILE, HOSTILE)]
        return run(name, math.nan, f"loss {HOSTILE}", settings={HOSTILE: name}, findings=findings, problems=problems)

    page = page_of([hostile(HOSTILE + "a")], [hostile(HOSTILE + "b")])
    assert not page.all("img")
    assert page.all("h1")[0].text == f"{HOSTILE}b against {HOSTILE}a"
