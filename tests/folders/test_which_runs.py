"""Which files are one run, and whose checkpoints are whose."""

import pytest

from support.events import curve, write_events
from support.logs import LOSS, TRACEBACK, VAL_LOSS, as_console, as_csv, rows, write_as_events


def runs_of_files(tables):
    return dict(zip(tables.files.source, tables.files.run.fillna("-"), strict=True))


def test_a_slurm_output_joins_the_run_whose_values_it_rounds(tables_of, tmp_path):
    for name, shift in (("a", 0), ("b", 0.3)):
        write_as_events(tmp_path / "runs" / name, rows(shift))
    rounded = [as_console([{name: round(v, 3) for name, v in row.items()} for row in rows(by)]) for by in (0, 0.3)]
    tables = tables_of({"slurm-1.out": rounded[1] + TRACEBACK, "slurm-2.out": rounded[0]})
    assert tables.runs[["run", "status"]].values.tolist() == [["runs/a", "unknown"], ["runs/b", "crashed"]]


def test_one_output_may_cover_several_runs(tables_of, tmp_path):
    for name, shift in (("a", 0), ("b", 0.3)):
        write_as_events(tmp_path / "runs" / name, rows(shift))
    tables = tables_of({"slurm-1.out": as_console(rows() + rows(0.3))})
    assert tables.runs.run.tolist() == ["runs/a", "runs/b"]


def test_a_job_that_died_at_once_joins_the_run_whose_folder_it_prints(tables_of, tmp_path):
    for name, shift in (("small", 0), ("large", 0.3)):
        write_as_events(tmp_path / "runs" / name, rows(shift))
    tables = tables_of({"slurm-1.out": "Logging to /scratch/project/runs/large\n" + TRACEBACK})
    assert dict(tables.runs[["run", "status"]].values) == {"runs/large": "crashed", "runs/small": "unknown"}


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({"logs/out.log": as_console(rows()), "results/history.csv": as_csv(rows())}, id="history"),
        pytest.param({"job1.log": as_console(rows()[:3]), "job2.log": as_console(rows()[3:])}, id="resumed"),
        pytest.param({"train.log": as_console(rows()), "eval/eval.log": "test accuracy: 0.91\n"}, id="evaluation"),
    ],
)
def test_files_of_one_training(tables_of, files):
    tables = tables_of(files)
    assert len(tables.runs) == 1 and tables.scalars.query("tag == 'loss'").value.tolist() == LOSS


def test_trainings_told_apart_by_a_name_on_each_line(tables_of):
    models = {"resnet": rows(), "vgg": rows(0.3)}
    log = "".join(f"[{name}] " + as_console([own[at]]) for at in range(6) for name, own in models.items())
    tables = tables_of({"train.log": log})
    assert tables.runs.best.tolist() == pytest.approx([min(VAL_LOSS), min(VAL_LOSS) + 0.3])
    assert tables.hparams.query("name == 'training'").value.tolist() == list(models)


def test_trainings_whose_lines_have_an_epoch_but_no_step(tables_of):
    training = "".join(f"{{'loss': {v}, 'learning_rate': 0.001, 'epoch': {at / 2}}}\n" for at, v in enumerate(LOSS, 1))
    closing = "{'train_runtime': 95.3, 'train_loss': 0.9, 'epoch': 3.0}\n"
    tables = tables_of({"folds.log": training + closing + training.replace("1.9312", "1.8") + closing})
    assert tables.runs.status.tolist() == ["finished", "finished"]


def test_a_launch_that_died_before_its_first_reward_rewrites_no_earlier_training(tables_of, tmp_path):
    for launch, points in enumerate([30, 1, 30]):
        start = 1_600_000_000 + 10_000 * launch
        tags = ["fps", "reward"] if points > 1 else ["fps"]
        curves = (curve(tag, [launch + at for at in range(points)], start=start, pace=60) for tag in tags)
        write_events(tmp_path, *curves, name=f"events.out.tfevents.{start}.host")
    assert tables_of().scalars.groupby(["run", "tag"]).size().tolist() == [30] * 4


def test_a_checkpoint_goes_to_the_run_that_it_is_named_after_or_to_none(tables_of):
    logs = {"wide.log": as_console(rows()), "deep.log": as_console(rows(0.3))}
    tables = tables_of(logs | dict.fromkeys(["models/wide_best.pt", "models/best.pt"], "weights"))
    assert runs_of_files(tables) == {
        "deep.log": "deep",
        "models/best.pt": "-",
        "models/wide_best.pt": "wide",
        "wide.log": "wide",
    }


def test_hydra_s_settings_appear_once(tables_of):
    settings = {".hydra/config.yaml": "optim:\n  lr: 0.01\nseed: 1\n", ".hydra/overrides.yaml": "- optim.lr=0.01\n"}
    hparams = tables_of({"train.log": as_console(rows()), "hparams.yaml": "lr: 0.01\n"} | settings).hparams
    assert hparams[["name", "value"]].values.tolist() == [["optim.lr", "0.01"], ["seed", "1"]]
