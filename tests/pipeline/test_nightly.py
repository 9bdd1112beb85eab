"""Nights, one after another."""

import json
import re
import shutil
import time
from pathlib import Path

import pytest

from support.builds import broken_pages
from support.events import curve, hparams, write_events
from support.nights import write_crowded_night, write_ruined

TRAINING = "".join(f"epoch {n} step {n * 10} loss {1 / n:.4f}\n" for n in range(1, 9))


@pytest.fixture
def night(trainreport, tmp_path):
    def build(date, *arguments, status=0):
        ended = trainreport("nightly", "--date", date, *arguments)
        assert ended.status == status, ended.err
        snapshot = json.loads((tmp_path / f"reports/nightly/{date}.json").read_text())
        return snapshot, [(change["kind"], change["run"]) for change in snapshot["changes"]]

    write_events(tmp_path / "logs/first", curve("val_loss", [1, 0.5]))
    return build


def files(folder, pattern):
    return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.glob(pattern)}


def test_what_needs_attention_comes_first(night, tmp_path):
    logs, now = tmp_path / "logs", time.time()
    falling = [2 - step / 100 for step in range(100)]
    assert night("2026-01-01")[1] == [("new", "first")]
    write_events(logs / "best", curve("val_loss", [1, 0.25]))
    write_events(logs / "blown", curve("loss", [3, 2, 1, *[float("nan")] * 3]))
    write_events(logs / "live", hparams(max_steps=396), curve("loss", falling, start=now - 990, pace=10))
    write_events(logs / "quiet", curve("loss", falling, start=now - 9000, pace=10))
    for name, last in (("dead", "torch.OutOfMemoryError: CUDA out of memory."), ("done", "Training completed")):
        (logs / name).mkdir()
        (logs / name / "train.log").write_text(f"{TRAINING}{last}\n")

    snapshot, changes = night("2026-01-04")

    assert [change for change in changes if change[0] not in ("new", "best")] == [
        ("crashed", "dead"), ("finding", "blown"), ("stalled", "quiet"), ("finished", "done"), ("running", "live"),
    ]  # fmt: skip
    assert ("best", "best") in changes
    (live,) = [run for run in snapshot["runs"] if run["name"] == "live"]
    assert (live["progress"], live["expected_finish"]) == (0.25, pytest.approx(now + 2970, abs=1))
    assert snapshot["previous"] == "2026-01-01"
    assert "25% done, expected to finish at" in (tmp_path / "reports/nightly/2026-01-04.md").read_text()
    assert night("2026-01-05")[1] == []


def test_a_quiet_night_is_one_line(night, tmp_path):
    night("2026-01-01")
    night("2026-01-02")
    (line,) = (tmp_path / "reports/nightly/2026-01-02.md").read_text().splitlines()
    assert "Nothing changed since 2026-01-01" in line


def test_a_repeated_date_replaces_only_itself_and_nights_outlive_logs_and_cache(night, tmp_path):
    folder = tmp_path / "reports/nightly"
    night("2026-01-01")
    night("2026-01-02")
    night("2026-01-03")
    others = files(folder, "2026-01-0[13].*")
    write_events(tmp_path / "logs/second", curve("val_loss", [1, 0.75]))
    shutil.rmtree(tmp_path / "logs/first")
    shutil.rmtree(tmp_path / "reports/.trainreport")

    for _ in range(2):
        assert night("2026-01-02")[1] == [("new", "second"), ("gone", "first")]

    assert files(folder, "2026-01-0[13].*") == others
    assert len(others) == 6
    assert all(f'href="2026-01-0{day}.html"' in (folder / "index.html").read_text() for day in (1, 2, 3))


def test_a_stored_format_1_night_is_read_and_a_damaged_one_is_named(night, tmp_path):
    folder = tmp_path / "reports/nightly"
    shutil.copytree(Path(__file__).parents[1] / "data/nightly-format-1", folder)
    (folder / "2026-01-02.json").write_text('{"format": 1, "da')
    snapshot, changes = night("2026-01-03")
    assert (snapshot["previous"], changes) == ("2026-01-01", [("best", "first"), ("advanced", "first")])
    assert "2026-01-02.json is damaged" in (folder / "2026-01-03.html").read_text()


def test_an_error_leads_and_a_ruined_run_never_reads_as_healthy(night, tmp_path):
    night("2026-01-01")
    write_crowded_night(tmp_path / "logs")
    snapshot, changes = night("2026-01-02")
    assert (changes[0], snapshot["changes"][0]["severity"]) == (("finding", "zz-nan"), "error")
    text, page = ((tmp_path / f"reports/nightly/2026-01-02.{kind}").read_text() for kind in ("md", "html"))
    assert "1 run went wrong: zz-nan (NaN or Inf); 16 with new warnings" in text.splitlines()[2]
    listed = re.findall(r"^- `([^`]+)`", text.partition("## Best")[0], re.MULTILINE)
    assert (listed[0], len(listed), len(set(listed))) == ("zz-nan", 16, 16)
    assert (page.count('data-name="zz-nan"'), 'class="verdict card error"' in page) == (1, True)
    assert "zz-nan: " in page.partition('id="finding"')[0].partition("<figure")[2]  # Its own chart, in its section.

    write_ruined(tmp_path / "logs", 140, start=snapshot["runs"][-1]["started"])
    assert night("2026-01-03")[1] == [("running", "zz-nan")]
    text = (tmp_path / "reports/nightly/2026-01-03.md").read_text()
    assert "zz-nan (NaN or Inf, earlier)" in text
    assert "## Running" not in text


def test_a_run_that_returns_is_no_news_but_its_next_record_is(night, tmp_path):
    write_events(tmp_path / "logs/best", curve("val_loss", [1, 0.25]))
    night("2026-01-01")
    shutil.move(tmp_path / "logs/best", tmp_path / "away")
    write_events(tmp_path / "logs/first", curve("val_loss", [1, 0.5, 0.4]))
    assert night("2026-01-02")[1] == [("advanced", "first"), ("gone", "best")]
    shutil.move(tmp_path / "away", tmp_path / "logs/best")
    assert night("2026-01-03")[1] == [("back", "best")]
    write_events(tmp_path / "logs/best", curve("val_loss", [1, 0.25, 0.2]))
    assert night("2026-01-04")[0]["changes"][0]["message"] == "val loss: 0.2. The best before was 0.25, by best."


@pytest.mark.parametrize("from_the_first_release", [False, True])
@pytest.mark.parametrize(
    "as_it_was_read",
    [
        {"name": "first/train"},
        {"name": "other"},
        {"best": 0.9},
        {"metric": "train loss", "best": 0.01},
        {"name": "first/train", "metric": "train loss", "best": 0.01, "epoch": 3.0},
        {"status": "finished"},
    ],
    ids=str,
)
def test_what_an_upgrade_corrects_is_no_news(night, tmp_path, as_it_was_read, from_the_first_release):
    write_events(tmp_path / "logs/second", curve("val_loss", [1, 0.9, 0.75]))
    snapshot, _ = night("2026-01-01")
    snapshot["runs"][0] |= as_it_was_read
    snapshot["best"][0] |= {"value": 0.75, "run": "second"}
    for run in snapshot["runs"] * from_the_first_release:
        for key in ("files", "size", "started", "was"):
            del run[key]
    (tmp_path / "reports/nightly/2026-01-01.json").write_text(json.dumps(snapshot))
    assert (night("2026-01-02")[1], night("2026-01-03")[1]) == ([], [])


def test_a_moved_folder_is_no_news(night, tmp_path):
    night("2026-01-01")
    shutil.move(tmp_path / "logs/first", tmp_path / "logs/renamed")
    assert (night("2026-01-02")[1], night("2026-01-03")[1]) == ([], [])
    shutil.rmtree(tmp_path / "logs/renamed")
    write_events(tmp_path / "logs/again", curve("val_loss", [1, 0.5, 0.75]))
    assert night("2026-01-04")[1] == [("advanced", "again")]


def test_the_index_and_the_nights_link_to_each_other(trainreport, night, tmp_path):
    index, link = tmp_path / "reports/index.html", 'href="nightly/index.html"'
    trainreport("build")
    assert link not in index.read_text()
    night("2026-01-01")
    trainreport("build", "--set", "title=Later")
    assert (link in index.read_text(), broken_pages()) == (True, [])
    assert 'href="../index.html"' in (tmp_path / "reports/nightly/2026-01-01.html").read_text()
    shutil.rmtree(tmp_path / "reports/nightly")
    trainreport("build", "--set", "title=Later")
    assert link not in index.read_text()
