"""One small training, written in the forms that trainers write."""

import json

from support.checkpoints import write_files
from support.events import curve, write_events

LOSS = [1.9312, 1.2045, 0.8171, 0.6093, 0.4862, 0.4127]
VAL_LOSS = [1.7034, 1.1518, 0.8426, 0.7013, 0.7219, 0.7482]
TRACEBACK = 'Traceback (most recent call last):\n  File "train.py", line 9, in <module>\nKeyError: 3\n'


def rows(shift=0.0, first=1, **columns):
    columns = columns or {"loss": LOSS, "val_loss": VAL_LOSS}
    points = (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))
    return [
        {"epoch": epoch} | {name: round(value + shift, 4) for name, value in point.items()}
        for epoch, point in enumerate(points, first)
    ]


def as_console(records):
    return "".join(", ".join(f"{name}: {value}" for name, value in row.items()) + "\n" for row in records)


def as_csv(records):
    return "".join(",".join(map(str, row)) + "\n" for row in [records[0], *(row.values() for row in records)])


def as_json_lines(records):
    return "".join(json.dumps(row) + "\n" for row in records)


def write_as_events(folder, records, **options):
    epochs = [row["epoch"] for row in records]
    tags = [name for name in records[0] if name != "epoch"]
    write_events(folder, *(curve(tag, [row[tag] for row in records], epochs, **options) for tag in tags))


WRITERS = {
    "console": lambda folder, records: write_files(folder, {"train.log": as_console(records)}),
    "csv": lambda folder, records: write_files(folder, {"history.csv": as_csv(records)}),
    "json lines": lambda folder, records: write_files(folder, {"metrics.jsonl": as_json_lines(records)}),
    "events": write_as_events,
}
