"""One training gives the same answers, whichever format it was logged in."""

import pytest

import trainreport
from support.checkpoints import write_files
from support.logs import LOSS, VAL_LOSS, WRITERS, rows

ACCURACY = [0.41, 0.62, 0.74, 0.8, 0.82, 0.81]


@pytest.fixture(params=WRITERS)
def read(request, tmp_path):
    def read(records, files=()):
        WRITERS[request.param](tmp_path, records)
        return trainreport.read(write_files(tmp_path, files))

    return read


@pytest.mark.parametrize("held_out", ["val_loss", "v_loss", "valid_loss", "eval_loss", "dev_loss"])
def test_splits(read, held_out):
    scalars = read(rows(loss=LOSS, **{held_out: VAL_LOSS})).scalars
    assert dict(zip(scalars.tag, scalars.split, strict=True)) == {"loss": "train", held_out: "val"}


@pytest.mark.parametrize("first", [0, 1])
def test_main_metric_status_and_checkpoint(read, first):
    saved = [f"checkpoints/epoch_{epoch}.pt" for epoch in range(first, first + 6)]
    records = rows(first=first, loss=LOSS, val_loss=VAL_LOSS, val_acc=ACCURACY)
    tables = read(records, dict.fromkeys(saved, "") | {"config.yaml": "epochs: 6\nlr: 0.1\n"})
    (run,) = tables.runs.itertuples()
    assert (run.tag, run.split, run.direction, run.status) == ("val_acc", "val", "higher", "finished")
    assert (run.best, run.best_epoch) == pytest.approx((0.82, 5))
    assert tables.checkpoints.query("best")[["path", "epoch"]].values.tolist() == [[saved[4], 5]]


def test_a_resume_rewrites_the_points_after_it(read):
    scalars = read(rows()[:5] + rows(shift=0.25)[3:]).scalars
    assert scalars.query("tag == 'loss'").value.tolist() == pytest.approx(LOSS[:3] + [v + 0.25 for v in LOSS[3:]])


def test_a_loss_that_goes_nan(read):
    tables = read(rows(loss=[*LOSS[:4], float("nan"), float("nan")]))
    assert tables.findings[["kind", "severity", "step"]].values.tolist() == [["non_finite", "error", 5]]
