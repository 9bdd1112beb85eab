"""Gates exit 1 after the reports are written. Wrong use, or nothing to read, exits 2 and writes nothing."""

import os
import shutil
import webbrowser
from pathlib import Path

import numpy as np
import pytest

from support.builds import broken_pages, falling_loss, published, write_run


def write_diverged(folder):
    write_run(folder, np.append(falling_loss(), [np.nan] * 10))


def write_settings():
    for seed in range(3):
        write_run(f"logs/good/seed{seed}", falling_loss(floor=0.1 + seed / 1000))
        write_run(f"logs/poor/seed{seed}", falling_loss(floor=0.5 + seed / 1000))


def test_findings_fail_a_gate_also_when_nothing_is_rebuilt(trainreport):
    write_run("logs/healthy")
    assert trainreport("build", "--fail-on", "warning", "--strict").status == 0
    write_diverged("logs/sick")
    first, again = trainreport("build", "--fail-on", "error"), trainreport("build", "--fail-on", "warning")
    assert (first.status, again.status, again.jobs) == (1, 1, [])
    assert "sick: non_finite" in again.err
    assert "sick" in Path("reports/index.html").read_text()
    assert again.out.splitlines()[-1].endswith("index.html")
    assert trainreport("build", "--strict").status == 0


def test_strict_fails_on_an_input_problem(trainreport):
    file = write_run("logs/a")
    file.write_bytes(file.read_bytes()[:300] + bytes(100) + file.read_bytes()[400:])
    assert trainreport("build").status == 0
    ended = trainreport("build", "--strict")
    assert ended.status == 1
    assert f"a/{file.name}" in ended.err


def test_a_review_fails_on_a_regression_and_judges_only_its_candidates(trainreport):
    write_settings()
    write_diverged("logs/old")
    gates = ("--fail-on", "regression,error")
    worse = trainreport("review", "--baseline", "good/*", "--candidate", "poor/*", *gates)
    assert worse.status == 1
    assert worse.out.splitlines()[-1].endswith("review.html")
    assert Path("reports/review.md").exists()
    better = trainreport("build", "--set", "baseline=poor/*", "--set", "candidate=good/*", *gates)
    assert (better.status, better.jobs) == (0, ["assemble", "index", "review"])


def test_a_later_build_leaves_a_review_its_side_files(trainreport):
    write_settings()
    trainreport("review", "--baseline", "good/*", "--candidate", "poor/*", "--no-embed")
    trainreport("build")
    assert Path("reports/review.html").exists()
    assert broken_pages() == []


def test_a_glob_that_matches_nothing_stops_before_rendering(trainreport):
    write_settings()
    ended = trainreport("review", "--baseline", "god/*", "--candidate", "poor/*")
    assert (ended.status, published()) == (2, {})
    assert "good/seed0" in ended.err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["build", "--set", "titel=x"], "Did you mean 'title'"),
        (["build", "--set", "title"], "KEY=VALUE"),
        (["build", "--config", "absent.yaml"], "absent.yaml"),
        (["build", "--fail-on", "bad"], "'regression', 'error' or 'warning'"),
        (["build", "--fail-on", "regression"], "needs `baseline`"),
        (["build", "--batches", "0"], "batches"),
        (["build", "--profile", "absent"], "no Snakemake profile"),
        (["build", "--logdir", "absent"], "'absent' does not exist"),
        (["build", "--out", "logs"], "is the logdir"),
        (["build", "--out", "/dev/null/x"], "cannot write"),
        (["build", "--out", "s3://bucket/reports"], "local folder"),
        (["review", "--candidate", "a"], "baseline"),
        (["nightly", "--date", "Friday"], "date"),
    ],
)
def test_wrong_use_is_explained_and_leaves_no_trace(trainreport, arguments, said):
    write_run("logs/a")
    ended = trainreport(*arguments)
    assert (ended.status, ended.jobs, os.listdir(), os.listdir("logs")) == (2, [], ["logs"], ["a"])
    assert said in ended.err


@pytest.mark.parametrize("left", [[], ["README.log"]])
def test_nothing_to_read_says_what_was_looked_for_and_keeps_the_last_report(trainreport, left):
    write_run("logs/a")
    trainreport("build")
    before = published()
    shutil.rmtree("logs/a")
    for name in left:
        Path("logs", name).write_text("No numbers here.\n")
    ended = trainreport("build")
    assert (ended.status, published()) == (2, before)
    assert "tfevents" in ended.err
    assert "Traceback" not in ended.err
    assert trainreport("build", "--out", "other/deep").status == 2
    assert not Path("other").exists()


def test_open_shows_the_index(trainreport, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr(webbrowser, "open", lambda url: opened.append(url) or True)
    write_run("logs/a")
    trainreport("build", "--open", "--out", "my reports")
    assert opened == [f"file://{tmp_path}/my%20reports/index.html"]
