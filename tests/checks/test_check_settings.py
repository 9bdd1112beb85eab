import numpy as np
import pytest

from support.trainings import falling, found, jitter, judged, series
from trainreport import InputError
from trainreport.config import load_config
from trainreport.config.checks import THRESHOLDS
from trainreport.derive.checks import checks
from trainreport.derive.checks.subject import REGISTERED

SPIKY = series("loss", np.where(np.arange(1000) == 500, 3, falling()))


def test_every_kind_has_a_check_a_setting_and_a_row_in_the_docs(examples):
    docs = (examples.parent / "docs" / "checks.md").read_text(encoding="utf-8")
    assert checks().keys() == REGISTERED.keys() == THRESHOLDS.keys()
    assert [kind for kind in THRESHOLDS if f"| `{kind}` |" not in docs] == []


@pytest.mark.parametrize("checks", [False, {"spike": False}, {"spike": "False"}, {"spike": 500}, {"spike": "5e2"}])
def test_a_check_can_be_turned_off_or_made_less_keen(checks):
    assert found(SPIKY, checks={"spike": True}) == [("spike", 500)]
    assert found(SPIKY, checks=checks) == []


def test_a_cause_that_is_turned_off_does_not_return_as_its_effects():
    jump = np.r_[[1] * 600, [1e4] * 400]
    curves = series("loss", falling() * jump), series("grad_norm", jitter(1000) * jump)
    assert found(*curves, checks={"divergence": False}) == []


def test_with_stalls_turned_off_a_silent_run_is_unknown():
    assert judged(SPIKY, silence=3600, checks={"stalled": False}).status == "unknown"


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        ({"spikes": False}, "unknown check 'spikes'. Did you mean 'spike'?"),
        ({"zzz": False}, "The checks are non_finite, divergence"),
        ({"spike": -1}, "a threshold above 0 such as 8"),
        ({"spike": "nan"}, "a threshold above 0"),
        ({"spike": {"sigma": 3}}, "a threshold above 0"),
        ({"crashed": 3}, "has no threshold"),
        (["spike"], "expected false, or kinds and their settings"),
    ],
)
def test_wrong_settings_are_explained(checks, message):
    with pytest.raises(InputError) as error:
        load_config(overrides={"checks": checks})
    assert message in str(error.value)
