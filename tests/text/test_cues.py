"""A cue only saves time: it never hides a match."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.text_logs import read_text
from trainreport.parsing.cues import Cued, matches
from trainreport.readers.console import dumps, end_marks, saves
from trainreport.readers.console.general import noise

CUED = [
    *(one for module in (dumps, saves, noise) for one in vars(module).values() if isinstance(one, Cued)),
    *noise._NOISE,
    *(Cued(mark.cue, mark.pattern) for mark in end_marks._MARKS.values()),
]
ROWS = [row for file in (Path(__file__).parent / "styles").glob("*.txt") for row in file.read_text().split("\n")]


@pytest.mark.parametrize("cued", CUED, ids=range(len(CUED)))
def test_every_match_holds_its_cue(cued):
    assert [row for row in ROWS if cued.pattern.search(row) and not cued.search(row)] == []


@given(st.lists(st.sampled_from(["ab", "a+", "b+c", "(?<=a)c", "ca?"]), min_size=1), st.text("abc ", max_size=30))
def test_alternatives_match_as_one_pattern_does(patterns, text):
    found = matches([Cued("", pattern) for pattern in patterns], text)
    assert [match.span() for match in found] == [match.span() for match in re.finditer("|".join(patterns), text)]


def test_folds_still_part_a_log_that_a_dialect_reads_alone(tmp_path):
    training = "".join(f"solver.cpp:218] Iteration {step}, loss = 0.{9 - step}\n" for step in range(4))
    logs = read_text(tmp_path, "".join(f"Fold {fold}\n{training}" for fold in (1, 2, 3)))
    assert [row.value for log in logs for row in log.hparams if row.name == "fold"] == ["1", "2", "3"]
