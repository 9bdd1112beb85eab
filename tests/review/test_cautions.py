"""What a review warns of, on real event files."""

from support.events import curve, write_events
from trainreport.api import read_runs
from trainreport.compare.review import compare
from trainreport.compare.sides import pick_sides
from trainreport.config import load_config
from trainreport.tables.run import Run


def cautions(root, before, after, **settings):
    write_events(root / "a", curve("val/acc", [before / 2, before]))
    write_events(root / "b", curve("val/acc", [after / 2, after]))
    config = load_config(None, {"logdir": str(root), **settings})
    baseline, candidate = read_runs(config)[0]
    return " ".join(compare([baseline], [candidate], config).cautions)


def test_percent_against_a_fraction(tmp_path):
    assert "percent" in cautions(tmp_path, 0.8, 70)
    assert not cautions(tmp_path, 0.01, 0.9)


def test_a_main_metric_that_matches_nothing(tmp_path):
    assert "'val_f1', so val acc decides" in cautions(tmp_path, 0.8, 0.9, main_metric="val_f1")
    assert not cautions(tmp_path, 0.8, 0.9, main_metric="val_accuracy")


def test_a_folder_with_brackets_in_its_name():
    config = load_config(None, {"baseline": "net[64]", "candidate": "net[128]/*"})
    baseline, (candidate,) = pick_sides([Run(name="net[64]/s1"), Run(name="net[128]/s1")], config)
    assert (baseline.name, candidate.name) == ("net[64]/s1", "net[128]/s1")
