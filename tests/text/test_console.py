"""What a console log gives besides its curves, and the files that give nothing."""

from datetime import datetime

import pytest

import trainreport
from support.text_logs import live_series, read_text, values_of
from trainreport.config import load_config
from trainreport.errors import InputError
from trainreport.parsing.block import Block
from trainreport.tables.scalars import LIVE, REPEATED


def epochs(*numbers):
    return "".join(f"Epoch {number} loss {1 / number + at / 100}\n" for at, number in enumerate(numbers))


@pytest.mark.parametrize(
    ("numbers", "lengths"),
    [((1, 2, 3, 4, 1, 2, 3), [4, 3]), ((1, 2, 1, 2, 3, 4, 5, 6), [8]), ((1, 2, 3, 4, 3, 4, 5), [7])],
    ids=["two trainings", "false start", "resumed"],
)
def test_only_substantial_trainings_become_parts(tmp_path, numbers, lengths):
    logs = read_text(tmp_path, epochs(*numbers))
    assert [len(log.series[0]) for log in logs] == lengths
    assert [log.part for log in logs] == ([1, 2] if len(lengths) == 2 else [0])


def test_repeats_are_kept_but_marked(tmp_path):
    (log,) = read_text(tmp_path, "step 1 loss 0.9\nstep 1 loss 0.9\nstep 2 loss 0.7\nstep 2 loss 0.7\n")
    assert log.series[0].state.tolist() == [LIVE, REPEATED, LIVE, REPEATED]


@pytest.mark.parametrize(
    "stamp", ["2024-03-15 10:20:{:02},500", "03/15/2024 10:20:{:02}.5", "Mar 15 10:20:{:02}.5 2024"]
)
def test_a_full_date_gives_the_wall_time(tmp_path, stamp):
    (log,) = read_text(tmp_path, "".join(f"{stamp.format(step)} step {step} loss 0.{step}\n" for step in (1, 2)))
    assert log.series[0].wall_time.tolist() == [datetime(2024, 3, 15, 10, 20, at, 500_000).timestamp() for at in (1, 2)]


def test_settings_become_hparams_and_facts_but_not_curves(tmp_path):
    dump = "Namespace(epochs=9, lr=0.1, loss_weight=2.0)\nmodel:\n  depth: 4\n  act: relu\nbatch_size: 32\nloss: 1.0\n"
    (log,) = read_text(tmp_path, f"{dump}Seed set to 7\n{epochs(1, 2)}")
    assert {one.name: one.value for one in log.hparams} == {
        "epochs": "9",
        "lr": "0.1",
        "loss_weight": "2",
        "model.depth": "4",
        "model.act": "relu",
        "batch_size": "32",
        "loss": "1",
        "seed": "7",
    }
    assert {fact.name: fact.value for fact in log.facts} == {"total_epochs": 9, "batch_size": 32}
    assert [(series.tag, len(series)) for series in log.series] == [("loss", 2)]


def test_saves_know_how_far_training_had_got(tmp_path):
    (log,) = read_text(
        tmp_path,
        "Checkpoints will be saved to out/\nEpoch 0 step 5/10 loss 0.9\nSaved model to out/a.pt\n"
        "Epoch 1 step 5/10 loss 0.7\nSaving checkpoint at step 20\nSaved plot to out/loss.png\n",
    )
    found = [(save.name, save.line, save.step, save.epoch, save.stated) for save in log.saves]
    assert found == [("out/a.pt", 3, 5, 0.5, False), ("", 5, 20, None, True)]


def test_points_without_a_counter_are_explained(tmp_path):
    (log,) = read_text(tmp_path, "loss 0.9\nloss 0.7\n")
    assert "numbered in order" in log.notes[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.txt", "0 0.51 0.42 0.1 0.2\n1 0.31 0.22 0.1 0.3\n" * 20),
        ("corpus.txt", "The loss of 3 ships was a step too far.\nIt cost 40 pounds in 1805.\n" * 20),
        ("predictions.txt", "".join(f"img_{at}.jpg score: 0.{at}\n" for at in range(1, 30))),
        ("README", epochs(1, 2, 3)),
        ("run", "#!/bin/sh\necho epoch 1 loss 0.9\necho epoch 2 loss 0.7\n"),
        ("weights", bytes(range(256)) * 50),
        ("empty.log", ""),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_other_files_give_nothing(tmp_path, name, content):
    assert read_text(tmp_path, content, name) == []


def test_an_error_file_gives_only_its_ending(tmp_path):
    (log,) = read_text(tmp_path, "slurmstepd: error: *** JOB 1 ON n CANCELLED AT 1 DUE TO TIME LIMIT ***\n", "1.err")
    assert ([ending.cause for ending in log.endings], log.series, log.problems) == (["time limit"], [], [])


def test_a_pattern_reads_its_lines_and_leaves_the_rest(tmp_path):
    content = "T 0 9120 / 10000\nT 1 9301 / 10000\nV 1 9000 / 10000\nstep 1 loss 0.9\nstep 2 loss 0.7\n"
    logs = read_text(tmp_path, content, patterns=r"^T (?P<epoch>\d+) (?P<correct>\d+)")
    assert values_of(logs, "correct") == [9120, 9301]
    assert values_of(logs, "loss") == [0.9, 0.7]
    assert "your patterns" in logs[0].reader


def test_a_pattern_may_span_lines_and_take_names_from_them(tmp_path):
    pattern = r"(?P<split>\w+) (?P<name>\w+):\n(?P<value>\S+)"
    logs = read_text(tmp_path, "valid J:\n0.9\nvalid J:\n0.7\n", "notes.txt", patterns=pattern)
    assert [(one.tag, one.split, one.value.tolist()) for one in live_series(logs)] == [("J", "val", [0.9, 0.7])]


def test_a_group_that_takes_words_is_reported(tmp_path):
    (log,) = read_text(tmp_path, "J=1.5\nJ=oops\n", patterns=r"J=(?P<J>\S+)")
    assert log.problems[0].message == "line 2: the pattern's group 'J' took 'oops', not a number"


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (r"loss (\S+", "is not a regular expression"),
        (r"loss (?<loss>\S+)", "Write a named group as"),
        (r"(?P<step>\d+) (\S+)", "no named group for a metric"),
        (r"(?P<name>\w+) (?P<loss>\S+)", "needs one called value"),
    ],
)
def test_a_wrong_pattern_is_explained(pattern, message):
    with pytest.raises(InputError, match=message):
        load_config(overrides={"patterns": pattern})


@pytest.mark.parametrize("name", ["training_log.md", "output.md", "run1.log.py"])
def test_output_pasted_into_a_document_is_read(tmp_path, name):
    (tmp_path / name).write_text(epochs(1, 2, 3))
    assert trainreport.read(tmp_path).scalars.step.tolist() == [1, 2, 3]


def test_notes_about_a_training_are_not_its_log(tmp_path):
    assert read_text(tmp_path, "# Results\n\n" + epochs(1, 2, 3), "training.md") == []


def test_a_long_text_needs_more_than_a_chance_match(tmp_path):
    prose = "Nothing here is measured.\n" * 300
    chance = "Step 1: return 0.5 to the caller\nStep 2: return 1.5 instead\n"
    assert live_series(read_text(tmp_path, chance, "short.txt"))
    assert read_text(tmp_path, chance + prose, "manual.txt") == []
    assert len(values_of(read_text(tmp_path, epochs(1, 2) + prose, "run1.txt"), "loss")) == 2


def test_an_archive_of_logs_is_not_one_log(tmp_path):
    assert read_text(tmp_path, epochs(1, 2, 3), "backup.tar") == []


def test_a_log_may_open_with_its_script(tmp_path):
    steps = "".join(f"step:{step} loss:{1 / step:.4f}\n" for step in range(1, 13))
    logs = read_text(tmp_path, "import os\nimport torch\n" + steps, "a1b2.txt")
    assert len(values_of(logs, "loss")) == 12


@pytest.mark.parametrize(("name", "split"), [("train.log", "val"), ("test.log", "test")])
def test_a_test_set_is_taken_for_validation_with_a_note(tmp_path, name, split):
    (log,) = read_text(tmp_path, "epoch 1 test acc 0.5\nepoch 2 test acc 0.6\nepoch 3 test acc 0.7\n", name)
    assert [series.split for series in log.series] == [split]
    assert any("its split is val" in note for note in log.notes) == (split == "val")


def test_one_json_line_is_a_log_if_named_like_one(tmp_path):
    line = '{"train_loss": 6.9, "epoch": 0}\n'
    assert values_of(read_text(tmp_path, line, "log.txt"), "train_loss") == [6.9]
    assert read_text(tmp_path, line, "summary.json") == []


@pytest.mark.parametrize(("last", "metric"), [(0.25, "loss"), (0.75, "value")])
def test_names_that_are_only_splits_share_a_metric(tmp_path, last, metric):
    logs = read_text(tmp_path, f"step 1 train 0.5 val 0.6\nstep 2 train {last} val 0.7\n")
    assert [(one.split, one.metric) for one in live_series(logs)] == [("train", metric), ("val", metric)]


def test_an_early_redraw_of_a_validation_bar_gives_way_to_the_printed_score(tmp_path):
    bar = "Epoch:[{}/9](Val):   1%|#  | 17/1651 [00:00<00:30, 54.20it/s, val_loss={}]\nVal loss: {}\n"
    logs = read_text(tmp_path, bar.format(1, 0.31, 0.52) + bar.format(2, 0.11, 0.42) + bar.format(3, 0.21, 0.32))
    assert [series.value.tolist() for series in live_series(logs)] == [[0.52, 0.42, 0.32]]


def test_printed_yaml_loses_its_comments_and_anchors(tmp_path):
    plain = "sizes: [8, 16]  # By layer\nname: run # 2\nlr: 0.1 # Tuned\ndepth: 2\n"
    (log,) = read_text(tmp_path, f"{plain}weights: &id001\n  - 1.0\nagain: *id001\namp: true\n{epochs(1, 2, 3)}")
    found = {row.name: row.value for row in log.hparams}
    assert found == {"sizes": "[8, 16]", "name": "run # 2", "lr": "0.1", "depth": "2", "amp": "true"}


def test_numbers_in_file_names_make_no_new_kind_of_row():
    rows = ["Saved epoch_1.pt", "Saved epoch_22.pt", "layer1.ptr: 0.5", "layer2.ptr: 0.5", "mAP@0.5 3", "mAP@0.75 3"]
    assert Block("\n".join([*rows, ""])).skeletons[2].tolist() == [0, 0, 1, 2, 3, 4]


def test_many_numbered_saves_do_not_merge_numbered_tags(tmp_path):
    rows = (f"step {n} loss_{size} {size / n:.4f}\nSaved ckpt_{n}.pt\n" for n in range(1, 1201) for size in (128, 256))
    (log,) = read_text(tmp_path, "".join(rows))
    assert {one.tag: len(one) for one in log.series} == {"loss_128": 1200, "loss_256": 1200}
