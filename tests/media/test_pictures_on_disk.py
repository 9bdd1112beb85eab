"""Samples and figures in a run's folder are shown, and datasets are not."""

import numpy as np
import pytest

import trainreport
from support import events
from support.logs import as_csv, rows
from support.pages import parsed
from support.reports import only_run, write_report
from trainreport.discovery.pictures import placings
from trainreport.pages.run.page import run_page

PICTURE = events.png(np.zeros((4, 6)))


def write(root, *paths, log="metrics.csv"):
    for path, data in ((log, as_csv(rows()).encode()), *((path, PICTURE) for path in paths)):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
    return root


@pytest.mark.parametrize(
    ("name", "tag", "unit"),
    [
        ("samples/epoch_{:03}.png", "samples", "epoch"),
        ("web/images/epoch{:03}_fake_B.png", "images/fake_B", "epoch"),
        ("image_at_epoch_{:04}.png", "image", "epoch"),
        ("out/samples_gs-{:06}_e-000001_b-000050.png", "out/samples_e_b", "step"),
        ("vis/{}_iter.jpg", "vis", "step"),
        ("samples/step_{}/0.png", "samples", "step"),
        ("images/{}.png", "images", "number"),
        ("results/reconstruction_{}.png", "results/reconstruction", "number"),
        ("artifacts/images/val~x%step%{}%timestamp%1700000000000%0a1b.png", "val/x", "step"),
    ],
)
def test_a_series_is_placed_by_what_its_name_counts(name, tag, unit):
    assert list(placings([name.format(n) for n in (5, 400, 800)]).values()) == [(tag, n, unit) for n in (5, 400, 800)]


def test_samples_and_figures_join_their_run_and_datasets_do_not(tmp_path):
    shown = ["a/samples/epoch_1.png", "a/samples/epoch_2.png", "a/confusion_matrix.png", "generated/a/step_10.png"]
    others = ["a/dog.jpg", "a/data/samples/epoch_1.png", "a/docs/loss.png", "far/away/from/all/loss.png"]
    dataset = [f"a/{folder}/{n}.png" for folder in ("images", "train/cat") for n in range(70)]
    write(write(tmp_path, *shown, *others, *dataset, log="a/metrics.csv"), log="b/metrics.csv")
    tables = trainreport.read(tmp_path)
    assert (sorted(tables.images["source"]), set(tables.images["run"])) == (sorted(shown), {"a"})
    assert tables.images.loc[0, ["width", "height", "offset", "length"]].tolist() == [6, 4, 0, len(PICTURE)]
    assert tables.files.query("outcome == 'passed_over'")["count"].sum() == len(others + dataset)
    html = write_report(tmp_path, tmp_path / "out")["a"].read_text()
    assert all(part in html for part in ('id="figures"', 'id="images"', "epoch 2"))


def test_a_figure_above_several_runs_goes_to_none(tmp_path):
    write(write(tmp_path, "loss_comparison.png", log="a/metrics.csv"), log="b/metrics.csv")
    tables = trainreport.read(tmp_path)
    assert (len(tables.images), tables.files["reason"].str.contains("several runs").sum()) == (0, 1)


def test_a_long_series_is_bounded_and_the_ledger_counts_the_rest(tmp_path):
    tables = trainreport.read(write(tmp_path, *(f"samples/step_{n}.png" for n in range(300))))
    assert (len(tables.images), tables.images["step"].min(), tables.images["step"].max()) == (200, 0, 299)
    assert tables.files.groupby("outcome")["count"].sum().to_dict() == {"read": 201, "passed_over": 100}


def test_a_dataset_is_not_asked_for_its_sizes(tmp_path):
    write(tmp_path, *(f"faces/{n:05}.jpg" for n in range(100)))
    (row,) = trainreport.read(tmp_path).files.query("source == 'faces/*.jpg'").itertuples()
    assert (row.count, np.isnan(row.size)) == (100, True)


@pytest.mark.parametrize(
    ("folder", "unit", "counts"),
    [("trainings/plain_ae", "epoch", 4), ("folders/wgan_samples", "epoch", 1), ("folders/yolo_gauge", "figure", 2)],
)
def test_real_folders(corpus, folder, unit, counts):
    images = trainreport.read(corpus / folder).images
    assert (set(images["step_unit"]), images["run"].nunique()) == ({unit}, counts)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("train/cats/sample_{}.png", 0),
        ("rose/test/training_{}.jpg", 0),
        ("train/exp2/sample_{}.png", 12),
        ("val/samples/{}.png", 12),
    ],
)
def test_the_items_of_a_class_are_no_series(name, count):
    assert len(placings([name.format(n) for n in range(12)])) == count


def test_a_file_s_epoch_that_counts_from_zero_is_not_called_an_epoch(tmp_path):
    write(
        tmp_path, *(f"samples/{name}_epoch_{n + first}.png" for name, first in (("a", 0), ("b", 1)) for n in range(2))
    )
    notes = parsed(run_page(*only_run(tmp_path))).by_id("images").all("span", cls="note")
    assert [note.text for note in notes if " " in note.text] == ["number 0", "number 1", "epoch 1", "epoch 2"]
