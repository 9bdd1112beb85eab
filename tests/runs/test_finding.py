"""What counts as a run, and what it is called."""

import os

import pytest

import trainreport
from support.events import START, curve, hparams, scalar, write_events
from trainreport.api import read_runs
from trainreport.config import load_config

LOSS = [3.0, 2.0, 1.5, 1.25]


def make(root, *folders, tag="loss"):
    for folder in folders:
        write_events(root / folder, curve(tag, LOSS))


def names(*args, **settings):
    return trainreport.read(*args, **settings).runs.run.tolist()


def series(root):
    rows = trainreport.read(root).scalars.fillna({"split": "", "variant": ""})
    return sorted(set(zip(rows.run, rows.tag, rows.split, rows.variant, strict=True)))


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["a/b/c/d", "a/.hidden", "e10", "e9"], ["a/.hidden", "a/b/c/d", "e9", "e10"]),
        (["x/train", "x/validation", "y/train"], ["x", "y"]),
        (["x", "x/eval", "x/eval_big", "x/child"], ["x", "x/child"]),
        (["x/events", "y/logs/train", "y/logs/val", "z/tb_logs"], ["x", "y", "z"]),
        (["train", "train2"], ["train", "train2"]),
        (["d/train", "d/train2", "d/val"], ["d/train", "d/train2", "d/val"]),
        (["train", "baseline"], ["baseline", "train"]),
        (["train_big", "train_small"], ["train_big", "train_small"]),
        (["p/test", "p/final"], ["p/final", "p/test"]),
        (["loss/run1", "loss/run2"], ["loss/run1", "loss/run2"]),
        (["logs/a", "logs/b"], ["logs/a", "logs/b"]),
        (["l/version_0", "l/version_1"], ["l/version_0", "l/version_1"]),
        (["f/train", "f/train_inner", "f/valid", "f/valid1"], ["f"]),
        (["a/rank0", "a/rank1", "b/tb/rank_0", "b/tb/rank_1"], ["a", "b"]),
        (["lora/rank4", "lora/rank8"], ["lora/rank4", "lora/rank8"]),
        (["a_train", "a_val", "train/b", "val/b", "val_c", "train_c"], ["a", "b", "c"]),
        (["a", "b", "eval_big", "test"], ["a", "b", "eval_big", "test"]),
    ],
)
def test_folders(tmp_path, folders, expected):
    make(tmp_path, *folders)
    assert names(tmp_path) == expected


def test_split_folders_set_the_split(tmp_path):
    make(tmp_path, "x/train", "x/validation", "x/test", "y", "y/eval")
    assert [(run, split) for run, _, split, _ in series(tmp_path)] == [
        ("x", "test"), ("x", "train"), ("x", "val"), ("y", "train"), ("y", "val"),
    ]  # fmt: skip


def test_children_of_add_scalars_and_add_hparams(tmp_path):
    write_events(tmp_path / "x")
    make(tmp_path, "x/Loss_mse_train", "x/Loss_mse_val", "x/Loss/mse/ema", tag="Loss/mse")
    write_events(tmp_path / "x/1700000000.123", hparams(lr=0.1), scalar("hparam/acc", 0, 0.9))
    assert series(tmp_path) == [
        ("x", "Loss/mse", "train", ""),
        ("x", "Loss/mse", "train", "ema"),
        ("x", "Loss/mse", "val", ""),
        ("x", "hparam/acc", "", ""),
    ]
    assert trainreport.read(tmp_path).hparams.run.tolist() == ["x"]


@pytest.mark.parametrize(
    ("tag", "keys", "main"),
    [
        ("metrics", ["val_acc", "val_loss"], ("acc", "higher")),
        ("loss", ["train_loss", "val_loss"], ("loss", "lower")),
        ("Validation vs. Training Loss", ["Training", "Validation"], ("Loss", "lower")),
        ("(error) (%)", ["train", "val"], ("(error) (%)", "lower")),
    ],
)
def test_a_key_of_add_scalars_says_what_was_measured(tmp_path, tag, keys, main):
    write_events(tmp_path / "x")
    make(tmp_path, *(f"x/{tag}_{key}" for key in keys), tag=tag)
    (run,), _ = read_runs(load_config(None, {"logdir": str(tmp_path)}))
    assert (run.main.split, run.main.metric, run.main.direction) == ("val", *main)
    assert len({series.key for series in run.series}) == 2


def test_a_launch_whose_table_belongs_to_a_launch_within_it(tmp_path):
    make(tmp_path, "version_0/version_0", "version_0/version_1")
    (tmp_path / "version_0/m.csv").write_text("step,loss\n" + "".join(f"{n},{x}\n" for n, x in enumerate(LOSS)))
    (tmp_path / "version_1").mkdir()
    (tmp_path / "version_1/m.csv").write_text("step,loss\n0,9\n1,8\n2,7\n")
    assert names(tmp_path) == ["version_0/version_0", "version_0/version_1", "version_1"]


def test_an_event_file_from_a_host_with_a_dotted_name_is_no_cntk_model(tmp_path):
    write_events(tmp_path / "checkpoints", curve("loss", LOSS), name="events.out.tfevents.1600000000.10.0.0.1")
    assert trainreport.read(tmp_path).checkpoints.empty


def test_a_logdir_that_is_a_run_or_a_file_takes_the_folder_name(tmp_path):
    make(tmp_path, "exp")
    assert names(tmp_path / "exp") == names(next((tmp_path / "exp").iterdir())) == ["exp"]


def test_several_logdirs_and_a_spec(tmp_path):
    make(tmp_path, "one/a", "two/a", "three/b")
    assert names([tmp_path / "one", tmp_path / "three"]) == ["a", "b"]
    assert names([tmp_path / "one", tmp_path / "two"]) == ["one/a", "two/a"]
    assert names(logdir_spec=f"old:{tmp_path}/one, new:{tmp_path}/two/a,") == ["new", "old/a"]


def test_links_are_followed_once_and_loops_end(tmp_path):
    make(tmp_path, "logs_here/run7", "elsewhere/far")
    root = tmp_path / "logs_here"
    for link, target in {
        "latest": "run7",
        "run7/loop": "..",
        "far": "../elsewhere/far",
        "up": "..",
        "gone": "nil",
    }.items():
        (root / link).symlink_to(target)
    assert names(root) == ["far", "run7"]


def test_a_folder_too_deep_is_refused_and_the_rest_is_read(tmp_path):
    make(tmp_path, "a", "d/" * 70)
    tables = trainreport.read(tmp_path)
    assert tables.runs.run.tolist() == ["a"]
    assert "64 folders deep" in tables.problems.message.item()


def test_a_name_that_is_not_utf8_and_a_pipe(tmp_path):
    make(tmp_path, os.fsdecode(b"caf\xe9"))
    os.mkfifo(tmp_path / "train.log")
    assert names(tmp_path) == ["caf\\xe9"]


def test_missing_and_empty_logdirs_say_what_was_looked_for(tmp_path):
    with pytest.raises(trainreport.InputError, match="does not exist"):
        trainreport.read(tmp_path / "nowhere")
    with pytest.raises(trainreport.InputError, match="tfevents"):
        trainreport.read(tmp_path)


def launch(folder, first, last, at, lr=0.1):
    steps = range(first, last, 10)
    write_events(folder, hparams(lr=lr), curve("loss", [1 / (step + 1) for step in steps], steps, START + at))


def test_a_training_resumed_into_a_new_folder_is_one_run(tmp_path):
    launch(tmp_path / "p/lightning_logs/version_0", 0, 500, at=0)
    launch(tmp_path / "p/lightning_logs/version_1", 400, 900, at=1000)
    scalars = trainreport.read(tmp_path).scalars
    assert (set(scalars.run), scalars.step.tolist()) == ({"p"}, list(range(0, 900, 10)))


@pytest.mark.parametrize("second", [{"first": 0}, {"first": 400, "lr": 0.5}, {"first": 2000}, {"first": 400, "at": 5}])
def test_a_launch_that_does_not_continue_stays_apart(tmp_path, second):
    launch(tmp_path / "version_0", 0, 500, at=0)
    launch(tmp_path / "version_1", **{"last": 3000, "at": 1000} | second)
    assert names(tmp_path) == ["version_0", "version_1"]


def test_hydra_launches_are_joined_across_days(tmp_path):
    launch(tmp_path / "p/2024-01-01/23-00-00/tensorboard/version_0", 0, 500, at=0)
    launch(tmp_path / "p/2024-01-02/09-00-00/tensorboard/version_0", 400, 900, at=1000)
    for folder in (tmp_path / "p").glob("*/*"):
        (folder / "last.ckpt").touch()
    assert names(tmp_path) == ["p"]


def test_split_words_in_runs_of_different_times_are_only_names(tmp_path):
    launch(tmp_path / "big_train", 0, 50, at=0)
    launch(tmp_path / "big_test", 0, 50, at=1000)
    assert names(tmp_path) == ["big_test", "big_train"]


def test_a_link_to_an_event_file_is_no_second_run(tmp_path):
    events = write_events(tmp_path / "runs/a", curve("loss", LOSS))
    (link := tmp_path / "wandb/run-1-x/files" / events.name).parent.mkdir(parents=True)
    link.symlink_to(events)
    assert names(tmp_path) == ["runs/a"]


def test_checkpoints_in_a_parallel_tree_find_their_run(tmp_path):
    make(tmp_path, "logs/a", "logs/b")
    (tmp_path / "checkpoints/b").mkdir(parents=True)
    (tmp_path / "checkpoints/b/step_2.pt").touch()
    assert trainreport.read(tmp_path).checkpoints.run.tolist() == ["logs/b"]
