"""Whole folders against their answer keys: small ones after bug reports, and the public ones of the corpus."""

import json
import runpy
from pathlib import Path

import pytest

import trainreport

REPORTED = Path(__file__).parents[1] / "data/reported"
CASES = {case["name"]: case for case in json.loads((REPORTED / "cases.json").read_text())}
KNOWN_WRONG = {
    "trainings": [],
    # RLlib's DQN is judged by its evaluation, where the key has the training reward.
    "folders": ["ray_rllib"],
}


@pytest.mark.parametrize("name", CASES)
def test_reported_case(name):
    assert eval(CASES[name]["check"], {"t": trainreport.read(REPORTED / name)}), CASES[name]["right_result"]


@pytest.mark.parametrize("part", KNOWN_WRONG)
def test_real_folders_have_the_right_runs_metric_ending_alarms_and_checkpoint(corpus, part):
    faults_of = runpy.run_path(corpus.parent / "tools/score_folders.py")["faults"]
    keys = json.loads((corpus / part / "expected.json").read_text())
    faults = {key["name"]: found for key in keys if (found := faults_of(corpus / part / key["name"], key))}
    assert keys and sorted(faults) == KNOWN_WRONG[part], faults
