"""The chart explorer, as a reader uses it."""

import re

import pytest
from playwright.sync_api import expect

from support import events
from support.explorer import address, downloaded, drag, explore, point, reading, x_labels, y_labels
from support.reports import write_report


def test_a_click_on_a_chart_opens_it_and_hovering_reads_its_values(visit, rich):
    page = visit(rich)
    page.locator("#chart-loss .frame").click()
    explorer = page.get_by_role("dialog", name="loss")
    page.mouse.move(*point(explorer, 0.5))
    train = reading(explorer, "train")
    assert (train["value"], train["step"], train["epoch"]) == ("1.75", "500", "5")
    assert float(train["smoothed"]) == pytest.approx(1.5, abs=0.03)  # The trend does not lag.
    assert reading(explorer, "val")["value"] == "1.75"


def test_dragging_zooms_and_a_double_click_goes_back(visit, rich):
    page = visit(rich)
    explorer = explore(page, "loss")
    whole_x, whole_y = x_labels(explorer), y_labels(explorer)
    drag(page, point(explorer, 0.395), point(explorer, 0.605))
    assert (x_labels(explorer)[0], x_labels(explorer)[-2]) == ("400", "600")
    assert y_labels(explorer) != whole_y
    assert "yrange" not in address(page)
    drag(page, point(explorer, 0.2, 0.2), point(explorer, 0.8, 0.6))
    assert "yrange" in address(page)
    page.mouse.dblclick(*point(explorer, 0.5))
    assert (x_labels(explorer), y_labels(explorer)) == (whole_x, whole_y)


def test_smoothing_can_be_switched_off(visit, rich):
    explorer = explore(visit(rich), "loss")
    expect(explorer.locator("path.raw")).to_have_count(1)
    explorer.get_by_role("slider", name="Smoothing").fill("0")
    expect(explorer.locator("path.raw")).to_have_count(0)


def test_the_x_axis_counts_steps_epochs_or_time(visit, rich):
    explorer = explore(visit(rich), "loss")
    assert x_labels(explorer)[-2:] == ["1,000", "step"]
    explorer.get_by_role("radio", name="Epoch").check()
    assert x_labels(explorer)[-2:] == ["10", "epoch"]
    explorer.get_by_role("radio", name="Elapsed time").check()
    assert x_labels(explorer)[-2:] == ["5m", "elapsed time"]


def test_log_axes_count_the_points_that_they_cannot_show(visit, rich):
    page = visit(rich)
    explorer = explore(page, "loss")
    explorer.get_by_label("Log x").check()
    page.mouse.move(*point(explorer, 0.5))
    assert reading(explorer, "train")["step"] == "100"  # Half-way from 10 to 1,000.
    page.keyboard.press("Escape")
    explorer = explore(page, "précision")
    expect(explorer.locator("path.nonfinite")).to_have_count(1)
    explorer.get_by_label("Log y").check()
    expect(explorer).to_contain_text("off the log axis: 1.")


def test_a_thinned_curve_says_so_and_keeps_its_spike(visit, logs, tmp_path):
    page = visit(write_report(logs / "rich", tmp_path, max_page_mb=0.5)["rich"])
    explorer = explore(page, "spiky")
    expect(explorer).to_contain_text(re.compile(r"Thinned: this page holds [\d,]+ of 20,000 points"))
    assert max(map(float, y_labels(explorer))) < 2
    explorer.get_by_label("Show outliers").check()
    assert y_labels(explorer)[-1] == "500"
    spike = max(downloaded(page), key=lambda row: float(row["value"]))
    assert (spike["step"], spike["value"], spike["thinned"]) == ("12345", "500", "true")


def test_the_csv_holds_the_curves_that_are_switched_on(visit, rich):
    page = visit(rich)
    explore(page, "loss").get_by_role("checkbox", name="train").uncheck()
    rows = downloaded(page)
    assert len(rows) == 11
    expected = {"series": "val", "step": "100", "epoch": "1", "elapsed_seconds": "30", "value": "1.95"}
    assert rows[1] == expected | {"thinned": "false", "run": "rich"}


def test_seeds_show_as_a_band_or_singly_and_runs_go_on_and_off(visit, sweep):
    page = visit(sweep)
    explorer = explore(page, "val loss")
    expect(explorer.locator("path.band")).to_have_count(2)
    page.mouse.move(*point(explorer, 1))
    band = reading(explorer, "width9")
    assert (band["value"], band["± 1 sd"]) == ("0.5625", "0.4741 to 0.6509")
    explorer.get_by_role("checkbox", name="width9_seed0").uncheck()
    expect(explorer.locator("path.band")).to_have_count(1)
    explorer.get_by_role("radio", name="Singly").check()
    expect(explorer.locator("path.line")).to_have_count(3)
    explorer.get_by_role("button", name="Show only width10_seed1").click()
    explorer.get_by_role("button", name="Next chart").click()
    expect(explorer.get_by_role("heading")).to_have_text("train loss")
    expect(explorer.locator("path.line")).to_have_count(1)


def test_in_a_crowd_a_few_grey_runs_take_colours_and_categories_keep_their_names(visit, tmp_path):
    for place in range(12):
        settings = events.hparams(lr=place + 1, optimiser=("adam", "sgd")[place % 2])
        folder = tmp_path / "logs" / f"a_long_name_that_they_all_share_lr{place}"
        events.write_events(folder, settings, events.curve("val/loss", [30, 20, place]))
    page = visit(write_report(tmp_path / "logs", tmp_path / "out")["index"])
    explorer = explore(page, "val loss")
    expect(explorer.locator(".curves > .cx")).to_have_count(4)
    explorer.get_by_role("searchbox").fill("lr1")
    expect(explorer.locator(".keys label:visible")).to_have_text(["…lr1", "…lr10", "…lr11"])
    explorer.get_by_role("searchbox").press("Enter")
    assert sorted(curve.get_attribute("class") for curve in explorer.locator(".curves > g").all()) == ["c0", "c1", "c2"]
    page.goto(address(page).partition("#")[0] + "#explore=chart-by-optimiser")
    expect(explorer.locator('.axes text[text-anchor="middle"]')).to_have_text(["adam", "sgd", "optimiser"])


def test_a_link_opens_the_same_view(visit, rich):
    page = visit(rich, permissions=["clipboard-read", "clipboard-write"])
    explorer = explore(page, "loss")
    explorer.get_by_role("radio", name="Epoch").check()
    explorer.get_by_label("Log y").check()
    explorer.get_by_role("checkbox", name="val").uncheck()
    explorer.get_by_role("slider", name="Smoothing").fill("0.8")
    drag(page, point(explorer, 0.2), point(explorer, 0.7))
    explorer.get_by_role("button", name="Copy link").click()
    expect(explorer.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == address(page)
    again = visit(rich, "#" + address(page).partition("#")[2])
    assert again.locator(".canvas > svg").first.inner_html() == page.locator(".canvas > svg").first.inner_html()


@pytest.mark.parametrize("rest", ["x=constructor&smooth=NaN&xrange=9~1&yrange=a~b&hide=nobody", "xrange=%E0%A4&x="])
def test_a_mistyped_link_opens_the_usual_view(visit, rich, rest):
    page = visit(rich, f"#explore=chart-loss&{rest}")
    expect(page.locator(".explorer path.line")).to_have_count(2)
    assert address(page).endswith("#explore=chart-loss")


def test_the_keyboard_alone_opens_reads_zooms_and_closes(visit, rich):
    page = visit(rich)
    opener = page.get_by_role("button", name="Explore loss")
    opener.press("Enter")
    explorer = page.get_by_role("dialog")
    for key in ("ArrowRight", "ArrowRight", "Shift+ArrowRight"):
        page.keyboard.press(key)
    assert reading(explorer, "train")["step"] == "210"
    page.keyboard.press("+")
    assert "xrange=105~605" in address(page)
    page.keyboard.press("0")
    assert "xrange" not in address(page)
    page.keyboard.press("Escape")
    expect(opener).to_be_focused()
    expect(page).to_have_url(rich.as_uri())


def test_a_key_pressed_in_the_frame_that_opens_the_explorer_is_not_lost(visit, rich):
    page = visit(rich)
    shown = page.evaluate("""async () => {
        document.querySelector(".explore").click();
        document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "End", bubbles: true }));
        for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
        return document.querySelector(".tip tbody td")?.checkVisibility();
    }""")
    assert shown
