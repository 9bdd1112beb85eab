"""Checkpoints with their own scores, one meaning of "epoch", and unknowns that do not pass for sameness."""

import numpy as np
import pytest

from support import events
from support.pages import parsed
from support.reports import only_run
from trainreport.api import read_runs
from trainreport.compare.review import compare_all
from trainreport.compare.sides import pick_sides
from trainreport.config import load_config
from trainreport.figures.curves.run_charts import run_charts
from trainreport.figures.distributions.layout import parameters_of
from trainreport.pages.answer import answer_of
from trainreport.pages.index.page import index_page
from trainreport.pages.review.page import review_page
from trainreport.pages.review.text import review_markdown
from trainreport.pages.run.page import run_page


def review_of(root):
    config = load_config(None, {"logdir": root, "baseline": "a", "candidate": "b"})
    runs, _ = read_runs(config)
    reviews = compare_all(*pick_sides(runs, config), config)
    return parsed(review_page(reviews, tuple(runs), {}, config)), review_markdown(reviews, config)


def test_the_checkpoint_to_use_is_the_best_that_exists(tmp_path):
    for name, scores in {"a": [0.5, 0.97, 0.864], "b": [0.5, 0.9, 0.95]}.items():
        events.write_events(tmp_path / name, events.curve("val/acc", scores, [100, 200, 300]))
        (tmp_path / name / "step_300.pt").write_bytes(b"weights")
    config = load_config(None, {"logdir": tmp_path})
    index, (review, markdown) = parsed(index_page(*read_runs(config), config)), review_of(tmp_path)
    for page in (index, review):
        assert page.all(cls="tile")[-1].text.endswith("b/step_300.pt b step 300 val acc 0.95")
    assert [(row[3], row[-1]) for row in review.by_id("runs").rows()[1:]] == [("0.97", "0.864"), ("0.95", "0.95")]
    assert "b/step_300.pt` (step 300; val acc 0.95)" in markdown


def test_epochs_that_count_from_zero_are_shown_as_completed_everywhere(tmp_path):
    losses, weights = [2, 1.5, 1.25, np.nan, np.nan], (events.histogram("w", n, [0, 1 + n]) for n in range(5))
    events.write_events(tmp_path / "train", events.curve("epoch_loss", losses), *weights)
    run, config = only_run(tmp_path)
    (chart,) = run_charts(run)
    page = parsed(run_page(run, config))
    assert (chart.x.label, list(chart.lines[0].x)) == ("epoch", [1, 2, 3, 4, 5])
    assert next(mark.label for mark in chart.marks if mark.kind == "best").endswith("at epoch 3")
    assert ("NaN at epoch 4" in run.findings[0].message, run.findings[0].step) == (True, 3)
    assert page.all(cls="reading")[0].text.startswith("epoch 5")


@pytest.mark.parametrize(
    ("plan", "shown"), [("epochs: 15\n", ("Trained to", "epoch 15")), ("", ("Last logged at", "epoch 14.5"))]
)
def test_a_finished_run_does_not_stop_short(tmp_path, plan, shown):
    lines = "".join(f"step {n * 50} epoch {n / 2} loss {1 / n:.4f}\n" for n in (1, *range(1, 30, 2))[1:])
    (tmp_path / "train.log").write_text(f"{lines}Training finished.\n")
    (tmp_path / "config.yaml").write_text(plan)
    run, _ = only_run(tmp_path)
    tile = answer_of(run, run).length
    assert (run.status, (tile.label, tile.figure)) == ("finished", shown)


def test_a_closing_test_is_not_a_step_into_another_epoch(corpus):
    config = load_config(None, {"logdir": corpus / "trainings/lit_hydra"})
    assert {
        result.last_epoch % 1 for run in read_runs(config)[0] for result in run.results if result.split == "test"
    } == {0}


def test_a_layer_that_stops_being_logged_says_so_on_the_shared_axis(tmp_path):
    events.write_events(
        tmp_path,
        *(events.histogram(tag, n, [0, 1]) for tag, end in (("fc1.weight", 10), ("fc2.weight", 6)) for n in range(end)),
    )
    whole, short = (track.figure(100).chart for (track,) in parameters_of(only_run(tmp_path)[0].histograms))
    assert (short.x.high, short.notes, whole.notes) == (whole.x.high, ["Not logged after step 5."], [])


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("", "hold no settings, so what differs is unknown"),
        ("a", "of candidate hold no"),
        ("ab", "settings are the same"),
    ],
)
def test_a_review_tells_unknown_settings_from_the_same_and_names_identical_curves(tmp_path, settings, said):
    for name in "ab":
        events.write_events(tmp_path / name, events.curve("loss", [2, 1]), *[events.hparams(lr=1)] * (name in settings))
    page, markdown = review_of(tmp_path)
    assert (said in page.by_id("settings").text, said in markdown) == (True, True)
    assert "baseline and candidate are identical here" in page.by_id("curves").text


def test_the_index_calls_folds_folds_and_tells_of_a_tie_and_of_runs_not_judged(tmp_path):
    for fold in range(3):
        events.write_events(tmp_path / f"fold_{fold}", events.curve("val/acc", [0.5, 0.7, 0.9 - fold // 2 / 10]))
    events.write_events(tmp_path / "pictures", events.image("samples", 0, np.zeros((4, 4))))
    config = load_config(None, {"logdir": tmp_path})
    text = parsed(index_page(*read_runs(config), config)).by_id("summary").text
    for said in ("in 3 runs; 1 more had no curves", "1 other run reached the same", "Best mean over folds", "3 folds"):
        assert said in text


def test_closing_tests_leave_the_loss_on_its_epochs(corpus):
    run, _ = only_run(corpus / "folders/speechbrain")
    assert run_charts(run)[0].x.label == "epoch"


def test_trls_value_function_is_no_validation_and_its_rewards_are_no_classes(tmp_path):
    tags = [
        "ppo/val/error",
        "ppo/returns/mean",
        "env/reward_mean",
        "rewards/chosen",
        "rewards/rejected",
        "rewards/margins",
    ]
    events.write_events(tmp_path / "ppo", *(events.curve(tag, [1, 2, 3]) for tag in tags[:3]))
    events.write_events(tmp_path / "dpo", *(events.curve(tag, [1, 2, 3]) for tag in [*tags[3:], "val/acc"]))
    assert only_run(tmp_path / "ppo")[0].main.tag == "env/reward_mean"
    assert 'id="classes"' not in run_page(*only_run(tmp_path / "dpo")).html
