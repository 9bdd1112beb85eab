"""Which runs are reported on, and what they are called."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import trainreport
from support.events import curve, hparams, write_events
from support.logs import as_csv, rows
from trainreport import InputError
from trainreport.config.condition import Condition


def chosen(logdir, **settings):
    return sorted(trainreport.read(logdir, **settings).runs["run"])


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("lr > 2e-3 and seed == 0", ["lr0.01_w16_seed0", "lr0.01_w8_seed0"]),
        ("lr == 0.002 and width > 9 and not seed", ["lr0.002_w16_seed0"]),  # As text, "8" would be above "16".
        ("optimizer in ['sgd'] and best > 0.825", ["lr0.002_w16_seed1"]),
        ("status == 'unknown' and 0.1 < lr * width < 1", ["lr0.01_w16_seed0", "lr0.01_w16_seed1"]),
        ("'w8_seed1' in run and `lr` != 0.01", ["lr0.002_w8_seed1"]),
    ],
)
def test_where_compares_hparams_and_columns(grid, where, expected):
    assert chosen(grid, where=where) == expected


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"where": "lr = 3"}, "Compare with =="),
        ({"where": "widht > 1"}, "nearest names: width"),
        ({"where": "optimizer == adam"}, "Text needs quotes"),
        ({"where": "lr > 1"}, "no run is left by where, of 8 found"),
        ({"include_runs": "lr0.5*"}, "matches no run"),
        ({"group_by": "depth"}, "no run has an hparam 'depth'"),
    ],
)
def test_a_wrong_choice_is_explained(grid, settings, said):
    with pytest.raises(InputError, match=said):
        trainreport.read(grid, **settings)


@pytest.mark.parametrize("code", ["open('{}', 'w')", "[open('{}', 'w') for x in [1]]", "(lambda: 1)()", "9 ** 9 ** 9"])
def test_where_runs_no_code(grid, tmp_path, code):
    with pytest.raises(InputError, match="may hold only"):
        trainreport.read(grid, where=code.format(tmp_path / "made"))
    assert not (tmp_path / "made").exists()


TOKENS = "a b 0 1e999 'x' None [a] [] < == in not and - * / ( ) . b'x' 1j"


@given(st.lists(st.sampled_from(TOKENS.split()), max_size=7))
def test_any_text_is_refused_or_judged(parts):
    with contextlib.suppress(ValueError):
        condition = Condition(" ".join(parts))
        assert condition.holds({"a": 1, "b": "x"}.get) in (True, False)


def test_a_run_that_lacks_the_hparam_is_neither_above_nor_below(tmp_path):
    write_events(tmp_path / "a", hparams(lr=0.1), curve("loss", [2, 1]))
    write_events(tmp_path / "b", curve("loss", [2, 1]))
    assert chosen(tmp_path, where="lr < 1") == chosen(tmp_path, where="lr > 0") == ["a"]
    assert chosen(tmp_path, where="lr == None") == ["b"]


def test_globs_take_names_groups_and_labels_and_the_ledger_says_why(grid):
    tables = trainreport.read(
        grid, include_runs=["lr0.01_w8", "Best"], exclude_runs="*seed1", labels={"lr0.002_w16": "Best"}
    )
    assert dict(zip(tables.runs["run"], tables.runs["label"], strict=True)) == {
        "lr0.002_w16_seed0": "Best",
        "lr0.01_w8_seed0": "lr0.01_w8_seed0",
    }
    assert set(tables.scalars["run"]) == set(tables.runs["run"])
    reasons = tables.files.query("outcome == 'passed_over'")["reason"].str.extract("`(.*)`")[0]
    assert reasons.value_counts().to_dict() == {"include_runs": 4, "exclude_runs": 2}


def test_group_by_makes_groups_that_can_be_chosen_by_name(grid):
    assert trainreport.read(grid, group_by="lr").runs["group"].value_counts().to_dict() == {"lr=0.002": 4, "lr=0.01": 4}
    assert len(chosen(grid, group_by=["lr", "width"], include_runs="lr=0.01, width=8")) == 2


def test_a_logdir_may_be_a_glob(grid):
    assert chosen(grid / "*w8_seed0") == ["lr0.002_w8_seed0", "lr0.01_w8_seed0"]
    with pytest.raises(InputError, match="w9"):
        trainreport.read(grid / "*w9*")


@pytest.mark.parametrize("name", ["{}/fold{}", "{}_fold_{}", "{}/Fold-{}"])
def test_folds_group_like_seeds(tables_of, name):
    files = {
        name.format(model, fold) + "/metrics.csv": as_csv(rows(fold / 10))
        for model in ("cnn", "mlp")
        for fold in (0, 1)
    }
    assert list(tables_of(files).runs["group"]) == ["cnn", "cnn", "mlp", "mlp"]


def test_folds_printed_in_one_log_are_one_group(tables_of):
    lines = [
        line
        for fold in (1, 2, 3)
        for line in (
            f"Fold {fold}/3",
            *(
                f"Epoch {n}/6 train_loss: {1 / n + fold / 50:.4f} val_loss: {1.2 / n + fold / 50:.4f}"
                for n in range(1, 7)
            ),
        )
    ]
    runs = tables_of({"cv.log": "\n".join(lines)}).runs
    assert (len(runs), runs["group"].nunique()) == (3, 1)


def test_hydras_runs_are_called_by_their_overrides(tmp_path):
    for job, (lr, seed) in enumerate([(0.1, 0), (0.1, 1), (0.3, 0), (0.3, 1)]):
        folder = tmp_path / "multirun/2026-01-02/10-00-00" / str(job)
        write_events(folder, curve("loss", [2, 1 + lr + seed / 100]))
        (folder / ".hydra").mkdir()
        (folder / ".hydra/config.yaml").write_text(f"lr: {lr}\nseed: {seed}\n")
        (folder / ".hydra/overrides.yaml").write_text(f"- lr={lr}\n- seed={seed}\n")
    runs = trainreport.read(tmp_path, include_runs="lr=0.3").runs
    assert list(runs["label"]) == ["lr=0.3, seed=0", "lr=0.3, seed=1"]
    assert list(runs["run"].str[-1]) == ["2", "3"]
