"""What the charts of one run show."""

import numpy as np
import pytest

from support.events import START
from support.pages import make_run
from support.trainings import falling, series
from trainreport.figures.curves.chart import GREY
from trainreport.figures.curves.families import find_families
from trainreport.figures.curves.run_charts import run_charts
from trainreport.figures.curves.svg import chart_svg
from trainreport.tables.checkpoints import Checkpoint
from trainreport.tables.findings import Finding
from trainreport.tables.scalars import PLACEHOLDER, REPEATED, REWRITTEN, Restart

EPOCHS = np.arange(1, 11)


def only_chart(*curves, **fields):
    (chart,) = run_charts(make_run(*curves, **fields))
    return chart


def marks(chart):
    return [(mark.kind, mark.x) for mark in chart.marks]


def test_the_loss_comes_first_then_the_main_metric_with_train_and_val_together():
    tags = ("lr", "speed", "box_loss", "val_acc", "Accuracy/train", "val_loss", "train_loss")
    charts = run_charts(make_run(*(series(tag, falling(20)) for tag in tags)))
    assert [chart.title for chart in charts] == ["loss", "acc", "box_loss", "lr", "speed"]
    for chart in charts[:2]:
        assert [(line.label, line.colour) for line in chart.lines] == [("train", 0), ("val", 1)]


@pytest.mark.parametrize("unit", ["epoch", "step"])
def test_losses_by_batch_and_by_epoch_meet_on_the_epoch_axis(unit):
    train = series("train/loss", falling(1000), epoch=np.arange(1, 1001) / 100)
    chart = only_chart(train, series("val/loss", falling(10), step_unit=unit, epoch=EPOCHS))
    assert chart.x.label == "epoch"
    assert [line.x[-1] for line in chart.lines] == [10, 10]


def test_with_no_epochs_they_meet_on_the_clock():
    val = series("val/loss", falling(10), wall_time=START + EPOCHS * 100 - 1)
    chart = only_chart(series("train/loss", falling(1000)), val)
    assert chart.x.label == "minutes"
    assert [line.x[-1] for line in chart.lines] == [999 / 60] * 2


def test_units_that_nothing_relates_stay_apart():
    train = series("train/loss", falling(100), wall_time=None)
    charts = run_charts(make_run(train, series("val/loss", falling(10), step_unit="epoch", wall_time=None)))
    assert sorted(chart.x.label for chart in charts) == ["epoch", "step"]


def test_known_epochs_give_a_second_scale():
    steps = np.arange(1, 2761)
    chart = only_chart(series("loss", falling(2760), steps, epoch=steps / 276))
    assert {tick.label: tick.value for tick in chart.top.ticks} == {
        "0": 0,
        "2": 552,
        "4": 1104,
        "6": 1656,
        "8": 2208,
        "10": 2760,
    }


def test_points_logged_at_one_step_are_drawn_in_order():
    chart = only_chart(series("loss", [3, 1, 2], [0, 0, 0]))
    assert chart.lines[0].x.tolist() == [0, 1, 2]
    assert marks(chart) == [("best", 1)]


def test_workers_that_log_out_of_order_give_one_line_from_left_to_right():
    line = only_chart(series("loss", [4, 2, 3, 1], [0, 2, 1, 3])).lines[0]
    assert (line.x.tolist(), line.y.tolist()) == ([0, 1, 2, 3], [4, 3, 2, 1])


def test_one_spike_and_one_nan_in_a_million_points_are_marked():
    loss = falling(1_000_000)
    loss[654_321], loss[800_000] = 9000, np.nan
    chart = only_chart(series("loss", loss))
    svg = chart_svg(chart, "")
    assert "loss: 9,000 at step 654,321" in svg
    assert "loss: NaN at step 800,000" in svg
    assert chart.y.high < 10
    assert chart.notes == ["Thinned from 1,000,000 points, keeping the extremes."]


def test_the_smooth_line_follows_the_true_level_without_lag_and_ignores_a_wild_point():
    loss = falling(5000, scatter=0.2)
    loss[2500] = 1e30
    line = only_chart(series("loss", loss)).lines[0]
    assert line.smooth == pytest.approx(falling(5000, scatter=0)[line.x.astype(int)], abs=0.1)


@pytest.mark.parametrize(("tag", "values"), [("lr", np.resize([0.1, 0.2, 0.3], 300)), ("loss", falling(scatter=0))])
def test_schedules_and_clean_curves_are_not_smoothed(tag, values):
    assert only_chart(series(tag, values)).lines[0].smooth is None


def test_a_restart_is_marked_and_its_abandoned_stretch_is_faint():
    loss = series("loss", [5, 4, 3.5, 3.4, 3, 2], [0, 1, 2, 3, 2, 3])
    loss.state[2:4] = REWRITTEN
    chart = only_chart(loss, restarts=[Restart(2, "step", "events", ["loss"], 2)])
    assert [(line.faint, line.y.tolist()) for line in chart.lines] == [(True, [3.5, 3.4]), (False, [5, 4, 3, 2])]
    assert ("restart", 2) in marks(chart)


def test_repeats_and_placeholders_are_counted_but_not_drawn():
    loss = series("val_loss", [3, np.nan, 2, np.nan, 1, 1])
    loss.state[[1, 3]], loss.state[5] = PLACEHOLDER, REPEATED
    chart = only_chart(loss)
    assert chart.lines[0].y.tolist() == [3, 2, 1]
    assert [note.split()[2] for note in chart.notes] == ["1", "2"]


def test_findings_and_checkpoints_fall_at_their_place_on_an_epoch_axis():
    train = series("train/loss", falling(1000), np.arange(1, 1001), epoch=np.arange(1, 1001) / 100)
    val = series("val/loss", np.abs(EPOCHS - 6.0) + 1, step_unit="epoch", epoch=EPOCHS)
    saved = [Checkpoint("a", mark=2), Checkpoint("b", mark=4, best=True), Checkpoint("c", mark=8, missing=True)]
    chart = only_chart(train, val, findings=[Finding("spike", "warning", "train/loss", 250, "…")], checkpoints=saved)
    assert marks(chart) == [("checkpoint", 3), ("warning", 2.5), ("chosen", 5), ("best", 6)]


@pytest.mark.parametrize(
    "family",
    [
        ["AP/gun", "AP/knife"],
        ["car_AP", "cyclist_AP", "pedestrian_AP"],
        ["IoU.road", "IoU.sky", "IoU.traffic light"],
        ["grad_norm/embed", "grad_norm/h.0.layer_norm.weight", "grad_norm/head"],
        ["lr/pg0", "lr/pg1"],
        ["AP50", "AP75", "APs", "APm"],
        [f"activation/block{number}/max" for number in range(4)],
    ],
)
def test_families_are_found_among_other_tags(family):
    assert find_families(["loss", "box_loss", "cls_loss", "dfl_loss", "mAP", "grad_norm", *family]) == [family]


def test_in_a_large_family_the_extremes_and_a_layer_with_a_finding_get_the_colours():
    layers = [series(f"grad_norm/layer{at}", np.linspace(2, 1, 5) * at) for at in range(1, 41)]
    chart = only_chart(*layers, findings=[Finding("exploding_gradient", "warning", "grad_norm/layer20", 3, "…")])
    coloured = [line.label for line in chart.lines if line.colour != GREY]
    assert len(chart.lines) == 40
    assert coloured == [f"layer{at}" for at in (1, 2, 3, 20, 37, 38, 39, 40)]


def test_smoothing_does_not_show_an_explosion_before_it_begins():
    line = only_chart(series("loss", np.concatenate([falling(900, scatter=0.2), np.logspace(0, 35, 100)]))).lines[0]
    assert line.smooth[890] < 2


def test_a_second_series_of_one_split_is_named_and_dashed():
    chart = only_chart(*(series(tag, falling(9)) for tag in ("train_loss_step", "train_loss_epoch", "val_loss")))
    assert chart.title == "loss"
    assert [(line.label, line.dashed) for line in chart.lines] == [
        ("train_loss_step", False),
        ("train_loss_epoch", True),
        ("val", False),
    ]
