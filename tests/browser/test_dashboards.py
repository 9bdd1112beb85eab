"""The step slider of PR curves, and the audio player."""

from playwright.sync_api import expect

from support.dashboards import write_dashboards
from support.reports import write_report


def test_the_slider_changes_the_curve_and_a_clip_plays(visit, tmp_path):
    page = visit(write_report(write_dashboards(tmp_path / "run"), tmp_path / "out")["run"])
    shown = page.locator("#pr-curves figure:visible")
    expect(shown).to_contain_text("at step 2.")
    page.locator("#pr-curves").get_by_role("slider").press("Home")
    expect(shown).to_contain_text("at step 1.")
    page.locator("#pr-curves").get_by_label("Every step").check()
    expect(shown).to_have_count(2)
    assert page.locator("audio").first.evaluate("async (clip) => (await clip.play(), clip.duration)") == 0.5
