"""Several logs in one folder: one run that is drawn once, or several runs."""

import time

import numpy as np
import pytest

import trainreport
from support.events import START, curve, write_events
from trainreport.api import read_runs
from trainreport.config import load_config

LOSS = (np.random.default_rng(0).random(8) / 9 + 2 / np.arange(1, 9)).astype(np.float32).tolist()


def console(path, values, first=1, name="loss"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"Epoch {epoch}: {name} {value:.4f}\n" for epoch, value in enumerate(values, first)))


def table(path, values):
    path.write_text("epoch,loss\n" + "".join(f"{epoch},{value!r}\n" for epoch, value in enumerate(values, 1)))


def live(root):
    rows = trainreport.read(root).scalars
    return rows.groupby(["run", "source"]).size().to_dict()


def test_a_metric_in_three_files_is_live_in_the_most_exact(tmp_path):
    events = write_events(tmp_path / "x", curve("train/loss", LOSS, range(100, 900, 100)))
    table(tmp_path / "x/history.csv", LOSS)
    console(tmp_path / "x/slurm-12.out", LOSS, name="cost")
    assert live(tmp_path) == {("x", f"x/{events.name}"): 8}
    assert trainreport.read(tmp_path).scalars.epoch.tolist() == list(range(1, 9))
    assert len(trainreport.read(tmp_path, superseded=True).scalars) == 24


def test_a_cut_exact_file_gives_way_to_a_whole_one(tmp_path):
    console(tmp_path / "x/train.log", LOSS)
    table(tmp_path / "x/metrics.csv", LOSS[:4])
    assert live(tmp_path) == {("x", "x/train.log"): 8}


def test_other_ranks_repeat_the_first(tmp_path):
    for rank in range(3):
        console(tmp_path / f"x/log.txt.rank{rank}", np.add(LOSS, rank / 50))
    assert live(tmp_path) == {("x", "x/log.txt.rank0"): 8}


def test_the_events_of_other_ranks_repeat_the_first(tmp_path):
    files = [write_events(tmp_path / f"x/rank{rank}", curve("loss", np.add(LOSS, rank / 50))) for rank in range(3)]
    assert live(tmp_path) == {("x", f"x/rank0/{files[0].name}"): 8}


def test_a_sweep_over_a_rank_loses_nothing(tmp_path):
    for rank in (4, 8):
        console(tmp_path / f"lora_rank{rank}.log", np.add(LOSS, rank / 50))
    assert live(tmp_path) == {("lora_rank4", "lora_rank4.log"): 8, ("lora_rank8", "lora_rank8.log"): 8}


@pytest.mark.parametrize(
    ("events", "text"),
    [
        ("runs/{0}", "logs/{0}.log"),
        ("tensorboard/{0}", "outputs/{0}/train.log"),
        ("{0}", "{0}/wandb/run-20240101_100000-{0}/files/output.log"),
        ("runs/{0}", "wandb/run-20240101_100000-x{1}/files/output.log"),
        ("tb_logs/m/version_{1}", "csv_logs/m/version_{1}/metrics.log"),
        ("lightning_logs/version_{1}", "lightning_logs/version_{2}/metrics.log"),
    ],
)
def test_a_training_that_logged_to_two_places_is_one_run(tmp_path, events, text):
    keys = [("a", 0, 1), ("b", 2, 3)]
    for key in keys:
        write_events(tmp_path / events.format(*key), curve("loss", np.add(LOSS, key[1])))
        console(tmp_path / text.format(*key), np.add(LOSS, key[1]))
    assert trainreport.read(tmp_path, superseded=True).scalars.groupby("run").size().to_dict() == {
        events.format(*key): 16 for key in keys
    }


def test_a_rerun_s_table_goes_to_its_launch(tmp_path):
    for number in range(2):
        launch = tmp_path / f"out/runs/Jan01_1{number}-00-00_host"
        write_events(launch, curve("loss", np.add(LOSS, number), start=START + 3600 * number))
    table(tmp_path / "out/history.csv", LOSS)
    rows = trainreport.read(tmp_path, superseded=True).scalars
    assert rows.groupby("run").size().tolist() == [16, 8]


def test_a_stray_log_among_runs_takes_in_no_crash(tmp_path):
    for name in ("a", "b", "test"):
        write_events(tmp_path / "all" / name, curve("loss", LOSS))
    console(tmp_path / "all/nohup.out", np.add(LOSS, 1))
    (tmp_path / "all/c").mkdir()
    (tmp_path / "all/c/train.log").write_text('Traceback (most recent call last):\n  File "t.py"\nKeyError: 1\n')
    runs = trainreport.read(tmp_path).runs
    assert runs.run.tolist() == ["all", "all/a", "all/b", "all/c", "all/test"]
    assert runs.run[runs.status == "crashed"].tolist() == ["all/c"]


def restarts(root):
    (run,), _ = read_runs(load_config(None, {"logdir": str(root)}))
    return [(restart.step, restart.hidden) for restart in run.restarts]


def test_a_restart_in_two_files_counts_once(tmp_path):
    epochs = [1, 2, 3, 4, 5, 4, 5, 6]
    write_events(tmp_path, curve("loss", LOSS, epochs))
    (tmp_path / "train.log").write_text("".join(map("Epoch {}: loss {:.4f}\n".format, epochs, LOSS)))
    assert restarts(tmp_path) == [(4, 2)]


def test_lightning_s_placeholder_does_not_move_a_restart(tmp_path):
    for number, first in enumerate((0, 5)):
        at = START + 100 * number
        records = curve("hp_metric", [-1], start=at), curve("loss", LOSS, range(first, first + 8), start=at)
        write_events(tmp_path / f"version_{number}", *records)
    assert restarts(tmp_path) == [(5, 3)]


def test_a_sparse_tag_restarts_as_often_as_a_dense_one(tmp_path):
    steps = [step for first in range(0, 150, 30) for step in range(first, first + 50)]
    sparse = [step for step in steps if step % 10 == 0]
    write_events(tmp_path, curve("loss", np.ones(len(steps)), steps), curve("val/loss", np.ones(len(sparse)), sparse))
    assert trainreport.read(tmp_path).scalars.query("split == 'val'").step.tolist() == list(range(0, 170, 10))


def test_checkpoints_evaluated_in_the_order_of_their_names_all_stay(tmp_path):
    write_events(tmp_path, curve("test/acc", LOSS[:5], [100, 20, 40, 60, 80]))
    assert len(trainreport.read(tmp_path).scalars) == 5


def test_unrelated_logs_are_runs_of_their_own(tmp_path):
    console(tmp_path / "jobs/slurm-1.out", LOSS)
    console(tmp_path / "jobs/slurm-2.out", [*LOSS[:3], 9, 9, 9, 9, 9])
    (tmp_path / "jobs/slurm-2.err").write_text(
        "slurmstepd: error: *** JOB 2 ON n CANCELLED AT 1 DUE TO TIME LIMIT ***\n"
    )
    (tmp_path / "jobs/slurm-3.out").write_text('Traceback (most recent call last):\n  File "t.py"\nKeyError: 1\n')
    runs = trainreport.read(tmp_path).runs
    assert runs.run.tolist() == ["jobs/slurm-1", "jobs/slurm-2", "jobs/slurm-3"]
    assert (runs.status == "crashed").tolist() == [False, True, True]


def test_a_requeued_job_continues_its_run(tmp_path):
    console(tmp_path / "x/slurm-1.out", LOSS[:6])
    console(tmp_path / "x/slurm-2.out", LOSS[4:], first=5)
    assert live(tmp_path) == {("x", "x/slurm-1.out"): 4, ("x", "x/slurm-2.out"): 4}


def test_a_file_for_each_split(tmp_path):
    table(tmp_path / "train.csv", LOSS)
    table(tmp_path / "val.csv", np.add(LOSS, 1).tolist())
    rows = trainreport.read(tmp_path).scalars
    assert rows.groupby(["run", "split"]).size().to_dict() == {(tmp_path.name, "train"): 8, (tmp_path.name, "val"): 8}


def test_a_dataset_beside_a_run_is_not_opened_file_by_file(tmp_path, monkeypatch):
    from trainreport.discovery import files

    console(tmp_path / "train.log", LOSS)
    (tmp_path / "labels").mkdir()
    for number in range(300):
        (tmp_path / f"labels/{number}.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    opened, real = [], files.open_location
    monkeypatch.setattr(files, "open_location", lambda location: opened.append(location) or real(location))
    assert len(trainreport.read(tmp_path).scalars) == 8
    assert 0 < len({location for location in opened if "labels" in location}) < 12


@pytest.mark.parametrize(
    ("header", "row"),
    [("", "2020-01-01 00:00:0{n} epoch {n} loss 0.{n}5"), ("time,epoch,loss", "2020-01-01 00:00:0{n},{n},0.{n}5")],
)
def test_a_time_with_no_zone_is_local_in_every_kind_of_log(tmp_path, header, row):
    (tmp_path / "train.log").write_text("\n".join([header, *(row.format(n=n) for n in range(1, 6)), ""]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "WEST8")
        time.tzset()
        try:
            started = trainreport.read(tmp_path).runs.started.item()
        finally:
            patch.undo()
            time.tzset()
    assert started == 1577836801 + 8 * 3600


def test_a_test_set_read_as_val_repeats_the_events_that_call_it_test(tmp_path):
    events = write_events(tmp_path / "x", curve("test/loss", LOSS, range(1, 9)))
    lines = (
        f"Epoch {epoch}: train loss {3 / epoch:.4f} test loss {value:.4f}\n" for epoch, value in enumerate(LOSS, 1)
    )
    (tmp_path / "x/train.log").write_text("".join(lines))
    assert live(tmp_path) == {("x", f"x/{events.name}"): 8, ("x", "x/train.log"): 8}
