import numpy as np
import pytest

from support.events import curve, write_events
from support.logs import as_csv, rows
from support.trainings import falling, jitter


def kinds(tables):
    return tables.findings[["kind", "severity"]].values.tolist()


@pytest.mark.parametrize(("after", "expected"), [(20, [["collapse", "info"]]), (170, [])])
def test_a_reward_that_falls_far_and_stays_down(tables_of, after, expected):
    rewards = np.r_[np.linspace(10, 200, 30), np.full(30, after)] * jitter(60, 0.03)
    assert kinds(tables_of({"log.csv": as_csv(rows(episode_reward=rewards))})) == expected


@pytest.mark.parametrize("score", [{"val_f1": [0.0] * 12}, {"val_acc": [0.6231] * 12}])
def test_a_classifier_that_never_leaves_one_class(tables_of, score):
    tables = tables_of({"log.csv": as_csv(rows(loss=np.linspace(0.7, 0.66, 12), **score))})
    assert kinds(tables) == [["no_progress", "warning"]]


def test_a_loss_that_rises_while_the_rate_warms_up(tables_of, tmp_path):
    loss = np.r_[np.linspace(1, 4, 60), np.geomspace(4, 2, 940)] * jitter(1000)
    write_events(tmp_path, curve("loss", loss), curve("lr", np.minimum(np.arange(1000), 100) * 1e-5))
    assert kinds(tables_of()) == []


def test_a_fine_tuning_at_a_loss_near_zero(tables_of, tmp_path):
    write_events(tmp_path, curve("loss", 0.002 * jitter(300, 0.3)), curve("val_acc", [0.991, 0.992, 0.991]))
    assert kinds(tables_of()) == []


def test_a_loss_that_jumps_after_a_resume(tables_of, tmp_path):
    write_events(tmp_path, curve("loss", falling(500)))
    again = curve("loss", falling(500)[:300], range(480, 780), start=1_600_009_000)
    write_events(tmp_path, again, name="events.out.tfevents.1600009000.host")
    findings = tables_of().findings
    assert findings.step.tolist() == [480] and "resum" in findings.message[0]
