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
    def run(guide):
        Path("examples").symlink_to(examples)
        blocks = re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", (examples.parent / "docs" / guide).read_text())
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        said = []
        for language, code in blocks:
            program = ["sh", "-ec"] if language == "sh" else [sys.executable, "-c"]
            ended = run_process(*program, code, env=os.environ | {"PATH": path})
            assert ended.returncode == 0, ended.stdout
            said.append(ended.stdout)
        return "".join(said)

    return run


def test_from_a_sweep_to_a_decision(follow):
    follow("sweeps.md")
    assert sorted({run["label"] for run in summary()["runs"]}) == ["Narrow CNN", "Wide CNN"]
    assert "<strong>wide</strong>" in Path("reports/report.html").read_text()
    assert json.loads(Path("reports/review.json").read_text())["verdict"] == "inconclusive"
    assert r"Wide CNN & 3 & \textbf{0.9910 $\pm$ 0.0030} & +0.0142 & 16" in Path("table.tex").read_text()
    for figure in ("reports/figures/index/chart-val-acc.pdf", "accuracy.pdf"):
        assert Path(figure).read_bytes().startswith(b"%PDF")
