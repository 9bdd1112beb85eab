"""Where a training went NaN for good."""

import numpy as np
import pytest

import trainreport
from support.trainings import falling, jitter, judged, series

LATE = np.arange(100) >= 60


def test_the_ruin_is_where_the_loss_turns_nan_for_good():
    values = np.where(LATE | (np.arange(100) == 20), np.nan, falling(100))
    ruin = judged(series("loss", values, epoch=np.arange(100) / 10)).ruin
    assert (ruin.step, ruin.step_unit, ruin.epoch) == (60, "step", 6)


@pytest.mark.parametrize("witness", ["grad_norm", "eval_loss"])
def test_a_zero_loss_beside_nan_is_a_dead_run(witness):
    loss = series("loss", np.where(LATE, 0, falling(100)))
    run = judged(loss, series(witness, np.where(LATE, np.nan, jitter(100))))
    assert [(one.kind, one.severity, one.step) for one in run.findings] == [("non_finite", "error", 60)]
    assert run.ruin.step == len(loss.live()) == 60


def test_a_loss_that_rounds_to_zero_is_no_ruin():
    loss = series("loss", np.where(LATE, 0, falling(100)))
    assert judged(loss, series("grad_norm", jitter(100))).ruin is None
    assert len(loss.live()) == 100


def test_weights_that_still_validate_are_not_ruined():
    assert judged(series("loss", np.where(LATE, np.nan, falling(100))), series("val_loss", falling(100))).ruin is None


def test_one_part_of_a_loss_ruins_nothing():
    parts = [series(f"loss_{name}", falling(100)) for name in ("box", "cls")]
    assert judged(*parts, series("loss_mask", np.where(LATE, np.nan, falling(100)))).ruin is None


def test_the_zeros_of_a_dead_run_are_not_its_best_loss(corpus):
    tables = trainreport.read(corpus / "reported" / "hf-loss-zero-after-nan")
    assert tables.runs.best[0] > 0
    assert tables.findings.query("severity == 'error'").kind.tolist() == ["non_finite"]
