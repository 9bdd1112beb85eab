"""A sweep through the commands: the choice of runs, many candidates, notes, and the habits of the command line."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support.builds import broken_pages, identities, pages, summary
from support.sweeps import write_sweep
from trainreport import cli
from trainreport.compare.statistics import corrected, difference_interval
from trainreport.config import Config


@pytest.fixture(autouse=True)
def _sweep(tmp_path):
    write_sweep(tmp_path / "logs", seeds=3)


def test_a_choice_holds_for_pages_and_tables_and_can_be_undone(trainreport):
    trainreport("build")
    kept = {name: page for name, page in pages().items() if name.startswith("lr0.002_w8")}
    before = identities(kept)
    ended = trainreport("build", "--where", "lr < 0.005", "--exclude-runs", "lr0.002_w16")
    assert (ended.status, "parse" in ended.jobs, pages(), identities(kept)) == (0, False, kept, before)
    assert set(Path("reports/runs").iterdir()) == set(kept.values())
    assert set(pd.read_parquet("reports/tables/scalars")["run"]) == set(kept)
    trainreport("build")
    assert (len(pages()), pd.read_parquet("reports/tables/scalars")["run"].nunique(), broken_pages()) == (12, 12, [])


@pytest.mark.parametrize("command", ["tables", "nightly"])
def test_other_commands_take_the_choice(trainreport, command):
    assert trainreport(command, "--include-runs", "*seed0", "--group-by", "lr").status == 0
    assert sorted(pd.read_parquet("reports/tables/runs")["group"]) == ["lr=0.002"] * 2 + ["lr=0.01"] * 2


def test_a_choice_of_nothing_leaves_the_reports_alone(trainreport):
    trainreport("build")
    ended = trainreport("build", "--where", "lr > 5")
    assert (ended.status, "no run is left" in ended.err, len(pages())) == (2, True, 12)


def test_labels_and_notes_reach_every_document_and_an_edit_is_seen(trainreport):
    settings = {
        "notes_file": str(Path("notes.md").absolute()),
        "labels": {"lr0.002_w16": "Wide"},
        "run_notes": {"Wide": "Needs *more* memory"},
    }
    Path("sweep.yaml").write_text(json.dumps(settings))
    for word in ("narrow", "wide"):
        Path("notes.md").write_text(f"Ship the **{word}** one.")
        ended = trainreport("review", "--config", "sweep.yaml", "--baseline", "lr0.01_w8", "--candidate", "Wide")
        assert ended.status == 0, ended.err
    for name in ("summary.md", "review.md"):
        assert all(text in Path("reports", name).read_text() for text in ("the **wide** one", "*more*", "`Wide`"))
    for name in ("index.html", "review.html"):
        assert "<strong>wide</strong>" in Path("reports", name).read_text()
    assert "<em>more</em>" in pages()["lr0.002_w16_seed0"].read_text()
    assert "<title>Wide against lr0.01_w8" in Path("reports/review.html").read_text()
    assert [run["label"] for run in summary()["runs"]].count("Wide") == 3


def test_each_candidate_is_judged_and_the_gate_sees_the_worst(trainreport):
    candidates = ["--candidate", "lr0.01_w8", "--candidate", "lr0.002_w16"]
    ended = trainreport("review", "--baseline", "lr0.01_w16", *candidates, "--candidate", "lr0.002_w8*")
    review = json.loads(Path("reports/review.json").read_text())
    assert (ended.status, review["confidence"]) == (0, pytest.approx(1 - 0.05 / 3))
    assert [(one["name"], one["verdict"], one["more_seeds"]) for one in review["candidates"]] == [
        ("lr0.01_w8", "inconclusive", 4),
        ("lr0.002_w16", "better", None),
        ("lr0.002_w8", "better", None),
    ]
    start = review["candidates"][1]["head_start"]
    assert [start[key] for key in ("baseline_step", "step", "baseline_seconds", "seconds")] == [30, 20, 15, 10]
    assert "10 steps sooner" in Path("reports/review.md").read_text()
    assert trainreport("review", "--baseline", "lr0.002_w8", *candidates, "--fail-on", "regression").status == 1


def test_with_no_candidate_every_other_group_is_one(trainreport):
    trainreport("review", "--baseline", "lr0.01_w8")
    assert len(json.loads(Path("reports/review.json").read_text())["candidates"]) == 3
    ended = trainreport("review", "--baseline", "*")
    assert (ended.status, "none is left to be a candidate" in ended.err) == (2, True)


def test_equal_settings_seldom_give_any_verdict_but_would_without_the_correction():
    def rate(confidence):
        trials = np.random.default_rng(0).normal(size=(400, 7, 5))
        intervals = ([difference_interval(base, one, confidence) for one in others] for base, *others in trials)
        return np.mean([any(not low <= 0 <= high for low, high in own) for own in intervals])

    assert rate(corrected(6)) <= 0.05 < 0.12 < rate(corrected(1))


def test_a_build_ends_with_the_top_rows_that_results_prints(trainreport):
    table = trainreport("results").out.splitlines()
    assert (re.split(r"  +", table[1])[:3], Path("reports").exists()) == (
        ["lr0.002_w16", "3", "0.8300 ± 0.0100 *"],
        False,
    )
    assert "lr0.002_w16     3" in trainreport("build").out


def test_figures_follow_the_choice_labels_and_axis(trainreport):
    choice = ["--where", "width == 8", "--x-axis", "tokens_seen", "--set", "labels={lr0.01_w8: Fast}"]
    trainreport("build", *choice, "--set", "export_figures=svg")
    figure = Path("reports/figures/index/chart-val-acc.svg").read_text()
    assert ("Fast (n=3)" in figure, "tokens_seen" in figure, "w16" in figure) == (True, True, False)
    trainreport("build", "--include-runs", "lr0.01_w8_seed0", "--set", "export_figures=pdf")
    assert {file.read_bytes()[:4] for file in Path("reports/figures").rglob("chart-*")} == {b"%PDF"}


def test_folders_are_arguments_and_build_is_the_default(trainreport):
    first, *others = map(str, sorted(Path("logs").glob("*seed0")))
    assert trainreport(first, *others, "-o", "out", "--metric", "train/loss", logdir=None).status == 0
    assert [run["main"]["tag"] for run in summary("out")["runs"]] == ["train/loss"] * 4


def test_a_misspelt_command_is_not_taken_for_a_folder(trainreport):
    ended = trainreport("reveiw", logdir=None)
    assert (ended.status, "review" in ended.err) == (2, True)


@pytest.mark.parametrize("command", [[], ["build"]])
def test_help_lists_every_setting(monkeypatch, capsys, command):
    monkeypatch.setattr(sys, "argv", ["trainreport", *command, "-h"])
    with pytest.raises(SystemExit):
        cli.main()
    listed = re.findall(r"^  ([a-z_]+)  ", capsys.readouterr().out.partition("Settings, for")[2], re.MULTILINE)
    assert sorted(listed) == sorted({"format", *Config.model_fields})


@pytest.mark.parametrize("limit", [10, 0.1])
def test_the_single_file_keeps_to_its_limit_and_says_what_it_left_out(trainreport, limit):
    trainreport("build", "--single-file", "--set", f"max_page_mb={limit}")
    Path("sent").mkdir()
    html = Path(shutil.copy("reports/report.html", "sent")).read_text()
    assert (len(html.encode()) <= limit * 1e6, broken_pages("sent")) == (True, [])
    assert bool(re.search(r"The pages of \d+ of 12 runs", html)) == ('href="#left-out"' in html) == (limit < 1)
