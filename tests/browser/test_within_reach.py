"""Every run and point can be reached: in a large sweep, by keyboard, on a phone, and with Back."""

import numpy as np
import pytest
from playwright.sync_api import expect

from support import events
from support.explorer import address, downloaded, drag, explore, point, reading, x_labels, y_labels
from support.graphs import graph_event
from support.reports import write_report

RATES = ["9.999999999999999e-05", "0.09", "0.003000000026077032", "0.01"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """80 runs, of which the first seven crashed."""
    root = tmp_path_factory.mktemp("large")
    for n in range(80):
        folder, settings = root / "logs" / f"trial{n}", {"lr": RATES[n % 4], "schedule": ("cosine", "step")[n // 4 % 2]}
        curves = [
            events.curve(tag, np.linspace(start, end, 5))
            for tag, start, end in (("val/acc", 0, n / 99), ("val/loss", 9, 1 + n))
        ]
        events.write_events(folder, events.hparams(**settings, optimizer="adam" if n < 3 else "sgd"), *curves)
        (folder / "train.log").write_text("torch.OutOfMemoryError: CUDA out of memory.\n" * (n < 7))
    return write_report(root / "logs", root / "out")["index"]


def shown_runs(page):
    return page.locator("#leaderboard tr[data-group]:visible")


def test_any_run_can_be_chosen_on_any_chart(visit, large):
    page = visit(large)
    explorer = explore(page, "val loss")
    assert len({row["run"] for row in downloaded(page)}) == 80
    explorer.get_by_role("button", name="None").click()
    for name in ("trial17", "trial62"):
        explorer.get_by_label("Filter curves").fill(name)
        explorer.get_by_role("checkbox", name=name).check()
    explorer.get_by_label("Filter curves").fill("trial")
    assert {row["run"] for row in downloaded(page)} == {"trial17", "trial62"}


def test_the_filter_finds_runs_by_status_finding_and_setting(visit, large):
    page = visit(large)
    expect(page.locator(".more-below")).to_contain_text("80 rows")
    page.get_by_role("link", name="7 crashed").click()
    expect(shown_runs(page)).to_have_count(7)
    page.get_by_label("Filter tags and runs").fill("adam")
    expect(shown_runs(page)).to_have_count(3)
    findings = page.locator("#findings li:visible").all_inner_texts()
    assert {text.split()[0] for text in findings} == {"trial0", "trial1", "trial2"}
    explore(page, "val loss")
    assert {row["run"] for row in downloaded(page)} == {"trial0", "trial1", "trial2"}


def test_long_rates_are_rounded_and_sorted_by_number(visit, large):
    page = visit(large)
    page.locator("#leaderboard").get_by_role("button", name="lr", exact=True).click()
    texts = shown_runs(page).locator("td.setting").all_inner_texts()
    assert list(dict.fromkeys(text for text in texts if text[0] == "0")) == ["0.0001", "0.003", "0.01", "0.09"]


def test_a_sweeps_csv_names_choices_and_runs_and_every_dot_is_reached(visit, large):
    page = visit(large)
    explorer = explore(page, "best val acc by schedule")
    assert {(row["run"], row["schedule"]) for row in downloaded(page)} >= {("trial0", "cosine"), ("trial4", "step")}
    reached = set()
    for _ in range(80):
        explorer.locator(".canvas").press("ArrowRight")
        reached.add(explorer.locator(".tip tbody td").first.inner_text())
    assert len(reached) == 80


def test_one_seed_keeps_its_curves_and_seeds_have_their_own_colours(visit, sweep):
    page = visit(sweep)
    page.get_by_label("Filter tags and runs").fill("width9_seed1")
    expect(page.locator("#chart-val-loss .legend li:visible")).to_have_text(["width9 n=2"])
    page.get_by_label("Filter tags and runs").fill("")
    explorer = explore(page, "val loss")
    explorer.get_by_label("Singly").check()
    assert (
        len(set(explorer.locator(".curves > g").evaluate_all("all => all.map(one => getComputedStyle(one).color)")))
        == 4
    )


def test_every_point_and_digit_is_kept_while_there_is_room(visit, tmp_path):
    values = [300596793, 0.1234567890123, *np.random.default_rng(0).normal(size=3784).round(5)]
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "metrics.csv").write_text(
            "step,loss\n" + "".join(f"{n},{value}\n" for n, value in enumerate(values))
        )
        values = values[::-1]
    written = write_report(tmp_path, tmp_path / "out")
    for name, title in (("a", "loss"), ("index", "train loss")):
        explore(page := visit(written[name]), title)
        assert [float(row["value"]) for row in downloaded(page) if row["run"] == "a"] == values


def test_a_band_counts_only_the_seeds_with_a_value_and_a_short_table_hides_no_row(visit, tmp_path):
    for n in range(20):
        losses = [3, 2, np.nan if n == 0 else 1 + n]
        events.write_events(tmp_path / (f"net/seed{n}" if n < 3 else f"other{n}"), events.curve("val/loss", losses))
    page = visit(write_report(tmp_path, tmp_path / "out")["index"])
    assert page.get_by_role("group", name="Runs").evaluate("box => box.scrollHeight - box.clientHeight") == 0
    explorer = explore(page, "val loss")
    for across, count in ((0.01, 3), (0.99, 2)):
        page.mouse.move(*point(explorer, across, 0.9))
        expect(explorer.locator(".tip")).to_contain_text(f"net (mean of {count})")


def test_the_zoom_follows_a_change_of_axis(visit, rich):
    page = visit(rich, "#explore=chart-loss&xrange=200~400")
    page.get_by_role("radio", name="Epoch").check()
    assert address(page).endswith("x=epoch&xrange=2~4")


def test_the_keyboard_keeps_its_place_pans_and_stays_within_the_run(visit, rich):
    page = visit(rich)
    explorer = explore(page, "loss")
    for key in ("Home", "Shift+ArrowRight", "+", "+"):
        page.keyboard.press(key)
    assert (reading(explorer, "train")["step"], "800" in x_labels(explorer)) == ("200", False)
    for _ in range(3):
        page.keyboard.press("Shift+ArrowRight")
    assert (reading(explorer, "train")["step"], "800" in x_labels(explorer)) == ("800", True)
    for _ in range(6):
        page.keyboard.press("-")
    assert ("xrange" in address(page), reading(explorer, "train")["step"]) == (False, "800")


def test_on_a_phone_the_tip_leaves_the_chart_clear_and_names_stay_pinned(visit, sweep):
    page = visit(sweep, width=390)
    table = page.get_by_role("group", name="Runs")
    table.evaluate("box => box.scrollTo(400, 0)")
    assert 0 <= table.locator("tbody th").first.bounding_box()["x"] < 30
    explorer = explore(page, "val loss")
    drag(page, point(explorer, 0.5), point(explorer, 0.5))
    chart, tip = (explorer.locator(part).bounding_box() for part in (".canvas", ".tip"))
    assert (tip["y"] >= chart["y"] + chart["height"] - 1, tip["y"] + tip["height"] <= 800, tip["height"] > 40) == (
        True,
    ) * 3


@pytest.mark.parametrize("opener", ["Explore loss", "samples, step 0"])
def test_back_closes_a_window_and_closing_leaves_no_entry_behind(visit, rich, opener):
    page = visit(rich)
    page.get_by_role("link", name="Curves", exact=True).click()
    for close in (page.go_back, lambda: page.keyboard.press("Escape")):
        page.get_by_role("button", name=opener, exact=True).click()
        close()
        expect(page.get_by_role("dialog")).to_have_count(0)
        page.wait_for_function("location.hash === '#curves' && !history.state")
    page.go_back()
    page.wait_for_function("location.hash === ''")


def test_an_enlarged_picture_keeps_its_keys_and_its_step(visit, rich):
    page = visit(rich)
    page.get_by_role("button", name="samples, step 400").click()
    page.locator(".lightbox .stage").click()
    for key, title in (
        ("ArrowRight", "samples, step 500"),
        ("ArrowUp", "poster, step 0"),
        ("ArrowDown", "samples, step 500"),
    ):
        page.keyboard.press(key)
        expect(page.locator(".lightbox h2")).to_have_text(title)


def test_a_transparent_figure_has_a_white_ground_in_the_dark(visit, tmp_path):
    from PIL import Image

    events.write_events(tmp_path / "run", events.curve("loss", [2, 1]))
    Image.new("RGBA", (40, 30)).save(tmp_path / "run/confusion_matrix.png")
    page = visit(write_report(tmp_path / "run", tmp_path / "out")["run"], color_scheme="dark")
    page.locator("img.picture").click()
    for picture in page.locator("img").all():
        expect(picture).to_have_css("background-color", "rgb(255, 255, 255)")


def test_the_wrapped_contents_bar_does_not_cover_a_heading(visit, rich):
    page = visit(rich, width=660)
    page.get_by_role("link", name="Metrics", exact=True).click()
    bar = page.locator("nav.contents").bounding_box()
    assert (bar["height"] > 60, page.locator("#metrics h2").bounding_box()["y"] >= bar["height"]) == (True, True)


def test_exploded_weights_are_said_to_be_off_the_axis(visit, examples, tmp_path):
    page = visit(write_report(examples / "digits/diverged", tmp_path)["diverged"])
    expect(page.locator("#graph p").first).to_contain_text("The first to blow up is layer")
    card = page.locator('[data-name="weights/fc2.weight"]')
    card.scroll_into_view_if_needed()
    page.locator("#histograms").get_by_label("One step").check()
    expect(card.locator(".redrawn .off")).to_have_text("over 99% off the axis")
    assert card.locator("path.current").bounding_box()["height"] < 3
    assert (
        len({tuple(one.locator(".plot .x text").all_text_contents()) for one in page.locator(".evolution").all()}) == 1
    )


def test_a_tall_block_opens_with_its_name_in_sight(visit, tmp_path):
    names = [
        f"{block}/{chr(97 + n // 6)}{chr(97 + n % 6)}" for block in ("encoder", "decoder", "head") for n in range(30)
    ]
    inputs = ["", *(f"{name}/MatMul" for name in names)]
    layers = (
        f"{name}/kernel VariableV2\n{name}/MatMul MatMul {name}/kernel {inputs[at]}" for at, name in enumerate(names)
    )
    nodes = "\n".join(layers)
    events.write_events(tmp_path / "logs", graph_event(nodes), events.curve("loss", [2, 1]))
    page = visit(write_report(tmp_path / "logs", tmp_path / "out")["logs"], width=700)
    page.locator(".net a:visible").first.click()
    block = page.locator(".blocks details[open]")
    assert block.bounding_box()["height"] > 800
    expect(block.locator("summary")).to_be_in_viewport(ratio=1)
    assert block.locator("summary").bounding_box()["y"] >= page.locator("nav.contents").bounding_box()["height"]


def test_a_zoom_between_two_points_still_shows_the_line(visit, tmp_path):
    events.write_events(tmp_path / "logs", events.curve("loss", [900, 700, 500], [0, 100, 200]))
    page = visit(write_report(tmp_path / "logs", tmp_path / "out")["logs"], "#explore=chart-loss&xrange=120~180")
    expect(page.locator(".explorer path.line")).to_have_count(1)
    labels = y_labels(page.get_by_role("dialog"))
    assert (labels[0], labels[-1]) == ("500", "700")
