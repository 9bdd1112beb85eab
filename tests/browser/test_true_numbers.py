"""Every number that the examples' pages show is held to the Parquet tables."""

import re

import numpy as np
import pandas as pd
import pytest

from support.builds import COMMAND, pages, run_process
from support.explorer import downloaded

NUMBER = re.compile(r"(?<![\w./=-])-?\d[\d,]*(?:\.\d+)?(?:e-?\d+)?(?![\w/])")
PLACE = re.compile(r"(step|epoch) ([\d,.]*\d)")
ROWS = """table => [...table.tBodies[0].rows].map(row => ({
    data: {...row.dataset},
    cells: [...row.cells].map((cell, at) => [table.tHead.rows[0].cells[at], cell].map(one => one.textContent.trim())),
}))"""


@pytest.fixture(scope="module")
def built(examples, tmp_path_factory):
    out = tmp_path_factory.mktemp("examples")
    ended = run_process(
        *COMMAND, "review", examples, "-o", out, "--baseline", "digits/baseline", "--candidate", "digits/wide"
    )
    assert ended.returncode == 0, ended.stdout
    return out


@pytest.fixture(scope="module")
def tables(built):
    found = {name: pd.read_parquet(built / "tables" / name) for name in ("runs", "scalars", "checkpoints")}
    return found | {"scalars": found["scalars"].query("not superseded")}


def rounds_to(text, values):
    """Which of the values would be shown so."""
    digits, _, power = text.replace(",", "").partition("e")
    half = 0.5001 * 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))
    return np.abs(np.asarray(values, float) - float(text.replace(",", ""))) <= half


def is_logged(points, value, place=""):
    """Whether one of the points has that value, at the step or after the epochs that `place` gives."""
    found = rounds_to(value, points["value"])
    for unit, amount in PLACE.findall(place):
        found &= rounds_to(amount, points[unit])
    return found.any()


def first_number(text):
    return next(iter(NUMBER.findall(text)), None)


def rows_of(page, table):
    return [(row["data"], dict(row["cells"])) for row in page.locator(table).evaluate(ROWS)]


def tiles_of(page):
    return {
        tile.locator("dt").inner_text(): tile.locator("dd").all_inner_texts() for tile in page.locator(".tile").all()
    }


def check_checkpoint_tile(lines, checkpoints):
    (row,) = checkpoints[[lines[0].removesuffix("Copy").endswith(path) for path in checkpoints["path"]]].itertuples()
    assert row.best
    assert all(rounds_to(amount, getattr(row, unit)) for unit, amount in PLACE.findall(" ".join(lines[1:])))
    assert np.isnan(row.value) or rounds_to(NUMBER.findall(lines[-1])[-1], row.value)
    return row


def test_run_pages(visit, built, tables):
    checked = 0
    for name, file in pages(built).items():
        page, points = visit(file), tables["scalars"].query("run == @name")
        (run,) = tables["runs"].query("run == @name").itertuples()
        saved = tables["checkpoints"].query("run == @name")
        for at, (label, lines) in enumerate(tiles_of(page).items()):
            if label.startswith("Best"):
                assert is_logged(points, lines[0], lines[1]), (name, lines)
                assert at or rounds_to(lines[0], run.best)
            elif label == "Checkpoint to use":
                check_checkpoint_tile(lines, saved)
        for _, cells in rows_of(page, "#metrics table >> nth=0"):
            own = points[[cells["Tag"].startswith(tag) for tag in points["tag"]]]
            for column in ("Best", "Last"):
                if value := first_number(cells[column]):
                    assert is_logged(own, value, cells[f"{column} at"]), (name, cells)
                    checked += 1
        for data, cells in rows_of(page, "#checkpoints table"):
            (row,) = saved[saved["path"] == data["name"]].itertuples()
            assert (
                rounds_to(cells["Epochs done"], row.epoch)
                if row.epoch == row.epoch
                else cells["Epochs done"] == "unknown"
            )
            for text in (text for heading, text in cells.items() if heading[-1] in "↑↓" and first_number(text)):
                assert is_logged(points, first_number(text), text), (name, cells)
    assert checked > 80


def test_tooltips_and_csvs(visit, built, tables):
    checked = 0
    for name, file in {**pages(built), None: built / "index.html"}.items():
        page = visit(file)
        for button in page.locator("#curves .explore").all()[:2]:
            button.click()
            rows = pd.DataFrame(downloaded(page))
            rows = rows[~rows["series"].str.contains("abandoned") & np.isfinite(rows["value"].astype(float))]
            for (run, _), own in rows.assign(run=name or rows["run"]).groupby(["run", "series"]):
                points = tables["scalars"][tables["scalars"]["run"] == run]
                logged = set(zip(points["step"], points["value"].astype("f4"), strict=True))
                assert set(zip(own["step"].astype(int), own["value"].astype("f8").astype("f4"), strict=True)) <= logged
                checked += len(own)
            if name:
                page.locator(".explorer .canvas").press("ArrowRight")
                page.locator(".explorer .canvas").press("ArrowRight")
                for _, cells in rows_of(page, ".tip table"):
                    place = ", ".join(f"{unit} {cells[unit]}" for unit in ("step", "epoch") if cells.get(unit))
                    assert is_logged(tables["scalars"].query("run == @name"), cells["value"], place), (name, cells)
            page.keyboard.press("Escape")
    assert checked > 3000


def test_a_bands_value_and_spread_are_those_of_its_seeds(visit, built, tables):
    page = visit(built / "index.html", "#explore=chart-train-loss&x=step&xrange=600~700")
    page.locator(".explorer .canvas").press("ArrowRight")
    (cells,) = (cells for _, cells in rows_of(page, ".tip table") if cells[""].startswith("digits/baseline"))
    values = tables["scalars"].query("run.str.startswith('digits/baseline') and tag == 'train/loss' and step == 600")[
        "value"
    ]
    ends = values.mean() - values.std(), values.mean() + values.std()
    assert (cells["step"], rounds_to(cells["value"], values.mean()), cells["smoothed"] != cells["value"]) == (
        "600",
        True,
        True,
    )
    assert all(map(rounds_to, NUMBER.findall(cells["± 1 sd"]), ends))


def test_the_index_and_the_review(visit, built, tables):
    runs, saved = tables["runs"].set_index("run"), tables["checkpoints"].query("best")
    index, review = visit(built / "index.html"), visit(built / "review.html")
    for data, cells in rows_of(index, "#leaderboard table >> nth=0"):
        bests = runs[runs["group"] == data["run"]]["best"]
        assert all(map(rounds_to, NUMBER.findall(list(cells.values())[2]), (bests.mean(), bests.std())))
    for data, cells in rows_of(index, "#leaderboard table >> nth=1"):
        run = runs.loc[data["run"]]
        assert rounds_to(list(cells.values())[2], run["best"]) and rounds_to(cells["Last"], run["last"])
        assert rounds_to(first_number(cells["At"]), run["best_epoch"])
    for data, cells in rows_of(review, "#runs table"):
        assert rounds_to(cells["Best val accuracy"], runs.loc[data["run"], "best"])
        assert rounds_to(cells["Its score"], saved[saved["run"] == data["run"]]["value"]).all()
    means = [runs[runs["group"] == f"digits/{side}"]["best"].mean() for side in ("baseline", "wide")]
    shown = [first_number(tiles_of(review)[label][0].lstrip("+")) for label in ("Baseline", "Candidate", "Difference")]
    assert all(map(rounds_to, shown, [*means, means[1] - means[0]]))
    for page in (index, review):
        row = check_checkpoint_tile(tiles_of(page)["Checkpoint to use"], saved)
        assert row.value == saved[saved["run"].str.startswith("digits")]["value"].max()
