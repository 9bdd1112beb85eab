"""A log reads the same however it was saved, and wherever its blocks end."""

import gzip
import random

import pytest

from support.text_logs import live_series, read_text, values_of
from trainreport import limits
from trainreport.readers import lines

LOG = "café\nstep 1 loss 0.9\nstep 2 loss 0.7\nstep 3 loss 0.5\n"


@pytest.mark.parametrize(
    "saved",
    [
        LOG.replace("\n", "\r\n").encode(),
        LOG.replace("\n", "\r\r\n").encode(),
        LOG.replace("\n", "\r").encode(),
        LOG.rstrip().encode("utf-8-sig"),
        LOG.encode("utf-16"),
        LOG.encode("utf-16-le"),
        LOG.encode("latin-1"),
        gzip.compress(LOG.encode(), mtime=0),
        b"\0" * 20_000 + LOG.replace("step 2", "\0\0\0step 2").encode(),
        LOG.replace("loss", "\x1b[1;32mloss\x1b[0m").replace("step 2", "\x1b]2;loss=9.9\x07step 2").encode(),
        LOG.replace("\nstep 3", "\b\b\b\bstep 3").encode(),
        LOG.replace("\nstep 3", "step 3").encode(),
        LOG.replace(" loss ", "\xa0loss\xa0").encode(),
    ],
    ids=range(13),
)
def test_saved_forms_read_alike(tmp_path, saved):
    assert values_of(read_text(tmp_path, saved), "loss") == [0.9, 0.7, 0.5]


def test_line_numbers_count_line_feeds_only(tmp_path):
    (log,) = read_text(tmp_path, "a\rb\rc\nEpoch 1/2 loss 0.9\r\nx\rEpoch 2/2 loss 0.7\rTraining done\n")
    assert [(one.cause, one.line, one.text) for one in log.endings] == [("finished", 3, "Training done")]


def test_a_cut_archive_gives_what_it_holds(tmp_path):
    packed = gzip.compress("".join(f"step {step} loss {1 / step}\n" for step in range(1, 2000)).encode())
    (log,) = read_text(tmp_path, packed[: len(packed) // 2], "train.log.gz")
    assert 500 < len(log.series[0]) < 1999
    assert "cut short" in log.problems[0].message


def test_unpacking_stops_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DECOMPRESSED_BYTES", 10_000)
    (log,) = read_text(tmp_path, gzip.compress(LOG.encode() + b"\n" * 5_000_000 + b"step 4 loss 0.1\n"))
    assert log.series[0].value.tolist() == [0.9, 0.7, 0.5]
    assert "unpacks to more than 10,000 bytes" in log.problems[0].message


def test_a_line_past_the_limit_costs_only_itself(tmp_path):
    (log,) = read_text(tmp_path, LOG + "x" * (3 * limits.MAX_LINE_BYTES) + "\nstep 4 loss 0.1\n")
    assert log.series[0].value.tolist() == [0.9, 0.7, 0.5, 0.1]
    assert "line longer than" in log.problems[0].message


@pytest.mark.parametrize("block_bytes", [4096, 1 << 20])
def test_every_number_of_a_long_log_is_exact(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block_bytes)
    chance = random.Random(0)
    losses = [chance.choice((1, -1)) * 10 ** chance.uniform(-9, 9) for _ in range(3000)]
    losses[7], losses[8] = float("inf"), 3.0
    speeds = [chance.randrange(10**7) for _ in losses]
    rows = (f"é step{at} loss: {loss} tps: {speeds[at]:,}\r\n" for at, loss in enumerate(losses))
    logs = read_text(tmp_path, "".join(rows))
    assert values_of(logs, "loss") == losses
    assert values_of(logs, "tps") == speeds
    assert live_series(logs)[0].step.tolist() == list(range(3000))


def test_a_dialect_found_late_reads_from_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 256)
    (log,) = read_text(tmp_path, "max_iter: 7\n" + "setting up\n" * 200 + "solver.cpp:1] Iteration 0, loss = 2.3\n")
    assert (log.framework, [(fact.name, fact.value) for fact in log.facts]) == ("caffe", [("total_steps", 7)])


@pytest.mark.parametrize(("repeated", "stopped"), [(True, True), (False, False)])
def test_only_a_log_that_is_packed_too_well_is_stopped_early(tmp_path, monkeypatch, repeated, stopped):
    monkeypatch.setattr(lines, "ANY_RATIO_BYTES", 100_000)
    filler = ("\0" * 100 if repeated else f"note {number * 7919}\n" for number in range(100_000))
    content = "step 1 loss 2.0\nstep 2 loss 1.5\n" + "".join(filler) + "step 3 loss 1.0\n"
    (log,) = read_text(tmp_path, gzip.compress(content.encode()), "train.log.gz")
    assert values_of([log], "loss") == ([2.0, 1.5] if stopped else [2.0, 1.5, 1.0])
    assert any("times its size" in problem.message for problem in log.problems) == stopped
