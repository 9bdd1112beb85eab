"""W&B's run files: their framing, their records, and the files around them."""

import io
import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trainreport
from support import events
from support.checkpoints import write_files
from support.reports import only_run, write_report
from support.trackers import (
    START,
    console,
    exit_record,
    field,
    framed,
    history,
    losses,
    metric,
    run_record,
    stats,
    summary,
    write_wandb,
)
from trainreport.readers.trackers.leveldb import Records

FALLING = [2.125, 1.625, 1.25, 0.875, 0.75, 0.625]
PAYLOADS = [bytes([n + 1]) * size for n, size in enumerate([10, 32_730, 0, 70_000, 5, 40_000, 300, 20])]
WHOLE = framed(PAYLOADS)


def curve(tables, tag):
    return tables.scalars[tables.scalars["tag"] == tag][["step", "value"]].to_numpy().tolist()


@given(st.lists(st.integers(0, 70_000), max_size=6))
def test_records_of_any_size_come_back_whole(sizes):
    payloads = [bytes([n + 1]) * size for n, size in enumerate(sizes)]
    records = Records(io.BytesIO(framed(payloads)))
    assert (list(records), records.damage, records.is_cut) == (payloads, [], False)


@given(st.integers(7, len(WHOLE) - 1), st.integers(1, 255))
def test_a_changed_byte_is_noticed_and_costs_at_most_its_own_record(at, change):
    records = Records(io.BytesIO(WHOLE[:at] + bytes([WHOLE[at] ^ change]) + WHOLE[at + 1 :]))
    found = list(records)
    assert [one for one in PAYLOADS if one in found] == found
    assert len(PAYLOADS) - len(found) == bool(records.damage or records.is_cut)


@given(st.integers(7, len(WHOLE)))
def test_a_cut_file_gives_its_first_records_and_is_not_called_damaged(length):
    records = Records(io.BytesIO(WHOLE[:length]))
    found = list(records)
    assert (found, records.damage) == (PAYLOADS[: len(found)], [])


@pytest.mark.parametrize("first", range(32_745, 32_770))
def test_blocks_that_are_counted_from_the_end_of_the_header_are_no_damage(first):
    payloads = [b"a" * first, b"b" * 40, b"c" * 70_000]
    for first_block in (0, 7):
        records = Records(io.BytesIO(framed(payloads, first_block)))
        assert (list(records) == payloads, records.damage, records.is_cut) == (True, [], False)


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.sampled_from(["histogram", "image-file", "table-file", "images/separated"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["_type", "_step", "_timestamp", "path", "bins", "values", "count", "epoch", "loss", ""]),
            inner,
        )
    ),
    max_leaves=8,
)


@given(
    st.lists(
        st.binary(max_size=30)
        | st.builds(
            history, st.integers(0, 9), st.fixed_dictionaries({"epoch": VALUES, "loss": VALUES, "_step": VALUES})
        )
    )
)
def test_no_sound_but_senseless_record_fails_the_reader(tmp_path_factory, records):
    write_wandb(root := tmp_path_factory.mktemp("fuzz"), metric("*", "epoch"), *records)
    assert not trainreport.read(root).problems["message"].str.contains("reader failed").any()


def test_damage_and_a_missing_end_are_named(tmp_path):
    file = next(write_wandb(tmp_path, *losses(FALLING)).glob("*.wandb"))
    file.write_bytes(file.read_bytes().replace(b"1.25", b"1.35")[:-3])
    run, _ = only_run(tmp_path)
    assert (list(run.series[0].step), run.status) == ([0, 1, 3, 4], "unknown")
    assert "a checksum fails" in run.problems[0].message
    assert any("ends inside a record and has no exit record" in note for note in run.notes)


def test_a_file_that_is_only_its_header_is_a_problem(tmp_path):
    write_wandb(tmp_path)
    assert "holds no record" in trainreport.read(tmp_path).problems["message"][0]


def test_declared_axes_and_goals_hold(tmp_path):
    rows = [history(2 * n + 1, {"val/fit": 5 - n, "val/acc": n / 10, "epoch": n + 1}) for n in range(3)]
    declared = metric("val/*", "epoch"), metric("val/fit", keeps="min"), metric("lr", keeps="max")
    write_wandb(tmp_path, *declared, history(0, {"lr": 0.1}), *rows, summary({"test_acc": 0.5}), exit_record())
    tables = trainreport.read(tmp_path)
    assert (curve(tables, "val/fit"), curve(tables, "test_acc")) == ([[1, 5], [2, 4], [3, 3]], [[3, 0.5]])
    assert list(tables.runs.loc[0, ["tag", "direction", "best_epoch", "status"]]) == ["val/fit", "lower", 3, "finished"]


def test_a_resumed_run_is_one_and_latest_run_is_none(tmp_path):
    first = write_wandb(tmp_path, *losses(FALLING[:3]), exit_record(1))
    (first / "files/output.log").write_text(
        'Traceback (most recent call last):\n  File "a.py", line 1\nOSError: disk\n'
    )
    last = write_wandb(tmp_path, *losses(FALLING[3:]), exit_record(), time="20240102_100000")
    shutil.copytree(last, tmp_path / "wandb/latest-run")
    tables = trainreport.read(tmp_path)
    assert tables.runs[["run", "status"]].to_numpy().tolist() == [[f"wandb/{first.name}", "finished"]]
    assert curve(tables, "loss") == [list(point) for point in enumerate(FALLING)]


def test_a_run_keeps_the_name_of_its_events_and_draws_each_metric_once(tmp_path):
    for seed in (0, 1):
        values = [value + seed / 8 for value in FALLING]
        events.write_events(tmp_path / f"runs/seed{seed}", events.curve("loss", values, start=START))
        folder = write_wandb(tmp_path, run_record(f"brisk-{seed}"), *losses(values), id=f"abc1234{seed}")
        lines = (f"epoch {n + 1} loss {value:.3f}\n" for n, value in enumerate(values))
        (folder / "files/output.log").write_text("".join(lines))
    tables = trainreport.read(tmp_path)
    assert tables.runs[["run", "label"]].to_numpy().tolist() == [["runs/seed0", "brisk-0"], ["runs/seed1", "brisk-1"]]
    assert (len(tables.scalars), tables.scalars["source"].str.contains("tfevents").all()) == (12, True)


def test_reruns_with_one_seed_stay_apart(tmp_path):
    for id in ("aaaaaaaa", "bbbbbbbb"):
        write_wandb(tmp_path, *losses(FALLING), id=id)
    assert len(trainreport.read(tmp_path).runs) == 2


def test_the_console_inside_the_file_tells_why_it_crashed(tmp_path):
    trace = 'Traceback (most recent call last):\n  File "a.py", line 1\nRuntimeError: CUDA out of memory.\n'
    write_wandb(tmp_path, *losses(FALLING), console(trace[:20]), console(trace[20:]), exit_record(1))
    assert only_run(tmp_path)[0].ending.cause == "out of memory"


@pytest.mark.parametrize(
    "place", ["project/{id}/checkpoints/epoch_2.pt", "saved/{name}/epoch_2.pt", "models/{id}_epoch_2.pt"]
)
def test_checkpoints_beside_the_store_join_their_run(tmp_path, place):
    for id, name in (("aaaa1111", "brisk-dawn"), ("bbbb2222", "calm-lake")):
        write_wandb(tmp_path, run_record(name), *losses(FALLING), id=id)
        (saved := tmp_path / place.format(id=id, name=name)).parent.mkdir(parents=True, exist_ok=True)
        saved.write_bytes(b"weights")
    tables = trainreport.read(tmp_path)
    owners = tables.checkpoints.merge(tables.runs, on="run")
    assert dict(zip(owners["label"], owners["path"], strict=True)) == {
        "brisk-dawn": place.format(id="aaaa1111", name="brisk-dawn"),
        "calm-lake": place.format(id="bbbb2222", name="calm-lake"),
    }


def test_a_group_of_unlike_settings_is_not_averaged(tmp_path):
    for n, lr in enumerate((0.1, 0.1, 0.3, 0.3, 0.5)):
        write_wandb(tmp_path, run_record(f"r{n}", {"lr": lr}, "sweep"), *losses(FALLING), id=f"abc1234{n}")
    assert list(trainreport.read(tmp_path).runs["group"][:4]) == ["sweep (lr=0.1)"] * 2 + ["sweep (lr=0.3)"] * 2


def test_no_media_path_leads_outside(tmp_path):
    (outside := tmp_path / "outside/private.png").parent.mkdir()
    outside.write_bytes(picture := events.png(np.zeros((2, 2))))
    paths = [
        "media/own.png",
        "../../../../outside/private.png",
        str(outside),
        "media/link.png",
        "media/linked/private.png",
    ]
    rows = [history(step, {"a": {"_type": "image-file", "path": path}}) for step, path in enumerate(paths)]
    (media := write_wandb(tmp_path / "logs", *rows) / "files/media").mkdir()
    (media / "own.png").write_bytes(picture)
    (media / "link.png").symlink_to(outside)
    (media / "linked").symlink_to(outside.parent)
    run, _ = only_run(tmp_path / "logs")
    assert [image.source.rpartition("/")[2] for image in run.images] == ["own.png"]
    assert any(note.startswith("4 logged picture") for note in run.notes)


def test_the_page_has_notes_and_a_folded_system_section_but_no_address_or_secret(tmp_path):
    config = {"owner": "someone@example.org", "api_key": "s3cr3tvalue", "repo": "git@example.org:team/model"}
    measured = (stats(second, {"gpu.0.temp": 60 + second, "gpu.1.temp": 50}) for second in range(3))
    run = run_record("a", config, notes="**Wider.** Ask someone@example.org")
    write_wandb(tmp_path / "logs", run, field(26, field(6, "someone@example.org")), *losses(FALLING), *measured)
    pages = write_report(tmp_path / "logs", tmp_path / "out")
    html = "".join(page.read_text() for page in pages.values())
    assert not any(hidden in html for hidden in ("someone@", "s3cr3tvalue"))
    assert all(shown in html for shown in ("<strong>Wider.</strong>", "gpu.*.temp", "git@example.org:team"))
    assert set(trainreport.read(tmp_path / "logs").scalars["tag"]) == {"loss"}


def test_a_printed_score_on_unknown_data_does_not_outrank_the_trackers(tmp_path):
    folder = write_wandb(tmp_path, *(history(n, {"loss": loss, "accuracy": n / 10}) for n, loss in enumerate(FALLING)))
    (folder / "files/output.log").write_text(
        "".join(f"epoch {n} train_loss: 0.{9 - n}1 acc: 0.{n}7\n" for n in range(1, 5))
    )
    assert trainreport.read(tmp_path).runs["tag"][0] == "loss"


def test_events_that_were_not_flushed_give_way_to_the_whole_curve(tmp_path):
    values = [2 - n / 32 for n in range(30)]
    events.write_events(tmp_path / "tb", events.curve("loss", values[:-1], start=START))
    write_wandb(tmp_path, *losses(values))
    assert list(trainreport.read(tmp_path).runs["best"]) == [values[-1]]


def test_ctrl_c_that_the_trainer_caught_is_no_crash(tmp_path):
    folder = write_wandb(tmp_path, *losses(FALLING), exit_record(0))
    (folder / "files/output.log").write_text("Detected KeyboardInterrupt, attempting graceful shutdown ...\n")
    assert trainreport.read(tmp_path).runs["status"][0] == "finished"


def test_an_epoch_logged_among_the_calls_gives_the_other_keys_their_epochs_and_a_picture_no_start(tmp_path):
    histogram = {"_type": "histogram", "values": [1], "bins": [0, 1]}
    rows = [{"loss": 2 - n / 9} if n % 3 < 2 else {"epoch": n // 3 + 1, "w": histogram} for n in range(9)]
    write_wandb(tmp_path, *(history(n, row) for n, row in enumerate(rows)))
    run, _ = only_run(tmp_path)
    assert (run.steps_per_epoch, run.started) == (3, START)


def write_copies(root, last, code=None, name="run-20240101_100000-abc12345"):
    files = {
        "files/config.yaml": "wandb_version: 1\nlr:\n  desc: null\n  value: 0.01\n_wandb:\n  value: {m: 1}\n",
        "files/wandb-summary.json": json.dumps({"_step": 5, "_timestamp": START + 60, **last}),
        "files/wandb-metadata.json": '{"startedAt": "2023-11-14T22:13:20", "email": "someone@example.org"}',
        "logs/debug.log": ""
        if code is None
        else f"INFO MainThread:7 [wandb_run.py:_atexit():9] got exitcode: {code}\n",
    }
    return write_files(root / "wandb" / name, files)


@pytest.mark.parametrize("record", [None, framed([]), b"version https://git-lfs.github.com/spec/v1\n"])
@pytest.mark.parametrize(("code", "status"), [(None, "unknown"), (0, "finished"), (1, "crashed")])
def test_the_plain_files_stand_in_for_the_wandb_file(tmp_path, record, code, status):
    folder = write_copies(tmp_path, {"loss": 0.5, "val": {"acc": 0.75}}, code)
    if record:
        (folder / "run-abc12345.wandb").write_bytes(record)
    shutil.copytree(folder, tmp_path / "wandb/latest-run")
    write_files(tmp_path, {"project/abc12345/checkpoints/best.ckpt": "weights"})
    run, _ = only_run(tmp_path)
    assert (run.name, run.status, run.tracked.started) == (f"wandb/{folder.name}", status, START)
    assert (run.main.tag, run.main.best, run.main.best_step, len(run.checkpoints)) == ("val.acc", 0.75, 5, 1)
    assert [(row.name, row.value) for row in run.hparams] == [("lr", "0.01")]
    assert any("only the last value" in note for note in run.notes)


@pytest.mark.parametrize("name", ["val_acc", "acc"])
def test_the_summary_s_last_value_gives_way_to_the_printed_curve(tmp_path, name):
    printed = (f"step {n} train_loss: 0.{9 - n}1 {name}: {acc}\n" for n, acc in enumerate([0.51, 0.83, 0.72, 0.64]))
    write_files(write_copies(tmp_path, {name: 0.64}), {"files/output.log": "".join(printed)})
    assert only_run(tmp_path)[0].main.best == 0.83


def test_a_launch_with_no_wandb_file_ends_the_run_that_it_resumes(tmp_path):
    write_wandb(tmp_path, *losses(FALLING), exit_record(1))
    write_copies(tmp_path, {"loss": 0.5}, 0, "run-20240102_100000-abc12345")
    run, _ = only_run(tmp_path)
    assert (run.status, run.main.count) == ("finished", 6)


def test_a_declared_direction_outranks_the_name(tmp_path):
    write_wandb(
        tmp_path,
        metric("val/score", keeps="min"),
        *(history(n, {"loss": v, "val/score": v}) for n, v in enumerate(FALLING)),
    )
    tables = trainreport.read(tmp_path)
    assert (tables.runs["best"].tolist(), tables.findings["kind"].tolist()) == ([FALLING[-1]], [])


@pytest.mark.parametrize(
    ("counts", "steps"), [([10, 20, 30, 40], [10, 20, 30, 40]), ([1, 2, 1, 2], [0, 2, 4, 6])], ids=["step", "batch"]
)
def test_a_logged_step_outranks_the_count_of_calls(tmp_path, counts, steps):
    calls = [{"step": count, tag: loss} for count, loss in zip(counts, FALLING, strict=False) for tag in ("loss", "lr")]
    write_wandb(tmp_path, *(history(n, row) for n, row in enumerate(calls)))
    assert [step for step, _ in curve(trainreport.read(tmp_path), "loss")] == steps


def test_an_offline_resume_rewrites_the_epochs_that_it_repeats(tmp_path):
    for time, epochs, lift in (("20240101_100000", (1, 2, 3, 4), 0.5), ("20240101_110000", (3, 4, 5, 6), 0)):
        rows = (
            history(n, {"epoch": epoch, "val_acc": epoch / 8 + lift * (epoch > 2)}) for n, epoch in enumerate(epochs)
        )
        write_wandb(tmp_path, *rows, time=time)
    scalars = trainreport.read(tmp_path).scalars.query("tag == 'val_acc'")
    assert scalars[["epoch", "value"]].to_numpy().tolist() == [[epoch, epoch / 8] for epoch in range(1, 7)]


def test_a_relaunch_keeps_the_steps_that_it_gave(tmp_path):
    for time, count in (("20240101_100000", 3), ("20240101_110000", 6)):
        rows = ({"loss": FALLING[n], "_timestamp": START + 100 * count + n} for n in range(count))
        write_wandb(tmp_path, *(history(100 * n, row) for n, row in enumerate(rows)), time=time)
    assert curve(trainreport.read(tmp_path), "loss") == [[100 * n, loss] for n, loss in enumerate(FALLING)]


def test_a_secret_column_of_a_table_is_masked(tmp_path):
    folder = write_wandb(tmp_path, history(0, {"loss": 1, "t": {"_type": "table-file", "path": "media/table/t.json"}}))
    table = {"columns": ["token", "api_key"], "data": [["hello", "s3cr3t-value"]]}
    write_files(folder, {"files/media/table/t.json": json.dumps(table)})
    assert trainreport.read(tmp_path).texts["text"].tolist() == ["token | api_key\nhello | ***"]


def test_a_group_that_was_split_is_still_chosen_by_its_name(tmp_path):
    for at, group in enumerate(("base", "base", "wide")):
        write_wandb(tmp_path, run_record(f"run{at}", {"dropout": at}, group), *losses(FALLING), id=f"abc1234{at}")
    assert trainreport.read(tmp_path, include_runs="base").runs["label"].tolist() == ["run0", "run1"]
