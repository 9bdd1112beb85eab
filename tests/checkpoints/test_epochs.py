"""The step-to-epoch map: each source of evidence, their order of trust, and tags on other scales."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.checkpoints import by_epoch, by_step, epochs_of, run_of
from trainreport.config import Config, load_config
from trainreport.derive.epochs import fill_epochs
from trainreport.derive.epochs.formula import Dataset
from trainreport.errors import InputError
from trainreport.tables.run import Run

SPEC = "cost_function_config {}\ntraining_config { batch_size_per_gpu: 3 num_epochs: 90 checkpoint_interval: 5 }"


def detectnet(epochs, length=276, final=False):
    names = [f"model.step-{epoch * length}.tlt" for epoch in epochs] + ["weights/detector.tlt"] * final
    return dict.fromkeys(names, "") | {"experiment_spec.txt": SPEC}


def lightning_log(length, epochs, every, validate=True):
    trained = np.arange(every - 1, length * epochs, every)
    validated = np.arange(1, epochs + 1) * length - 1 if validate else trained[:0]
    steps = np.sort(np.r_[trained, validated])
    series = [by_step("epoch", steps, steps // length), by_step("train_loss", trained), by_step("val_loss", validated)]
    return [one for one in series if len(one)]


def series_of(run, tag):
    return next(one for one in run.series if one.tag == tag)


@pytest.mark.parametrize(
    ("dataset", "steps"),
    [
        (Dataset(1033, 3, 20), 276),
        (Dataset(14591, 32, 14), 393),
        (Dataset(1033, 3, 20, gpus=8), 35),
        (Dataset(1033, 3, 20, gpus=8, rounds_down=True), 34),
        (Dataset(100, 1, 29), 72),
    ],
)
def test_the_formula(dataset, steps):
    assert dataset.steps_per_epoch == steps


@pytest.mark.parametrize(
    ("epochs", "final"),
    [(range(0, 91, 5), True), (range(0, 41, 5), False), ((0, 5, 10, 12), False), ((10, 50, 55, 90), False),
     (range(0, 91, 10), True)],
)  # fmt: skip
def test_the_spacing_of_names_gives_whole_epochs(tmp_path, epochs, final):
    run = run_of(tmp_path, detectnet(epochs, final=final))
    assert list(epochs_of(run).values()) == [*epochs, *[90] * final]
    assert run.steps_per_epoch == 276


@pytest.mark.parametrize("epochs", [(50,), (0, 50), (20, 50)])
def test_too_few_names_leave_the_epoch_unknown(tmp_path, epochs):
    run = run_of(tmp_path, detectnet(epochs))
    assert {row.basis for row in run.checkpoints if row.step} == {"unknown: set steps_per_epoch"}


def test_the_names_show_how_many_gpus_the_formula_needs(tmp_path):
    files = detectnet((0, 5, 10), length=138) | {"specs/convert.txt": "kitti_config { val_split: 20 }"}
    run = run_of(tmp_path, files, facts={"total_images": 1033})
    assert [(row.epoch, row.conflict) for row in run.checkpoints] == [(0, None), (5, None), (10, None)]
    assert "2 GPUs" in run.checkpoints[1].basis


def test_a_separate_validation_set_takes_no_split(tmp_path):
    files = {
        "spec.txt": SPEC + 'dataset_config { validation_data_source { path: "v" } }',
        "specs/convert.txt": "kitti_config { val_split: 20 }",
    }
    assert run_of(tmp_path, files, facts={"total_images": 1033}).steps_per_epoch == 345


def test_the_users_setting_wins_and_the_disagreement_is_shown(tmp_path):
    row = run_of(tmp_path, detectnet((5, 10, 15)), steps_per_epoch=138).checkpoints[0]
    assert (row.epoch, row.basis) == (10, "the steps_per_epoch setting")
    assert "spacing" in row.conflict and row.conflict.endswith("gives epoch 5")


def test_the_users_dataset_is_completed_from_the_spec(tmp_path):
    assert epochs_of(run_of(tmp_path, detectnet((10,)), dataset_images=1033, val_split="20%")) == {
        "model.step-2760.tlt": 10
    }


def test_mask_rcnn_files_hold_the_last_save_of_their_epoch(tmp_path):
    spec = "num_epochs: 3 train_batch_size: 2 num_steps_per_eval: 20 num_examples_per_epoch: 100"
    files = dict.fromkeys((f"model.epoch-{n}.tlt" for n in range(4)), "")
    assert list(epochs_of(run_of(tmp_path / "a", files | {"spec.txt": spec})).values()) == [0.8, 1.6, 2.8, 3]
    assert set(epochs_of(run_of(tmp_path / "b", files)).values()) == {None}
    growing = {"model.epoch-0.tlt": "", "model.epoch-1.tlt": "", "spec.txt": spec}
    assert list(epochs_of(run_of(tmp_path / "c", growing)).values()) == [0.8, None]


@given(length=st.integers(2, 700), epochs=st.integers(1, 12), every=st.integers(1, 60), validate=st.booleans())
def test_lightnings_epoch_scalar_never_gives_a_wrong_length(length, epochs, every, validate):
    run = Run(name="", framework="lightning", series=lightning_log(length, epochs, every, validate))
    for series in run.series:
        series.split = "val" if series.tag == "val_loss" else None
    fill_epochs(run, Config())
    assert run.steps_per_epoch == length if validate else run.steps_per_epoch in (length, None)
    for series in run.series:
        known = ~np.isnan(series.epoch)
        assert (np.ceil(series.epoch[known]) == series.step[known] // length + 1).all()


def test_lightning_checkpoints_join_the_row_one_step_earlier(tmp_path):
    files = ["epoch=3-step=500.ckpt", "epoch=4-step=550.ckpt"]
    end, middle = run_of(tmp_path, files, framework="lightning", series=lightning_log(125, 6, 50)).checkpoints
    assert (end.epoch, end.readings[0].step, end.nearby) == (4, 499, False)
    assert (middle.epoch, middle.readings[0].step, middle.nearby) == (4.4, 499, True)


def test_a_step_summed_over_two_optimizers_does_not_double_the_epoch(tmp_path):
    run = run_of(tmp_path, ["epoch=3-step=1000.ckpt"], framework="lightning", series=lightning_log(125, 10, 50))
    assert (run.checkpoints[0].epoch, run.checkpoints[0].readings[0].step) == (4, 499)


def test_lightning_names_that_were_saved_by_step_are_not_taken_for_epoch_ends(tmp_path):
    run = run_of(tmp_path, ["epoch=0-step=1000.ckpt", "epoch=1-step=2000.ckpt", "epoch=1-step=3000.ckpt"])
    assert set(epochs_of(run).values()) == {None}


def test_a_lone_name_in_the_first_epoch_needs_a_validation_to_show_that_it_ended(tmp_path):
    assert run_of(tmp_path, ["epoch=0-step=1000.ckpt"]).checkpoints[0].epoch is None
    assert run_of(tmp_path, framework="lightning", series=[by_step("val_loss", [999])]).checkpoints[0].epoch == 1


def test_a_save_early_in_the_first_epoch_is_not_its_end(tmp_path):
    log = lightning_log(1000, 1, 50, validate=False)
    assert run_of(tmp_path, ["epoch=0-step=100.ckpt"], framework="lightning", series=log).checkpoints[0].epoch is None


def test_a_validation_one_step_before_the_end_is_not_lightning_1_5(tmp_path):
    counter, trained, _ = lightning_log(23, 2, 1)
    log = [counter, trained, by_step("val_loss", [10, 21, 33, 44], [0.9, 0.7, 0.504, 0.3])]
    run = run_of(tmp_path, ["epoch=0-step=22.ckpt", "epoch=1-val_loss=0.50.ckpt"], framework="lightning", series=log)
    assert [(row.step, row.epoch) for row in run.checkpoints] == [(22, 22 / 23), (34, 34 / 23)]


def test_a_test_after_training_does_not_spoil_the_map(tmp_path):
    counter, *rest = lightning_log(125, 6, 50)
    counter = by_step("epoch", [*counter.step, 250], [*counter.value, 0])
    run = run_of(tmp_path, framework="lightning", series=[counter, *rest, by_step("test_acc", [250])])
    assert run.steps_per_epoch == 125


def test_tags_on_other_scales_get_no_epoch_from_the_map(tmp_path):
    others = [by_step("val_loss_step", range(700), step_unit="batch"), by_step("lr-Adam", range(6))]
    run = run_of(tmp_path, framework="lightning", series=[*lightning_log(125, 6, 50), *others])
    assert np.isnan(series_of(run, "val_loss_step").epoch).all() and np.isnan(series_of(run, "lr-Adam").epoch).all()
    assert series_of(run, "val_loss").epoch.tolist() == [1, 2, 3, 4, 5, 6]


def test_a_tag_that_stops_early_is_known_by_its_times(tmp_path):
    log = [*lightning_log(125, 6, 50), by_step("warmup", [49, 99])]
    for series in log:
        series.wall_time = 1.7e9 + series.step
    assert series_of(run_of(tmp_path, framework="lightning", series=log), "warmup").epoch.tolist() == [0.4, 0.8]


def test_rounded_epochs_still_give_an_exact_length(tmp_path):
    steps = np.arange(10, 3000, 10)
    log = [by_step("train/epoch", steps, (steps / 866).round(2)), by_step("train/loss", steps)]
    run = run_of(tmp_path, ["checkpoint-1732/model.safetensors"], framework="huggingface", series=log)
    assert (run.steps_per_epoch, run.checkpoints[0].epoch) == (866, 2)


def test_epochs_of_different_lengths_are_followed(tmp_path):
    log = [by_step("loss", [100, 200, 250, 300], epoch=[1, 2, 3, 4])]
    run = run_of(tmp_path, ["iter_250.pth", "iter_400.pth"], series=log)
    assert (run.steps_per_epoch, epochs_of(run)) == (None, {"iter_250.pth": 3, "iter_400.pth": None})


@pytest.mark.parametrize("first", [0, 1])
def test_scalars_written_once_an_epoch_are_not_divided_by_its_length(tmp_path, first):
    log = [by_epoch("loss", range(8)), by_step("Accuracy/train", range(first, first + 8))]
    run = run_of(tmp_path, series=log, facts={"steps_per_epoch": 391})
    assert series_of(run, "Accuracy/train").epoch.tolist() == list(range(1, 9))


@pytest.mark.parametrize(
    "setting",
    [{"steps_per_epoch": 0}, {"steps_per_epoch": "inf"}, {"val_split": 100}, {"val_split": "a fifth"}, {"gpus": -1},
     {"checkpoint_pattern": "net.bin"}, {"checkpoint_pattern": "{epoch}_{loss}.pt"}],
)  # fmt: skip
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        load_config(None, setting)
