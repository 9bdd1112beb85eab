"""The results table, in each of its forms, and the frames and figures of `Tables`."""

import csv
import io
import shutil
import subprocess

import pytest
from matplotlib.figure import Figure

import trainreport
from support.events import curve, hparams, write_events
from support.pages import parsed
from trainreport.api import read_runs
from trainreport.compare.influence import influences
from trainreport.compare.results import results_table
from trainreport.config import load_config
from trainreport.figures.curves.chart import PALETTE
from trainreport.pages import results
from trainreport.pages.index.page import boards_of, index_page

ODD = r"50% of a_b & {c} #1 $x^2$ ~\| <i> [z]"


def table_of(logdir, **settings):
    config = load_config(None, {"logdir": logdir, **settings})
    (board,) = boards_of(read_runs(config)[0], config)
    return results_table(board, config)


def index_of(logdir, **settings):
    config = load_config(None, {"logdir": logdir, **settings})
    return parsed(index_page(*read_runs(config), config))


def test_groups_give_mean_and_spread_with_the_best_in_bold(grid):
    table = table_of(grid, columns=["lr", "at_best(test/acc)", "min(train/loss)"], baseline="lr0.01_w8")
    header, _, first, *_, last = results.as_markdown(table).splitlines()
    assert header.split(" | ")[2:] == [
        "Best val acc ↑",
        "From baseline",
        "lr",
        "test acc at best ↑",
        "Lowest train loss ↓ |",
    ]
    assert (
        first
        == "| `lr0.002_w16` | 2 | **0.8250 ± 0.0071** | +0.1200 | 0.002 | **0.7250 ± 0.0071** | **0.2750 ± 0.0071** |"
    )
    assert last == "| `lr0.01_w8` | 2 | 0.7050 ± 0.0071 | baseline | 0.01 | 0.6050 ± 0.0071 | 0.3950 ± 0.0071 |"


def test_the_leaderboard_is_that_table(grid):
    settings = {"columns": ["last(test/acc)"], "baseline": "lr0.01_w8"}
    assert index_of(grid, **settings).all("table")[0].rows()[1] == [
        *("lr0.002_w16", "2", "0.8250 ± 0.0071", "+0.1200", "0.7750 ± 0.0071")
    ]


def test_a_test_score_is_never_chosen_on_the_test_set(grid, tmp_path):
    assert table_of(grid).columns[0].values["lr0.01_w8_seed0"] == pytest.approx(0.6)
    for name in "ab":
        write_events(tmp_path / name, curve("val/acc", [0.5, 0.9, 0.8]), curve("test/acc", [0.75], [2]))
    closing = table_of(tmp_path).columns[0]
    assert (closing.heading, closing.values) == ("test acc", {"a": 0.75, "b": 0.75})


def test_csv_keeps_every_digit_and_no_formula(grid):
    table = table_of(grid, labels={"lr0.002_w16": "=best"}, columns=["width"])
    first = next(csv.DictReader(io.StringIO(results.as_csv([table]))))
    assert (first["name"], first["width"]) == ("'=best", "16")
    assert float(first["best(val acc) sd"]) == pytest.approx(0.01 / 2**0.5, rel=1e-4)


def test_latex_is_escaped(grid):
    row = results.as_latex(table_of(grid, labels={"lr0.002_w16": ODD}, columns=["lr"])).splitlines()[4]
    assert row == (
        r"50\% of a\_b \& \{c\} \#1 \$x\textasciicircum{}2\$ \textasciitilde{}\textbackslash{}\textbar{} "
        r"\textless{}i\textgreater{} {[}z{]} & 2 & \textbf{0.8250 $\pm$ 0.0071} & 0.002 \\"
    )


def test_latex_spells_out_greek_letters_and_signs(grid):
    assert r"$\beta$=0.9, $\Delta$ $\leq$ 1 &" in results.as_latex(
        table_of(grid, labels={"lr0.002_w8": "β=0.9, Δ ≤ 1"})
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and booktabs")
def test_latex_compiles(grid, tmp_path):
    table = results.as_latex(table_of(grid, labels={"lr0.002_w8": ODD + " λβΔ ≤ −1"}, baseline="lr0.002_w16"))
    paper = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{table}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper)
    ended = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout


def test_settings_are_ranked_by_their_bearing_with_a_caution_for_few_runs(grid):
    ranking = influences(table_of(grid).board, ["width", "optimizer", "lr"])
    assert [(one.setting, one.best, one.twins) for one in ranking[:2]] == [
        ("lr", "0.002", []),
        ("width", "16", ["optimizer"]),
    ]
    assert "With only 8 runs" in index_of(grid).by_id("sweep").text


def test_a_best_value_in_the_middle_of_a_random_search_is_found(tmp_path):
    for n in range(30):
        settings = hparams(lr=(n + 1) / 1000, dropout=n * 7 % 30 / 100)
        write_events(tmp_path / f"trial{n}", settings, curve("loss", [9, 1 + abs(n - 14.6) / 10]))
    first, second = influences(table_of(tmp_path).board, ["dropout", "lr"])
    assert (first.setting, first.best) == ("lr", "0.013 to 0.018")
    assert first.share > 0.8 > 0.2 > second.share


def test_results_has_typed_hparams_and_the_chosen_columns(grid):
    frame = trainreport.read(grid, columns=["at_best(test/acc)"]).results().set_index("run")
    assert list(frame.loc["lr0.002_w8_seed1", ["best", "at_best(test/acc)", "lr"]]) == pytest.approx(
        [0.81, 0.71, 0.002]
    )
    assert (frame["width"].dtype.kind, frame["width"].sum(), set(frame["optimizer"])) == ("i", 96, {"adam", "sgd"})
    with pytest.warns(UserWarning, match="test/ac'"):
        tables = trainreport.read(grid, columns=["last(test/ac)"])
    with pytest.raises(trainreport.InputError, match="nearest tags: test/acc"):
        tables.results()


@pytest.mark.filterwarnings("ignore:::tbparse")
def test_pivot_is_tbparses(grid):
    from tbparse import SummaryReader

    ours = trainreport.read(grid / "lr0.01_w8_seed0").pivot().drop(columns="run")
    theirs = SummaryReader(str(grid / "lr0.01_w8_seed0"), pivot=True).scalars
    assert ours.to_dict("list") == theirs.to_dict("list")


def test_pivot_keeps_the_splits_of_one_tag_apart(tmp_path):
    write_events(tmp_path / "train", curve("epoch_loss", [2, 1]))
    write_events(tmp_path / "validation", curve("epoch_loss", [3, 2.5]))
    wide = trainreport.read(tmp_path).pivot()
    assert (list(wide["train/epoch_loss"]), list(wide["val/epoch_loss"])) == ([2, 1], [3, 2.5])


def test_plot_follows_the_choice_labels_and_axis(grid):
    axes = Figure().add_subplot()
    tables = trainreport.read(grid, where="lr < 0.005", labels={"lr0.002_w16": "Wide"}, x_axis="*tokens*")
    assert tables.plot("val/acc", axes) is axes.figure
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["Wide (n=2)", "lr0.002_w8 (n=2)"]
    assert (axes.get_xlabel(), axes.lines[0].get_color()) == ("tokens_seen", PALETTE[0])
    assert (axes.lines[0].get_xdata()[-1], axes.lines[0].get_ydata()[-1]) == pytest.approx((64_000, 0.805))
    with pytest.raises(trainreport.InputError, match="no run has a tag 'bleu'"):
        tables.plot("bleu")


@pytest.mark.parametrize(("x_axis", "label"), [(None, "tokens_seen"), ("step", "step"), ("train/loss", "train/loss")])
def test_runs_with_different_batches_meet_on_what_they_have_seen(grid, x_axis, label):
    assert trainreport.read(grid, x_axis=x_axis).plot("val/acc", Figure().add_subplot()).axes[0].get_xlabel() == label


def test_runs_with_one_batch_size_stay_on_steps(grid):
    tables = trainreport.read(grid, where="width == 8")
    assert tables.plot("val/acc", Figure().add_subplot()).axes[0].get_xlabel() == "step"
