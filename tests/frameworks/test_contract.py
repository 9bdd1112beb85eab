"""What every registered framework must live up to."""

import ast
import re
from pathlib import Path

import pytest

from support.checkpoints import write_files
from support.events import curve
from support.logs import LOSS, as_json_lines
from support.reports import only_run
from support.text_logs import styles_in
from trainreport.bundled import ROOT
from trainreport.frameworks import framework_of, frameworks

TESTS = Path(__file__).parents[1]
STYLES = {name: text for file in (TESTS / "text/styles").glob("*.txt") for name, text, _ in styles_in(file)}
BY_STEP = "".join(f"step {100 * at} loss {loss}\n" for at, loss in enumerate(LOSS, 1))


def console(style):
    return {"train.log": STYLES[style]}


def events(*tags, steps=None):
    return {"events.out.tfevents.1.host": b"".join(curve(tag, LOSS, steps) for tag in tags)}


def folder(path):
    return {file.relative_to(path): file.read_bytes() for file in path.rglob("*") if file.is_file()}


def saving(*names):
    return {"train.log": BY_STEP} | dict.fromkeys(names, "weights")


def tao_spec(text):
    return {"spec.txt": text, "model.step-600.tlt": "weights"}


# The files of one small run of each framework.
SAMPLES = {
    "accelerate": saving("checkpoints/checkpoint_0/random_states_0.pkl", "checkpoints/checkpoint_0/model.safetensors"),
    "caffe": console("caffe"),
    "cntk": folder(ROOT / "examples/cntk"),
    "darknet": console("darknet-original"),
    "deepspeed": events("Train/Samples/train_loss", steps=range(32, 224, 32)),
    "detectron2": console("detectron2"),
    "detr": {"log.txt": as_json_lines({"train_lr": 0.1, "train_loss": v, "epoch": at} for at, v in enumerate(LOSS))},
    "fairseq": console("fairseq-plain"),
    "flax": saving("checkpoint_300", "checkpoint_600"),
    "huggingface": console("transformers5"),
    "keras": console("keras3-verbose2"),
    "lightgbm": console("lightgbm-python"),
    "lightning": console("lightning-stale-values"),
    "llm.c": console("llmc-console"),
    "megatron": console("megatron"),
    "ml-agents": events("Environment/Cumulative Reward"),
    "mmcv": {
        "run.log.json": as_json_lines(
            {"mode": "train", "epoch": 1, "iter": 50 * at, "data_time": 0.1, "loss": loss}
            for at, loss in enumerate(LOSS, 1)
        )
    },
    "mmengine": console("mmengine-with-no-time-left"),
    "nanogpt": console("nanogpt-length-overridden"),
    "orbax": folder(TESTS / "data/reported/orbax-no-commit"),
    "ray": events("ray/tune/time_this_iter_s", "ray/tune/episode_reward_mean"),
    "rsl_rl": events("Perf/total_fps", "Loss/surrogate", "Train/mean_reward"),
    "singa": folder(ROOT / "examples/singa"),
    "stable-baselines3": events("rollout/ep_rew_mean"),
    "tao": tao_spec("training_config {\n  num_epochs: 6\n}\n"),
    "tao/classification": tao_spec("train_config {\n  n_epochs: 6\n}\n"),
    "tao/detectnet_v2": tao_spec("bbox_rasterizer_config {\n  deadzone_radius: 0.67\n}\n"),
    "tao/mask_rcnn": tao_spec("num_steps_per_eval: 300\nmaskrcnn_config {\n  nlayers: 18\n}\n"),
    "tao/multitask": tao_spec('dataset_config {\n  train_csv_path: "train.csv"\n}\n'),
    "tao/unet": tao_spec("training_config {\n  epochs: 6\n}\n"),
    "tensorflow": console("estimator"),
    "timm": console("timm-resumed"),
    "torch.distributed": saving("step-600/__0_0.distcp"),
    "torchtitan": console("torchtitan-validation"),
    "torchvision": console("torchvision"),
    "ultralytics": console("ultralytics"),
    "xgboost": console("xgboost-cv"),
    "yolov5": console("yolov5"),
}


@pytest.fixture(params=frameworks(), ids=lambda framework: framework.name)
def framework(request):
    return request.param


def test_its_sample_is_one_run_of_that_framework(framework, tmp_path):
    """A library that only saves checkpoints shows in what is said of them."""
    run, _ = only_run(write_files(tmp_path, SAMPLES[framework.name]))
    assert run.framework == framework.name or any(framework.title in (row.unusable or "") for row in run.checkpoints)
    assert (run.series or run.checkpoints) and not run.problems


def test_its_declarations_are_sound(framework):
    assert framework.title and framework_of(framework.name) is framework
    marks = [*framework.end_marks.values(), *framework.unfinished_marks, *framework.stated_facts.values()]
    signs = [sign for together in framework.checkpoint_signs for sign in together]
    for pattern in (*marks, *signs, *framework.habits, *(scheme.pattern for scheme in framework.checkpoint_names)):
        assert not re.fullmatch(pattern, "")


def test_the_layer_that_decides_names_no_framework():
    names = {framework.name for framework in frameworks()}
    named = [
        (file.name, node.value)
        for file in (ROOT / "analysis/trainreport/derive").rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Constant) and node.value in names
    ]
    assert named == []
