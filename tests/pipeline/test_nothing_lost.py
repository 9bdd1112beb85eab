"""Kills, full disks, damaged caches and two builds at once."""

import errno
import os
import shutil
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.builds import (
    COMMAND,
    broken_pages,
    falling_loss,
    pages,
    published,
    run_process,
    started_build,
    summary,
    write_run,
)
from trainreport.config import load_config
from trainreport.discovery.files import File
from trainreport.pipeline.execution.launch import Launch, build_once
from trainreport.pipeline.storage.lock import locked
from trainreport.pipeline.storage.outdir import Outdir


def change_the_logs():
    shutil.rmtree("logs/a")
    write_run("logs/b", falling_loss(40))
    write_run("logs/c")


@pytest.fixture
def changed(trainreport):
    """A report, then logs that differ from it. Gives what a clean build of the new logs publishes."""
    write_run("logs/a")
    write_run("logs/b")
    trainreport("build")
    change_the_logs()
    trainreport("build", "--out", "clean")
    return published("clean")


def after_each_change(monkeypatch, action):
    """A kill can leave only the states that lie between renames and deletions."""

    def watched(real):
        def change(*arguments, **options):
            real(*arguments, **options)
            action(Path(arguments[-1]))

        return change

    monkeypatch.setattr(os, "replace", watched(os.replace))
    monkeypatch.setattr(os, "unlink", watched(os.unlink))


def test_pages_are_whole_and_linked_at_every_moment(trainreport, monkeypatch, tmp_path):
    write_run("logs/a")
    write_run("logs/b")
    faults = []
    after_each_change(monkeypatch, lambda path: faults.append(broken_pages(tmp_path / "reports")))
    trainreport("build", "--no-embed")
    change_the_logs()
    assert trainreport("build").status == 0
    assert len(faults) > 50
    assert {fault for moment in faults for fault in moment} == set()


def test_a_build_stopped_at_any_stage_is_finished_by_the_next(trainreport, changed, monkeypatch, tmp_path):
    stops = {}

    def keep_a_copy(path):
        stage = path.name if path.parent.name in ("reports", ".trainreport") else path.parent.name + path.suffix
        if stage in ("logs", "scalars.parquet", "runs.html", "summary.json", "index.html") and stage not in stops:
            stops[stage] = shutil.copytree(tmp_path / "reports", tmp_path / "stopped" / stage)

    with monkeypatch.context() as patch:
        after_each_change(patch, keep_a_copy)
        trainreport("build")
    assert len(stops) == 5
    for stage, outdir in stops.items():
        assert trainreport("build", "--out", outdir).status == 0
        assert published(outdir) == changed, stage


def test_a_full_disk_is_named_and_spoils_no_page(trainreport, changed, monkeypatch):
    real = Path.write_bytes

    def fill_up(file, data):
        if b"</html>" in data:
            real(file, data[:100])
            raise OSError(errno.ENOSPC, "full")
        return real(file, data)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_up)
        ended = trainreport("build")
    assert (ended.status, broken_pages(), list(pages())) == (2, [], ["a", "b"])
    assert ended.err.endswith(".html: No space left on device\n")
    assert len(ended.err.splitlines()) == 1
    assert (trainreport("build").status, published()) == (0, changed)


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: bytes(len(data))])
def test_a_damaged_cache_is_rebuilt(trainreport, changed, damage):
    for outdir in ("reports", "clean"):  # With the logs changed, and with them as they were.
        for file in Path(outdir, ".trainreport").rglob("*"):
            if file.is_file():
                file.write_bytes(damage(file.read_bytes()))
        assert (trainreport("build", "--out", outdir).status, published(outdir)) == (0, changed)


def test_a_file_that_could_not_be_opened_is_tried_again(trainreport, monkeypatch):
    write_run("logs/a")
    write_run("logs/b")
    real = File.open

    def flaky(file):
        if file.path.startswith("b/"):
            raise OSError(errno.ESTALE, "Stale file handle")
        return real(file)

    with monkeypatch.context() as patch:
        patch.setattr(File, "open", flaky)
        assert "Stale file handle" in trainreport("build", "--strict").err
    assert trainreport("build", "--strict").status == 0
    assert list(pages()) == ["a", "b"]
    assert trainreport("build").jobs == []


def test_a_cache_from_other_code_is_not_used(trainreport, monkeypatch):
    write_run("logs/a")
    trainreport("build")
    monkeypatch.setattr("trainreport.pipeline.storage.keys._content_key", lambda *_: "another version")
    assert "parse" in trainreport("build").jobs
    assert len(os.listdir("reports/.trainreport/logs")) == 1


def test_a_forged_claim_deletes_nothing_outside_the_outdir(trainreport):
    write_run("logs/a")
    Path("precious").write_text("mine")
    with locked(outdir := Outdir("reports")):
        outdir.claim("../precious")
    assert trainreport("build").status == 0
    assert Path("precious").exists()


def test_the_build_after_a_real_kill_needs_no_manual_step():
    for number in range(6):
        write_run(f"logs/{number}")
    with started_build() as build:
        assert any("Rendering" in line for line in build.stdout)
        os.killpg(build.pid, signal.SIGKILL)
    assert Path("reports/.trainreport/work/.snakemake").exists()
    assert broken_pages() == []
    ended = run_process(*COMMAND, "build", "--logdir", "logs", "--cores", "1")
    assert (ended.returncode, len(pages()), broken_pages()) == (0, 6, []), ended.stdout


@pytest.mark.parametrize(("is_update", "stop"), [(False, signal.SIGINT), (True, signal.SIGINT), (True, signal.SIGTERM)])
def test_ctrl_c_stops_a_build_without_a_word(is_update, stop):
    if is_update:
        write_run("logs/earlier")
        run_process(*COMMAND, "build", "--logdir", "logs")
    for number in range(6):
        write_run(f"logs/{number}")
    with started_build() as build:
        assert any("Reading" in line for line in build.stdout)
        os.killpg(build.pid, stop)
        said = [line for line in build.stdout if not line.startswith(("Reading", "Rendering"))]
        assert (build.wait(), said) == (130, [])


def test_a_log_that_crashes_its_worker_costs_only_itself(monkeypatch):
    """The worker is real, and so is its death, which Python's start-up hook arranges."""
    write_run("logs/a")
    write_run("logs/deadly")
    Path("sitecustomize.py").write_text(
        "import os, sys\n"
        "sys.addaudithook(lambda name, args: name == 'open' and '/deadly/' in str(args[0]) and os.kill(os.getpid(), 9))"
    )
    monkeypatch.setenv("PYTHONPATH", os.getcwd(), prepend=os.pathsep)
    assert build_once(load_config(None, {"logdir": "logs", "batches": 1}), "reports", Launch()).announce() == 0
    assert "a" in pages()
    [problem] = summary()["problems"]
    assert (problem["source"], "killed" in problem["message"]) == ("deadly", True)


def test_a_second_build_waits_for_the_first(trainreport, tmp_path):
    write_run("logs/a")
    trainreport("build", logdir="logs")
    with ExitStack() as first:
        first.enter_context(locked(Outdir("reports")))
        with started_build() as second:
            assert "Another build is writing" in second.stdout.readline()
            assert second.poll() is None
            first.close()
            assert second.stdout.read().splitlines()[-1] == str(tmp_path / "reports/index.html")
            assert second.wait() == 0
