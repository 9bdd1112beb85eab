"""A run's main metric, ending and checkpoint, from the files around its curves."""

import pytest

from support.logs import LOSS, TRACEBACK, VAL_LOSS, as_console, as_csv, rows

RISING = [0.41, 0.62, 0.74, 0.8, 0.82, 0.81]
NAN = float("nan")
SCORED = as_csv(rows(loss=LOSS, val_loss=VAL_LOSS, val_acc=RISING))
LOG = as_console(rows())


def saved(*names):
    return dict.fromkeys(names, "weights")


@pytest.mark.parametrize(
    "evidence",
    [
        pytest.param({"config.yaml": "checkpoint:\n  monitor: val_loss\n"}, id="a setting"),
        pytest.param(saved("checkpoints/epoch=3-val_loss=0.70.ckpt"), id="a name"),
    ],
)
def test_the_trainer_s_own_choice_comes_first_and_ours_is_named(tables_of, evidence):
    (run,) = tables_of({"history.csv": SCORED} | evidence).runs.itertuples()
    assert run.tag == "val_loss" and "it would be val_acc" in run.main_basis


def test_the_user_outranks_the_trainer(tables_of):
    tables = tables_of({"history.csv": SCORED, "config.yaml": "monitor: val_loss\n"}, main_metric="val_acc")
    assert tables.runs.tag.tolist() == ["val_acc"]


@pytest.mark.parametrize(
    ("columns", "tag", "direction"),
    [
        pytest.param({"val/loss1/top-1": RISING}, "val/loss1/top-1", "higher", id="last part"),
        pytest.param({"val_psds": RISING}, "val_psds", "higher", id="unfamiliar score"),
        pytest.param({"val_acc": RISING, "val_aux_acc": RISING[::-1]}, "val_acc", "higher", id="auxiliary head"),
        pytest.param({"val_time": RISING, "val_batch_size": [8] * 6}, "loss", "lower", id="timing and constant"),
    ],
)
def test_main_metric_by_name_and_behaviour(tables_of, columns, tag, direction):
    runs = tables_of({"history.csv": as_csv(rows(loss=LOSS, **columns))}).runs
    assert runs[["tag", "direction"]].values.tolist() == [[tag, direction]]


def test_a_closing_test_outranks_the_training_loss_and_ends_the_run(tables_of):
    runs = tables_of({"train.log": as_console(rows(loss=LOSS)) + "Test accuracy: 0.91\n"}).runs
    assert runs[["best", "split", "status"]].values.tolist() == [[0.91, "test", "finished"]]


def test_a_gan_has_no_best_loss(tables_of):
    tables = tables_of({"train.log": as_console(rows(loss_G=LOSS, loss_D=RISING))} | saved("G_3.pth", "G_6.pth"))
    assert tables.runs.best.isna().all() and tables.checkpoints.query("best").path.tolist() == ["G_6.pth"]


@pytest.mark.parametrize(
    ("files", "status"),
    [
        pytest.param({"train.log": LOG}, "unknown", id="no sign"),
        pytest.param({"train.log": LOG} | saved("final_model.pt"), "finished", id="final model"),
        pytest.param({"train.log": LOG, "config.yaml": "patience: 2\nepochs: 50\n"}, "finished", id="patience"),
        pytest.param({"train.log": LOG, "config.yaml": "patience: 5\nepochs: 50\n"}, "unknown", id="patience left"),
        pytest.param({"train.log": LOG + "RuntimeError: CUDA error: launch failure\n"}, "crashed", id="bare error"),
        pytest.param({"train.log": LOG + TRACEBACK + as_console(rows(first=7)[:1])}, "crashed", id="buffered line"),
        pytest.param({"train.log": LOG + TRACEBACK + as_console(rows(first=7))}, "unknown", id="survived"),
    ],
)
def test_ending(tables_of, files, status):
    assert tables_of(files).runs.status.tolist() == [status]


@pytest.mark.parametrize(
    "name", ["best_model.zip", "best.keras", "best.torch", "model_6.pt", "adapter/adapter_model.safetensors"]
)
def test_kinds_of_checkpoint(tables_of, name):
    (path,) = tables_of({"train.log": LOG} | saved(name)).checkpoints.query("best").path
    assert name.startswith(path)


def test_with_nothing_held_out_the_latest_is_the_one_to_use(tables_of):
    log = as_console(rows(loss=[*LOSS[:5], LOSS[4] + 0.01]))
    checkpoints = tables_of({"train.log": log} | saved("epoch_5.pt", "epoch_6.pt")).checkpoints
    assert checkpoints.query("best").path.tolist() == ["epoch_6.pt"]


def test_no_checkpoint_from_after_the_loss_went_nan(tables_of):
    log = as_console(rows(loss=[*LOSS[:4], NAN, NAN]))
    checkpoints = tables_of({"train.log": log} | saved("epoch_3.pt", "epoch_6.pt", "last.pt")).checkpoints
    assert checkpoints.query("best").path.tolist() == ["epoch_3.pt"]


@pytest.mark.parametrize(("marks", "best"), [((100, 200), "step-200"), ((100,), "step-100")])
def test_a_distributed_checkpoint_is_whole_once_it_has_its_metadata(tables_of, marks, best):
    files = saved("step-100/__0_0.distcp", "step-200/__0_0.distcp", *(f"step-{step}/.metadata" for step in marks))
    log = "".join(f"step {40 * at} loss {loss}\n" for at, loss in enumerate(LOSS))
    assert tables_of({"train.log": log} | files).checkpoints.query("best").path.tolist() == [best]
