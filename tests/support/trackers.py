"""Writes the stores of trackers, byte by byte and with none of the product's code."""

import json
import sqlite3
import struct
import zlib
from contextlib import closing

START = 1_700_000_000


def _varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _items(values, number=1):
    return b"".join(field(number, field(2, key) + field(16, json.dumps(value))) for key, value in values.items())


def history(step, values):
    return field(2, _items({"_step": step, "_timestamp": START + step, **values}))


def summary(values):
    return field(3, _items(values))


def stats(second, values):
    return field(7, field(2, field(1, START + second)) + _items(values, 3))


def console(text):
    return field(13, field(3, text))


def run_record(name="", config=None, group="", notes=""):
    return field(17, field(4, _items(config or {})) + field(6, group) + field(8, name) + field(9, notes))


def metric(name, axis="", keeps=None):
    kept = field(7, field({"min": 1, "max": 2}[keeps], 1)) if keeps else b""
    return field(12, field(2 if "*" in name else 1, name) + field(4, axis) + kept)


def exit_record(code=0):
    return field(18, field(1, code))


def framed(records, first_block=0):
    data = bytearray(b":W&B\xe1\xbe\0")
    for record in records:
        is_first = True
        while is_first or record:
            if (room := (first_block - len(data)) % 32768 or 32768) < 7:
                data += bytes(room)
                continue
            part, record = record[: room - 7], record[room - 7 :]
            kind = (2 if record else 1) if is_first else (3 if record else 4)
            data += struct.pack("<IHB", zlib.crc32(bytes([kind]) + part), len(part), kind) + part
            is_first = False
    return bytes(data)


def write_wandb(root, *records, id="abc12345", time="20240101_100000"):
    folder = root / "wandb" / f"offline-run-{time}-{id}"
    (folder / "files").mkdir(parents=True)
    (folder / f"run-{id}.wandb").write_bytes(framed(records))
    return folder


def losses(values, first=0, tag="loss"):
    return [history(step, {tag: value}) for step, value in enumerate(values, first)]


def write_mlflow_run(root, id, metrics, status=3, stage="active", **files):
    """`metrics` has each tag's values, and `files` any others by their paths."""
    folder = root / "mlruns/1" / (id * 32)
    files["meta.yaml"] = f"run_name: run-{id}\nstatus: {status}\nlifecycle_stage: {stage}\n"
    for tag, values in metrics.items():
        files[f"metrics/{tag}"] = "".join(f"{(START + at) * 1000} {value} {at}\n" for at, value in enumerate(values))
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def add_to_mlflow_database(database, id, metrics, status="FINISHED"):
    """`database` is a path or an open connection."""
    if not isinstance(database, sqlite3.Connection):
        database.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(database)) as connection:
            return add_to_mlflow_database(connection, id, metrics, status)
    database.executescript(
        """
        CREATE TABLE IF NOT EXISTS experiments (experiment_id PRIMARY KEY, name, lifecycle_stage);
        CREATE TABLE IF NOT EXISTS runs
            (run_uuid PRIMARY KEY, name, status, start_time, end_time, lifecycle_stage, experiment_id);
        CREATE TABLE IF NOT EXISTS params (run_uuid, key, value);
        CREATE TABLE IF NOT EXISTS tags (run_uuid, key, value);
        CREATE TABLE IF NOT EXISTS metrics (run_uuid, key, value, timestamp, step, is_nan);
        INSERT OR IGNORE INTO experiments VALUES (1, 'digits', 'active');
        """
    )
    with database:
        run = (id * 32, f"run-{id}", status, START * 1000, None, "active", 1)
        database.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", run)
        for tag, values in metrics.items():
            (done,) = database.execute(
                "SELECT count(*) FROM metrics WHERE run_uuid = ? AND key = ?", (id * 32, tag)
            ).fetchone()
            rows = [
                (id * 32, tag, value if value == value else 0, (START + at) * 1000, at, value != value)
                for at, value in enumerate(values, done)
            ]
            database.executemany("INSERT INTO metrics VALUES (?, ?, ?, ?, ?, ?)", rows)
    return None
