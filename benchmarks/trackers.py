"""Reads 200,000 points from each tracker's store, beside that tracker's own reader: `trackers.py PYTHON`.

PYTHON is that of an environment with the peers. W&B 0.16.6 still ships its reader:

    pip install wandb==0.16.6 "numpy<2" "setuptools<80" mlflow-skinny sqlalchemy alembic "pandas<3"
"""

import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TAGS, STEPS = [f"train/metric{n}" for n in range(10)], 20_000
START_MS = 1_700_000_000_000
QUIET = {"MLFLOW_ALLOW_FILE_STORE": "true", "MLFLOW_DISABLE_TELEMETRY": "true", "WANDB_ERROR_REPORTING": "false"}


def rows():
    draw = random.Random(0).random
    return [(step, {tag: draw() for tag in TAGS}) for step in range(STEPS)]


def write_wandb(folder: Path) -> None:
    """As the Go backend lays it out, with two summary records after each row."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from support.trackers import history, summary, write_wandb

    timed = [(step, values | {"_runtime": step / 10}) for step, values in rows()]
    write_wandb(
        folder, *(one for step, row in timed for one in (history(step, row), summary({"_runtime": 1}), summary(row)))
    )


def client_of(folder: Path):
    from mlflow import MlflowClient

    return MlflowClient(f"sqlite:///{folder}/mlflow.db" if "sqlite" in folder.name else f"{folder}/mlruns")


def write_mlflow(folder: Path) -> None:
    """MLflow makes the store and the run. The points are added in bulk."""
    client = client_of(folder)
    info = client.create_run(client.create_experiment("speed")).info
    points = [(tag, value, START_MS + step, step) for step, values in rows() for tag, value in values.items()]
    if "sqlite" in folder.name:
        with sqlite3.connect(folder / "mlflow.db") as database:
            columns = "key, value, timestamp, step, is_nan, run_uuid"
            database.executemany(f"INSERT INTO metrics ({columns}) VALUES (?, ?, ?, ?, 0, '{info.run_id}')", points)
        return
    for tag in TAGS:
        (file := folder / "mlruns" / info.experiment_id / info.run_id / "metrics" / tag).parent.mkdir(exist_ok=True)
        file.write_text("".join(f"{time} {value} {step}\n" for own, value, time, step in points if own == tag))


def ours(folder: Path):
    import trainreport

    return lambda: len(trainreport.read(folder).scalars)


def wandb(folder: Path):
    from wandb.proto.wandb_internal_pb2 import Record
    from wandb.sdk.internal.datastore import DataStore

    def read():
        store, found = DataStore(), []
        store.open_for_scan(str(next(folder.rglob("*.wandb"))))
        while (data := store.scan_data()) is not None:
            items = Record.FromString(data).history.item
            found.append({item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items})
        return sum(not key.startswith("_") for row in found for key in row)

    return read


def mlflow(folder: Path):
    client = client_of(folder)
    (run,) = client.search_runs([client.get_experiment_by_name("speed").experiment_id])
    return lambda: sum(len(client.get_metric_history(run.info.run_id, tag)) for tag in TAGS)


def call(python: str, program, folder: Path) -> str:
    command = [python, __file__, program.__name__, folder]
    return subprocess.run(
        command, env=os.environ | QUIET, cwd=folder, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def compare(peers: str) -> None:
    print("| Store | trainreport | Its own reader | Our speed |\n|---|--:|--:|--:|")
    stores = (
        ("wandb", write_wandb, wandb),
        ("mlflow-files", write_mlflow, mlflow),
        ("mlflow-sqlite", write_mlflow, mlflow),
    )
    for name, write, peer in stores:
        with tempfile.TemporaryDirectory(name) as folder:
            call(peers, write, Path(folder))
            rounds = [
                [float(call(*one, Path(folder))) for one in ((sys.executable, ours), (peers, peer))] for _ in "123"
            ]
        own, theirs = map(statistics.median, zip(*rounds, strict=True))
        print(f"| {name} | {own:.2f} s | {theirs:.2f} s | {theirs / own:.1f}× |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        compare(sys.argv[1])
    elif reader := globals()[sys.argv[1]](Path(sys.argv[2])):
        reader()  # So that imports and other set-up are left out, on both sides.
        start = time.process_time()
        if (count := reader()) != len(TAGS) * STEPS:
            raise SystemExit(f"read {count} points")
        print(time.process_time() - start)
