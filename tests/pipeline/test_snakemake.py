"""The Snakefile in real processes: under plain `snakemake`, on an executor, watching, and from a wheel."""

import os
import shlex
import shutil
import site
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import yaml

from support.builds import (
    COMMAND,
    SNAKEMAKE,
    broken_pages,
    falling_loss,
    pages,
    published,
    run_process,
    started_build,
    summary,
    write_run,
)
from trainreport import bundled
from trainreport.pipeline.execution.launch import LOCAL_DEFAULTS

AWKWARD = 'it\'s {a} {b,(} "bü$x" #1'


def snakemake(*arguments):
    return run_process(*SNAKEMAKE, "-s", bundled.SNAKEFILE, "--cores", "1", *arguments)


def test_plain_snakemake_builds_from_elsewhere_and_judges_gates_with_nothing_to_do(tmp_path):
    write_run(f"2024_01/{AWKWARD}", np.append(falling_loss(), [np.nan] * 10))
    Path("config.yaml").write_text("learning_rate: 0.1  # The user's own project, not ours.\n")
    Path("random.py").write_text("raise SystemExit('shadowed')\n")
    arguments = ["-P", "-m", "snakemake", "-s", bundled.SNAKEFILE, "reports", "--config", "logdir=2024_01"]
    first = run_process(sys.executable, *arguments, f"outdir={AWKWARD}")
    assert (first.returncode, "Warning" in first.stdout) == (0, False), first.stdout
    assert (list(pages(AWKWARD)), broken_pages(AWKWARD)) == ([AWKWARD], [])
    again = run_process(sys.executable, *arguments, f"outdir={AWKWARD}", "fail_on=error")
    assert again.returncode == 1
    assert "Nothing to be done" in again.stdout
    assert {ended.stdout.splitlines()[-1] for ended in (first, again)} == {str(tmp_path / AWKWARD / "index.html")}


def test_a_dry_run_shows_the_graph_and_writes_nothing():
    write_run("logs/a")
    ended = snakemake("reports", "--dry-run", "--config", "logdir=logs")
    assert ended.returncode == 0
    assert all(f" {name}:" in ended.stdout for name in ("list_logs", "parse", "assemble", "render", "index"))
    assert "output: reports/index.html" in ended.stdout
    assert not Path("reports").exists()


def test_the_slurm_plugin_accepts_our_profile():
    if not find_spec("snakemake_executor_plugin_slurm"):
        pytest.skip("the extra 'slurm' is not installed")
    write_run("logs/a")
    ended = snakemake("--profile", bundled.PROFILES / "slurm", "--dry-run", "--config", "logdir=logs")
    assert (ended.returncode, "runtime=60" in ended.stdout) == (0, True), ended.stdout


def test_the_linter_finds_nothing():
    ended = snakemake("--lint")
    assert ended.returncode == 0, ended.stdout


def test_the_tables_alone_and_an_outdir_two_levels_up_touch_no_file_of_the_users():
    write_run("a/b/logs/x")
    Path("a/b/out").mkdir()
    Path("a/b/out/index.html").write_text("mine")  # Where Snakemake would put its backup of ../../out/index.html.
    common = (*SNAKEMAKE, "-s", bundled.SNAKEFILE, "--config", "logdir=logs", "outdir=../../out", "csv=true")
    assert run_process(*common, "--", "tables", cwd="a/b").returncode == 0
    assert (os.listdir("out/tables/runs"), Path("out/index.html").exists()) == (["all.parquet"], False)
    assert Path("out/tables/scalars.csv").exists()
    assert run_process(*common, cwd="a/b").returncode == 0
    assert (list(pages("out")), Path("a/b/out/index.html").read_text()) == (["x"], "mine")


def test_plain_snakemake_exits_2_without_a_traceback_when_there_is_nothing_to_read():
    Path("logs").mkdir()
    Path("logs/notes.log").write_text("No numbers here.\n")
    for logdir, said in (("absent", "does not exist"), ("logs", "tfevents")):  # Seen by the plan, and by a job.
        ended = snakemake("reports", "--config", f"logdir={logdir}")
        assert ended.returncode == 2
        assert said in ended.stdout
        assert not any(word in ended.stdout for word in ("Traceback", "Exception"))
        assert not Path("reports").exists()


def test_the_command_runs_snakemake_as_the_default_profile_does():
    profile = yaml.safe_load((bundled.PROFILES / "default/config.yaml").read_text())
    flags = [word for key, value in profile.items() for word in (f"--{key}", value) if word is not True]
    assert tuple(flags) == LOCAL_DEFAULTS


def test_a_cluster_build_equals_a_local_one(trainreport, tmp_path):
    write_run("logs/a")
    write_run("logs/b", falling_loss(40))
    Path("cluster").mkdir()
    submit = tmp_path / "submit.sh"
    submit.write_text(f'echo "$1 $2 $3" >> {shlex.quote(str(tmp_path))}/submitted; cd /; sh "$4" >&2; echo $$\n')
    profile = {
        "executor": "cluster-generic",
        "cluster-generic-submit-cmd": f"sh {submit} {{rule}} {{threads}} {{resources.mem_mb}}",
        "jobs": 2,
        "seconds-between-status-checks": 1,
    }
    Path("cluster/config.yaml").write_text(yaml.safe_dump(profile))
    ended = run_process(
        *COMMAND, "build", "--logdir", "logs", "--out", "far {a}", "--profile", "cluster", "--batches", "1"
    )
    assert ended.returncode == 0, ended.stdout
    assert Path("submitted").read_text().splitlines() == ["parse 1 2000", "render 1 2000", "index 1 2000"]
    trainreport("build", logdir="logs")
    assert published("far {a}") == published()


def test_watch_waits_for_logs_rebuilds_and_tells_open_pages():
    Path("logs").mkdir()
    stamps = set()
    with started_build("--watch", "--interval", "0.1") as watcher:
        assert "Watching" in watcher.stdout.readline()
        assert "no training logs" in watcher.stdout.readline()
        for name in ("a", "b"):
            write_run("new").parent.rename(f"logs/{name}")
            assert any(line.endswith("index.html\n") for line in watcher.stdout)
            stamps.add(Path("reports/live-stamp.js").read_text())
        watcher.terminate()
        assert (watcher.wait(), list(pages()), len(stamps)) == (0, ["a", "b"], 2)
    assert 'data-live="../live-stamp.js"' in pages()["a"].read_text()
    assert Path("reports/live-stamp.js").read_text() == "trainreport.built(null);\n"


def test_the_wheel_works_away_from_the_checkout_with_no_path_and_no_home(tmp_path):
    built = run_process(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=bundled.ROOT)
    assert built.returncode == 0, built.stdout
    # A new environment that borrows our dependencies. A path in a .pth file brings no editable install with it.
    run_process(sys.executable, "-m", "venv", "--without-pip", "env", check=True)
    packages = next(Path("env/lib").glob("*/site-packages"))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    wheel = next(tmp_path.glob("*.whl"))
    assert "trainreport/bundled/profiles/slurm/config.yaml" in zipfile.ZipFile(wheel).namelist()
    install = ["install", "--no-deps", "--no-index", "--ignore-installed", "--no-compile", wheel]
    run_process(sys.executable, "-m", "pip", "--python", "env/bin/python", *install, check=True)
    write_run("project/logs/a")
    command = [tmp_path / "env/bin/trainreport", "build", "--logdir", "logs", "--cores", "1", "--verbose"]
    ended = run_process(
        *command, cwd="project", env=os.environ | {"PATH": "/usr/bin:/bin", "PYTHONPATH": "", "HOME": os.devnull}
    )
    assert ended.returncode == 0, ended.stdout
    assert str(bundled.ROOT / "Snakefile") not in ended.stdout
    assert (sorted(os.listdir("project")), list(pages("project/reports"))) == (["logs", "reports"], ["a"])

    shutil.copytree(bundled.ROOT / "examples/workflow", "example")
    installed = [tmp_path / "env/bin/python", "-m", "snakemake", "--cores", "2", "--force-use-threads"]
    ended = run_process(*installed, cwd="example", env=os.environ | {"PYTHONPATH": ""})
    assert ended.returncode == 0, ended.stdout
    runs = summary("example/reports")["runs"]
    assert ([run["status"] for run in runs], broken_pages("example/reports")) == (["finished"] * 6, [])
