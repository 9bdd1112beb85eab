"""The histogram and image sections of a run page."""

import re
import sys

import numpy as np
import pytest
from tensorboard.compat.proto.summary_pb2 import Summary

from support import events
from support.builds import run_process
from support.reports import only_run
from trainreport.pages.run.page import run_page

DOT = np.zeros((2, 2))


def page_of(folder, *records, **settings):
    events.write_events(folder, *records)
    return run_page(*only_run(folder, **settings))


def alts(page):
    return re.findall(r'<img [^>]*alt="([^"]*)"', page.html)


def noise_images(tags, steps, side):
    random = np.random.default_rng(0)
    return [
        events.image(f"tag{tag}", step, random.integers(0, 256, (side, side, 3)))
        for step in range(steps)
        for tag in range(tags)
    ]


def test_the_grid_spreads_over_the_run_and_counts_what_is_left_out(tmp_path):
    page = page_of(tmp_path, *(events.image("samples", step, DOT) for step in range(101)))
    in_grid = [int(step) for step in re.findall(r'<li data-step="(\d+)"', page.html)]
    assert in_grid == pytest.approx([0, 20, 40, 60, 80, 100], abs=1)
    assert (in_grid[0], in_grid[-1], len(alts(page))) == (0, 100, 40)
    assert "61 of 101 pictures are left out." in page.html


def test_pictures_logged_again_at_one_step_stay_in_order(tmp_path):
    page = page_of(tmp_path, *(events.image("batch", 0, DOT + shade) for shade in range(3)))
    assert alts(page) == ["batch, step 0 #1", "batch, step 0 #2", "batch, step 0 #3"]


def test_a_batch_shares_a_cell(tmp_path):
    value = events.tensor_value("batch", "images", 7, [22], string_val=[b"2", b"2", *[events.png(DOT)] * 20])
    page = page_of(tmp_path, events.event(5, value))
    assert (page.html.count("<li data-step"), len(alts(page))) == (1, 16)
    assert "first 16 of 20 pictures" in page.html


def test_a_logged_svg_never_reaches_the_page_and_costs_only_itself(tmp_path):
    drawing = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
    value = Summary.Value(tag="drawing", image={"encoded_image_string": drawing})
    page = page_of(tmp_path, events.event(0, value), events.image("fine", 0, DOT), embed=False)
    assert alts(page) == ["fine, step 0"]
    assert "Not shown: SVG" in page.html
    assert not any(b"alert(1)" in data for data in [page.html.encode(), *page.files.values()])


@pytest.mark.parametrize("embed", [True, False])
@pytest.mark.parametrize("megabytes", [0.2, 0.6])
def test_images_shrink_to_the_page_limit_but_keep_each_tags_first_and_last(tmp_path, megabytes, embed):
    page = page_of(tmp_path, *noise_images(3, 12, 160), max_page_mb=megabytes, embed=embed)
    assert page.size <= megabytes * 1e6
    assert {f"tag{tag}, step {step}" for tag in range(3) for step in (0, 11)} <= set(alts(page))
    assert "compressed or scaled down" in page.html
    assert "fewer points than usual" not in page.html  # Images give way before curves do.


def test_tags_that_find_no_room_are_counted(tmp_path):
    page = page_of(tmp_path, *noise_images(100, 1, 32), max_page_mb=0.2)
    assert page.size <= 200_000
    assert 0 < len(alts(page)) < 100
    assert f"the last {100 - len(alts(page))} tags of 100" in page.html


def test_histograms_shrink_to_the_page_limit_and_keep_the_first_and_last_layer(tmp_path):
    records = [events.histogram(f"fc{layer}.weight", step, [0, 1]) for step in range(20) for layer in range(80)]
    page = page_of(tmp_path, *records, max_page_mb=0.4)
    assert page.size <= 400_000
    assert 'id="histogram-fc0.weight"' in page.html and 'id="histogram-fc79.weight"' in page.html
    assert re.search(r"Histograms: \d+ of 80 tags", page.html)


def test_awkward_histograms_each_get_a_card(corpus):
    page = run_page(*only_run(corpus / "tfevents" / "gen-tf2-dtypes" / "content"))
    assert page.html.count("Nothing to draw: empty") == page.html.count("Nothing to draw: NaN or Inf") == 2
    assert "Histogram of hist/constant" in page.html


def test_the_same_logs_give_the_same_bytes_without_style_attributes_or_matplotlib(examples):
    script = (
        "import sys; from trainreport import api, config; from trainreport.pages.run import page as run;"
        "import trainreport.pages.charts.export;"
        "settings = config.load_config(None, {'logdir': sys.argv[1]});"
        "sys.stdout.buffer.write(run.run_page(api.read_runs(settings)[0][0], settings).html.encode());"
        "assert 'matplotlib' not in sys.modules"
    )
    logdir = examples / "digits" / "diverged"
    html = run_page(*only_run(logdir)).html
    done = run_process(sys.executable, "-c", script, logdir, encoding="utf-8")
    assert (done.returncode, done.stdout == html) == (0, True)
    assert 'id="histograms"' in html and 'id="images"' in html and " style=" not in html
