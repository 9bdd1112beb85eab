"""The leaderboard, the overlays and the summaries."""

import json

import numpy as np
import pytest
from markdown_it import MarkdownIt

from support.pages import make_run, parsed
from support.trainings import series
from trainreport.compare.leaderboards import make_boards
from trainreport.config import Config
from trainreport.figures.curves.chart import GREY
from trainreport.figures.curves.overlay import overlay_charts
from trainreport.pages import markdown
from trainreport.pages.index.page import index_charts, index_page
from trainreport.pages.index.summary import summary_json, summary_markdown
from trainreport.tables.checkpoints import Checkpoint
from trainreport.tables.findings import Finding, Problem
from trainreport.tables.ledger import Ledger


def trial(name, best, group=None, **settings):
    curves = series("val/acc", [0.1, best, best - 0.05]), series("train/loss", [2, 1, 1 - best])
    return make_run(*curves, name=name, group=group, group_title=group, settings=settings)


def index_of(*runs, problems=()):
    return parsed(index_page(runs, Ledger(problems=list(problems)), Config()))


def test_runs_are_ranked_with_only_the_settings_that_differ():
    page = index_of(
        trial("a", 0.7, lr=0.1, depth=3, output_dir="/a"), trial("b", 0.9, lr=0.01, depth=3, output_dir="/b")
    )
    assert page.by_id("leaderboard").rows() == [
        ["#", "Run", "Best val acc ↑", "At", "Last", "Status", "Best train loss ↓", "lr"],
        ["1", "b", "0.9000", "step 1", "0.8500", "unknown", "0.1000", "0.01"],
        ["2", "a", "0.7000", "step 1", "0.6500", "unknown", "0.3000", "0.1"],
    ]
    assert page.all(cls="tile")[0].text == "Best val acc 0.9 b at step 1"


def test_a_lower_loss_leads_and_a_run_with_only_nan_comes_last():
    losses = {"nan": [np.nan] * 2, "high": [3, 2], "low": [3, 1]}
    (board,) = make_boards([make_run(series("loss", loss), name=name) for name, loss in losses.items()])
    assert [run.name for run in board.runs] == ["low", "high", "nan"]


def test_groups_are_ranked_by_their_mean_and_not_by_a_lucky_seed():
    lucky = [trial(f"lucky{at}", best, "lucky") for at, best in enumerate([0.5, 0.7, 0.9])]
    steady = [trial(f"steady{at}", 0.8, "steady") for at in range(2)]
    assert index_of(*lucky, *steady).all("table")[0].rows()[1:] == [
        ["steady", "2", "0.800 ± 0.000", "0.200 ± 0.000"],
        ["lucky", "3", "0.700 ± 0.200", "0.300 ± 0.200"],
    ]


def test_seeds_with_different_steps_and_lengths_share_a_band():
    shapes = {"a": ([0, 10], [1, 3]), "b": ([0, 5, 10], [3, 4, 5]), "long": ([0, 10, 20], [2, 4, 9])}
    runs = [make_run(series("loss", values, steps), name=name) for name, (steps, values) in shapes.items()]
    (chart,) = overlay_charts({"seeds": runs})
    (band,) = chart.bands
    assert [column.tolist() for column in (band.x, band.mean, band.high)] == [[0, 5, 10], [2, 3, 4], [3, 4, 5]]
    assert [line.label for line in chart.lines if not line.hidden] == ["long"]


def test_a_seed_that_went_nan_is_not_hidden_by_the_band():
    runs = [make_run(series("loss", [3, 2, last]), name=str(last)) for last in (1, 1.1, np.nan)]
    assert [line.label for line in overlay_charts({"seeds": runs})[0].lines if not line.hidden] == ["nan"]


def test_runs_with_different_batch_sizes_are_overlaid_by_epoch():
    runs = [
        make_run(series("loss", [3, 2], [size, 2 * size], epoch=[1, 2]), name=str(size), steps_per_epoch=size)
        for size in (10, 80)
    ]
    assert [line.x.tolist() for line in index_charts(runs, Config())[0].lines] == [[1, 2], [1, 2]]


def test_leaders_keep_one_colour_on_every_chart_and_the_rest_are_grey():
    runs = [trial(f"r{at}", at / 20, lr=at) for at in range(4, 16)]
    expected = {f"r{at}": 15 - at if at > 7 else GREY for at in range(4, 16)}
    charts = index_charts(runs, Config())
    assert [chart.title for chart in charts] == ["val acc", "train loss", "best val acc by lr"]
    assert all({line.run: line.colour for line in chart.lines} == expected for chart in charts)


def test_a_sweep_is_plotted_against_numbers_and_choices_but_not_seeds():
    tried = [(0.6, 1e-4, "sgd"), (0.9, 1e-3, "adam"), (0.7, 1e-2, "adam")]
    runs = [trial(str(at), best, lr=lr, optimizer=name, seed=at) for at, (best, lr, name) in enumerate(tried)]
    by_lr, by_optimizer = index_charts(runs, Config())[2:]
    assert by_lr.x.log
    assert [(line.x[0], line.y[0]) for line in by_lr.lines] == [(lr, best) for best, lr, _ in tried]
    assert [tick.label for tick in by_optimizer.x.ticks] == ["adam", "sgd"]


def test_a_run_that_died_before_validating_stays_with_its_siblings():
    (board,) = make_boards([make_run(series("train/loss", [3, 2]), name="died"), trial("a", 0.8), trial("b", 0.9)])
    assert [run.name for run in board.runs] == ["b", "a", "died"]


def test_unrelated_runs_are_not_ranked_against_each_other():
    tags = ["val/acc", "val/acc", "val/wer", "val/wer", "reward", "val/bleu"]
    page = index_of(
        *(make_run(series(tag, [1, 2]), name=f"r{at}") for at, tag in enumerate(tags)), make_run(name="bare")
    )
    assert [one.all("h2")[0].text for one in page.all("details")] == ["By val acc 2", "By val wer 2", "Other runs 3"]
    assert not page.all(cls="tile")


def test_a_thousand_runs_are_all_listed_and_the_charts_say_how_many_they_draw():
    page = index_page([trial(f"r{at}", at / 1000) for at in range(1000)], Ledger(), Config())
    assert page.html.count('<a href="runs/') == 1001  # The best is linked twice.
    assert "256 of 1,000 runs" in page.html


def test_the_verdict_counts_runs_and_leads_with_the_error():
    runs = [trial(name, 0.5) for name in "abc"]
    runs[0].findings = [Finding("spike", "warning", None, None, "It jumped.")]
    runs[1].findings = [Finding("divergence", "error", None, None, "It left.")]
    lead = index_of(*runs).by_id("summary")
    assert lead.all("h2")[0].text == "1 of 3 runs went wrong, and 1 more is worth a look"
    assert [item.text for item in lead.all("li")] == ["b divergence It left.", "a spike It jumped."]


def test_summary_json_is_strict_and_names_the_checkpoint():
    run = make_run(
        series("loss", [2, 1, np.nan]),
        logdir="logs",
        checkpoints=[Checkpoint("run/best.pt", best=True)],
        findings=[Finding("non_finite", "error", "loss", np.int64(2), "NaN.")],
        problems=[Problem("run/a.log", "empty")],
    )
    summary = json.loads(
        summary_json([run], Ledger(problems=[Problem("x", "loop")]), Config()), parse_constant=pytest.fail
    )
    (entry,) = summary["runs"]
    assert (summary["format"], entry["page"], entry["best_checkpoint"]) == (1, "runs/run.html", "logs/run/best.pt")
    assert (entry["main"]["best"], entry["main"]["last"]) == (1, None)
    assert entry["findings"] == [
        {"run": "run", "kind": "non_finite", "severity": "error", "tag": "loss", "step": 2, "message": "NaN."}
    ]
    assert summary["problems"] == [
        {"run": None, "source": "x", "message": "loop"},
        {"run": "run", "source": "run/a.log", "message": "empty"},
    ]


@pytest.mark.parametrize("escape", [markdown.text, markdown.code])
@pytest.mark.parametrize(
    "name",
    ["a|b", "a\\|b", "a\\", "`x`", "<img src=x>", "[a](b)", "![a](b)", "**b**", "_a_ __b__", "~~s~~", "&amp;", "# h"],
)
def test_a_name_stays_one_plain_cell_of_a_markdown_table(escape, name):
    tokens = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown.table("xy", [(escape(name), "z")]))
    )
    first, second = [token.children for token in tokens if token.type == "inline"][2:]
    assert {piece.type for piece in first} <= {"text", "code_inline"}
    assert ("".join(piece.content for piece in first), second[0].content) == (name, "z")


def test_summary_markdown_mentions_nobody_and_fits_a_comment():
    runs = [trial(f"@team #12 http://x.y\n{'|' * 500}{at}", at / 300) for at in range(300)]
    for run in runs:
        run.findings = [Finding("spike", "warning", None, None, "<" * 5000)]
    text = summary_markdown(runs, Ledger(), Config())
    assert len(text) < 65_536
    assert not any(piece in text for piece in ("@team", "#12", "http://", "<"))
    assert "more runs: see `index.html`" in text


def test_choices_too_long_for_an_axis_get_letters_and_a_key():
    runs = [trial(name, 0.5, model=f"{name}/base-patch16") for name in ("google", "meta", "timm")]
    chart = index_charts(runs, Config())[-1]
    assert [tick.label for tick in chart.x.ticks] == ["A", "B", "C"]
    assert chart.notes == ["A: google/base-patch16, B: meta/base-patch16, C: timm/base-patch16"]


def test_an_overlay_takes_the_usual_spelling_and_names_the_run_that_it_cannot_draw():
    curves = {
        "a": series("val_loss_epoch", [2, 1]),
        "b": series("val_loss", [3, 1]),
        "c": series("val_loss", [2, 1], step_unit="line"),
    }
    (chart,) = overlay_charts({name: [make_run(curve, name=name)] for name, curve in curves.items()})
    assert (chart.title, chart.notes) == ("val loss", ["Not counted by step, so not drawn: c."])


def test_one_late_point_does_not_squeeze_the_short_runs_against_the_axis():
    curves = {"short": series("loss", [3, 2, 1], [10, 20, 30]), "late": series("loss", [1], [40_000])}
    (chart,) = overlay_charts({name: [make_run(curve, name=name)] for name, curve in curves.items()})
    assert chart.x.log


def test_epochs_logged_from_zero_and_from_one_meet_on_epochs_completed():
    def run(first):
        return make_run(series("loss", [2, 1], [first, first + 1], step_unit="epoch", epoch=np.array([1.0, 2.0])))

    (chart,) = overlay_charts({"zero": [run(0)], "one": [run(1)]})
    assert [line.x.tolist() for line in chart.lines] == [[1, 2], [1, 2]]
