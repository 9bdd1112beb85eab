"""Each naming scheme: what its numbers mean, which files make one checkpoint, and what is no checkpoint at all."""

import json
import os
import struct

import pytest

from support.checkpoints import by_epoch, by_step, epochs_of, row_of, run_of, write_files
from trainreport.tables.checkpoints import Save
from trainreport.tables.findings import Ending

FINISHED = [Ending("finished", "train.log")]


@pytest.mark.parametrize(
    ("framework", "path", "epoch"),
    [
        ("lightning", "epoch=3-step=500.ckpt", 4),
        ("lightning", "epoch=3-step=500-v1.ckpt", 4),
        ("lightning", "epoch=03-val_loss=0.32.ckpt", 4),
        ("lightning", "epoch_003.ckpt", 4),
        ("keras", "weights.03-0.42.keras", 3),
        ("keras", "model_03.h5", 3),
        (None, "weights-improvement-03-0.74.hdf5", 3),
        (None, "ckpt-03-0.366.weights.h5", 3),
        ("mmengine", "epoch_3.pth", 3),
        ("mmcv", "epoch_3.pth", 3),
        (None, "best_coco_bbox_mAP_epoch_3.pth", 3),
        (None, "best_coco/bbox_mAP_epoch_40.pth", 40),
        ("ultralytics", "weights/epoch3.pt", 4),
        ("yolov5", "weights/epoch3.pt", 4),
        ("timm", "checkpoint-3.pth.tar", 4),
        ("timm", "milestone-3.pth.tar", 3),
        ("fairseq", "checkpoint3.pt", 3),
        ("torchvision", "model_3.pth", 4),
        ("detr", "checkpoint0099.pth", 100),
        (None, "model.epoch-5.hdf5", 5),
        (None, "frcnn_kitti_resnet18.epoch12.tlt", 12),
        ("tao/faster_rcnn", "frcnn_resnet18.epoch_12.hdf5", 12),
        (None, "weights/resnet_080.hdf5", 80),
        (None, "weights/yolov4_cspdarknet_tiny_epoch_010.tlt", 10),
        (None, "weights/multitask_cls_resnet10_epoch_002.hdf5", 2),
        (None, "model_epoch_003_step_01236.pth", 4),
    ],
)
def test_a_name_that_carries_an_epoch(tmp_path, framework, path, epoch):
    run = run_of(tmp_path, [path], framework=framework)
    assert epochs_of(run) == {path: epoch}
    assert "name" in run.checkpoints[0].basis


def test_a_save_in_mid_epoch_is_given_its_bounds_until_a_step_decides(tmp_path):
    timm = run_of(tmp_path / "a", ["recovery-3-120.pth.tar"], framework="timm").checkpoints[0]
    assert timm.epoch is None and "between 3 and 4" in timm.basis
    fairseq = run_of(tmp_path / "b", ["checkpoint_17_850000.pt"], framework="fairseq").checkpoints[0]
    assert (fairseq.step, fairseq.epoch) == (850000, None) and "between 16 and 17" in fairseq.basis
    assert epochs_of(run_of(tmp_path / "b", facts={"steps_per_epoch": 51200})) == {fairseq.path: 850000 / 51200}


@pytest.mark.parametrize(
    ("framework", "files", "path", "step"),
    [
        ("lightning", ["step=500.ckpt"], "step=500.ckpt", 500),
        (None, ["epoch=3-step=499.ckpt"], "epoch=3-step=499.ckpt", 500),  # Lightning 1.5
        (None, ["checkpoint-500/model.safetensors", "checkpoint-500/optimizer.pt"], "checkpoint-500", 500),
        (None, ["model.ckpt-500.index", "model.ckpt-500.meta", "model.ckpt-500.data-00000-of-00002",
                "model.ckpt-500.data-00001-of-00002"], "model.ckpt-500", 500),
        ("mmengine", ["iter_500.pth"], "iter_500.pth", 500),
        (None, ["model_0004999.pth"], "model_0004999.pth", 5000),
        (None, ["iter_0001000/mp_rank_00/model_optim_rng.pt", "iter_0001000/mp_rank_01/model_optim_rng.pt"],
         "iter_0001000", 1000),
        (None, ["global_step500/mp_rank_00_model_states.pt", "global_step500/zero_pp_rank_3_optim_states.pt"],
         "global_step500", 500),
        (None, ["step-500/__0_0.distcp", "step-500/.metadata"], "step-500", 500),
        (None, ["500/_CHECKPOINT_METADATA", "500/default/_METADATA"], "500", 500),
        (None, ["ppo_00000500/_CHECKPOINT_METADATA"], "ppo_00000500", 500),
        (None, ["checkpoint_500"], "checkpoint_500", 500),
        (None, ["lenet_iter_5000.caffemodel", "lenet_iter_5000.solverstate"], "lenet_iter_5000.caffemodel", 5000),
        (None, ["lenet_iter_50.caffemodel.h5", "lenet_iter_50.solverstate.h5"], "lenet_iter_50.caffemodel.h5", 50),
        (None, ["yolov3_1000.weights"], "yolov3_1000.weights", 1000),
        (None, ["model_00005000.bin", "state_00005000_00000.bin", "state_00005000_00001.bin", "DONE_00005000"],
         "model_00005000.bin", 5000),
        (None, ["rl_model_10000_steps.zip", "rl_model_replay_buffer_10000_steps.pkl"],
         "rl_model_10000_steps.zip", 10000),
        (None, ["model_100.ubj"], "model_100.ubj", 101),
        ("ml-agents", ["Walker-228615.pt", "Walker-228615.onnx"], "Walker-228615.pt", 228615),
        (None, ["step41-worker0", "step41-worker1"], "step41-worker0", 41),
        (None, ["model.step-2760.tlt", "model.step-2760.ckzip"], "model.step-2760.tlt", 2760),
    ],
)  # fmt: skip
def test_the_files_of_a_name_that_carries_a_step_are_one_row(tmp_path, framework, files, path, step):
    (row,) = run_of(tmp_path, dict.fromkeys(files, "abc"), framework=framework).checkpoints
    assert (row.path, row.step, row.files, row.size) == (path, step, len(files), 3 * len(files))
    assert row.epoch is None or path.startswith("epoch=")


@pytest.mark.parametrize(
    "files",
    [
        ["ckpt-7.index", "ckpt-7.data-00000-of-00001"],
        ["checkpoint_7/model.safetensors", "checkpoint_7/random_states_0.pkl"],
        ["hpc_ckpt_2.ckpt"],
        ["last-v1.ckpt"],
        ["checkpoint.best_loss_1.8713.pt"],
        ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"],
        ["epoch_3.pth"],
        ["model_3.pth"],
        ["epoch_20_batch_100.keras"],
        ["last.ckpt"],
        ["best_accuracy.pt"],
        ["mlp0", "mlp0.ckp"],
    ],
)
def test_a_name_that_does_not_decide_is_unknown_even_with_steps_per_epoch(tmp_path, files):
    (row,) = run_of(tmp_path, files, series=[by_epoch("val_loss", range(20, 0, -1))], steps_per_epoch=10).checkpoints
    assert (row.step, row.epoch) == (None, None)
    assert row.basis.startswith("unknown: ")


def test_another_frameworks_rule_is_not_applied(tmp_path):
    assert run_of(tmp_path, ["checkpoint-3.pth.tar"], framework="lightning").checkpoints[0].epoch is None


@pytest.mark.parametrize(
    ("files", "path", "epoch"),
    [
        (["epoch_3.pth", "last_checkpoint"], "epoch_3.pth", 3),
        (["epoch3.pt", "best.pt", "last.pt"], "epoch3.pt", 4),
        (["model_3.pth", "checkpoint.pth"], "model_3.pth", 4),
        (["epoch_2.pth", "epoch_3.pth", "latest.pth"], "latest.pth", 3),
        (["net.1", "net.2", "net", "net.ckp"], "net.2", 2),
    ],
)
def test_the_neighbouring_files_show_the_framework(tmp_path, files, path, epoch):
    assert epochs_of(run_of(tmp_path, files))[path] == epoch


@pytest.mark.parametrize(
    ("numbers", "epochs"),
    [
        (range(1, 7), range(1, 7)),
        (range(6), range(1, 7)),
        ((1, 3, 5), (2, 4, 6)),
        ((0, 3, 6), (0, 3, 6)),
        ((0, 2, 4), (None,) * 3),
        (range(1, 6), (None,) * 5),
    ],
)
def test_home_made_numbering_is_decided_only_where_one_reading_fits_six_logged_epochs(tmp_path, numbers, epochs):
    run = run_of(tmp_path, [f"net_epoch_{number}.pth" for number in numbers], series=[by_epoch("loss", range(6))])
    assert list(epochs_of(run).values()) == list(epochs)


def test_a_rule_that_the_log_contradicts_is_withdrawn(tmp_path):
    files, log = ["checkpoint-5.pth.tar", "checkpoint-6.pth.tar"], [by_epoch("loss", range(6))]
    assert list(epochs_of(run_of(tmp_path, files, series=log, endings=FINISHED)).values()) == [5, 6]


def test_a_saver_number_that_is_too_small_for_a_step_is_an_epoch(tmp_path):
    files, log = ["model.ckpt-3.index", "model.ckpt-6.index"], [by_epoch("loss", range(6))]
    assert list(epochs_of(run_of(tmp_path, files, series=log, facts={"steps_per_epoch": 100})).values()) == [3, 6]


def yolo_log(strict, loose):
    curves = {"train/box_loss": range(4), "metrics/mAP50-95(B)": strict, "metrics/mAP50(B)": loose}
    return [by_epoch(tag, values) for tag, values in curves.items()]


def test_ultralytics_best_is_placed_only_where_every_fitness_agrees(tmp_path):
    files = ["weights/best.pt", "weights/last.pt"]
    run = run_of(tmp_path, files, framework="ultralytics", series=yolo_log([0.1, 0.4, 0.3, 0.2], [0.2, 0.6, 0.5, 0.4]))
    assert epochs_of(run) == {"weights/best.pt": 2, "weights/last.pt": 4}
    run = run_of(tmp_path, framework="ultralytics", series=yolo_log([0.1, 0.4, 0.39, 0.2], [0.2, 0.5, 0.7, 0.4]))
    assert epochs_of(run) == {"weights/best.pt": None, "weights/last.pt": 4}
    assert run.best_checkpoint.path == "weights/best.pt"


def test_timm_last_and_best_come_from_the_summary(tmp_path):
    log = [by_epoch("train_loss", [3, 2, 1], first=0), by_epoch("eval_top1", [50, 70, 60], first=0)]
    run = run_of(tmp_path, ["last.pth.tar", "model_best.pth.tar"], series=log)
    assert epochs_of(run) == {"model_best.pth.tar": 2, "last.pth.tar": 3}


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_is_where_its_target_is(tmp_path, link):
    write_files(tmp_path, ["checkpoint-3.pth.tar", "checkpoint-4.pth.tar"])
    link(tmp_path / "checkpoint-3.pth.tar", tmp_path / "model_best.pth.tar")
    assert epochs_of(run_of(tmp_path))["model_best.pth.tar"] == 4


def test_fairseq_last_and_best_come_from_the_log(tmp_path):
    saves = [Save(f"ck/checkpoint{n}.pt", "train.log", step=100 * n, stated=True) for n in (1, 2, 3)]
    curves = {"valid_loss": [2.5, 1.871, 1.9], "valid_best_loss": [2.5, 1.871, 1.871]}
    log = [by_step(tag, [100, 200, 300], values, epoch=[1, 2, 3]) for tag, values in curves.items()]
    run = run_of(tmp_path, ["checkpoint_best.pt", "checkpoint_last.pt"], framework="fairseq", series=log, saves=saves)
    assert [epochs_of(run)[name] for name in ("checkpoint_best.pt", "checkpoint_last.pt")] == [2, 3]


def test_detectron2_final_is_the_last_iteration(tmp_path):
    files = {"model_final.pth": "", "model_best.pth": "", "config.yaml": "SOLVER:\n  IMS_PER_BATCH: 2\n  MAX_ITER: 300"}
    assert {row.path: row.step for row in run_of(tmp_path, files).checkpoints} == {
        "model_final.pth": 300,
        "model_best.pth": None,
    }


def test_darknet_headers_give_the_step(tmp_path):
    files = {
        "yolo_last.weights": struct.pack("<iiiQ", 0, 2, 5, 64 * 1200),
        "yolo_best.weights": struct.pack("<iiiIf", 0, 1, 0, 64 * 700, 1.5),
        "yolo.cfg": "[net]\n# batch=1\nbatch=64\n[convolutional]\nbatch=2\n",
    }
    assert [row.step for row in run_of(tmp_path, files).checkpoints] == [700, 1200]


def test_nanogpt_is_where_it_was_last_saved(tmp_path):
    saves = [Save("out", "train.log", line, step) for line, step in ((3, 250), (9, 500))]
    log = [by_step("val loss", [0, 250, 500, 750], [4, 2, 1, 3])]
    (row,) = run_of(tmp_path, ["ckpt.pt"], framework="nanogpt", series=log, saves=saves).checkpoints
    assert (row.step, row.value, row.nearby, row.best) == (500, 1, False, True)


def test_detr_checkpoint_is_the_last_epoch(tmp_path):
    run = run_of(tmp_path, ["checkpoint.pth"], framework="detr", series=[by_epoch("train_loss", range(7), first=0)])
    assert epochs_of(run) == {"checkpoint.pth": 7}


def test_trainer_state_outranks_the_folder_inside_it(tmp_path):
    state = json.dumps({"epoch": 2.5, "global_step": 400000, "log_history": [{"epoch": 0.1, "step": 1}] * 9000})
    files = {"checkpoint-400000/trainer_state.json": state, "checkpoint-400000/global_step400020/states.pt": ""}
    (row,) = run_of(tmp_path, files | {"checkpoint-400000/latest": "global_step400020"}).checkpoints
    assert (row.step, row.epoch, row.basis) == (400000, 2.5, "trainer_state.json")


@pytest.mark.parametrize("state", ['{"epoch": 2.', "[1]", '{"epoch": "x", "global_step": -1}', "[" * 5000])
def test_a_damaged_trainer_state_costs_only_the_epoch(tmp_path, state):
    run = run_of(tmp_path, {"checkpoint-40/trainer_state.json": state})
    assert [(row.step, row.epoch) for row in run.checkpoints] == [(40, None)]
    assert "checkpoint-40/trainer_state.json" in {problem.source for problem in run.problems}


def test_tensorflow_save_times_link_a_counter_to_the_curve(tmp_path):
    pointer = 'all_model_checkpoint_paths: "/old/ckpt-1"\nall_model_checkpoint_paths: "/old/ckpt-2"\n'
    pointer += "all_model_checkpoint_timestamps: 1700000201.5\nall_model_checkpoint_timestamps: 1700000350.0\n"
    log = by_epoch("val_loss", [4, 3, 2, 1])
    log.wall_time = 1.7e9 + 100 * log.epoch
    run = run_of(tmp_path, {"checkpoint": pointer, "ckpt-1.index": "", "ckpt-2.index": ""}, series=[log])
    assert epochs_of(run) == {"ckpt-1": 2, "ckpt-2": None}


def cntk_state(steps, samples):
    two_byte_varint = bytes([samples & 0x7F | 0x80, samples >> 7])
    return b"\n\x0csample_count\x12\x07\x08\x02\x10\x03(%s\n\x0eminibatchCount\x12\x06\x08\x02\x10\x03(%c" % (
        two_byte_varint,
        steps,
    )


def test_cntk_state_gives_the_samples_seen(tmp_path):
    run = run_of(tmp_path, {"mlp0": "", "mlp0.ckp": cntk_state(50, 800)}, facts={"samples_per_epoch": 400})
    assert (row_of(run, "mlp0").step, row_of(run, "mlp0").epoch) == (50, 2)


@pytest.mark.parametrize(
    "path",
    [
        "resnet_18.hdf5", "resnet_101.hdf5", "yolov8n.pt", "yolo11s-seg.pt", "yolov3.weights", "resnet50-0676ba61.pth",
        "pretrained_backbone.pth", "optimizer.pt", "train_data.h5", "words.index", "latest_checkpointed_iteration.txt",
        "7.orbax-checkpoint-tmp-1/state/x",
    ],
)  # fmt: skip
def test_what_is_not_a_checkpoint_of_the_run(tmp_path, path):
    assert run_of(tmp_path, [path]).checkpoints == []


def test_weights_that_the_settings_call_pretrained_are_left_out(tmp_path):
    files = {"spec.txt": 'training_config { pretrained_weights: "/w/peoplenet.tlt" }', "peoplenet.tlt": ""}
    assert run_of(tmp_path, files).checkpoints == []


def test_epoch_101_is_not_taken_for_resnet_101(tmp_path):
    assert list(epochs_of(run_of(tmp_path, ["resnet_100.hdf5", "resnet_101.hdf5"])).values()) == [100, 101]


def test_a_dataset_of_tensor_files_is_not_a_run(tmp_path):
    assert run_of(tmp_path, [f"clips/clip_{number}.pt" for number in range(60)]).checkpoints == []


def test_a_folder_named_like_a_checkpoint_but_holding_a_log_is_not_one(tmp_path):
    assert epochs_of(run_of(tmp_path, ["step-5/train.log", "step-5/model.epoch-2.hdf5"])) == {
        "step-5/model.epoch-2.hdf5": 2
    }


def test_the_users_pattern_and_folder(tmp_path):
    write_files(tmp_path, ["store/snap#02_a.dat", "store/snap#03_b.dat", "store/notes.dat"])
    run = run_of(
        tmp_path / "logs",
        ["readme"],
        checkpoint_pattern="snap#{epoch0:02d}_*.dat",
        checkpoint_dir=str(tmp_path / "store"),
    )
    assert epochs_of(run) == {"../store/snap#02_a.dat": 3, "../store/snap#03_b.dat": 4}


def test_a_configured_folder_inside_the_logdir_is_listed_once(tmp_path):
    files = ["store/checkpoint-5/model.safetensors", "store/model.step-7.tlt"]
    run = run_of(tmp_path, files, checkpoint_dir=str(tmp_path / "store"))
    assert [row.path for row in run.checkpoints] == ["store/checkpoint-5", "store/model.step-7.tlt"]
