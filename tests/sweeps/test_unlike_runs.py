"""Runs that differ in main metric, task, batch size or spelling are compared on what they share."""

import numpy as np
import pytest

import trainreport
from support.events import curve, hparams, write_events
from support.pages import parsed
from trainreport.api import read_runs
from trainreport.compare.head_start import HeadStart, head_start
from trainreport.compare.results import results_table
from trainreport.compare.review import compare_all
from trainreport.compare.sides import pick_sides
from trainreport.config import load_config
from trainreport.derive.summary import summaries_of
from trainreport.pages import results
from trainreport.pages.index.page import boards_of, index_page
from trainreport.pages.review import facts

STEPS = [100, 200, 300]


def read(logdir, **settings):
    config = load_config(None, {"logdir": logdir, **settings})
    return *read_runs(config), config


def tiles(logdir, **settings):
    return [tile.text for tile in parsed(index_page(*read(logdir, **settings))).all(cls="tile")]


def table(logdir, **settings):
    runs, _, config = read(logdir, **settings)
    return results_table(boards_of(runs, config)[0], config)


def reviews(logdir, **settings):
    runs, _, config = read(logdir, **settings)
    return compare_all(*pick_sides(runs, config), config)


@pytest.fixture
def two_goals(tmp_path):
    """One trainer kept its best by loss, which is at step 100. Its f1 is best at 200."""
    for name, scores, goal in (
        ("a", [0.1, 0.2, 0.3], "f1"),
        ("b", [0.2, 0.3, 0.4], "f1"),
        ("c", [0.5, 0.9, 0.6], "loss"),
    ):
        write_events(
            tmp_path / name,
            hparams(metric_for_best_model=goal),
            curve("val/f1", scores, STEPS),
            curve("val/loss", [0.2, 0.3, 0.4], STEPS),
            curve("test/f1", [score - 0.05 for score in scores], STEPS),
        )
        for step in STEPS:
            (tmp_path / name / f"step_{step}.pt").write_bytes(b"weights")
    assert [run.main.label for run in read(tmp_path)[0]] == ["val f1", "val f1", "val loss"]
    return tmp_path


def test_the_checkpoint_is_the_best_by_the_leaderboards_metric(two_goals):
    assert tiles(two_goals)[-1].endswith("c/step_200.pt c step 200 val f1 0.9")
    rows = facts.run_rows(reviews(two_goals, baseline="a", candidate="c"))
    assert [(row.checkpoint[-11:], row.checkpoint_value) for row in rows] == [
        ("step_300.pt", "0.3"),
        ("step_100.pt", "0.5"),
    ]


def test_at_best_is_where_the_leaderboards_metric_was_best(two_goals):
    (column,) = table(two_goals, columns=["at_best(test/f1)"]).columns
    assert column.values == pytest.approx({"a": 0.25, "b": 0.35, "c": 0.85})


@pytest.mark.parametrize(("last", "chosen"), [(0.94, "good/model.pt"), (0.3, "poor/step_300.pt")])
def test_a_file_with_no_score_competes_with_its_runs_last_value(tmp_path, last, chosen):
    for name, scores, file in (("good", [0.5, 0.95, last], "model.pt"), ("poor", [0.1, 0.2, 0.55], "step_300.pt")):
        write_events(tmp_path / name, curve("val/acc", scores, STEPS))
        (tmp_path / name / file).write_bytes(b"weights")
    tile = tiles(tmp_path)[-1]
    assert chosen in tile
    assert ("its score is unknown" in tile) == (chosen == "good/model.pt")


def test_other_environments_are_no_candidates_unless_asked_for(tmp_path):
    for name, env in {"a": "Acrobot-v1", "b": "Acrobot-v1", "c": "Hopper-v4"}.items():
        write_events(tmp_path / name, hparams(env_id=env), curve("reward", [1, 2, ord(name)]))
    (alike,), (asked,) = (reviews(tmp_path, baseline="a", tolerance=0.5, candidate=glob) for glob in (None, "c"))
    assert (alike.name, alike.verdict, alike.cautions, asked.verdict) == ("b", "better", [], "inconclusive")
    assert asked.cautions[0].startswith("The baseline ran on Acrobot-v1 and the candidate on Hopper-v4")


@pytest.mark.parametrize(("pace", "cautions"), [(40, 0), (80, 1)])
def test_length_and_head_start_go_by_tokens_seen(tmp_path, pace, cautions):
    for name, steps, tokens in (("small", [400, 800, 1200], 10), ("large", STEPS, pace)):
        seen = curve("tokens_seen", [step * tokens for step in steps], steps)
        write_events(tmp_path / name, seen, curve("val/acc", [0.25, 0.5, 0.75], steps))
    (review,) = reviews(tmp_path, baseline="small")
    assert ["to tokens_seen 12,000, the candidate to 24,000" in one for one in review.cautions] == [True] * cautions
    found = head_start(review.baseline, review.candidate, review.main.like, lambda run: run)
    tokens = "12,000 later" if cautions else "no sooner"
    assert facts.head_start_texts(found)[0] == f"900 steps sooner ({tokens} in tokens_seen)"


@pytest.mark.parametrize(
    ("tag", "bests", "is_mixed"),
    [("val/acc", [0.91, 85, 10], True), ("val/acc", [0.1, 75, 76], False), ("val/reward", [0.91, 85], False)],
)
def test_a_leaderboard_warns_of_percent_beside_fractions(tmp_path, tag, bests, is_mixed):
    for number, best in enumerate(bests):
        write_events(tmp_path / f"run{number}", curve(tag, [best / 2, best]))
    write_events(tmp_path / "run0", curve(tag, [bests[0] / 2, bests[0]]), curve("val/mAP", [0.1, 0.2]))  # Its own main.
    assert (f"may log {tag.replace('/', ' ')} in percent" in index_page(*read(tmp_path)).html) == is_mixed


def test_a_lead_of_an_instant_is_no_head_start():
    found = HeadStart(0.5, "step", 1, 1, baseline_step=0, baseline_seconds=0.03, step=0, seconds=0.01)
    assert facts.head_start_texts(found) == ("no sooner", "no sooner")


def test_a_tiny_best_keeps_its_digits(tmp_path):
    for name, best in {"a": 2e-5, "b": 4e-5, "c": 2.4, "d": 2.6, "e": 3}.items():
        write_events(tmp_path / name, curve("val/loss", [5, best]))
    first, second = results.as_text(table(tmp_path)).splitlines()[1:3]
    assert (first.split()[1:], second.split()[1:]) == (["0.0000200", "*"], ["0.0000400"])


def test_a_setting_that_is_only_spelt_otherwise_does_not_differ(tmp_path):
    for name, settings in {"a": ("true", "[8, 16]", "[1, 2]"), "b": ("True", "(8, 16.0)", "[12]")}.items():
        named = dict(zip(("amp", "sizes", "layers"), settings, strict=True))
        write_events(tmp_path / name, hparams(**named), curve("val/acc", [0.5, 0.75]))
    assert [column.key for column in table(tmp_path).columns] == ["layers"]
    assert facts.changed_hparams(reviews(tmp_path, baseline="a")) == [("layers", "[1, 2]", "[12]")]


def test_a_logged_setting_and_an_empty_figure_get_no_column(tmp_path):
    for name in "ab":
        setting, apart = curve("val/config/map_capacity", [100] * 3, STEPS), curve("test/f1", [0.1, 0.2], [1, 2])
        write_events(tmp_path / name, curve("val/acc", [0.25, 0.5, 0.75], STEPS), setting, apart)
    assert table(tmp_path).columns == []


def test_labelled_seeds_are_still_seeds(grid):
    assert tiles(grid, labels={"lr0.002_w16": "Wide"})[1].startswith("Best mean over seeds 0.825")


def test_reading_warns_of_what_fits_no_run(grid):
    with pytest.warns(UserWarning, match="^(exclude_runs|x_axis)") as caught:
        trainreport.read(grid, exclude_runs="lr0.02_w8", x_axis="nope")
    assert [str(one.message).split(":")[0].split()[0] for one in caught] == ["exclude_runs", "x_axis"]
    assert {one.filename for one in caught} == {__file__}


@pytest.mark.parametrize(("megabytes", "whole"), [(0.01, []), (0.1, ["val/loss"]), (0.2, ["val/loss", "train/loss"])])
def test_the_index_keeps_whole_as_many_measures_as_it_has_room_for(tmp_path, megabytes, whole):
    for name in "ab":
        write_events(tmp_path / name, *(curve(tag, np.linspace(2, 1, 1000)) for tag in ("train/loss", "val/loss")))
    runs, _, config = read(tmp_path)
    for run in summaries_of(runs, config.model_copy(update={"max_page_mb": megabytes})):
        assert [series.tag for series in run.series if len(series) == 1000] == whole
