import numpy as np
import pytest

from support.events import START
from support.trainings import EVENTS, falling, found, jitter, judged, series
from trainreport.tables.findings import Ending
from trainreport.tables.media import Hparam
from trainreport.tables.run import Fact, SourceFile
from trainreport.tables.scalars import Series

HOUR = 3600


def steady(source=EVENTS, **fields):
    return series("train/loss", falling(), source=source, pace=10, **fields)


@pytest.mark.parametrize(
    ("silence", "status"),
    [
        (-100 * HOUR, "unknown"),
        (-60, "running"),
        (30, "running"),
        (HOUR, "stalled"),
        (14 * HOUR, "stalled"),
        (200 * HOUR, "unknown"),
    ],
)
def test_silence_decides_where_there_is_no_end_mark(silence, status):
    assert judged(steady(), silence=silence).status == status


def test_a_status_holds_until_it_expires():
    silence, seen = 0, []
    while (run := judged(steady(), silence=silence)).status_expires:
        silence = run.status_expires - run.ended
        assert judged(steady(), silence=silence - 1).status == run.status
        seen.append(run.status)
    assert [*seen, run.status] == ["running", "stalled", "unknown"]


def test_a_stall_is_told_against_the_pace():
    [finding] = judged(steady(), silence=2 * HOUR).findings
    assert (finding.kind, finding.severity, finding.step) == ("stalled", "warning", 999)
    assert "silent for at least 2 h. It used to log every 10 s" in finding.message


def test_a_run_with_long_pauses_gets_more_patience():
    times = START + np.arange(1000) * 10 + np.arange(1000) // 200 * HOUR
    assert judged(steady(wall_time=times), silence=3 * HOUR).status == "running"
    assert judged(steady(wall_time=times), silence=8 * HOUR).status == "stalled"


def test_one_long_pause_is_not_the_pace():
    times = START + np.arange(1000) * 10 + (np.arange(1000) > 500) * 24 * HOUR
    assert judged(steady(wall_time=times), silence=2 * HOUR).status == "stalled"


def test_a_trial_of_a_few_seconds_never_stalls():
    assert judged(series("train/loss", falling(), pace=0.01), silence=HOUR).status == "unknown"


def test_a_log_without_times_is_unknown_however_new_its_file():
    files = [SourceFile("train.log", "console", 1, START)]
    assert judged(steady("train.log", wall_time=None), silence=1, files=files).status == "unknown"


@pytest.mark.parametrize(
    "sign",
    [
        series("final_loss", [0.9], [1000], pace=10),
        series("lr", np.linspace(1e-3, 1e-6, 1000), pace=10),
        series("lr", (1 + np.cos(np.pi * np.arange(1000) / 1000)) / 2, pace=10),
    ],
    ids=["closing value", "linear decay", "cosine decay"],
)
def test_a_run_that_seems_complete_does_not_stall(sign):
    assert judged(steady(), sign, silence=HOUR).status == "unknown"


def test_a_test_after_the_last_step_finishes_a_run():
    assert judged(steady(), series("test/accuracy", [0.9], [1000], pace=10), silence=HOUR).status == "finished"


@pytest.mark.parametrize("rates", [np.linspace(1e-3, 4e-4, 1000), 0.99 ** np.arange(1000), np.repeat([1, 0.01], 500)])
def test_a_rate_that_has_not_run_out_is_no_sign_of_completion(rates):
    assert judged(steady(), series("lr", rates, pace=10), silence=HOUR).status == "stalled"


@pytest.mark.parametrize(("total", "status"), [(1000, "finished"), (2000, "stalled"), (100, "stalled")])
def test_reaching_the_planned_steps_finishes_a_run(total, status):
    assert judged(steady(), silence=HOUR, facts=[Fact("total_steps", total, "args.yaml")]).status == status


@pytest.mark.parametrize(("reached", "status"), [(10, "finished"), (9.4, "unknown")])
def test_the_last_planned_epoch_must_be_completed(reached, status):
    curve = steady(epoch=np.linspace(0, reached, 1000))
    assert judged(curve, facts=[Fact("total_epochs", 10, "train.log")]).status == status


@pytest.mark.parametrize("cause", ["time limit", "out of memory", "exception", "interrupted", "nan"])
def test_a_crash_quotes_its_line(cause):
    run = judged(steady(), endings=[Ending(cause, "job.err", 12, "Traceback\n  SomeError: <why>")])
    [finding] = run.findings
    assert (run.status, finding.kind, finding.severity, finding.step) == ("crashed", "crashed", "error", 999)
    assert "SomeError: <why> (job.err, line 12)" in finding.message


@pytest.mark.parametrize(("planned", "status"), [("1000", "unknown"), ("5000", "stalled")])
def test_a_length_among_the_hparams_is_a_sign_of_completion(planned, status):
    assert judged(steady(), silence=HOUR, hparams=[Hparam("max_steps", planned, EVENTS)]).status == status


def test_a_crash_before_any_point_is_still_a_finding():
    assert found(endings=[Ending("exception", "job.err")]) == [("crashed", None)]


def test_a_cancelled_job_is_unknown_and_keeps_its_line():
    ending = Ending("cancelled", "job.err", 3, "CANCELLED AT")
    run = judged(steady(), silence=HOUR, endings=[ending])
    assert (run.status, run.ending, run.findings) == ("unknown", ending, [])


def test_the_most_telling_of_several_endings_decides():
    endings = [Ending("exception", "job.out"), Ending("time limit", "job.err")]
    assert judged(steady("job.out"), endings=endings).ending.cause == "time limit"


def test_a_crash_that_a_later_job_resumed_from_does_not_count():
    pieces = [
        series("loss", falling()[rows], rows, f"slurm-{job}.out")
        for job, rows in enumerate(np.split(np.arange(1000), 2))
    ]
    assert judged(Series.joined(pieces), endings=[Ending("time limit", "slurm-0.err")]).status == "unknown"
    assert judged(Series.joined(pieces), endings=[Ending("time limit", "slurm-1.err")]).status == "crashed"


@pytest.mark.parametrize(("written", "status"), [(START - 60, "unknown"), (START + 10_000, "crashed")])
def test_a_failed_launch_before_the_training_does_not_count(written, status):
    files = [SourceFile("job.err", "console", 1, written), SourceFile(EVENTS, "event files", 1, START + 999 * HOUR)]
    assert judged(steady(), endings=[Ending("exception", "job.err")], files=files).status == status


def timed(waits):
    return steady(wall_time=START + np.cumsum(waits * jitter(1000, 0.1)))


def test_a_lasting_slowdown_is_noted():
    [finding] = judged(timed(np.repeat([1, 3], 500))).findings
    assert (finding.kind, finding.severity) == ("slowdown", "info") and 498 <= finding.step <= 504


def test_a_logged_throughput_shows_a_slowdown():
    assert found(series("tokens_per_sec", np.repeat([900, 400], 50) * jitter(100))) == [("slowdown", 50)]


def test_a_slow_spell_that_passes_is_no_slowdown():
    assert found(timed(np.repeat([1, 1, 3, 1], 250))) == []
