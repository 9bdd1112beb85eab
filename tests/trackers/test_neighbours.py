"""What lies beside a tracker's store, and is no run of its own."""

import json

import pytest

from support.events import curve, write_events
from support.logs import LOSS, TRACEBACK, VAL_LOSS, as_console, as_csv, rows
from support.trackers import START, exit_record, history, losses, run_record, write_mlflow_run, write_wandb

ACCURACY = [0.4113, 0.6271, 0.7348, 0.8012, 0.8335, 0.8291]
REPORT = """\
              precision    recall  f1-score   support

           0       0.87      0.96      0.91      1593
           1       0.74      0.45      0.56       407
           2       0.64      0.55      0.59       311

    accuracy                           0.86      2311
   macro avg       0.81      0.70      0.74      2311
weighted avg       0.85      0.86      0.84      2311
"""
RESULTS = {
    "classification_report.txt": REPORT,
    "evaluation.log": f"Accuracy: 0.8612\nF1 score: 0.7411\n{REPORT}",
    "train.log": f"Training logistic regression\nAccuracy: 0.8612\n{REPORT}Training forest\nAccuracy: 0.8802\n{REPORT}",
    "report.csv": ",precision,recall,f1-score,support\n0,0.87,0.96,0.91,1593\naccuracy,0.86,0.86,0.86,0.86\n",
    "by_digit.csv": "digit,accuracy,precision,recall,support\n0,0.9,0.8,0.7,50\n1,0.8,0.7,0.9,40\n2,0.7,0.9,0.8,60\n",
    "by_emotion.csv": "emotion,accuracy,f1\nhappy,0.91,0.81\nsad,0.82,0.72\nangry,0.73,0.93\n",
    "by_name.csv": ",accuracy,f1\ncat,0.91,0.81\ndog,0.82,0.72\nfox,0.73,0.93\n",
    "comparison.csv": "Algorithm,train_accuracy,test_accuracy\nforest,0.99,0.81\nridge,0.82,0.79\n",
    "trials.csv": "trial,accuracy,loss\nTrial 339,0.9501,0.1384\n",
    "metrics.csv": "accuracy,log_loss,f1\n0.9501,0.1384,0.91\n",
}


@pytest.mark.parametrize("name", RESULTS)
def test_final_scores_by_class_or_model_are_no_run(tables_of, tmp_path, name):
    for id in "ab":
        write_mlflow_run(tmp_path, id, {"accuracy": [0.8612]})
    tables = tables_of({f"reports/{name}": RESULTS[name]})
    assert tables.runs.label.tolist() == ["run-a", "run-b"]
    assert tables.files.set_index("source").outcome[f"reports/{name}"] == "passed_over"


def test_a_training_that_has_only_begun_is_still_a_run(tables_of, tmp_path):
    write_mlflow_run(tmp_path, "a", {"accuracy": [0.8612]})
    assert len(tables_of({"new/history.csv": as_csv(rows()[:1]), "other/train.log": as_console(rows(1)[:1])}).runs) == 3


@pytest.mark.parametrize(
    "first", ["PyCaret Supervised Module", "\n'cuml' is not included in the pycaret installation."]
)
def test_pycaret_s_own_log_is_no_crashed_run(tables_of, tmp_path, first):
    write_mlflow_run(tmp_path, "a", {"Accuracy": [0.8612]})
    log = (
        f"2023-06-20 18:02:06,982:INFO:{first}\n"
        "2023-06-20 18:20:00,467:WARNING:Traceback (most recent call last):\n"
        '  File "pycaret/internal/supervised_experiment.py", line 792, in compare_models\n'
        "ValueError: All the 10 fits failed.\n"
        "2023-06-20 18:20:09,120:INFO:compare_models() successfully completed\n"
    )
    tables = tables_of({"logs.log": log})
    assert tables.runs.status.tolist() == ["finished"]
    assert "PyCaret" in tables.files.set_index("source").reason["logs.log"]


def test_checkpoints_that_nothing_ties_to_a_run_are_none_themselves(tables_of, tmp_path):
    for id, name in (("aaaa1111", "brisk-dawn"), ("bbbb2222", "calm-lake")):
        write_wandb(tmp_path / "vision", run_record(name), *losses(LOSS), id=id)
    folders = ("vision/ckpt/wide", "vision/ckpt/calm-lake_v2", "speech/ckpt")
    tables = tables_of({f"{folder}/epoch_{n}.pt": "weights" for folder in folders for n in (1, 2)})
    assert sorted(tables.runs.label) == ["brisk-dawn", "calm-lake", "speech"]
    files = tables.files.set_index("source")
    assert files.run["vision/ckpt/calm-lake_v2/epoch_1.pt"].endswith("bbbb2222")
    assert "nothing shows which" in files.reason["vision/ckpt/wide/epoch_1.pt"]


def exported(values, stride=1):
    return "Wall time,Step,Value\n" + "".join(f"{START + n},{n},{v}\n" for n, v in list(enumerate(values))[::stride])


def store_of(kind, root, id, metrics):
    if kind == "events":
        write_events(root / "runs" / id, *(curve(tag, values, range(len(values))) for tag, values in metrics.items()))
    elif kind == "mlflow":
        write_mlflow_run(root, id, metrics)
    else:
        points = (dict(zip(metrics, row, strict=True)) for row in zip(*metrics.values(), strict=True))
        write_wandb(root, *(history(n, row) for n, row in enumerate(points)), id=id * 8)


@pytest.mark.parametrize("kind", ["events", "mlflow", "wandb"])
@pytest.mark.parametrize("form", ["export", "one for each metric", "folder for each metric", "two copies", "thinned"])
def test_tables_that_repeat_a_run_are_part_of_it(tables_of, tmp_path, kind, form):
    files = {}
    for id, shift in (("a", 0), ("b", 0.05)):
        metrics = {"loss": LOSS, "val_loss": VAL_LOSS, "val_acc": ACCURACY}
        if form == "thinned":
            metrics = {"loss": [2 / (1 + n / 9) + n % 7 / 50 for n in range(200)]}
        metrics = {tag: [round(value + shift, 4) for value in values] for tag, values in metrics.items()}
        store_of(kind, tmp_path, id, metrics)
        for tag, values in metrics.items():
            files |= {
                "export": {f"csv/run-{id}-tag-{tag}.csv": exported(values)},
                "thinned": {f"csv/run-{id}-tag-{tag}.csv": exported(values, 5)},
                "one for each metric": {f"csv/{id}_{tag}.csv": as_csv(rows(**{tag: values}))},
                "folder for each metric": {f"csv/{tag}/{id}.csv": exported(values)},
                "two copies": {f"{to}/{id}/history.csv": as_csv(rows(**metrics)) for to in ("paper", "backup")},
            }[form]
    assert len(tables_of(files).runs) == 2


@pytest.mark.parametrize("printed", ["", as_console(rows())], ids=["no curves", "curves"])
def test_a_job_s_output_joins_the_run_that_it_announces(tables_of, tmp_path, printed):
    write_wandb(tmp_path, exit_record(0), id="aaaa1111")
    folder = write_wandb(tmp_path, exit_record(1), id="bbbb2222")
    said = f"wandb: Run data is saved locally in /scratch/project/wandb/{folder.name}\n"
    tables = tables_of({"jobs/slurm-7.out": said + printed + TRACEBACK})
    assert len(tables.runs) == 2
    assert tables.files.set_index("source").run["jobs/slurm-7.out"] in (f"wandb/{folder.name}", "jobs")


def test_a_pipeline_s_tally_of_towns_is_no_training(tables_of, tmp_path):
    write_mlflow_run(tmp_path, "a", {"accuracy": [0.8612]})
    tally = "STEP 2: LABELS\nStats: {'Pearson': 3, 'Baton Rouge': 411, 'Lake Success': 1, 'Spearman': 5}\n"
    folds = "".join(f"Fold {n}: {2689 + n} rows ({29.68 + n}% fraud)\n" for n in range(5))
    assert len(tables_of({"logs/pipeline.log": f"STEP 1: DATA\n{tally}STEP 3: SPLIT\n{folds}"}).runs) == 1


def test_scores_in_the_plural_are_scores(tables_of, tmp_path):
    write_mlflow_run(tmp_path, "a", {"train_scores": [0.95], "test_scores": [0.8]})
    assert tables_of().runs[["tag", "best"]].to_numpy().tolist() == [["test_scores", 0.8]]


@pytest.mark.parametrize("left", ["", '{"global_step": 12, "log_hi'])
def test_a_cut_trainer_state_gives_way_to_an_earlier_one(tables_of, left):
    state = {"global_step": 6, "log_history": [{"step": n, "loss": loss} for n, loss in enumerate(LOSS, 1)]}
    files = {f"out/checkpoint-{step}/model.safetensors": "weights" for step in (6, 12)}
    files |= {"out/checkpoint-6/trainer_state.json": json.dumps(state), "out/checkpoint-12/trainer_state.json": left}
    assert tables_of(files).runs.best.tolist() == [LOSS[-1]]


def test_a_history_whose_first_column_spells_out_the_epoch_is_a_run(tables_of):
    table = ",loss,val_loss\n" + "".join(f"Epoch {n},{loss},{loss + 1}\n" for n, loss in enumerate(LOSS, 1))
    assert tables_of({"history.csv": table}).runs.tag.tolist() == ["val_loss"]


def test_a_name_that_runs_share_ties_no_far_checkpoint_to_them(tables_of, tmp_path):
    for id, name in (("aaaa1111", "walking"), ("bbbb2222", "walking"), ("cccc3333", "jumping")):
        write_wandb(tmp_path, run_record(name), *losses(LOSS), id=id)
    tables = tables_of({f"output/moon_walking/epoch_{n}.pt": "weights" for n in (1, 2)})
    assert (len(tables.runs), len(tables.checkpoints)) == (3, 0)


def test_a_corpus_of_papers_is_no_training(tables_of, tmp_path):
    write_mlflow_run(tmp_path, "a", {"accuracy": [0.8612]})
    filler = "We present a model to handle the actions and generate refined translations .\n" * 100
    names = ["Ours", "Baseline", "Section", "Table", "Figure", "Beam", "Width", "arXiv"]
    said = (
        f"At step {n} : accuracy {80 + n}.5 , " * (n == 1)
        + f"step {n} , "
        + " , ".join(f"{name}{kind} {n}.{at + 1}" for at, name in enumerate(names) for kind in ("", " big", " tiny"))
        for n in range(1, 9)
    )
    tables = tables_of({"data/papers.txt": "".join(f"{line}\n{filler}" for line in said)})
    assert "many words before numbers" in tables.files.set_index("source").reason["data/papers.txt"]


@pytest.mark.parametrize(("last_score", "kinds"), [(0.9, []), (0.02, ["divergence"])])
def test_a_first_loss_of_one_batch_is_no_level_to_diverge_from(tables_of, tmp_path, last_score, kinds):
    loss, score = [71.5, 6818, 4840, 3900, 3150, 3300, 3110, 2784, 2432], [0.06] + [last_score] * 8
    write_mlflow_run(tmp_path, "a", {"loss_ner": loss, "val_f1": score})
    assert tables_of().findings.query("severity == 'error'").kind.tolist() == kinds


FALLING = [(n, round(1 / n, 4), round(1.1 / n, 4)) for n in range(1, 9)]
TRAININGS = {
    "dated/history.csv": "when,loss,val_loss\n"
    + "".join(f"Mon Mar  2 10:0{n}:00 2026,{a},{b}\n" for n, a, b in FALLING),
    "saved/history.csv": "saved_as,loss,val_loss\n" + "".join(f"ckpt_{n}.pt,{a},{b}\n" for n, a, b in FALLING),
    "support/history.csv": "loss,val_loss,support\n" + "".join(f"{a},{b},1000\n" for _, a, b in FALLING),
    "brief/history.csv": "loss,val_loss,val_acc\n0.2,0.1,0.97\n",
    "ruined/history.csv": "loss,val_loss,val_acc\n,2.3,0.1\n",
    "env/logs.log": "2026-03-01 10:00:00,001:INFO:envs/pycaret/bin/python train.py\n"
    + "".join(f"2026-03-01 10:00:0{n},123:INFO:Epoch {n}/8 loss: {a}\n" for n, a, _ in FALLING),
    "perfect/slurm-7.out": "".join(f"Epoch {n}/8 J: {a}\n" for n, a, _ in FALLING)
    + "Accuracy: 1.0\nPrecision: 1.0\nRecall: 1.0\n",
}


@pytest.mark.parametrize("name", TRAININGS)
def test_a_training_that_resembles_a_result_is_still_a_run(tables_of, name):
    runs = tables_of({name: TRAININGS[name], "other/history.csv": as_csv(rows())}).runs
    assert set(runs.run) == {name.partition("/")[0], "other"}


def test_a_deleted_run_s_checkpoints_go_to_no_other(tables_of, tmp_path):
    write_mlflow_run(tmp_path, "a", {"loss": LOSS})
    write_mlflow_run(tmp_path, "b", {"loss": VAL_LOSS}, stage="deleted")
    tables = tables_of({f"checkpoints/{name}_epoch_{n}.pt": "weights" for name in ("run-a", "run-b") for n in (1, 2)})
    assert tables.checkpoints.path.tolist() == [f"checkpoints/run-a_epoch_{n}.pt" for n in (1, 2)]
    assert "deleted" in tables.files.set_index("source").reason["checkpoints/run-b_epoch_1.pt"]


def test_a_closing_row_of_totals_is_no_epoch(tables_of):
    scalars = tables_of({"history.csv": TRAININGS["saved/history.csv"] + "Total,2.7179,2.9896\n"}).scalars
    assert scalars.query("tag == 'loss'").value.tolist() == [loss for _, loss, _ in FALLING]


@pytest.mark.parametrize(
    "table",
    [
        "pooling,epoch,loss\n" + "".join(f"{'max' if n < 8 else 'mean'},{n},{a}\n" for n, a, _ in FALLING),
        "reduction,loss,val_loss\n" + "".join(f"mean,{a},{b}\n" for _, a, b in FALLING),
    ],
    ids=["with a counter", "on every row"],
)
def test_a_setting_called_mean_costs_no_epoch(tables_of, table):
    scalars = tables_of({"history.csv": table}).scalars
    assert scalars.query("tag == 'loss'").value.tolist() == [loss for _, loss, _ in FALLING]
