"""What a build publishes, and what a second build does again."""

import csv
import os
import shutil
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import snakemake.cli

from support import events
from support.builds import broken_pages, falling_loss, identities, pages, published, summary, write_run
from trainreport.pipeline.jobs import render
from trainreport.pipeline.storage import cache
from trainreport.tables.run import TABLES


@pytest.fixture
def two_runs(trainreport):
    write_run("logs/a")
    write_run("logs/b")
    assert trainreport("build").status == 0
    return identities(pages())


def rewritten(before):
    return [name for name, identity in identities(pages()).items() if before.get(name) != identity]


def rows_by_run():
    return pd.read_parquet("reports/tables/scalars").run.value_counts().to_dict()


def test_a_build_publishes_pages_summaries_and_every_table(trainreport, tmp_path):
    write_run("logs/a")
    ended = trainreport("build")
    assert (ended.status, ended.jobs) == (0, ["parse", "assemble", "render", "index"])
    assert "Reading logs" in ended.out
    assert ended.out.splitlines()[-1] == str(tmp_path / "reports/index.html")
    assert sorted(os.listdir()) == ["logs", "reports"]
    assert sorted(os.listdir("reports")) == [
        ".trainreport",
        "index.html",
        "runs",
        "summary.json",
        "summary.md",
        "tables",
    ]
    assert broken_pages() == []
    tables = {name: pd.read_parquet(f"reports/tables/{name}") for name in TABLES}
    assert tables["scalars"].value.tolist() == falling_loss().astype(np.float32).tolist()
    assert tables["images"].empty
    assert "width" in tables["images"]


def test_an_unchanged_logdir_runs_no_job(trainreport, two_runs):
    ended = trainreport("build")
    assert (ended.status, ended.jobs, rewritten(two_runs)) == (0, [], [])
    assert ended.out.splitlines()[-1].endswith("index.html")


def test_only_runs_that_grew_or_appeared_are_redone(trainreport, two_runs, monkeypatch):
    read, real = [], cache.read_source
    monkeypatch.setattr(cache, "read_source", lambda source, config: read.append(source.path) or real(source, config))
    write_run("logs/0-first")
    write_run("logs/b", falling_loss(40))
    trainreport("build")
    assert sorted(read) == rewritten(two_runs) == ["0-first", "b"]
    assert rows_by_run() == {"0-first": 30, "a": 30, "b": 40}


@pytest.mark.parametrize(
    ("new_runs", "flags", "starts"),
    [(1, [], 0), (1, ["--verbose"], 1), (1, ["--force"], 1), (1, ["--set", "title=Other"], 1), (25, [], 1)],
)
def test_only_a_small_update_does_without_snakemake(trainreport, two_runs, monkeypatch, new_runs, flags, starts):
    started, real = [], snakemake.cli.main
    monkeypatch.setattr(snakemake.cli, "main", lambda arguments: started.append(arguments) or real(arguments))
    for number in range(new_runs):
        write_run(f"logs/new{number}")
    assert (trainreport("build", *flags).status, len(started), len(pages())) == (0, starts, 2 + new_runs)
    trainreport("build", "--out", "cold", *flags)
    assert published() == published("cold")


def test_a_run_that_is_gone_is_dropped_and_the_users_files_are_not(trainreport, two_runs):
    own = ["reports/notes.txt", "reports/runs/copy.html", "reports/tables/scalars/_mine.parquet"]
    for path in own:
        shutil.copy(pages()["b"], path)
    gone = pages()["b"]
    shutil.rmtree("logs/b")
    trainreport("build")
    assert (list(pages()), rewritten(two_runs), rows_by_run()) == (["a"], [], {"a": 30})
    assert not gone.exists()
    assert all(map(os.path.exists, own))


def test_changed_settings_or_templates_render_again_without_parsing(trainreport, two_runs, tmp_path):
    assert "parse" not in trainreport("build", "--set", "title=Sweep: #7").jobs
    assert "Sweep: #7" in pages()["a"].read_text()
    Path("own/css").mkdir(parents=True)
    for colour in ("tomato", "orchid"):
        Path("own/css/custom.css").write_text(f"h1 {{ color: {colour} }}")
        assert "parse" not in trainreport("build", "--set", f"templates={tmp_path}/own").jobs
        assert colour in pages()["a"].read_text()


def test_deleted_outputs_come_back(trainreport, two_runs):
    whole = published()
    pages()["a"].unlink()
    Path("reports/summary.md").write_text("")
    trainreport("build")
    assert (published(), rewritten(two_runs)) == (whole, ["a"])


def test_force_reads_everything_again(trainreport, two_runs):
    assert "parse" in trainreport("build", "--force").jobs
    assert rewritten(two_runs) == ["a", "b"]


def test_a_status_changes_with_the_clock_alone(trainreport, monkeypatch):
    now = time.time()
    events.write_events(Path("logs/a"), events.curve("loss", falling_loss(), start=now - 30))
    trainreport("build")
    assert summary()["runs"][0]["status"] == "running"
    monkeypatch.setattr(time, "time", lambda: now + 6 * 3600)
    assert "parse" not in trainreport("build").jobs
    assert summary()["runs"][0]["status"] != "running"


def test_files_that_are_no_logs_are_read_once_and_cost_no_cache_file(trainreport):
    write_run("logs/a")
    Path("logs/a/notes.log").write_text("nothing to see\n")
    trainreport("build")
    assert len(os.listdir("reports/.trainreport/logs")) == 1
    assert "parse" not in trainreport("build", "--set", "title=x").jobs


def test_side_files_and_figures_are_written_and_removed_with_their_pages(trainreport):
    write_run("logs/a", None, events.image("sample", 0, np.eye(8) * 255))
    trainreport("build", "--no-embed", "--set", "export_figures=svg")
    assert list(Path("reports/figures/runs/a").glob("*.svg"))
    assert {file.suffix for file in Path("reports/assets").iterdir()} >= {".css", ".png"}
    assert broken_pages() == []
    trainreport("build")
    assert not {"assets", "figures"} & set(os.listdir("reports"))


def test_tables_alone_render_no_page_and_remove_none(trainreport):
    write_run("logs/a")
    assert trainreport("tables").out.splitlines()[-1].endswith("reports/tables")
    assert sorted(os.listdir("reports")) == [".trainreport", "tables"]
    trainreport("build")
    shutil.move("logs/a", "logs/b")
    trainreport("tables")
    assert (rows_by_run(), list(pages()), broken_pages()) == ({"b": 30}, ["a"], [])
    trainreport("build")
    assert os.listdir("reports/runs") == [pages()["b"].name]


def test_csv_keeps_text_as_text_and_numbers_as_numbers(trainreport):
    texts = [events.text("note", step, text) for step, text in enumerate(["=1+1", "@x", "-3.5", 'a,"b"\nc', "-rf"])]
    write_run("logs/=cmd", [-0.5, np.nan], *texts, events.histogram("w", 0, [0, 1], bins=2))
    assert trainreport("tables", "--csv").status == 0

    def column(table, name):
        with open(f"reports/tables/{table}.csv", newline="") as file:
            return [row[name] for row in csv.DictReader(file)]

    assert column("texts", "text") == ["'=1+1", "'@x", "-3.5", 'a,"b"\nc', "'-rf"]
    assert (column("scalars", "value"), column("runs", "run")) == (["-0.5", "nan"], ["'=cmd"])
    assert column("histograms", "counts") == ["[1.0, 1.0]"]
    assert "width" in pd.read_csv("reports/tables/images.csv")


@pytest.mark.parametrize(
    ("module", "step", "rows"), [(cache, "build_run", {"a": 30}), (render, "run_page", {"a": 30, "b": 30})]
)
def test_a_fault_in_one_run_costs_only_that_run(trainreport, monkeypatch, module, step, rows):
    real = getattr(module, step)

    def faulty(run, *rest):
        if run.name == "b" and not getattr(run, "problems", None):
            raise ZeroDivisionError("planted")
        return real(run, *rest)

    monkeypatch.setattr(module, step, faulty)
    write_run("logs/a")
    write_run("logs/b")
    assert trainreport("build").status == 0
    problems = pd.read_parquet("reports/tables/problems")
    assert (problems.run.tolist(), rows_by_run(), broken_pages()) == (["b"], rows, [])
    assert "planted" in problems.message[0]
    assert "planted" in pages()["b"].read_text()


def test_files_that_grow_rotate_or_vanish_during_a_build_do_not_fail_it(trainreport, monkeypatch, tmp_path):
    picture = events.image("sample", 0, np.eye(8) * 255)
    files = {name: write_run(tmp_path / "logs" / name, None, picture) for name in ("grows", "rotates", "goes", "late")}
    read, draw = cache.read_source, render.run_page

    def read_after_a_change(source, config):
        files["goes"].unlink(missing_ok=True)
        write_run(tmp_path / "logs/grows", falling_loss(40))
        return read(source, config)

    def draw_after_a_change(run, config):
        files["late"].unlink(missing_ok=True)
        files["rotates"].write_bytes(b"")
        return draw(run, config)

    monkeypatch.setattr(cache, "read_source", read_after_a_change)
    monkeypatch.setattr(render, "run_page", draw_after_a_change)
    assert trainreport("build").status == 0
    assert (list(pages()), broken_pages()) == (["grows", "late", "rotates"], [])
    assert not any("bug" in problem["message"] for problem in summary()["problems"])


def test_an_outdir_inside_the_logdir_is_not_read_back(trainreport):
    write_run("logs/a")
    trainreport("tables", "--csv", "--out", "logs/out")
    assert trainreport("tables", "--out", "logs/out").jobs == []
    trainreport("build")
    assert list(pages()) == ["a"]
