"""Every page is accessible, fits a phone, works without scripts and under Jenkins, and keeps text as text."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support import events
from support.builds import COMMAND, run_process
from support.reports import write_report

JENKINS_POLICY = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';"
HOSTILE = "=</script><img src=x onerror=alert(1)>\"'<!--&amp;{{7*7}}"
KINDS = ["index", "run", "review", "nightly"]


@pytest.fixture(scope="module")
def pages(browser, examples, tmp_path_factory):
    """Each kind of page, from real builds of the examples."""
    out = tmp_path_factory.mktemp("examples")
    sides = ("--baseline", "baseline/*", "--candidate", "wide/*")
    for command in (("review", *sides), ("nightly", "--date", "2026-01-31")):
        done = run_process(*COMMAND, *command, "--logdir", examples / "digits", "--out", out / "site", cwd=out)
        assert done.returncode == 0, done.stdout
    paths = ("index.html", "runs/diverged.html", "review.html", "nightly/2026-01-31.html")
    return {kind: out / "site" / path for kind, path in zip(KINDS, paths, strict=True)}


def serious_faults(page):
    # Axe passes over what the browser has not laid out yet.
    page.add_style_tag(content="* { content-visibility: visible !important }")
    return [
        (fault["id"], node["target"], node["failureSummary"])
        for fault in Axe().run(page).response["violations"]
        if fault["impact"] in ("serious", "critical")
        for node in fault["nodes"][:3]
    ]


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("kind", KINDS)
def test_axe_finds_nothing_serious(visit, pages, kind, scheme):
    assert serious_faults(visit(pages[kind], color_scheme=scheme)) == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious_in_the_explorer_and_lightbox(visit, pages, scheme):
    page = visit(pages["run"], color_scheme=scheme)
    for opener in (".explore", "img.picture"):
        page.locator(opener).first.click()
        page.keyboard.press("ArrowRight")
        assert serious_faults(page) == []
        page.keyboard.press("Escape")


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_scrolls_sideways_on_a_phone(visit, pages, kind):
    assert not scrolls_sideways(visit(pages[kind], width=400))


@pytest.mark.parametrize("kind", ["index", "run", "review"])
def test_every_chart_opens_in_the_explorer(visit, pages, kind):
    page = visit(pages[kind])
    page.locator(".explore").first.click()
    for _ in range(page.locator(".explore").count()):
        assert page.locator(".explorer .curves path").count()
        page.keyboard.press("End")
        assert page.locator(".explorer .tip tbody tr").count()
        page.keyboard.press("]")


def test_without_scripts_the_page_is_whole_and_has_no_dead_controls(visit, rich):
    page = visit(rich, java_script_enabled=False)
    for part in ("#chart-loss .plot path", ".histogram image", "img.picture", "#checkpoints td"):
        expect(page.locator(part).first).to_be_visible()
    expect(page.locator("button, input")).to_have_count(0)
    page.locator("#images > summary").click()
    expect(page.locator("img.picture").first).to_be_hidden()


@pytest.fixture
def jenkins(tmp_path):
    """The address at which tmp_path is served under Jenkins's default policy."""

    class Handler(SimpleHTTPRequestHandler):
        def end_headers(self):
            self.send_header("Content-Security-Policy", JENKINS_POLICY)
            super().end_headers()

        def do_GET(self):
            if self.path != "/favicon.ico":
                return super().do_GET()
            self.send_response(204)
            return self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_with_side_files_the_report_looks_the_same_under_jenkins(jenkins, visit, logs, rich, tmp_path):
    """`jenkins` comes first, so that it outlives the pages, which may still be loading pictures."""
    write_report(logs / "rich", tmp_path, embed=False)
    # The policy blocks the script, and says so. Any blocked style or picture fails the test.
    blocked = {"may_load": jenkins, "may_log": "script"}
    served, plain = visit(f"{jenkins}runs/rich.html", **blocked), visit(rich, java_script_enabled=False)
    for part in ("#chart-loss", ".histogram", ".reel"):
        assert served.locator(part).first.screenshot() == plain.locator(part).first.screenshot()
    expect(visit(f"{jenkins}index.html", **blocked).locator(".masthead")).to_have_css("padding-top", "24px")


def test_hostile_names_and_text_stay_text_in_every_view(visit, tmp_path):
    name = HOSTILE.replace("/", "")
    for run in (name, "plain"):
        events.write_events(
            tmp_path / "logs" / run,
            events.hparams(**{HOSTILE: run}),
            events.curve(f"{HOSTILE} loss", [3, 2, 1]),
            events.text(HOSTILE, 0, HOSTILE),
            *(events.histogram(HOSTILE, step, [0, step]) for step in (1, 2)),
            *(events.image(HOSTILE, step, np.zeros((2, 2))) for step in (1, 2)),
        )
    files = write_report(tmp_path / "logs", tmp_path / "out", title=HOSTILE, notes=HOSTILE)
    run = visit(files[name], width=400)
    assert not scrolls_sideways(run)
    expect(run.locator("pre")).to_have_text(HOSTILE)
    run.get_by_role("radio", name="Ridges").check()
    run.locator("img.picture").first.click()
    expect(run.get_by_role("dialog").get_by_role("heading")).to_have_text(f"{HOSTILE}, step 1")

    index = visit(files["index"])
    index.locator("tr[data-run]").first.hover()
    index.get_by_role("searchbox").fill(name)
    index.locator(".explore").first.click()
    index.get_by_role("checkbox", name="plain").uncheck()
    index.reload()
    index.keyboard.press("End")
    expect(index.locator(".tip tbody td").first).to_contain_text("=<script>")
    with index.expect_download() as download:
        index.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text().splitlines()[1].startswith("\"'=<script>")  # Not a formula.
    for page in (run, index):
        expect(page.locator('img[src="x"]')).to_have_count(0)
