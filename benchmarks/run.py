"""Runs trainreport and its peers side by side, and prints the tables of docs/performance.md. Needs Linux."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import measure
from measure import Cost

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"
CONSOLES = ("*.log", "*.logrank0", "stdout.txt", "train.txt", "test.txt")


class Bench:
    def __init__(self, folder: Path, corpus: Path, repeats: int) -> None:
        self.folder, self.corpus, self.repeats, self.out = folder, corpus, repeats, folder / "out"

    def logs(self, name: str) -> Path:
        self.generate(f"made(Path(sys.argv[1]), {name!r})", self.folder)
        return self.folder / name

    def consoles(self, framework: str) -> Path:
        """A copy of a framework's console logs in the corpus, without its event files and settings."""
        copy = self.folder / "consoles" / framework
        for log in (file for name in CONSOLES for file in (self.corpus / framework).rglob(name)):
            (place := copy / log.relative_to(self.corpus / framework)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(log, place)
        return copy

    def generate(self, call: str, place: Path) -> None:
        """In a child, because a process starts with its parent's peak memory on its record."""
        code = f"import sys; from pathlib import Path; from workloads import *; {call}"
        subprocess.run([sys.executable, "-c", code, place], cwd=Path(__file__).parent, check=True)

    def in_turn(self, *contenders: Callable[[], Cost]) -> list[Cost]:
        """Each one's median. They take turns, so that a slow spell of the machine falls on all."""
        rounds = [[contender() for contender in contenders] for _ in range(self.repeats)]
        return [measure.median(list(costs)) for costs in zip(*rounds, strict=True)]

    def program(self, name: str, logs: Path) -> Callable[[], Cost]:
        return partial(measure.program, name, logs, self.out)


def row(workload: str, ours: Cost, peer: str, theirs: Cost) -> str:
    return f"| {workload} | {ours} | {peer} | {theirs} | {theirs.seconds / ours.seconds:.1f}× |"


def cpu_row(workload: str, ours: Cost, script: Cost) -> str:
    return f"| {workload} | {ours} | every name and number | {script} | {ours.seconds / script.seconds:.1f}× its CPU |"


def reading(bench: Bench) -> Iterator[str]:
    for name in ("legacy", "tensor", "together", "among-images", "many-tags"):
        logs = bench.logs(name)
        ours, rust = bench.in_turn(bench.program("read", logs), partial(measure.rust_loader, logs))
        yield row(f"read: {name}", ours, "Rust loader", rust)
    logs = bench.logs("text")
    ours, script = bench.in_turn(bench.program("read", logs), bench.program("regex", logs))
    yield row("read: text", ours, "one regular expression", script)


def real_logs(bench: Bench) -> Iterator[str]:
    """In CPU seconds. Without the corpus, only the generated logs are read."""
    workloads = {name: bench.logs(name) for name in ("caffe", "source-first")}
    if bench.corpus.is_dir():
        workloads["corpus/text"] = bench.corpus / "text"
        workloads |= {f"{name} consoles": bench.consoles(name) for name in ("tao", "cntk")}
        workloads["tao and cntk consoles"] = bench.folder / "consoles"
    for name, logs in workloads.items():
        ours, script = bench.in_turn(bench.program("read_cpu", logs), bench.program("pairs", logs))
        yield cpu_row(f"read: {name}", ours, script)


def many_logs(bench: Bench) -> Iterator[str]:
    """In CPU seconds, and by the clock. The script uses one core, so its two are alike."""
    logs = bench.logs("1500-logs")
    build = partial(measure.build, logs, bench.out)
    cpu, clock, script = bench.in_turn(partial(build, cpu=True), build, bench.program("pairs", logs))
    yield cpu_row("cold build: 1500-logs", cpu, script)
    yield cpu_row("cold build: 1500-logs, by the clock", clock, script)


def folders(bench: Bench) -> Iterator[str]:
    """A cold build of each real folder of the corpus, once, in CPU seconds."""
    for folder in sorted(filter(Path.is_dir, bench.corpus.glob("folders/*"))):
        yield f"| cold build: {folder.name} | {measure.build(folder, bench.out, cpu=True)} | | | |"


def building(bench: Bench) -> Iterator[str]:
    logs = bench.logs("legacy")
    ours, theirs = bench.in_turn(bench.program("read", logs), bench.program("tbparse", logs))
    yield row("read: legacy", ours, "tbparse", theirs)
    for name in ("legacy", "media", "sweep"):
        logs = bench.logs(name)
        ours, script = bench.in_turn(partial(measure.build, logs, bench.out), bench.program("plain", logs))
        yield row(f"cold build: {name}", ours, "plain script", script)


def rebuilding(bench: Bench) -> Iterator[str]:
    logs = bench.logs("sweep")
    again = partial(measure.build, logs, bench.out, cold=False)

    def with_a_new_run() -> Cost:
        bench.generate("sweep_run(Path(sys.argv[1]), 200)", logs)
        try:
            return again()
        finally:
            shutil.rmtree(logs / "run200")

    cold, *warm = bench.in_turn(partial(measure.build, logs, bench.out), again, with_a_new_run)
    for change, cost in zip(("unchanged", "one new run"), warm, strict=True):
        yield f"| sweep, {change} | {cost} | our cold build | {cold} | {cost.seconds / cold.seconds:.0%} of its time |"


def scale(bench: Bench) -> Iterator[str]:
    """Each large workload once, beside a smaller one of its kind."""
    pairs = {"10m-scalars": "legacy", "2000-runs": "sweep", "2gb-images": "among-images", "1gb-text": "text"}
    for large, small in pairs.items():
        logs = bench.logs(large), bench.logs(small)
        sizes = [sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) for folder in logs]
        big, little = (measure.build(folder, bench.out) for folder in logs)
        growth = f"{big.seconds / little.seconds:.1f}× the time for {sizes[0] / sizes[1]:.0f}× the bytes"
        yield f"| cold build: {large} | {big} | our build of {small} | {little} | {growth} |"
    logs = bench.logs("dataset")
    crowded, alone = (measure.build(folder, bench.out) for folder in (logs, logs / "run0"))
    yield f"| cold build: dataset | {crowded} | its run alone | {alone} | {crowded.seconds - alone.seconds:+.2f} s |"


PARTS = {part.__name__: part for part in (reading, real_logs, many_logs, folders, building, rebuilding, scale)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "trainreport-benchmarks"))
    parser.add_argument("--corpus", type=Path, default=CORPUS, help="real logs; skipped if it is absent")
    options = parser.parse_args()
    bench = Bench(options.folder.resolve(), options.corpus.resolve(), options.repeats)
    print("| Workload | trainreport | Against | Its cost | Ratio |\n|---|--:|---|--:|--:|")
    for name in options.parts or PARTS:
        for line in PARTS[name](bench):
            print(line, flush=True)


if __name__ == "__main__":
    main()
