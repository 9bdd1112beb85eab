"""CSV, JSON Lines and JSON documents."""

import gzip
import json
import math

import numpy as np
import pytest

from trainreport import limits
from trainreport.readers import lines
from trainreport.tables.scalars import PLACEHOLDER

CLEAN = "epoch,loss,val_loss\n1,1.5,1234.5\n2,0.75,\n3,0.5,0.875\n"


def points(log, *fields):
    fields = fields or ("step", "value")
    return {
        (one.tag, one.split): list(zip(*(getattr(one, name).tolist() for name in fields), strict=True))
        for one in log.series
    }


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " ,   "),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.replace("0.75,", "0.75,NA"),
        CLEAN.replace("0.75,", "0.75"),
        CLEAN.replace("0.75", "\"tensor(0.75, device='cuda:0')\""),
        CLEAN.replace("\n2,", "\n,,\n\nepoch,loss,val_loss\n2,"),
        CLEAN.replace("\n3,0.5,0.875", "\nval_loss,epoch,loss\n0.875,3,0.5"),
        CLEAN.replace("\n", ",\n"),
        CLEAN + "4,0.",
        CLEAN + "Mean,0.9,600\n",
        "Run of 3 May,,\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "# " + CLEAN,
        ",epoch,loss,val_loss\n0,1,1.5,1234.5\n1,2,0.75,\n2,3,0.5,0.875\n",
        "epoch,loss,val_loss\n3,0.5,0.875\n2,0.75,\n1,1.5,1234.5\n",
        "epoch  loss  val_loss\n1/3    1.5   1234.5\n2/3    0.75  -\n3/3    0.5   0.875\n",
        "| epoch | loss | val_loss |\n|---|---|---|\n| 1 | 1.5 | 1234.5 |\n| 2 | 0.75 | |\n| 3 | 0.5 | 0.875 |\n",
        "epoch,metric,value\n1,loss,1.5\n1,val_loss,1234.5\n2,loss,0.75\n3,loss,0.5\n3,val_loss,0.875\n",
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(table, saved):
    [log] = table(saved)
    assert points(log, "step", "epoch", "value") == {
        ("loss", "train"): [(1, 1, 1.5), (2, 2, 0.75), (3, 3, 0.5)],
        ("val_loss", "val"): [(1, 1, 1234.5), (3, 3, 0.875)],
    }


RECORDS = [{"epoch": 1, "loss": 1.5, "val_loss": 2.0}, {"epoch": 2, "loss": 0.5, "val_loss": 1.0}]
LISTS = {"loss": [1.5, 0.5], "val_loss": [2.0, 1.0]}


@pytest.mark.parametrize(
    "saved",
    [
        jsonl(*RECORDS),
        jsonl({"lr": 0.1, "epochs": 2}, *RECORDS),
        jsonl(*RECORDS) + '{"epoch": 3, "lo',
        jsonl(*({name: str(value) for name, value in record.items()} for record in RECORDS)),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]",
        json.dumps({"model": "mlp", "history": RECORDS}),
        json.dumps(LISTS),
        json.dumps({"history": LISTS, "layers": [64, 32, 16]}, indent=1).encode("utf-16"),
        json.dumps({name: dict(enumerate(values)) for name, values in LISTS.items()}),
        json.dumps({"2": {"loss": 0.5, "val_loss": 1.0}, "1": {"loss": 1.5, "val_loss": 2.0}}),
    ],
)
def test_a_json_history_reads_the_same_in_every_layout(table, saved):
    [log] = table(saved, "history.json")
    assert points(log, "epoch", "value") == {
        ("loss", "train"): [(1, 1.5), (2, 0.5)],
        ("val_loss", "val"): [(1, 2), (2, 1)],
    }
    assert not log.problems


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("iris.csv", "sepal_length,sepal_width,species\n5.1,3.5,setosa\n4.9,3.0,setosa\n"),
        ("predictions.csv", "id,label,pred,loss\n1,0,0,0.1\n2,1,0,2.5\n"),
        ("by_epoch.csv", "epoch,id,pred,loss\n" + "".join(f"{n // 9},{n % 9},1,0.5\n" for n in range(27))),
        ("payments.csv", "step,type,amount\n1,PAYMENT,9839.64\n1,TRANSFER,181\n2,DEBIT,5337\n"),
        ("sweep.csv", "lr,epochs,val_acc\n0.1,30,0.8\n0.01,10,0.7\n0.1,20,0.9\n0.3,5,0.5\n"),
        ("models.csv", "model,val_loss,val_acc\nmlp,0.5,0.8\ncnn,0.3,0.9\n"),
        ("pr_curve.csv", "threshold,precision,recall\n0.1,0.5,1\n0.9,1,0.2\n"),
        ("weather.csv", "epoch,temperature\n1700000000,3.5\n1700003600,4\n"),
        ("train.jsonl", jsonl({"text": "a", "label": 1}, {"text": "b", "label": 0})),
        ("coco.json", json.dumps([{"image_id": 1, "bbox": [1, 2, 3, 4], "score": 0.5}] * 3)),
        ("config.json", json.dumps({"loss": "ce", "loss_weights": [1, 2], "steps": [10, 20], "epochs": 3})),
        ("all_results.json", json.dumps({"epoch": 3.0, "train_loss": 0.5}, indent=4)),
    ],
)
def test_other_tables_give_nothing(table, name, content):
    assert table(content, name) == []


@pytest.mark.parametrize(
    "content",
    [
        "Starting, please wait\nEpoch 1, Loss: 0.5, 12\nEpoch 2, Loss: 0.4, 13\n",
        "epoch starts now\nepoch: 1 0.5\nepoch: 2 0.4\n",
        "[0]\ttrain-rmse:0.5\n[1]\ttrain-rmse:0.4\n",
        "Iter  Train Loss  Remaining Time\n1  1.28  4.1\n2  1.19  3.9\n",
        "{'loss': 1.2, 'epoch': 0.1}\n{'loss': 1.1, 'epoch': 0.2}\n",
        "",
    ],
)
def test_console_logs_are_left_to_the_console_readers(table, content):
    assert table(content, "train.log") is None


@pytest.mark.parametrize(
    ("content", "epochs"),
    [
        ("epoch,train_loss\n0,3\n1,2\n", [1, 2]),
        ("epoch,train_loss\n1,3\n2,2\n", [1, 2]),
        ("epoch,train_loss,val_loss\n0,,9\n1,3,4\n2,2,3\n", [1, 2]),  # Evaluated before training.
        ("epoch,loss,val_loss\n7,3,3\n8,2,2\n", [8, 9]),  # Keras, resumed.
        ("epoch,loss,val_loss\n10,3,3\n20,2,2\n", [10, 20]),
        ("epoch,train_loss\n0.5,3\n1.0,2\n", [0.5, 1]),
        ("epoch,step,train_loss\n1,5,3\n1,10,3\n2,15,2\n2,20,2\n3,25,1\n", [0.5, 1, 1.5, 2, 2.5]),
        ("epoch,batch,train_loss\n0,0,3\n0,1,3\n1,0,2\n1,1,2\n", [0.5, 1, 1.5, 2]),
        ("epoch,train_loss\n1,3\n1,3\n2,2\n2,2\n", [0.5, 1, 1.5, 2]),
    ],
)
def test_epoch_counts_epochs_completed(table, content, epochs):
    assert table(content)[0].series[0].epoch.tolist() == epochs


def test_steps_that_start_again_each_epoch_are_laid_end_to_end(table):
    [log] = table("epoch,iter,loss\n1,50,4\n1,100,3\n2,50,2\n2,100,1\n")
    assert log.series[0].step.tolist() == [50, 100, 150, 200]
    assert "end to end" in log.notes[0]


def test_columns_give_split_and_time(table):
    [log] = table("time,phase,step,loss\n2024-01-01T00:00:00Z,train,1,2\n2024-01-01 01:00:10+01:00,valid,2,3\n")
    assert points(log, "wall_time", "value") == {
        ("loss", "train"): [(1704067200, 2)],
        ("loss", "val"): [(1704067210, 3)],
    }


def test_trainings_appended_to_one_file_stay_apart_but_a_resumed_one_does_not(table):
    def lengths(*epochs):
        return [len(log.series[0]) for log in table("epoch,loss\n" + "".join(f"{epoch},1\n" for epoch in epochs))]

    assert lengths(1, 2, 3, 4, 1, 2, 3) == [4, 3]
    assert lengths(1, 2, 3, 4, 3, 4, 5) == [7]


def test_each_fold_is_a_training_of_its_own(table):
    logs = table("fold,epoch,loss\n0,1,4\n0,2,3\n1,1,2\n1,2,1\n")
    assert [(log.part, log.hparams[0].value, log.series[0].value.tolist()) for log in logs] == [
        (1, "0", [4, 3]),
        (2, "1", [2, 1]),
    ]


@pytest.mark.parametrize(
    ("ending", "content"),
    [
        ("csv", "Wall time,Step,Value\n1700000000.5,0,2\n1700000001.5,10,1\n"),
        ("json", "[[1700000000.5, 0, 2], [1700000001.5, 10, 1]]"),
    ],
)
def test_tensorboard_exports_take_their_tag_from_the_file_name(table, ending, content):
    [log] = table(content, f"run-a-tag-val_loss.{ending}")
    assert points(log, "step", "value", "wall_time") == {
        ("val_loss", "val"): [(0, 2, 1700000000.5), (10, 1, 1700000001.5)]
    }


def test_nan_is_a_value_unless_it_stands_between_validations(table):
    rows = ["1,3,nan", "2,2,5", "3,2,nan", "4,1,4", "5,nan,nan", "6,nan,nan"]
    loss, held_out = table("epoch,loss,val_loss\n" + "\n".join(rows))[0].series
    assert math.isnan(loss.live().value[-1])
    assert (held_out.state == PLACEHOLDER).tolist() == [True, False, True, False, True, False]


def test_what_is_left_out_is_a_problem(table):
    [log] = table("epoch,loss\n1,3\n2,#DIV/0!\n3,1\n4,1,7\n5,1\n")
    assert log.series[0].step.tolist() == [1, 3, 5]
    assert "'#DIV/0!', in data row 2" in log.problems[0].message
    assert "more cells than the header" in log.problems[1].message


def test_a_traceback_after_the_rows_is_an_ending(table):
    [log] = table(CLEAN + 'Traceback (most recent call last):\n  File "a.py", line 1, in f\nKeyError: 3\n', "out.txt")
    assert (log.endings[0].cause, log.endings[0].line, len(log.series[0])) == ("exception", 7, 3)


def test_lightning_keeps_validation_batches_apart(table):
    rows = ["0,1,3,,,", ",0,,9,,", ",1,,8,,", "0,1,,,8.5,", ",2,,,,0.1", "1,3,2,,,", "1,3,,,7,"]
    [log] = table("epoch,step,train_loss,val_loss_step,val_loss_epoch,lr-SGD\n" + "\n".join(rows), "metrics.csv")
    assert log.framework == "lightning"
    assert [(one.step_unit, one.epoch.tolist()) for one in log.series if one.tag != "val_loss_step"] == [
        ("step", [1, 2]),
        ("step", [1, 2]),
        ("step", [1.5]),
    ]
    assert log.series[1].step_unit == "batch"


def test_the_trainers_closing_mean_is_an_ending_and_no_point(table):
    history = [{"epoch": 1.0, "step": 5, "loss": 2}, {"epoch": 1.0, "step": 5, "train_loss": 3, "train_runtime": 9}]
    [log] = table(json.dumps({"global_step": 5, "max_steps": 5, "log_history": history}), "trainer_state.json")
    assert points(log, "epoch", "value") == {("loss", "train"): [(1, 2)]}
    assert (log.framework, log.endings[0].cause, log.facts[0].name) == ("huggingface", "finished", "total_steps")


def test_mmengine_validation_rows_count_epochs(table):
    train = [{"lr": 0.1, "data_time": 1, "time": 1, "loss": 2, "epoch": n, "step": 50 * n} for n in (1, 2)]
    [log] = table(jsonl(*train, {"coco/bbox_mAP": 0.5, "coco/bbox_mAP_s": -1, "step": 2}), "scalars.json")
    score, small = log.series[-2:]
    assert (score.split, score.step_unit, score.epoch.tolist(), len(small.live())) == ("val", "epoch", [2], 0)


def test_iteration_based_mmcv_validates_at_the_last_training_step(table):
    train = [{"mode": "train", "epoch": 1, "iter": n, "data_time": 1, "loss": 2} for n in (50, 100)]
    [log] = table(jsonl({"seed": 1}, *train, {"mode": "val", "epoch": 1, "iter": 7, "mIoU": 0.5}), "a.log.json")
    assert points(log)["mIoU", "val"] == [(100, 0.5)]


def test_detectron2_scores_are_validation(table):
    first = {"iteration": 19, "total_loss": 2, "data_time": 1, "eta_seconds": 9}
    [log] = table(jsonl(first, {"iteration": 20, "bbox/AP": 30, "bbox/AP-cat": math.nan}), "metrics.json")
    assert [(one.split, one.metric, len(one.live())) for one in log.series[2:]] == [
        ("val", "bbox/AP", 1),
        ("val", "bbox AP/cat", 0),
    ]


def test_detr_lists_of_coco_scores_are_named(table):
    records = ({"train_lr": 1, "train_loss": 2, "test_coco_eval_bbox": [0.25, 0.5] * 6, "epoch": n} for n in (0, 1))
    assert points(table(jsonl(*records), "log.txt")[0], "epoch", "value")["test_coco_eval_bbox/AP50", "val"] == [
        (1, 0.5),
        (2, 0.5),
    ]


def test_stable_baselines_counts_timesteps(table):
    [log] = table("time/iterations,rollout/ep_rew_mean,time/total_timesteps,train/loss\n1,20,2048,\n2,30,4096,7\n")
    assert log.framework == "stable-baselines3"
    assert points(log) == {
        ("rollout/ep_rew_mean", "train"): [(2048, 20), (4096, 30)],
        ("train/loss", "train"): [(4096, 7)],
    }


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_large_tables_read_the_same_through_arrow(table, monkeypatch, name):
    values = np.random.default_rng(0).random(6000).round(5).tolist()
    values[4000] = math.nan
    rows = [(step, "val" if step % 3 else "train", value) for step, value in enumerate(values)]
    text = "step,mode,m/loss\n" + "".join(f"{step},{mode},{value}\n" for step, mode, value in rows)
    if name == "log.jsonl":
        text = jsonl(*({"step": step, "mode": mode, "m": {"loss": value}} for step, mode, value in rows))
    monkeypatch.setattr(lines, "BLOCK_BYTES", 16_000)
    for module in ("delimited", "json_lines"):
        monkeypatch.setattr(f"trainreport.readers.tables.{module}.FAST_CHARS", 4000)
    [log] = table(text.replace("\n3000,", "\nstep,mode,m/loss\n3000,"), name)
    for series in log.series:
        expected = [(step, value) for step, mode, value in rows if mode == series.split]
        np.testing.assert_array_equal(np.c_[series.step, series.value], expected)
    assert (len(log.series), log.problems) == (2, [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"loss": [1, 2', "not valid JSON"),
        ('{"loss": ' + "[" * 200 + "]" * 200 + "}", "100 levels"),
        ('{"loss": ' + "[" * 100_000, "100 levels"),
        (json.dumps({"loss": [0.5] * 100_000}), "larger than"),
    ],
    ids=["cut", "deep", "deeper than Python goes", "large"],
)
def test_a_history_past_a_limit_is_refused_with_a_problem(table, monkeypatch, content, message):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 200_000)
    [log] = table(content, "history.json")
    assert message in log.problems[0].message


def test_a_document_may_be_one_line_longer_than_a_log_line(table, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 100)
    [log] = table(json.dumps({"loss": [0.5] * 1000}), "history.json")
    assert (len(log.series[0]), log.problems) == (1000, [])
