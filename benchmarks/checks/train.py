"""Trains the calibration runs: `python train.py FOLDER SEED...`. Needs torch, scikit-learn and tensorboard."""

import json
import sys
import zlib
from functools import partial
from pathlib import Path

import torch
from tasks import (
    badly_initialised,
    binary,
    cnn,
    deep_relu,
    deep_sigmoid,
    language,
    likelihood,
    linear,
    recurrent,
    regression,
)
from torch import nn
from torch.utils.tensorboard import SummaryWriter
from training import Recipe, Trainer, gan, policy_gradient

SGD = {"adam": False, "lr": 0.05}
LAYERS = "accuracy histograms"

HEALTHY = {
    "mlp": Recipe(extras=LAYERS),
    "mlp-sgd": Recipe(**SGD, extras="layer-norms"),
    "cnn": Recipe(cnn, steps=400, schedule="cosine", extras=LAYERS),
    "deep": Recipe(deep_relu, extras=LAYERS),
    "binary": Recipe(binary, batch=16, lr=0.01),
    "regression": Recipe(regression),
    "regression-raw-units": Recipe(linear, adam=False, lr=0.005, extras="norm"),
    "language": Recipe(language, lr=0.005, schedule="cosine"),
    "negative-loss": Recipe(likelihood, batch=128, schedule="cosine"),
    "batch-of-2": Recipe(batch=2, steps=1200, extras=""),
    "batch-of-8": Recipe(batch=8, steps=1600, log_every=5),
    "warm-up": Recipe(**SGD, schedule="warm-up"),
    "restarts": Recipe(lr=0.02, schedule="restarts"),
    "restarts-no-rate": Recipe(adam=False, lr=0.15, schedule="restarts", extras=""),
    "restarts-by-epoch": Recipe(regression, lr=0.02, schedule="restarts", log_every=0, epochs=40, extras=""),
    "cyclic": Recipe(adam=False, lr=0.2, schedule="cyclic"),
    "cyclic-no-rate": Recipe(regression, lr=0.03, schedule="cyclic", extras=""),
    "stepped": Recipe(**SGD, schedule="stepped", log_every=10),
    "converged": Recipe(lr=0.004, steps=2000, batch=64, log_every=4),
    "plateau": Recipe(linear, adam=False, lr=0.02, steps=1000, extras=""),
    "fine-tuning": Recipe(pretrain=400, steps=300, lr=1e-4),
    "fine-tuning-language": Recipe(language, pretrain=400, steps=400, lr=3e-4, extras=""),
    "10-epochs": Recipe(steps=400, log_every=0, epochs=10),
    "50-epochs": Recipe(steps=1000, log_every=0, epochs=50, extras="accuracy"),
    "very-short": Recipe(**SGD, steps=12, epochs=2),
    "short-warm-up": Recipe(steps=40, epochs=2, lr=5e-4, schedule="warm-up", extras=""),
    "recurrent": Recipe(recurrent, steps=400, lr=0.005, extras="accuracy norm layer-norms"),
    "large-batch": Recipe(batch=512, steps=400, lr=0.01),
    "slow-start": Recipe(deep_relu, adam=False, lr=0.03, steps=800, extras="accuracy norm histograms"),
    "sparse-log": Recipe(batch=16, steps=1000, log_every=25, extras=""),
    "resumed": Recipe(resume=True),
}

# Name -> the kind of finding, where it should be placed ("planted", "best", "start" or anywhere), and the training.
FAULTY = {
    "nan-batch": ("non_finite", "planted", Recipe(fault="bad batch", factor=float("nan"), extras=LAYERS)),
    "overflow": ("non_finite", "planted", Recipe(regression, adam=False, lr=0.02, fault="rate", factor=100)),
    "nan-by-epoch": ("non_finite", "planted", Recipe(fault="bad batch", factor=float("inf"), log_every=0)),
    "rate-jump": ("divergence", "planted", Recipe(fault="rate", factor=300)),
    "rate-jump-sgd": ("divergence", "planted", Recipe(**SGD, fault="rate", factor=30, extras=LAYERS)),
    "rate-jump-language": ("divergence", "planted", Recipe(language, lr=0.005, fault="rate", factor=60)),
    "rate-jump-by-epoch": ("divergence", "planted", Recipe(fault="rate", factor=300, log_every=0, extras="")),
    "growing-rate": ("divergence", None, Recipe(**SGD, fault="growing rate", factor=1e5)),
    "ascent": ("divergence", "planted", Recipe(regression, fault="ascent", log_every=5)),
    "bad-data": ("divergence", "planted", Recipe(cnn, steps=400, fault="bad data")),
    "bad-batch": ("spike", "planted", Recipe(fault="bad batch")),
    "bad-batch-of-8": ("spike", "planted", Recipe(batch=8, fault="bad batch", factor=5)),
    "bad-batch-regression": ("spike", "planted", Recipe(regression, fault="bad batch", factor=3)),
    "bad-batch-language": ("spike", "planted", Recipe(language, batch=128, lr=0.005, fault="bad batch")),
    "bad-batch-by-epoch": ("spike", "planted", Recipe(fault="bad batch", factor=20, log_every=0, epochs=30)),
    "rate-kick": ("spike", "planted", Recipe(lr=0.004, fault="kick", factor=40)),
    "tiny-rate": ("no_progress", None, Recipe(adam=False, lr=1e-5, extras=LAYERS)),
    "zero-rate": ("no_progress", None, Recipe(regression, lr=0, extras="")),
    "random-labels": ("no_progress", None, Recipe(adam=False, lr=0.005, wrong_labels=1)),
    "tiny-rate-by-epoch": ("no_progress", None, Recipe(lr=1e-6, log_every=0, epochs=15)),
    "noisy-labels": ("overfitting", "best", Recipe(samples=200, wrong_labels=0.25, lr=0.003)),
    "few-samples": ("overfitting", "best", Recipe(samples=40, lr=0.005, steps=1000, epochs=40)),
    "little-text": ("overfitting", "best", Recipe(language, samples=1500, lr=0.005)),
    "noisy-targets": ("overfitting", "best", Recipe(regression, samples=150, wrong_labels=0.3, log_every=0, epochs=40)),
    "sigmoids": ("vanishing_gradient", None, Recipe(deep_sigmoid, **SGD, steps=200, extras=LAYERS)),
    "sigmoids-by-norm": ("vanishing_gradient", None, Recipe(deep_sigmoid, **SGD, steps=200, extras="layer-norms")),
    "tiny-init": (
        "vanishing_gradient",
        None,
        Recipe(partial(badly_initialised, 6, nn.Tanh, 0.01), **SGD, steps=200, extras=LAYERS),
    ),
    "amplified": ("exploding_gradient", "planted", Recipe(fault="amplify", factor=1e20, lr=5e-4)),
    "oversized-init": (
        "exploding_gradient",
        "start",
        Recipe(partial(badly_initialised, 12, nn.Tanh, 3), steps=200, lr=1e-4, extras=LAYERS),
    ),
    "frozen": ("frozen_weights", None, Recipe(fault="freeze", steps=300, extras=LAYERS)),
    "frozen-cnn": ("frozen_weights", None, Recipe(cnn, fault="freeze", steps=200, extras=LAYERS)),
    "exception": ("crashed", "planted", Recipe(fault="raise", steps=300)),
    "hang": ("stalled", "planted", Recipe(fault="hang")),
    "extra-work": ("slowdown", "planted", Recipe(fault="extra work", factor=6, steps=400, extras="")),
    "last-only": ("best_not_saved", "best", Recipe(regression, lr=0.03, schedule="cyclic", fault="save last")),
}


def seeded(root: Path, name: str, seed: str) -> Path:
    torch.manual_seed(zlib.crc32(f"{name} {seed}".encode()))
    return root / name / f"seed{seed}"


def train_all(root: Path, seed: str) -> dict[str, dict]:
    """The answer key: for each run, the kind of finding that it should get, and where."""
    key: dict[str, dict] = {}
    cases = {name: (None, None, recipe) for name, recipe in HEALTHY.items()} | FAULTY
    for name, (kind, place, recipe) in cases.items():
        steps = Trainer(recipe, seeded(root, name, seed)).run()
        key[f"{name}/seed{seed}"] = {"kind": kind, "step": steps.get(place), "length": steps["length"]}
    for loop in (gan, policy_gradient):
        with SummaryWriter(seeded(root, loop.__name__, seed)) as writer:
            loop(writer)
        key[f"{loop.__name__}/seed{seed}"] = {"kind": None}
    return key


if __name__ == "__main__":
    torch.set_num_threads(1)
    folder = Path(sys.argv[1])
    for number in sys.argv[2:]:
        (folder / f"key{number}.json").write_text(json.dumps(train_all(folder / "runs", number), indent=1))
