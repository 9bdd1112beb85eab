"""Page size, side files, tag filters and overriding templates."""

import posixpath
import re

import numpy as np
import pytest

from support.events import curve, image, write_events
from support.pages import make_run, parsed
from support.trainings import falling, series
from trainreport.api import read_runs
from trainreport.bundled import TEMPLATES
from trainreport.config import Config
from trainreport.errors import InputError
from trainreport.figures.curves.chart import PALETTE
from trainreport.pages.index.page import index_page
from trainreport.pages.run.page import run_page
from trainreport.tables.findings import Finding
from trainreport.tables.ledger import Ledger

WORDS = [first + second for first in "bcdfghjkmn" for second in ("ax", "ex", "ix", "ox", "ux", "yx")]


def noisy_run(tags, size):
    steps = np.cumsum(np.random.default_rng(0).integers(1, 9, size))  # Uneven, so that they take room.
    return make_run(*(series(tag, falling(size, scatter=0.3), steps, epoch=steps / 77) for tag in tags))


@pytest.fixture(scope="module")
def illustrated(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("logs"), np.random.default_rng(0)
    pictures = [image("samples", step, random.integers(0, 255, (160, 160, 3))) for step in range(8)]
    write_events(folder, curve("loss", falling(500)), *pictures)
    return read_runs(Config(logdir=[str(folder)]))[0][0]


def test_twenty_long_noisy_tags_take_under_a_megabyte():
    page = run_page(noisy_run(WORDS[:20], 20_000), Config())
    assert page.html.count("<figure") == 20
    assert page.size < 1_000_000


def test_images_give_way_before_points(illustrated):
    assert run_page(illustrated, Config()).size > 300_000
    page = run_page(illustrated, Config(max_page_mb=0.3))
    left_out = parsed(page).by_id("left-out").text
    assert page.size <= 300_000
    assert "Images" in left_out
    assert "Points" not in left_out


@pytest.mark.parametrize(
    ("limit", "all_charts", "scripts"), [(0.6, True, True), (0.2, False, True), (0.06, False, False)]
)
def test_points_give_way_before_minor_charts_and_the_page_says_so(limit, all_charts, scripts):
    run = noisy_run(["loss", *WORDS], 2000)
    run.findings = [Finding("spike", "warning", WORDS[-1], 5, "…")]
    page = run_page(run, Config(max_page_mb=limit))
    document = parsed(page)
    titles = [figure.all("h3")[0].text for figure in document.all("figure")]
    assert page.size <= limit * 1e6
    assert (titles[0], titles[-1]) == ("loss", WORDS[-1])
    assert (len(titles) == 61, bool(document.all("script"))) == (all_charts, scripts)
    assert "Points of the charts" in document.by_id("left-out").text
    assert all_charts or f"{61 - len(titles)} minor charts" in document.by_id("left-out").text


def test_a_limit_that_cannot_be_met_is_admitted():
    assert "over its limit" in run_page(noisy_run(["loss"], 99), Config(max_page_mb=0.001)).html


def test_the_same_run_gives_the_same_bytes(illustrated):
    assert run_page(illustrated, Config()) == run_page(illustrated, Config())


def test_without_embedding_nothing_is_inline_and_every_side_file_is_there(illustrated):
    for page in (run_page(illustrated, Config(embed=False)), index_page([illustrated], Ledger(), Config(embed=False))):
        elements = parsed(page).all()
        wanted = [
            one.attributes.get("src") or one.attributes["href"]
            for one in elements
            if one.tag == "link" or "src" in one.attributes
        ]
        assert {posixpath.normpath(posixpath.join(page.path, "..", address)) for address in wanted} == set(page.files)
        assert not any(one.tag == "style" or "style" in one.attributes for one in elements)
        assert any(path.endswith(".css") for path in page.files)


def test_tag_filters_hide_charts_and_rows_and_are_counted():
    run = make_run(*(series(tag, [3, 2]) for tag in ("loss", "debug/a", "debug/b[0]", "lr")))
    page = run_page(run, Config(include_tags=["loss", "debug/*"], exclude_tags=["debug/b[0]"]))
    assert [figure.all("h3")[0].text for figure in parsed(page).all("figure")] == ["loss", "debug/a"]
    assert "debug/b" not in page.html
    assert "2 tags, as include_tags and exclude_tags ask." in page.html


def test_hiding_the_main_metric_does_not_change_the_ranking():
    runs = [make_run(series("val/acc", [0, best]), series("loss", [2, best]), name=str(best)) for best in (0.5, 0.9)]
    page = parsed(index_page(runs, Ledger(), Config(exclude_tags=["val/*"])))
    assert [row[1] for row in page.by_id("leaderboard").rows()] == ["Run", "0.9", "0.5"]
    assert [figure.all("h3")[0].text for figure in page.all("figure")] == ["loss"]


def test_title_and_notes_head_the_pages():
    config, run = Config(title="Ablations", notes="Data v3."), make_run()
    for page in (run_page(run, config), index_page([run], Ledger(), config)):
        header = parsed(page).all("header")[0].text
        assert "Ablations" in header
        assert "Data v3." in header


def test_an_override_can_extend_the_default_and_add_styles(tmp_path):
    (tmp_path / "css").mkdir()
    (tmp_path / "css/custom.css").write_text("h1 { color: teal }")
    override = '{% extends "default/run.html" %}{% block footer %}Lab: {{ run.name }}{% endblock %}'
    (tmp_path / "run.html").write_text(override, encoding="utf-8-sig")
    page = run_page(make_run(name="<b>"), Config(templates=str(tmp_path)))
    assert page.html.startswith("<!doctype html>")
    assert parsed(page).all("footer")[0].text == "Lab: <b>"
    assert "color: teal" in page.html


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (b"ok\n{% if %}", r"run\.html, line 2"),
        (b"{{ rnu.name }}", "'rnu' is undefined"),
        (b"{{ run.name + 1 }}", r"run\.html, line 1"),
        (b'{% extends "run.html" %}', "default/run.html"),
        (b'{% include "gone.html" %}', "gone.html, which does not exist"),
    ],
)
def test_a_broken_override_gets_a_plain_message(tmp_path, template, message):
    (tmp_path / "run.html").write_bytes(template)
    with pytest.raises(InputError, match=message):
        run_page(make_run(), Config(templates=str(tmp_path)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_overrides_read_the_same_however_they_were_saved(tmp_path, encoding):
    (tmp_path / "css").mkdir()
    (tmp_path / "css/custom.css").write_text('h1::after { content: "é" }', encoding)
    (tmp_path / "run.html").write_text('{% extends "default/run.html" %}{% block footer %}Café{% endblock %}', encoding)
    page = run_page(make_run(), Config(templates=str(tmp_path)))
    assert '\nh1::after { content: "é" }' in page.html
    assert parsed(page).all("footer")[0].text == "Café"


def test_a_missing_override_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere is not a folder"):
        run_page(make_run(), Config(templates=str(tmp_path / "nowhere")))


def test_exported_figures_and_pages_share_a_palette():
    assert tuple(re.findall(r"--c\d: light-dark\((#\w+)", (TEMPLATES / "css/base.css").read_text())) == PALETTE
