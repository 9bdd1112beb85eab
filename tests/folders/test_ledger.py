"""Every file is read, passed over with a reason, or failed."""

import gzip
import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import trainreport
from support.checkpoints import write_files
from support.events import curve, record
from support.logs import LOSS, as_console, as_csv, rows

LOG = as_console(rows())
FILES = {
    "{}.log": LOG,
    "history{}.csv": as_csv(rows(shift=0.5)),
    "events.out.tfevents.{}.host": curve("loss", LOSS),
    "events.out.tfevents.{}.damaged": record(b"")[:-1] + b"\xff" * 40,
    "model_{}.pt": "weights",
    "checkpoint-{}/model.safetensors": "weights",
    "checkpoint-{}/optimizer.pt": "state",
    "{}.jpg": "picture",
    "{}.txt": "0 0.5 0.5 0.1 0.2\n",
    "notes{}.md": "# Ideas\n",
    "empty{}.out": "",
    "broken{}.log.gz": b"\x1f\x8b not gzip",
    "config{}.yaml": "lr: 0.1\n",
    "slurm-{}.err": 'Traceback (most recent call last):\n  File "train.py", line 1\nValueError: no\n',
}


def outcomes(tables):
    return dict(zip(tables.files.source, tables.files.outcome, strict=True))


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "a", "b", "a/train", "a/checkpoints", "logs/é 1", "a/.git"]),
            st.sampled_from(list(FILES)),
            st.sampled_from([1, 1, 2, 12, 52]),
        ),
        max_size=6,
    )
)
def test_the_ledger_adds_up_to_the_files_on_disk(crowds):
    files = {"first/train.log": LOG}
    for folder, name, count in crowds:
        count = min(count, 12) if name.endswith((".log", ".csv", ".err")) else count  # Each would be a run.
        files |= {os.path.join(folder, name.format(at)): FILES[name] for at in range(count)}
    with tempfile.TemporaryDirectory() as root:
        ledger = trainreport.read(write_files(Path(root), files)).files
    skipped = tuple(ledger.source[ledger["count"] == 0])
    assert set(skipped) <= {"a/.git/"}
    assert ledger["count"].sum() == sum(not path.startswith(skipped) for path in files)
    assert ledger.source[ledger["count"] == 1].isin(files).all()
    assert ledger.source[ledger["count"] == 1].is_unique
    assert (ledger.reason != "").all() and (ledger.run.notna() == (ledger.outcome == "read")).all()


@pytest.mark.parametrize("count", [50, 51])
@pytest.mark.parametrize("ending", ["txt", "csv.gz"])
def test_a_crowd_of_logs_is_read_whatever_its_size(tables_of, count, ending):
    def log(at):
        rewards = [(episode, at + episode**2 / 8) for episode in range(1, 9)]
        if ending == "txt":
            return "".join(f"Episode {episode} reward: {reward}\n" for episode, reward in rewards)
        return gzip.compress(as_csv([{"episode": episode, "reward": reward} for episode, reward in rewards]).encode())

    assert len(tables_of({f"agent{at}.{ending}": log(at) for at in range(count)}).runs) == count


def test_a_crowd_of_labels_is_one_row(tables_of):
    tables = tables_of({"run/train.log": LOG} | {f"labels/{at}.txt": FILES["{}.txt"] for at in range(60)})
    assert tables.files[["source", "count", "outcome"]].values.tolist() == [
        ["labels/*.txt", 60, "passed_over"],
        ["run/train.log", 1, "read"],
    ]


def test_files_that_hold_no_data_are_no_problem(tables_of):
    beside = {
        "slurm-7.err": "  0%|          | 0/10 [00:00<?, ?it/s]\r100%|██████████| 10/10 [00:01<00:00,  9.1it/s]\n",
        "wandb/debug.log": "2026-01-05 10:00:00,123 INFO    MainThread:41 [wandb_setup.py:_flush():76] Loading\n",
        "train.slurm": "#!/bin/bash\n#SBATCH --time=01:00:00\npython train.py --epochs 6\n",
        "env.log": "PATH=/usr/bin\nCUDA_VERSION=12.1\nSHLVL=1\n",
    }
    tables = tables_of({"train.log": LOG} | beside)
    assert (len(tables.runs), len(tables.problems), len(tables.files)) == (1, 0, 5)


@pytest.mark.parametrize("name", ["record.txt", "a7f3", "notes.py", "results.md"])
def test_a_named_file_is_read_after_any_amount_of_source(tmp_path, name):
    source = "def step(self, batch):\n    loss = 0.5 * self.model(batch)\n    return 1.0\n" * 3000
    tables = trainreport.read(write_files(tmp_path, {name: source + LOG}) / name)
    assert set(tables.scalars.tag) == {"loss", "val_loss"}
    assert tables.scalars.query("tag == 'loss'").value.tolist() == LOSS


def test_a_run_folder_that_served_as_an_outdir_is_still_read(tables_of):
    tables = tables_of({"a/train.log": LOG, "a/.trainreport/lock": "", "a/index.html": "", "a/runs/b/train.log": LOG})
    assert {"a/train.log", "a/runs/b/train.log"} == set(tables.files.source[tables.files.outcome == "read"])


def test_a_dangling_link_is_a_problem_unless_it_is_only_a_pointer(tables_of, tmp_path):
    for name in ("other.log", "latest"):
        (tmp_path / name).symlink_to(tmp_path / "unmounted")
    tables = tables_of({"train.log": LOG})
    assert outcomes(tables) == {"latest": "passed_over", "other.log": "failed", "train.log": "read"}
    assert tables.problems.source.tolist() == ["other.log"]


def test_a_folder_that_cannot_be_searched_is_a_problem(tables_of, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: not path.endswith("locked"))  # Root may search anything.
    tables = tables_of({"open/train.log": LOG, "locked/train.log": LOG})
    assert outcomes(tables) == {"locked/": "failed", "open/train.log": "read"}
    assert tables.problems.source.tolist() == ["locked"]


def test_a_table_of_501_runs(tables_of):
    records = [{"run": f"r{run}"} | row for run in range(501) for row in rows(shift=run / 100)[:3]]
    assert len(tables_of({"sweep.csv": as_csv(records)}).runs) == 501


def test_a_log_of_501_folds(tables_of):
    log = "".join(f"Fold {fold + 1}\n" + as_console(rows(shift=fold / 100)[:3]) for fold in range(501))
    assert len(tables_of({"train.log": log}).runs) == 501


def test_numbers_past_the_thousandth_on_a_line_are_read(tables_of):
    wide = [row | {f"norm_{at}": at + row["loss"] for at in range(1100)} for row in rows()]
    tables = tables_of({"train.log": as_console(wide)})
    assert tables.scalars.tag.nunique() == 1102


def test_a_config_on_one_long_line(tables_of):
    tables = tables_of({"train.log": LOG, "config.json": json.dumps({"prompt": "a " * 600_000, "lr": 0.003})})
    assert tables.problems.empty and tables.hparams.query("name == 'lr'").value.tolist() == ["0.003"]


def test_a_settings_file_with_its_ending_in_capitals(tables_of):
    assert tables_of({"train.log": LOG, "config.YAML": "lr: 0.003\n"}).hparams.value.tolist() == ["0.003"]


def test_a_spreadsheet_s_error_in_the_first_column_costs_only_that_cell(tables_of):
    tables = tables_of({"log.csv": "loss,epoch,val_loss\n#DIV/0!,1,0.9\n0.7,2,0.8\n0.6,3,0.7\n0.5,4,0.6\n"})
    assert tables.scalars.tag.value_counts().to_dict() == {"val_loss": 4, "loss": 3}
    assert tables.problems.source.tolist() == ["log.csv"]
