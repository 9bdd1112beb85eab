"""Figures as files."""

import io
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from support import events
from support.reports import only_run
from trainreport.api import read_runs
from trainreport.config import load_config
from trainreport.figures.curves.chart import Line, chart_of
from trainreport.figures.curves.export import chart_file
from trainreport.pages.charts.export import index_figures, run_figures


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_a_runs_curves_and_histograms_are_exported_only_when_asked_for(tmp_path):
    events.write_events(
        tmp_path / "run",
        events.curve("train/loss", [3, 2, 1]),
        events.curve("val/loss", [3, 2.5, np.nan]),
        events.curve("secret", [1, 2, 3]),
        *(events.histogram("fc.weight", step, [0, step + 1]) for step in range(3)),
    )
    assert run_figures(*only_run(tmp_path / "run")) == {}
    run, config = only_run(tmp_path / "run", export_figures="svg", exclude_tags="secret")
    files = run_figures(run, config)
    assert list(files) == ["figures/runs/run/chart-loss.svg", "figures/runs/run/histogram-fc.weight.svg"]
    assert {"loss", "step", "train", "val"} <= set(texts(files["figures/runs/run/chart-loss.svg"]))
    assert run_figures(run, config) == files


def test_overlays_are_exported_at_print_resolution_in_the_pages_colours(tmp_path):
    for name, floor in (("a", 0), ("b", 1)):
        events.write_events(tmp_path / name, events.curve("loss", np.linspace(2, 1, 9) + floor))
    config = load_config(None, {"logdir": tmp_path, "export_figures": "png"})
    (data,) = index_figures(read_runs(config)[0], config).values()
    picture = Image.open(io.BytesIO(data)).convert("RGB")
    assert picture.size == (1650, 1020)
    assert {(0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)} <= {colour for _, colour in picture.getcolors(1 << 24)}


def test_names_stay_text_and_wild_values_do_no_harm():
    label = "_$\\frac{$ <b>&损失"
    line = Line(label, np.arange(30.0), np.array([*np.linspace(2, 1, 27), 1.7e308, -np.inf, np.nan]))
    assert {label, "bell\ufffd"} <= set(texts(chart_file(chart_of("id", "bell\x07", "step", [line]), "svg")))
