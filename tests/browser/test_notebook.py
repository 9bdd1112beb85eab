"""`trainreport.show`, on a page that stands in for a notebook."""

import pytest
from playwright.sync_api import expect

import trainreport


@pytest.fixture
def shown(visit, tmp_path):
    def show(logdir, **settings):
        notebook = tmp_path / "notebook.html"
        notebook.write_text(
            f'<meta charset="utf-8"><h1>Notebook</h1>{trainreport.show(logdir, **settings)._repr_html_()}'
        )
        viewer = visit(notebook).frame_locator("iframe")
        return viewer, viewer.frame_locator("iframe")

    return show


def test_one_run_opens_at_its_page_and_can_be_explored(shown, logs):
    _, report = shown(logs / "rich")
    report.get_by_role("link", name="Images").click()
    expect(report.locator("img.picture").first).to_be_in_viewport()
    report.get_by_role("button", name="Explore loss").click()
    report.get_by_label("Log y").check()
    expect(report.locator(".explorer path.line")).to_have_count(2)


def test_runs_are_reached_from_the_index_and_cannot_reach_the_notebook(shown, logs):
    _, report = shown(logs / "sweep", title="My sweep")
    report.locator('a[href="runs/width9_seed1.html"]').first.click()
    expect(report.locator("h1")).to_have_text("width9_seed1")
    report.get_by_role("link", name="My sweep").click()
    expect(report.locator("h1")).to_have_text("My sweep")
    peek = "() => { try { return top.document.title } catch (error) { return error.name } }"
    assert report.locator("body").evaluate(peek) == "SecurityError"


def test_when_pages_do_not_fit_the_leader_is_kept_and_the_rest_say_so(shown, logs):
    viewer, report = shown(logs / "sweep", max_page_mb=0.028)
    report.locator('a[href="runs/width9_seed1.html"]').first.click()
    expect(viewer.get_by_role("alert")).to_contain_text("did not fit")
    report.locator('a[href="runs/width10_seed0.html"]').first.click()
    expect(report.locator("h1")).to_have_text("width10_seed0")
