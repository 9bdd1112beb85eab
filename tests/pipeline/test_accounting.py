"""What a build says of the files it read, and the files and secrets that it leaves alone."""

import re
import shutil
from pathlib import Path

import pytest

from support.builds import pages, published, write_run
from support.checkpoints import write_files
from support.logs import as_console, rows

UNREADABLE = "".join(f"{at} {1 / at:.4f} {0.9 / at:.4f} {at / 50:.4f}\n" for at in range(1, 30))


def test_the_counts_are_in_the_terminal_the_index_and_the_summary(trainreport):
    write_files(Path("logs"), {"a/train.log": as_console(rows()), "a/train.py": "import torch\n", "a/plot.png": "x"})
    ended = trainreport("build", "--strict")
    assert ended.status == 0
    for text in (ended.out + ended.err, Path("reports/index.html").read_text(), Path("reports/summary.md").read_text()):
        assert "1 file read, 2 passed over" in text


def test_a_log_that_gave_nothing_is_named_beside_the_verdict(trainreport):
    write_run("logs/a")
    trainreport("build")
    assert "No training problems found" in Path("reports/summary.md").read_text()
    write_files(Path("logs"), {"b/train.log": UNREADABLE})
    assert trainreport("build").status == 0
    for text in (Path("reports/index.html").read_text(), Path("reports/summary.md").read_text()):
        assert "b/train.log" in text.replace("<wbr>", "") and "No training problems found" not in text


def test_a_main_metric_that_matches_nothing_is_said_with_the_nearest_tags(trainreport):
    write_files(Path("logs"), {"train.log": as_console(rows())})
    ended = trainreport("build", "--set", "main_metric=val_los")
    for text in (ended.out + ended.err, Path("reports/index.html").read_text()):
        assert "No tag matches main_metric" in text and "The nearest tags: val_loss" in text


def test_different_tasks_are_ranked_apart(trainreport):
    for name, scale in (("CartPole-v1/a", 500), ("CartPole-v1/b", 400), ("Acrobot-v1/a", 5), ("Acrobot-v1/b", 4)):
        write_files(Path("logs", name), {"train.log": as_console(rows(reward=[scale * at for at in (0.1, 0.5, 0.9)]))})
    trainreport("build")
    assert Path("reports/summary.md").read_text().count("## Runs on ") == 2


@pytest.mark.parametrize("name", ["index.html", "summary.md", "summary.json", "runs/a.html"])
def test_the_user_s_own_file_stops_the_build_before_anything_is_written(trainreport, name):
    write_run("logs/a")
    write_files(Path("reports"), {name: "my own notes"})
    ended = trainreport("build")
    assert ended.status == 2 and f"reports/{name}" in ended.err
    assert published() == {name: b"my own notes"}


def test_our_own_output_is_replaced_also_without_its_cache(trainreport):
    write_run("logs/a")
    trainreport("build")
    shutil.rmtree("reports/.trainreport")
    write_run("logs/b")
    assert trainreport("build").status == 0 and list(pages()) == ["a", "b"]


def test_no_secret_reaches_a_page_a_table_the_digest_or_the_cache(trainreport, data):
    ended = trainreport("nightly", logdir=data / "reported/secrets")
    written = [file for file in Path("reports").rglob("*") if file.is_file()]
    assert ended.status == 0 and len(pages()) > 15
    secrets = {
        word
        for file in (data / "reported/secrets").rglob("*")
        if file.is_file()
        for word in re.findall(r"Zq\d\d\w{2}", file.read_text())
    }
    assert len(secrets) == 40
    texts = [ended.out + ended.err, *(file.read_text("latin-1") for file in written)]
    assert [secret for secret in secrets if any(secret in text for text in texts)] == []


def test_explain_a_folder(trainreport):
    write_files(Path("logs"), {"a/train.log": as_console(rows()), "a/best.pt": "weights", "a/train.py": "pass\n"})
    out = trainreport("explain", "logs", logdir=None).out
    for line in ("Run a", "read a/train.log", "status: unknown: ", "main metric: ", "checkpoint: a/best.pt: "):
        assert line in out
    assert "a/train.py: passed over: " in out.partition("Not read")[2]
    assert not Path("reports").exists()


@pytest.mark.parametrize(
    ("name", "status", "said"),
    [("train.log", 0, "read, into the run a"), ("train.py", 0, "passed over: by its ending"), ("gone", 2, "not exist")],
)
def test_explain_a_file(trainreport, name, status, said):
    write_files(Path("logs"), {"a/train.log": as_console(rows()), "a/train.py": "pass\n"})
    ended = trainreport("explain", f"logs/a/{name}", logdir=None)
    assert ended.status == status and said in ended.out + ended.err
