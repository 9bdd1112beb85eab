"""report.html sent alone, and the tools of a sweep."""

import csv
import shutil

import pytest
from playwright.sync_api import expect

from support.builds import COMMAND, run_process
from support.sweeps import write_sweep

RUN = "lr0.002_w16_seed1"


@pytest.fixture(scope="module")
def sent(tmp_path_factory):
    root = tmp_path_factory.mktemp("sent")
    built = run_process(*COMMAND, write_sweep(root / "logs"), "-o", root / "out", "--single-file", "--no-embed")
    assert built.returncode == 0, built.stdout
    return root.joinpath(shutil.copy(root / "out/report.html", root))


def test_links_back_and_forward_work(visit, sent):
    page = visit(sent)
    inside = page.frame_locator("iframe")
    page.locator(f'#leaderboard a[href="#runs/{RUN}.html"]').last.dispatch_event("click")
    expect(inside.locator("h1")).to_have_text(RUN)
    page.go_back()
    expect(page.locator("iframe")).to_have_count(0)
    page.go_forward()
    inside.get_by_role("link", name="Training report").click()
    expect(page.locator("iframe")).to_have_count(0)
    expect(page).to_have_title("Training report")


def test_an_address_opens_the_same_view_for_another_reader(visit, sent):
    page = visit(sent, f"#runs/{RUN}.html")
    page.frame_locator("iframe").get_by_role("button", name="Explore acc").click()
    page.frame_locator("iframe").get_by_label("Log y").check()
    page.wait_for_function("location.hash.includes('logy=1')")
    expect(visit(sent, page.evaluate("location.hash")).frame_locator("iframe").get_by_label("Log y")).to_be_checked()


def test_the_index_is_whole_without_scripts(visit, sent):
    page = visit(sent, java_script_enabled=False)
    expect(page.locator("#leaderboard")).to_contain_text("0.8250 ± 0.0071")
    expect(page.locator("figure.parallel polyline")).to_have_count(8)
    expect(page.locator(".needs-scripts")).to_be_visible()


def test_brushing_filters_the_runs(visit, sent):
    page = visit(sent)
    handle = page.locator('.upright[data-title="best val acc"] .handle')
    handle.scroll_into_view_if_needed()
    box = handle.bounding_box()
    page.mouse.move(box["x"] + 16, box["y"] + 1)
    page.mouse.down()
    page.mouse.move(box["x"] + 16, box["y"] + box["height"] / 2, steps=3)
    page.mouse.up()
    expect(page.locator("figure.parallel output")).to_have_text("4 of 8 runs")
    groups = page.locator("#leaderboard table").first.locator("tbody tr:visible th")
    expect(groups).to_have_text(["lr0.002_w16", "lr0.002_w8"])
    page.get_by_role("button", name="Show all runs").click()
    expect(groups).to_have_count(4)


def test_a_logged_counter_is_offered_as_an_axis(visit, sent):
    page = visit(sent, "#explore=chart-val-acc&x=step")
    explorer = page.get_by_role("dialog")
    explorer.get_by_role("radio", name="tokens_seen").check()
    expect(explorer.locator(".axes")).to_contain_text("60k")
    with page.expect_download() as download:
        explorer.get_by_role("button", name="Download CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert {row["tokens_seen"] for row in rows if row["step"] == "40"} == {"32000", "64000"}
