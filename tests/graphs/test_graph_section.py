import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image

from support.events import curve, write_events
from support.graphs import run_in, write_passes
from trainreport.commands.graph import graph
from trainreport.config import Config
from trainreport.errors import InputError
from trainreport.figures.graphs import layout as graph_layout
from trainreport.pages.run.graph import section
from trainreport.pages.run.page import run_page
from trainreport.pages.section import Context

ODD = '</script><b>"$x^$\\q&'


@pytest.fixture
def broken(tmp_path):
    """Forty layers, of which the one with an odd name overflows at step 20 of 0 to 30."""
    names = [ODD if at == 25 else f"fc{at}" for at in range(40)]
    for step in (0, 10, 20, 30):
        start = {20: 25, 30: 0}.get(step, 40)
        forward = {name: "data:inf " if at >= start else f"data:{step + 1} " for at, name in enumerate(names)}
        write_passes(tmp_path / "run", step, forward, dict.fromkeys(names, "grad:0.5 w:  0.000000000 "))
    return tmp_path / "run"


def html_of(path):
    return section(run_in(path), Context(Config())).html


def test_without_scripts_the_page_shows_the_first_the_first_bad_and_the_last_step(broken):
    html = html_of(broken)
    assert re.findall(r"<figcaption>Step (\d+)", html) == ["0", "20", "30"]
    assert "first Inf, at step 20" in html and "&lt;5e-10" in html and "mean absolute values" in html
    assert "<b>" not in html and html.count("</script>") == 1 and "&lt;/script&gt;&lt;b&gt;" in html
    assert " style=" not in html and "<style" not in html
    assert set(re.findall(r'href="#([\w-]+)"', html)) <= set(re.findall(r'id="([\w-]+)"', html))
    graph_layout._layout.cache_clear()
    assert html_of(broken) == html


def test_norms_without_a_graph_get_a_heat_map_and_no_graphviz(tmp_path):
    write_events(tmp_path, curve("grad_norm/a", [1e-9, 1e-9]), curve("grad_norm/b", [1, 2]))
    script = (
        "import sys; from trainreport import api, config; from trainreport.pages.run.page import run_page;"
        "settings = config.load_config(None, {'logdir': sys.argv[1]});"
        "html = run_page(api.read_runs(settings)[0][0], settings).html;"
        "print('Gradients of parameters' in html, 'pygraphviz' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["True", "False"]


def test_a_run_with_neither_has_no_section(tmp_path):
    write_events(tmp_path, curve("loss", [2, 1]))
    assert section(run_in(tmp_path), Context(Config())) is None


def test_if_graphviz_fails_the_heat_maps_stay_and_the_page_says_so(broken, monkeypatch):
    monkeypatch.setattr(graph_layout, "_layout", lambda *_: None)
    context = Context(Config())
    assert "Gradients of outputs" in section(run_in(broken), context).html
    assert "could not lay it out" in context.omissions[0]


def test_in_a_browser_the_step_control_and_the_blocks_work(broken, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no Chromium")
    (tmp_path / "page.html").write_text(run_page(run_in(broken), Config()).html, encoding="utf-8")
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(viewport={"width": 400, "height": 800})
        page.goto((tmp_path / "page.html").as_uri())
        assert page.locator(".step-control output").inner_text().startswith("Step 20")
        page.locator(".snapshot:visible a").first.click()
        page.locator(".step-control input").fill("1")
        cell = page.locator(".blocks details[open] [data-cell] text").first
        assert cell.text_content() == "11" and "fc0" in page.locator(".blocks details[open] summary").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_the_command_writes_svg_and_png(tmp_path):
    write_passes(tmp_path, 3, {ODD: "data:0.25 ", "b\x01": "data:nan "}, {ODD: "grad:1 ", "b\x01": ""})
    graph(str(tmp_path / "fp-step3-loc0.json"), tmp_path / "out/net.svg")
    texts = [text.text for text in ElementTree.parse(tmp_path / "out/net.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert {ODD, "0.25", "NaN"} <= set(texts)
    graph(str(tmp_path), tmp_path / "out/net.png")
    with Image.open(tmp_path / "out/net.png") as picture:
        assert (215, 25, 28, 255) in {colour for _, colour in picture.getcolors(1 << 20)}


def test_the_command_explains_wrong_use(broken, tmp_path):
    shutil.copytree(broken, tmp_path / "twin")
    write_events(tmp_path / "plain", curve("loss", [2, 1]))
    out = tmp_path / "net.svg"
    mistakes = {
        "must end in .svg or .png": (broken, tmp_path / "net.pdf", None, None),
        "holds no model graph": (tmp_path / "plain", out, None, None),
        "These have a graph: run, twin": (tmp_path, out, None, None),
        "The nearest is 10": (broken, out, None, 12),
        "cannot be written": (broken, broken / "fp-step0-loc0.json/net.svg", None, None),
    }
    for message, (path, *options) in mistakes.items():
        with pytest.raises(InputError, match=message):
            graph(str(path), *options)
    assert not out.exists()
    graph(str(tmp_path), out, "twin", 10)
    assert "Step 10" in out.read_text(encoding="utf-8")


def test_an_explosion_does_not_take_the_colour_scale_and_equal_gradients_have_no_range(tmp_path):
    for step, size in enumerate(["0.5", "2", "1e21"]):
        write_passes(tmp_path, step, dict.fromkeys("ab", f"data:{size} "), dict.fromkeys("ab", "grad:0.25 "))
    html = html_of(tmp_path)
    assert ">≥1e4<" in html
    assert "The first to blow up is layer <code>a</code> at step 2" in html
    write_passes(tmp_path, 2, dict.fromkeys("ab", "data:3 "), dict.fromkeys("ab", "grad:0.25 "))
    assert "the gradient is <strong>0.25</strong> in every layer" in html_of(tmp_path)
