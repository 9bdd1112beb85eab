"""tbparse as the independent reference, through its own frames."""

import math

import numpy as np
import pytest
import tbparse

import trainreport
from support import events
from trainreport.tables.media import setting_text


def both_readers(folders):
    return (trainreport.read(folders, superseded=True, reader=name) for name in ("builtin", "tbparse"))


def test_it_gives_the_same_table(tmp_path):
    tensors = [events.event(n, events.tensor_value("acc", "scalars", 1, float_val=[n / 8])) for n in range(20)]
    events.write_events(tmp_path, events.curve("loss", [5, 4, math.nan, 3, 2], [0, 1, 2, 1, 2]), *tensors)
    ours, theirs = both_readers(tmp_path)
    assert (len(ours.scalars), len(theirs.problems)) == (25, 0)
    assert ours.scalars.equals(theirs.scalars)


def test_the_values_are_those_of_its_frames_and_a_disagreement_is_named(tmp_path, monkeypatch):
    events.write_events(tmp_path, events.curve("loss", [5, 4, 3]))
    real = tbparse.SummaryReader.scalars.fget
    monkeypatch.setattr(tbparse.SummaryReader, "scalars", property(lambda reader: real(reader)[:2].replace(4.0, 7.0)))
    theirs = trainreport.read(tmp_path, reader="tbparse")
    assert theirs.scalars.value.tolist() == [5, 7]
    assert "disagree on 2 of 3 points" in theirs.problems.message.item()


def test_it_agrees_on_the_corpus(corpus):
    folders = [corpus / "tfevents" / name for name in ("gen-keras3", "gen-tf2-dtypes", "gen-torch-purge", "tf1-reruns")]
    ours, theirs = both_readers(folders)
    assert len(ours.scalars) > 500
    assert ours.scalars.equals(theirs.scalars)
    failed = theirs.problems[theirs.problems.message.str.contains("tbparse")]
    assert failed.message.str.contains("cannot read its tensors").all()  # It knows no half floats.
    assert len(failed) == 2


@pytest.fixture(scope="module")
def digits(examples):
    """One real run's event folder: our tables, and tbparse's reader."""
    folder = examples / "digits/baseline/seed0"
    files = sorted(folder.rglob("*tfevents*"))
    columns = {"min", "max", "num", "sum"}
    return trainreport.read(folder), [tbparse.SummaryReader(str(file), extra_columns=columns) for file in files]


def test_it_agrees_on_histograms(digits):
    tables, readers = digits
    theirs = {(row.tag, row.step): row for reader in readers for row in reader.histograms.itertuples()}
    assert len(theirs) == len(tables.histograms) > 20
    for ours in tables.histograms.itertuples():
        row = theirs[ours.tag, ours.step]
        assert (ours.min, ours.max, ours.mean) == pytest.approx((row.min, row.max, row.sum / row.num))
        assert ours.counts[ours.counts > 0].tolist() == row.counts[row.counts > 0].tolist()
        inner = np.clip(row.limits[row.counts > 0], row.min, row.max)
        assert ours.edges[1:][ours.counts > 0] == pytest.approx(inner)


def test_it_agrees_on_hparams(digits):
    tables, readers = digits
    theirs = {row.tag: setting_text(row.value) for reader in readers for row in reader.hparams.itertuples()}
    assert len(theirs) > 3
    assert theirs.items() <= dict(zip(tables.hparams.name, tables.hparams.value, strict=True)).items()
