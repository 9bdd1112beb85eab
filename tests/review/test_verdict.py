"""The verdict, and the statistics under it."""

import json
import math

import numpy as np
import pytest
from scipy import stats

from support.events import curve, hparams, write_events
from trainreport import InputError
from trainreport.api import read_runs
from trainreport.compare.review import compare
from trainreport.compare.sides import pick_sides
from trainreport.compare.statistics import difference_interval
from trainreport.config import load_config
from trainreport.pages.review.text import review_json, review_markdown
from trainreport.tables.findings import Finding
from trainreport.tables.run import Run


def review_of(root, baseline, candidate, tag="val_loss", **settings):
    """Each run is its final value, or its whole curve."""
    for side, runs in (("old", baseline), ("new", candidate)):
        for seed, run in enumerate(runs):
            values = run if isinstance(run, list) else [run + 0.5 / 2**n for n in range(9)] + [run]
            write_events(root / side / f"seed{seed}", hparams(side=side, seed=seed), curve(tag, values))
    config = load_config(None, {"logdir": root, "baseline": "old/*", "candidate": "new/*", **settings})
    runs = read_runs(config)[0]
    return compare(runs[len(candidate) :], runs[: len(candidate)], config), config


def test_the_interval_is_the_wider_of_students_and_welchs():
    for old, new in (([1, 2, 4], [3, 3.1, 3.2, 3.3]), ([1, 1.1], [2, 5, 3, 7, 4])):
        tests = [stats.ttest_ind(new, old, equal_var=equal) for equal in (True, False)]
        widest = max((test.confidence_interval() for test in tests), key=lambda ends: ends.high - ends.low)
        assert difference_interval(old, new) == pytest.approx(tuple(widest))
    assert difference_interval([1], [2, 3, 5]) is difference_interval([1, 1], [2, 2]) is None


@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (2, 10), (5, 5)])
def test_equal_settings_are_called_different_at_most_one_time_in_twenty(sizes):
    rng = np.random.default_rng(0)
    intervals = [difference_interval(*(rng.normal(size=size).tolist() for size in sizes)) for _ in range(1500)]
    assert 0 < np.mean([not low <= 0 <= high for low, high in intervals]) <= 0.05


@pytest.mark.parametrize(
    ("candidate", "verdict"),
    [([0.2, 0.21, 0.19], "better"), ([0.8, 0.81, 0.79], "worse"), ([0.45, 0.52, 0.5], "inconclusive")],
)
def test_the_verdict_follows_the_interval(tmp_path, candidate, verdict):
    review, _ = review_of(tmp_path, [0.5, 0.51, 0.49], candidate)
    (metric,) = json.loads(review_json([review]))["metrics"]
    assert (review.verdict, metric["verdict"], metric["tag"]) == (verdict, verdict, "val_loss")
    assert metric["difference"] == pytest.approx(np.mean(candidate) - 0.5, abs=1e-6)  # Events hold float32.
    assert metric["interval"][0] < metric["difference"] < metric["interval"][1]


def test_higher_is_better_for_a_score(tmp_path):
    rising = [[0.1, top] for top in (0.5, 0.51, 0.8, 0.81)]
    assert review_of(tmp_path, rising[:2], rising[2:], tag="val_acc")[0].verdict == "better"


@pytest.mark.parametrize(("tolerance", "verdict"), [(None, "inconclusive"), (0.1, "better"), (0.4, "inconclusive")])
def test_one_run_a_side_is_judged_only_by_a_tolerance(tmp_path, tolerance, verdict):
    review, config = review_of(tmp_path, [0.5], [0.25], tolerance=tolerance)
    assert (review.verdict, json.loads(review_json([review]))["metrics"][0]["interval"]) == (verdict, None)
    assert "there is no confidence interval" in review_markdown([review], config)


def test_a_candidate_that_diverged_is_never_better(tmp_path):
    blown = [0.9, 0.5, 0.2, math.nan, math.nan]
    assert review_of(tmp_path / "one", [0.5, 0.51, 0.49], [0.2, 0.21, blown])[0].verdict == "inconclusive"
    assert review_of(tmp_path / "all", [0.5, 0.51], [blown, blown])[0].verdict == "worse"


def test_a_candidate_that_crashed_is_never_better(tmp_path):
    review, config = review_of(tmp_path, [0.5, 0.51, 0.49], [0.2, 0.21, 0.19])
    review.candidate[0].status = "crashed"
    assert compare(review.baseline, review.candidate, config).verdict == "inconclusive"


def test_different_lengths_are_pointed_out(tmp_path):
    review, config = review_of(tmp_path, [[0.9, 0.5]], [0.25])
    assert "different lengths: the baseline to step 1, the candidate to 9" in review_markdown([review], config)


def test_the_comment_fits_and_names_stay_text(tmp_path):
    review, config = review_of(tmp_path, [0.5], [0.25])
    run = review.candidate[0]
    run.name = "a|b\n@team <img src=x> ![x](y)"
    run.findings = [Finding("spike", "warning", "loss", step, "@all | " + "é" * 2000) for step in range(500)]
    comment = review_markdown([review], config)
    assert len(comment) < 65_536
    assert not any(sign in comment for sign in ("@team", "@all", "<img", "![x]", "a|b"))
    assert "more rows are left out" in comment


def sides(baseline, candidate):
    names = ["base/seed0", "base/seed1", "wide/seed0", "x[1]"]
    config = load_config(None, {"baseline": baseline, "candidate": candidate})
    before, (after,) = pick_sides([Run(name=name) for name in names], config)
    return tuple([run.name for run in side.runs] for side in (before, after))


def test_globs():
    assert sides("base", "x[1]") == (["base/seed0", "base/seed1"], ["x[1]"])
    assert sides("*/*", "wide/*") == (["base/seed0", "base/seed1"], ["wide/seed0"])
    with pytest.raises(InputError, match=r"matches no run\. The nearest names: wide/seed0"):
        sides("base/*", "wdie/*")
    with pytest.raises(InputError, match="both match base/seed0"):
        sides("base/*", "*/seed0")
