"""The lines of console logs as real jobs print them: settings, prose and source around the metrics."""

import argparse
import inspect
import math
import random
from collections.abc import Iterator
from datetime import datetime, timedelta

_START = datetime(2024, 3, 1, 9)


def _loss(rng: random.Random, progress: float) -> float:
    return (0.2 + 2 * math.exp(-5 * progress)) * rng.lognormvariate(0, 0.05)


def caffe(seed: int) -> Iterator[str]:
    """10 MB: the net's layers, then three lines for every 20 iterations and a test for every 1,000."""
    rng, total = random.Random(seed), 680_000

    def said(step: int, place: str, text: str) -> str:
        return f"I{_START + timedelta(seconds=step * 0.2137):%m%d %H:%M:%S.%f} 46013 {place}] {text}"

    yield f"max_iter: {total}"
    for layer in (f"{kind}{number}" for number in range(1, 51) for kind in ("conv", "bn", "relu")):
        yield from ("layer {", f'  name: "{layer}"', f'  top: "{layer}"', "}")
        yield said(0, "net.cpp:84", f"Creating Layer {layer}")
        yield said(0, "net.cpp:129", "Top shape: 64 20 24 24 (737280)")
        yield said(0, "net.cpp:198", f"{layer} needs backward computation.")
    for step in range(0, total + 1, 20):
        loss, rate = _loss(rng, step / total), rng.uniform(4, 5)
        if step % 1000 == 0:
            yield said(step, "solver.cpp:330", f"Iteration {step}, Testing net (#0)")
            yield said(step, "solver.cpp:397", f"    Test net output #0: accuracy = {1 - loss / 3:.4g}")
            yield said(step, "solver.cpp:397", f"    Test net output #1: loss = {loss:g} (* 1 = {loss:g} loss)")
        if step % 10_000 == 0:
            yield said(step, "solver.cpp:447", f"Snapshotting to binary proto file net_iter_{step}.caffemodel")
        speed = f"{rate:g} iter/s, {20 / rate:g}s/20 iters"
        yield said(step, "solver.cpp:218", f"Iteration {step} ({speed}), loss = {loss:g}")
        yield said(step, "solver.cpp:237", f"    Train net output #0: loss = {loss:g} (* 1 = {loss:g} loss)")
        yield said(step, "sgd_solver.cpp:105", f"Iteration {step}, lr = {0.01 * (1 + step / 1e4) ** -0.75:g}")
    yield said(total, "caffe.cpp:259", "Optimization Done.")


def source_first(seed: int) -> Iterator[str]:
    """50 kB of Python, as the nanoGPT speedruns print their script, then 100 kB of training."""
    rng, total = random.Random(seed), 1500
    source = inspect.getsource(argparse)
    yield from ("import os", f"seed = {seed}", *source[source.index("\nclass ") :][:50_000].splitlines()[:-1])
    yield from ("=" * 100, "Running PyTorch 2.5.1+cu124 compiled for CUDA 12.4", "=" * 100)
    for step in range(1, total + 1):
        loss, took = _loss(rng, step / total), rng.uniform(140, 142)
        clock = f"train_time:{step * took:.0f}ms step_avg:{took:.2f}ms"
        yield f"step:{step}/{total} train_loss:{loss:.4f} {clock}"
        if step % 125 == 0:
            yield f"step:{step}/{total} val_loss:{loss * 1.1:.4f} {clock}"


def home_made(seed: int) -> Iterator[str]:
    """150 kB from Python's logging: settings, the model, then 30 epochs with a validation and a save each."""
    rng, epochs, batches = random.Random(seed), 30, 45

    def said(step: int, text: str) -> str:
        now = _START + timedelta(hours=seed, seconds=step * 1.37)
        return f"{now:%Y-%m-%d %H:%M:%S},{now.microsecond // 1000:03} - INFO - {text}"

    rate, width = 10.0 ** -(seed % 5 + 1), 16 + seed // 5
    yield said(0, f"Namespace(lr={rate}, width={width}, epochs={epochs}, batch_size=128, data='cifar10')")
    yield said(0, f"Running on node{seed % 97} with 1 GPU, writing results to runs/run{seed}")
    for layer in range(20):
        yield f"  (conv{layer}): Conv2d({width}, {width}, kernel_size=(3, 3), stride=(1, 1), bias=False)"
    for epoch in range(1, epochs + 1):
        for batch in range(1, batches + 1):
            step = (epoch - 1) * batches + batch
            loss = _loss(rng, step / epochs / batches)
            scores = f"loss: {loss:.4f} acc: {1 - loss / 3:.4f} lr: {rate:.6f} time: {rng.uniform(1, 2):.3f}"
            yield said(step, f"Epoch [{epoch}/{epochs}] Step [{batch * 10}/{batches * 10}] {scores}")
        yield said(step, f"Validation: loss: {loss * 1.1:.4f} acc: {1 - loss / 2.8:.4f}")
        yield said(step, f"Saving checkpoint to runs/run{seed}/epoch_{epoch}.pt")
    yield said(step, "Training finished")
