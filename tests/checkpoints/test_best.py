"""Joining checkpoints to their metrics and log lines, choosing the best, and showing them on the page."""

import pytest

from support.checkpoints import by_epoch, by_step, epochs_of, row_of, run_of
from trainreport.config import Config
from trainreport.derive.checkpoints import unsaved_best
from trainreport.pages.run.checkpoints import section
from trainreport.pages.section import Context
from trainreport.tables.checkpoints import Save

LOSSES = [0.9, 0.7, 0.5, 0.3, 0.4, 0.6]


def tao(*epochs):
    return [f"model.epoch-{epoch}.hdf5" for epoch in epochs]


@pytest.mark.parametrize(
    ("framework", "name", "first", "logged_as"),
    [
        ("keras", "weights.03-0.42.keras", 1, 3),  # The console.
        ("keras", "weights.03-0.42.keras", 0, 2),  # CSVLogger.
        ("ultralytics", "epoch3.pt", 1, 4),
        ("yolov5", "epoch3.pt", 0, 3),
        ("mmengine", "epoch_3.pth", 1, 3),
        ("timm", "checkpoint-3.pth.tar", 0, 3),
        ("torchvision", "model_3.pth", 0, 3),
        ("detr", "checkpoint0003.pth", 0, 3),
        ("fairseq", "checkpoint3.pt", 1, 3),
    ],
)
def test_a_checkpoint_joins_the_row_of_its_epoch(tmp_path, framework, name, first, logged_as):
    (row,) = run_of(
        tmp_path, [name], framework=framework, series=[by_epoch("val_loss", LOSSES, first=first)]
    ).checkpoints
    assert (row.mark, row.value, row.nearby) == (logged_as, LOSSES[logged_as - first], False)


def test_detectron2_joins_the_iteration_before_its_count_and_the_closing_evaluation(tmp_path):
    log = [by_step("val AP", [4999, 10000], [20, 30])]
    run = run_of(tmp_path, ["model_0004999.pth", "model_0009999.pth"], framework="detectron2", series=log)
    assert [(row.step, row.value, row.nearby) for row in run.checkpoints] == [(5000, 20, False), (10000, 30, False)]


def test_the_best_is_marked_and_nothing_is_said_when_it_was_saved(tmp_path):
    run = run_of(tmp_path, tao(2, 4, 6), series=[by_epoch("val_loss", LOSSES)])
    assert (run.best_checkpoint.epoch, unsaved_best(run)) == (4, None)


def test_an_unsaved_best_epoch_is_reported(tmp_path):
    run = run_of(tmp_path, tao(3, 6), series=[by_epoch("val_loss", LOSSES)])
    assert run.best_checkpoint.epoch == 3
    assert "0.3 at epoch 4, was not saved" in unsaved_best(run)


def test_an_equal_value_at_a_checkpoint_is_as_good_as_the_best(tmp_path):
    assert unsaved_best(run_of(tmp_path, tao(5), series=[by_epoch("val_loss", [0.3] * 3, epochs=[2, 4, 6])])) is None


def test_values_are_borrowed_from_nearby_but_not_by_the_untrained_model(tmp_path):
    run = run_of(tmp_path, tao(0, 5, 10, 40), series=[by_epoch("val_loss", [0.1, 0.5, 0.4], epochs=[1, 11, 21])])
    assert [(row.value, row.nearby) for row in run.checkpoints] == [
        (None, False),
        (0.1, True),
        (0.5, True),
        (None, False),
    ]
    assert run.checkpoints[1].mark == 5


def test_a_diverged_checkpoint_is_never_the_best(tmp_path):
    run = run_of(tmp_path, tao(1, 2), series=[by_epoch("val_loss", [0.5, float("nan")])])
    assert run.best_checkpoint.epoch == 1


def test_a_checkpoint_that_the_log_names_but_is_gone_is_missing_and_not_best(tmp_path):
    saves = [Save(rf"C:\out\net_{n:02}-0.5.h5", "train.log", n, epoch=n, stated=True) for n in (2, 4, 6)]
    run = run_of(tmp_path, ["w/net_02-0.5.h5", "w/net_06-0.5.h5"], series=[by_epoch("val_loss", LOSSES)], saves=saves)
    assert [(row.path, row.missing, row.best) for row in run.checkpoints] == [
        ("w/net_02-0.5.h5", False, False),
        ("w/net_04-0.5.h5", True, False),
        ("w/net_06-0.5.h5", False, True),
    ]
    assert "saved as w/net_04-0.5.h5, but that file is gone" in unsaved_best(run)


def test_other_things_that_a_script_saves_are_not_missing_checkpoints(tmp_path):
    names = ["out/checkpoint-5/pytorch_model.bin", "plots/epoch_3.png", "results/fold_1", "out/"]
    run = run_of(tmp_path, ["checkpoint-5/pytorch_model.bin"], saves=[Save(name, "train.log") for name in names])
    assert [row.path for row in run.checkpoints] == ["checkpoint-5"]


def test_a_line_that_gives_only_a_step_is_named_like_the_others(tmp_path):
    saves = [Save("", "train.log", step=step, stated=True) for step in (0, 235, 470)]
    run = run_of(tmp_path, tao(0, 10), saves=saves, facts={"steps_per_epoch": 47})
    assert [(row.path, row.missing) for row in run.checkpoints] == list(
        zip(tao(0, 5, 10), (False, True, False), strict=True)
    )


def test_a_line_that_states_the_epoch_outranks_the_name(tmp_path):
    saves = [Save("net_epoch_9.h5", "train.log", 12, epoch=10, stated=True)]
    (row,) = run_of(tmp_path, ["net_epoch_9.h5"], saves=saves).checkpoints
    assert (row.epoch, row.basis) == (10, "train.log, line 12")
    assert row.conflict.endswith("gives epoch 9")


def test_a_file_that_is_written_over_stands_at_its_last_save(tmp_path):
    saves = [Save("out/best.pt", "train.log", line, epoch=line) for line in (1, 2, 4)]
    run = run_of(tmp_path, ["best.pt"], series=[by_epoch("val_loss", LOSSES)], saves=saves)
    assert epochs_of(run) == {"best.pt": 4} and run.best_checkpoint.value == 0.3


def test_the_trainings_own_best_is_preferred_to_a_known_worse_one(tmp_path):
    run = run_of(tmp_path, ["best.ckpt", *tao(6)], series=[by_epoch("val_loss", LOSSES)])
    assert row_of(run, "best.ckpt").best and unsaved_best(run) is None


def test_the_section_shows_names_as_text_with_paths_to_copy(tmp_path):
    files = ['<b>"x"_epoch_003.tlt', "y_epoch_005.tlt"]
    run = run_of(tmp_path, files, series=[by_epoch("val_loss", [0.9, 0.3, 0.4], epochs=[2, 4, 5])])
    html = section(run, Context(Config())).html
    assert "<b>" not in html and 'data-copy="logs/y_epoch_005.tlt"' in html
    assert "was not saved" in html and "≈&nbsp;0.9" in html and "at epoch 2" in html


def test_a_run_without_checkpoints_has_no_section(tmp_path):
    assert section(run_of(tmp_path, series=[by_epoch("loss", LOSSES)]), Context(Config())) is None
