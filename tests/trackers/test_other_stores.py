"""MLflow, Trackio, DVCLive and Sacred."""

import json
import math
import shutil
import sqlite3
from contextlib import closing

import pytest

import trainreport
from support import events
from support.trackers import add_to_mlflow_database, losses, write_mlflow_run, write_wandb


def snapshot(folder):
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.rglob("*") if file.is_file()}


def test_a_deleted_run_takes_its_artifacts_with_it(tmp_path):
    for id, stage in (("a", "active"), ("b", "deleted")):
        folder = write_mlflow_run(tmp_path, id, {"val/f1_macro": [0.5, 0.75], "val/f1_B-ITEM": [0.2, 0.3]}, stage=stage)
        events.write_events(folder / "artifacts/tensorboard_logs", events.curve("loss", [2, 1]))
    tables = trainreport.read(tmp_path)
    assert tables.runs[["label", "tag", "status"]].to_numpy().tolist() == [["run-a", "val/f1_macro", "finished"]]
    assert set(tables.files.query("outcome != 'read'")["reason"]) == {"its run was deleted in the tracker"}


def test_a_bad_line_costs_only_itself(tmp_path):
    write_mlflow_run(
        tmp_path, "a", {}, status=4, **{"metrics/loss": "1000 2.5\r\n<<<<<<< HEAD\r\n2000 nan 1 set digest\r\n"}
    )
    tables = trainreport.read(tmp_path)
    assert (list(tables.scalars["step"]), tables.runs["status"][0]) == ([0, 1], "crashed")
    assert list(tables.problems["message"]) == ["1 of its lines are no points of a metric"]


@pytest.mark.parametrize("logdir", ["", "ml flow?.db"])
def test_rows_in_the_journal_are_read_and_nothing_is_written(tmp_path, logdir):
    (live := tmp_path / "live").mkdir()
    with closing(sqlite3.connect(live / "ml flow?.db")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        add_to_mlflow_database(database, "a", {"loss": [2, math.nan, 1.7976931348623157e308]})
        killed = shutil.copytree(live, tmp_path / "killed", ignore=shutil.ignore_patterns("*-shm"))
    before = snapshot(killed)
    assert [str(value) for value in trainreport.read(killed / logdir).scalars["value"]] == ["2.0", "nan", "inf"]
    assert snapshot(killed) == before


def test_other_and_damaged_databases_are_named(tmp_path):
    add_to_mlflow_database(tmp_path / "mlflow.db", "a", {"loss": [2, 1]})
    (tmp_path / "cut.db").write_bytes((tmp_path / "mlflow.db").read_bytes()[:3000])
    (tmp_path / "Thumbs.db").write_bytes(b"pictures")
    with closing(sqlite3.connect(tmp_path / "optuna.db")) as database:
        database.execute("CREATE TABLE trials (id)")
    files = trainreport.read(tmp_path).files
    assert dict(zip(files["source"], files["outcome"], strict=True)) == {
        "mlflow.db": "read",
        "cut.db": "failed",
        "Thumbs.db": "passed_over",
        "optuna.db": "passed_over",
    }


def test_trackio_before_it_had_ids(tmp_path):
    with closing(sqlite3.connect(tmp_path / "digits.db")) as database, database:
        database.executescript(
            "CREATE TABLE metrics (timestamp, run_name, step, metrics); CREATE TABLE configs (run_name, config)"
        )
        rows = [
            ("2024-01-01T10:00:00", "a", step, text)
            for step, text in enumerate(['{"x": {"loss": 2}}', "{", '{"x": {"loss": "NaN"}}'])
        ]
        database.executemany("INSERT INTO metrics VALUES (?, ?, ?, ?)", rows)
        database.execute("INSERT INTO configs VALUES ('a', ?)", ['{"lr": 0.1, "_Group": "base", "_Username": "me"}'])
    tables = trainreport.read(tmp_path)
    assert list(tables.runs.loc[0, ["run", "label", "group"]]) == ["digits/a", "a", "base"]
    assert (list(tables.scalars["tag"] + tables.scalars["step"].astype(str)), list(tables.hparams["name"])) == (
        ["x.loss0", "x.loss2"],
        ["lr"],
    )
    assert list(tables.problems["message"]) == ["1 rows of 'a' cannot be read"]


def test_dvclive(tables_of):
    tables = tables_of(
        {
            "dvclive/plots/metrics/val/acc.tsv": "timestamp\tstep\tacc\n1000\t5\t0.5\n2000\t10\t0.75\n",
            "dvclive/metrics.json": '{"val": {"acc": 0.75}, "step": 10, "test": {"acc": 0.7}}',
            "dvclive/params.yaml": "lr: 0.1\n",
        }
    )
    assert tables.scalars[["tag", "step", "value"]].to_numpy().tolist() == [
        ["val/acc", 5, 0.5],
        ["val/acc", 10, 0.75],
        ["test/acc", 10, 0.7],
    ]
    assert (list(tables.runs["run"]), list(tables.hparams["value"])) == (["dvclive"], ["0.1"])


def test_sacred(tables_of):
    metric = {
        "steps": [0, 5],
        "values": [2, {"py/object": "numpy.float32", "value": 1.5}],
        "timestamps": ["2024-01-01T10:00:00"] * 2,
    }
    run = {"experiment": {"name": "digits"}, "status": "TIMEOUT"}
    files = {"metrics.json": {"loss": metric}, "config.json": {"model": {"width": 4}}, "run.json": run}
    tables = tables_of({f"7/{name}": json.dumps(content) for name, content in files.items()})
    assert tables.scalars[["step", "value", "wall_time"]].to_numpy().tolist() == [
        [0, 2, 1704103200],
        [5, 1.5, 1704103200],
    ]
    assert (tables.runs["status"][0], list(tables.hparams["name"])) == ("crashed", ["model.width"])


def test_sacred_with_the_curves_in_its_info(tables_of):
    info = {"return_mean": [1, {"value": 3}], "return_mean_T": [100, 200]}
    files = {
        "info.json": info,
        "config.json": {},
        "run.json": {"experiment": {"name": "a"}, "status": "RUNNING"},
        "cout.txt": "",
    }
    scalars = tables_of({f"1/{name}": json.dumps(content) for name, content in files.items()}).scalars
    assert scalars[["tag", "step", "value"]].to_numpy().tolist() == [["return_mean", 100, 1], ["return_mean", 200, 3]]


@pytest.mark.parametrize("last", ["", "9000 0.5 2000 set digest\n"])
def test_a_long_metric_reads_the_same_with_and_without_an_odd_line(tmp_path, last):
    values = [math.nan, -math.inf, *(1 / n for n in range(1, 1999))]
    with (write_mlflow_run(tmp_path, "a", {"loss": values}) / "metrics/loss").open("a") as file:
        file.write(last)
    assert str(list(trainreport.read(tmp_path).scalars["value"])) == str(values + [0.5] * bool(last))


def test_a_run_that_reported_to_two_trackers_is_one_and_its_failure_stands(tmp_path):
    values = [2.125, 1.625, 1.25, 0.875]
    add_to_mlflow_database(tmp_path / "mlflow.db", "a", {"loss": values}, "FAILED")
    write_wandb(tmp_path, *losses(values))
    (tmp_path / "metrics.csv").write_text("step,loss\n" + "".join(f"{n},{loss}\n" for n, loss in enumerate(values)))
    tables = trainreport.read(tmp_path)
    assert (list(tables.runs["status"]), len(tables.scalars)) == (["crashed"], 4)


def test_one_bad_point_of_mlflow_s_costs_only_itself(tmp_path):
    metric = write_mlflow_run(tmp_path / "files", "a", {"loss": [3, 2]}) / "metrics/loss"
    metric.write_text(metric.read_text() + "1700000002000 1.")
    add_to_mlflow_database(tmp_path / "database/mlflow.db", "a", {"loss": [3, 2, 1]})
    with closing(sqlite3.connect(tmp_path / "database/mlflow.db")) as database, database:
        database.execute("UPDATE metrics SET step = 'x' WHERE step = 2")
    for store in ("files", "database"):
        tables = trainreport.read(tmp_path / store)
        assert (tables.scalars["value"].tolist(), len(tables.problems)) == ([3, 2], 1)
