"""The page of one run: what it says, and that it says it safely."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.pages import make_run, parsed
from support.trainings import falling, series
from trainreport.api import read_runs
from trainreport.config import Config
from trainreport.derive.summary import summarise
from trainreport.pages.index.page import index_page
from trainreport.pages.paths import page_path
from trainreport.pages.run.page import run_page
from trainreport.tables.checkpoints import Checkpoint
from trainreport.tables.decisions import Decision
from trainreport.tables.findings import Ending, Finding, Problem
from trainreport.tables.ledger import Ledger
from trainreport.tables.media import Text
from trainreport.tables.run import SourceFile
from trainreport.tables.scalars import Restart

HOSTILE = """</script></title></svg><!--<img src=x onerror="alert(1)">'&{{7*7}}"""


def page_of(*curves, **fields):
    return parsed(run_page(make_run(*curves, **fields), Config()))


def test_the_page_opens_with_the_verdict_the_best_result_and_the_checkpoint():
    accuracy = series("val/acc", [0.5, 0.9, 0.8], [100, 200, 300], epoch=[1, 2, 3])
    best = Checkpoint("run/model-200.pt", step=200, epoch=2, best=True, value=0.9)
    lead = page_of(accuracy, checkpoints=[best], logdir="logs", status="finished").by_id("summary")
    assert lead.all("h2")[0].text == "No training problems found"
    assert [tile.text for tile in lead.all(cls="tile")] == [
        "Best val acc ↑ 0.9 at step 200, epoch 2 last 0.8, at epoch 3",
        "Checkpoint to use logs/run/model-200.pt epoch 2, step 200 val acc 0.9",
        "Trained to epoch 3 step 300",
    ]


def test_each_decision_gives_its_answer_beside_its_reason():
    run = make_run(series("val/acc", [0.5, 0.9, 0.8]), status="crashed", notes=["A note."])
    run.decisions = [Decision("status", "a rule", "it raised"), Decision("main metric", "a rule", "it is held out")]
    said = [item.text for item in parsed(run_page(run, Config())).by_id("sources").all("li")]
    assert [text.replace(" ", "") for text in said[:2]] == [
        "Status(crashed):itraised",
        "Mainmetric(valacc,best0.9):itisheldout",
    ]


def test_a_finding_links_to_the_chart_that_marks_it():
    spike = Finding("spike", "warning", "grad_norm", 40, "It jumped.")
    page = page_of(series("loss", falling(99)), series("grad_norm", falling(99)), findings=[spike])
    lead = page.by_id("summary")
    chart = page.by_id(lead.all("a")[0].attributes["href"][1:])
    assert lead.all("h2")[0].text == "Worth a look: spike"
    assert chart.all("h3")[0].text == "grad_norm"
    assert [mark.text for mark in chart.all("line", "warning")] == ["spike: It jumped."]


def test_a_crash_shows_the_deciding_lines_with_their_file_and_number():
    ending = Ending("out of memory", "run/slurm-7.out", 812, "RuntimeError: CUDA out of memory")
    lead = page_of(series("loss", [3, 2]), status="crashed", ending=ending).by_id("summary").text
    assert lead.startswith("Went wrong: crashed")
    assert "run/slurm-7.out, line 812 RuntimeError: CUDA out of memory" in lead


def test_a_restart_that_two_logs_saw_is_counted_once():
    restarts = [Restart(2, "step", "events", ["train/loss"]), Restart(3, "step", "train.log", ["train_loss"])]
    assert page_of(series("train/loss", falling(9)), restarts=restarts).all(cls="tile")[-1].text.endswith("1 restart")


def test_a_run_without_curves_is_not_called_healthy():
    assert page_of().by_id("summary").text == "No curves to judge"


def test_single_and_constant_values_are_listed_and_not_drawn():
    page = page_of(series("loss", [3, 2]), series("test/f1", [0.75], [40]), series("momentum", [0.9] * 5))
    assert len(page.all("figure")) == 1
    assert page.by_id("metrics").all("dl")[0].text == "test/f1 0.75 at step 40 momentum 0.9 throughout"


def test_per_class_ap_is_one_chart_and_a_table():
    values = {"val/mAP": [0.2, 0.6, 0.5], "val/AP/car": [0.3, 0.7, 0.8], "val/AP/bus": [0.1, 0.5, 0.2]}
    page = page_of(*(series(tag, ap, [1, 2, 3], step_unit="epoch") for tag, ap in values.items()))
    assert [figure.all("h3")[0].text for figure in page.all("figure")] == ["mAP", "val AP/*"]
    assert page.by_id("classes").rows()[1:] == [
        ["car", "0.8", "", "0.7", "0.8", "epoch 3"],
        ["bus", "0.2", "", "0.5", "0.5", "epoch 2"],
    ]


def test_classes_evaluated_once_get_a_table_and_thresholds_do_not():
    assert page_of(series("mAP", [0.5]), series("AP/car", [0.6]), series("AP/bus", [0.4])).by_id("classes")
    assert not page_of(*(series(f"mAP{end}", [0.1, 0.2]) for end in ("", "_50", "_75", "_s"))).by_id("classes")


def test_sources_name_their_reader_beside_the_problems_and_notes():
    files = [SourceFile("run/train.log", "Keras console", 2048, 0)]
    page = page_of(files=files, problems=[Problem("run/x.log", "no metrics")], notes=["Lines are numbered in order."])
    sources = page.by_id("sources")
    assert sources.rows()[1] == ["run/train.log", "Keras console", "2.05 kB"]
    assert "run/x.log no metrics" in sources.text
    assert "Lines are numbered in order." in sources.text
    assert "1 problem with the input files" in page.by_id("summary").text


def test_hostile_text_stays_text_everywhere():
    def hostile_run(name):
        return make_run(
            *(series(tag, [3, np.nan, 1], step_unit=HOSTILE) for tag in (f"loss {HOSTILE}", f"AP/{HOSTILE}", "AP/x")),
            name=name,
            settings={HOSTILE: name},
            group=HOSTILE,
            framework=HOSTILE,
            texts=[Text(HOSTILE, 0, HOSTILE, 0, HOSTILE)],
            findings=[Finding("spike", "error", f"loss {HOSTILE}", 1, HOSTILE)],
            problems=[Problem(HOSTILE, HOSTILE)],
            ending=Ending("exception", HOSTILE, 1, HOSTILE),
            notes=[HOSTILE],
        )

    config, runs = Config(title=HOSTILE, notes=HOSTILE), [hostile_run(HOSTILE + end) for end in "abc"]
    for page in (run_page(runs[0], config), index_page(runs, Ledger(), config)):
        document = parsed(page)
        assert not document.all("img")
        assert not any("onerror" in element.attributes for element in document.all())
        assert "<!--" not in page.html
        assert document.all("h1")[0].text.startswith(HOSTILE)


def test_a_name_that_is_not_utf8_can_be_written():
    name = b"caf\xe9".decode(errors="surrogateescape")
    assert b"<h1>caf?</h1>" in run_page(make_run(series(name, [2, 1]), name=name), Config()).html.encode()


_POINTS = st.lists(st.tuples(st.integers(-(2**62), 2**62) | st.integers(0, 9), st.floats(), st.floats()), max_size=60)


@pytest.mark.filterwarnings("error")
@settings(max_examples=40)
@given(st.lists(_POINTS.filter(len), min_size=2, max_size=2))
def test_any_numbers_give_pages_with_finite_coordinates(curves):
    columns = [list(zip(*points, strict=True)) for points in curves]
    tags = ("train/loss", "val/loss")
    own = [series(tag, y, steps, epoch=epochs) for tag, (steps, y, epochs) in zip(tags, columns, strict=True)]
    runs = [make_run(*own, name="a", group="g"), make_run(*own, name="b", group="g"), make_run(own[0], name="c")]
    for page in (run_page(runs[0], Config()), index_page(runs, Ledger(), Config())):
        assert not re.search(r' (?:c?[xy][12]?|d)="[^"]*(?:nan|inf)', page.html)


@given(st.lists(st.text() | st.sampled_from(["a", "A", "a/b", "a-b", "a b", "con", "a."]), unique=True))
def test_page_paths_are_safe_short_and_distinct_even_without_case(names):
    paths = [page_path(name) for name in [*names, "x" * 999 + "1", "x" * 999 + "2"]]
    assert len(set(paths)) == len(paths)
    assert all(re.fullmatch(r"runs/[a-z0-9_][a-z0-9_.-]{0,99}\.html", path) for path in paths)


def test_the_examples_pages_have_unique_ids_and_no_dead_link(examples):
    config = Config(logdir=[str(examples)])
    runs, problems = read_runs(config)
    troubled = [run for run in runs if run.findings]
    assert troubled
    for page in [
        index_page([summarise(run) for run in runs], problems, config),
        *(run_page(one, config) for one in troubled),
    ]:
        elements = parsed(page).all()
        ids = [element.attributes["id"] for element in elements if "id" in element.attributes]
        links = {element.attributes["href"] for element in elements if element.tag == "a"}
        assert len(set(ids)) == len(ids)
        assert links <= {"../index.html", *(f"#{id}" for id in ids), *(page_path(run.name) for run in runs)}


def test_cocos_summary_takes_a_chart_a_measure_and_is_no_table_of_classes():
    tags = ["AP", "AP50", "AP75", "APs", "ARmax1", "ARmax10", "ARmax100", "mask_AP50", "mask_AP75", "mask_APl"]
    page = page_of(*(series(tag, [0.1, 0.2]) for tag in tags))
    assert [figure.all("h3")[0].text for figure in page.all("figure")] == ["AP", "AP*", "ARmax*", "mask_AP*"]
    assert not page.by_id("classes")


def test_sources_are_listed_by_reader_in_natural_order():
    names = {"train.log": "console log", "step_1000.pt": "checkpoint names", "step_200.pt": "checkpoint names"}
    page = page_of(files=[SourceFile(path, reader, 1, 0) for path, reader in names.items()])
    assert [row[0] for row in page.by_id("sources").rows()[1:]] == ["train.log", "step_200.pt", "step_1000.pt"]
