"""The commands of each guide, run as a reader would."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from support.builds import run_process, summary


@pytest.fixture
def follow(examples):
    """Runs a guide's code. A `text` block quotes lines that the code before it prints; `...` stands for the rest."""

    def run(guide):
        Path("examples").symlink_to(examples)
        blocks = re.findall(r"(?ms)^```(sh|python|text)\n(.*?)^```", (examples.parent / "docs" / guide).read_text())
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        said = []
        for language, code in blocks:
            if language == "text":
                quoted = [line.removesuffix("...").strip() for line in code.splitlines()]
                assert [line for line in quoted if line not in said[-1]] == [], said[-1]
                continue
            program = ["sh", "-ec"] if language == "sh" else [sys.executable, "-c"]
            ended = run_process(*program, code, env=os.environ | {"PATH": path})
            assert ended.returncode == 0, ended.stdout
            said.append(ended.stdout)
        return "".join(said)

    return run


def test_a_first_report(follow):
    assert "wide/seed1  finished  val/accuracy" in follow("first-report.md")
    assert all(Path("reports", name).exists() for name in ("index.html", "tables/scalars"))


def test_a_first_review(follow):
    follow("first-review.md")
    assert "**worse**" in Path("reports/review.md").read_text()


def test_a_first_nightly(follow):
    follow("first-nightly.md")
    assert "`baseline/" not in Path("nights/nightly/2026-12-26.md").read_text()
    assert Path("nights/nightly/2026-12-26.html").exists()


def test_a_run_is_missing_or_wrong(follow):
    follow("troubleshooting.md")
    assert sorted(os.listdir()) == ["examples", "trials", "trials.yaml"]  # `explain` writes nothing.


def test_from_a_sweep_to_a_decision(follow):
    follow("sweeps.md")
    assert sorted({run["label"] for run in summary()["runs"]}) == ["Narrow CNN", "Wide CNN"]
    assert "<strong>wide</strong>" in Path("reports/report.html").read_text()
    assert json.loads(Path("reports/review.json").read_text())["verdict"] == "inconclusive"
    assert r"Wide CNN & 3 & \textbf{0.9910 $\pm$ 0.0030} & +0.0142 & 16" in Path("table.tex").read_text()
    for figure in ("reports/figures/index/chart-val-acc.pdf", "accuracy.pdf"):
        assert Path(figure).read_bytes().startswith(b"%PDF")
