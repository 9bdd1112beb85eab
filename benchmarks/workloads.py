"""Generates the logs that the benchmarks read. The same seed gives the same bytes."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import consoles
import numpy as np
from tensorboard.compat.proto.summary_pb2 import Summary

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support import events

NAMES = ("loss", "accuracy", "aux_loss", "grad_norm", "lr", "mse", "recall", "precision", "f1", "entropy")
TAGS = [f"{split}/{name}" for name in NAMES for split in ("train", "val")]


def made(root: Path, name: str) -> Path:
    """The workload's folder, generated on first use."""
    folder = root / name
    if not folder.exists():
        unfinished = root / f"{name}.part"
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        WORKLOADS[name](unfinished)
        unfinished.rename(folder)
    return folder


def write_run(folder: Path, records: Iterable[bytes]) -> None:
    with events.write_events(folder).open("ab") as out:
        out.writelines(records)


def _curves(tags: int, steps: int, seed: int = 0) -> np.ndarray:
    """A row for each step: noisy curves that fall and level off."""
    rng = np.random.default_rng(seed)
    return (0.2 + 2 * np.exp(-5 * np.arange(steps) / steps))[:, None] * rng.lognormal(0, 0.05, (steps, tags))


def scalars(tags: list[str], steps: int, form: str = "legacy", seed: int = 0) -> Iterator[bytes]:
    """`form` is "legacy", "tensor", or "together" for all of a step's values in one event."""
    for step, row in enumerate(_curves(len(tags), steps, seed)):
        pairs = zip(tags, row.tolist(), strict=True)
        if form == "tensor":
            values = [
                events.tensor_value(tag, "scalars", 1, tensor_content=np.float32(x).tobytes()) for tag, x in pairs
            ]
        else:
            values = [Summary.Value(tag=tag, simple_value=x) for tag, x in pairs]
        yield events.event(step, *values) if form == "together" else b"".join(events.event(step, x) for x in values)


def _picture(rng: np.random.Generator, side: int) -> np.ndarray:
    """Smooth colours with grain, which compress about as badly as a photograph."""
    coarse = rng.integers(20, 230, (8, 8, 3)).repeat(side // 8, axis=0).repeat(side // 8, axis=1)
    return coarse + rng.integers(0, 16, (side, side, 3))


def _media() -> Iterator[bytes]:
    rng = np.random.default_rng(0)
    yield from scalars(TAGS[:10], 1000)
    for snapshot in range(100):
        for layer in range(50):
            weights = rng.normal(0, 0.1 + snapshot / 500, 3000)
            yield events.histogram(f"layer{layer}/weight", snapshot * 10, weights, bins=300)
        for tag in range(4):
            yield events.image(f"samples/{tag}", snapshot * 10, _picture(rng, 256))


def _among_images(steps: int, every: int, side: int) -> Iterator[bytes]:
    picture = events.png(_picture(np.random.default_rng(0), side))
    for step, records in enumerate(scalars(TAGS, steps)):
        yield records
        if step % every == 0:
            image = {"width": side, "height": side, "encoded_image_string": picture}
            yield events.event(step, Summary.Value(tag=f"samples/{step // every % 4}", image=image))


def sweep_run(folder: Path, number: int) -> None:
    settings = events.hparams(lr=10.0 ** -(number % 5 + 1), width=16 + number // 5)
    write_run(folder / f"run{number}", [settings, *scalars(TAGS[:5], 2000, seed=number)])


def _sweep(folder: Path, runs: int) -> None:
    for number in range(runs):
        sweep_run(folder, number)


def _text(folder: Path, lines: int) -> None:
    with (folder / "train.log").open("w") as out:
        for step, (loss, error, rate) in enumerate(map(np.ndarray.tolist, _curves(3, lines))):
            out.write(
                f"epoch {step // 10_000 + 1} | step {step + 1} | loss {loss:.4f} | acc {1 - error / 3:.4f} "
                f"| lr {rate / 1e3:.3e}\n"
            )


def _consoles(folder: Path, runs: int, lines: Callable[[int], Iterable[str]]) -> None:
    for number in range(runs):
        (place := folder / f"run{number}").mkdir()
        (place / "train.log").write_text("".join(f"{line}\n" for line in lines(number)))


def _dataset(folder: Path) -> None:
    sweep_run(folder, 0)
    for kind, ending, content in (("images", "jpg", b"\xff\xd8\xff"), ("labels", "txt", b"0 0.5 0.5 0.1 0.1\n")):
        for shard in range(100):
            (place := folder / "data" / kind / f"part{shard}").mkdir(parents=True)
            for number in range(1000):
                (place / f"{number:06}.{ending}").write_bytes(content)


WORKLOADS: dict[str, Callable[[Path], None]] = {
    "legacy": lambda folder: write_run(folder / "run", scalars(TAGS, 50_000)),
    "tensor": lambda folder: write_run(folder / "run", scalars(TAGS, 50_000, "tensor")),
    "together": lambda folder: write_run(folder / "run", scalars(TAGS, 50_000, "together")),
    "among-images": lambda folder: write_run(folder / "run", _among_images(50_000, 100, 128)),
    "many-tags": lambda folder: write_run(folder / "run", scalars([f"layer{n}/mean" for n in range(2000)], 500)),
    "text": lambda folder: _text(folder, 1_000_000),
    "caffe": lambda folder: _consoles(folder, 1, consoles.caffe),
    "source-first": lambda folder: _consoles(folder, 30, consoles.source_first),
    "1500-logs": lambda folder: _consoles(folder, 1500, consoles.home_made),
    "media": lambda folder: write_run(folder / "run", _media()),
    "sweep": lambda folder: _sweep(folder, 200),
    "10m-scalars": lambda folder: write_run(folder / "run", scalars(TAGS, 500_000)),
    "2000-runs": lambda folder: _sweep(folder, 2000),
    "2gb-images": lambda folder: write_run(folder / "run", _among_images(4300, 1, 512)),
    "1gb-text": lambda folder: _text(folder, 15_000_000),
    "dataset": _dataset,
}
