"""However the folders are named and nested, every point and every checkpoint ends up in exactly one run."""

import os
import random

import pytest

import trainreport
from support.events import START, curve, write_events
from trainreport.api import read_runs
from trainreport.config import load_config

NAMES = [
    "train", "val", "test", "train2", "a_train", "a_val", "logs", "runs", "checkpoints", "out", "a", "b", "seed1",
    "version_0", "version_1", "rank0", "rank1", "wandb", "run-1-x", "files", "2024-01-01", "10-00-00", "1700000000.1",
]  # fmt: skip
POINTS = 6


@pytest.mark.parametrize("seed", range(60))
def test_nothing_is_lost_or_doubled(tmp_path, seed):
    chance = random.Random(seed)
    names, logs, checkpoints = chance.sample(NAMES, 5), set(), set()
    for number in range(8):
        folder = tmp_path.joinpath(*chance.choices(names, k=chance.randint(0, 3)))
        folder.mkdir(parents=True, exist_ok=True)
        first, scale = chance.choice([0, 1, 4]), chance.choice([1, 2])
        points = {first + at: scale / (at + 1) for at in range(POINTS)}
        if number % 2 == 0:
            records = curve("loss", list(points.values()), list(points), START + chance.choice([0, 100 * number]))
            logs.add(write_events(folder, records, name=f"events.out.tfevents.{number}"))
        elif number % 4 == 1:
            logs.add(log := folder / chance.choice(["a.log", "train.log", "x_rank0.log", "x_rank1.log"]))
            log.write_text("".join(f"Epoch {epoch}: loss {value:.4f}\n" for epoch, value in points.items()))
        else:
            checkpoints.add(file := folder / chance.choice(["a_step_3.pt", "b_step_50.pt", "step_4.pt"]))
            file.touch()
            os.utime(file, (START + 3, START + 3))
    tables = trainreport.read(tmp_path, superseded=True)
    assert tables.runs.run.is_unique
    assert len(tables.scalars) == POINTS * len(logs)
    listed = [tmp_path / path for path in tables.checkpoints.path]
    assert len(listed) == len(set(listed)) and set(listed) <= checkpoints
    notes = " ".join(note for run in read_runs(load_config(None, {"logdir": tmp_path}))[0] for note in run.notes)
    assert set(listed) == checkpoints or "cannot be tied to this run or another" in notes
