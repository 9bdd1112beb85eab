"""The programs that are timed, each in a process of its own: `programs.py NAME LOGDIR OUT`.

A program that returns seconds has timed itself, to leave out its imports.
"""

import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def _imported_reader() -> Callable[[Path], Any]:
    import pandas  # noqa: F401

    import trainreport.readers.events
    import trainreport.readers.text
    import trainreport.tables.arrow
    from trainreport.derive.checks import checks
    from trainreport.frameworks import frameworks

    frameworks(), checks()  # Each imports its modules when first called.
    return trainreport.read


def read(logdir: Path, out: Path) -> float:
    reader = _imported_reader()
    start = time.perf_counter()
    rows = len(reader(logdir).scalars)
    took = time.perf_counter() - start
    if rows < 1_000_000:
        raise SystemExit(f"read only {rows} rows")
    return took


def read_cpu(logdir: Path, out: Path) -> float:
    reader = _imported_reader()
    start = time.process_time()
    len(reader(logdir).scalars)
    return time.process_time() - start


def pairs(logdir: Path, out: Path) -> float:
    """What someone would write for any log: every `name: number` and `name=number` of every line. CPU seconds."""
    import pandas

    start = time.process_time()
    pattern = re.compile(r"([A-Za-z_][\w/@.-]*)\s*[:=]\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")
    rows = []
    for file in sorted(filter(Path.is_file, logdir.rglob("*"))):
        source = str(file)
        with file.open(errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                rows += [(source, number, name, float(value)) for name, value in pattern.findall(line)]
    pandas.DataFrame(rows, columns=["file", "line", "name", "value"])
    return time.process_time() - start


def tbparse(logdir: Path, out: Path) -> float:
    from tbparse import SummaryReader

    start = time.perf_counter()
    len(SummaryReader(str(logdir)).scalars)
    return time.perf_counter() - start


def regex(logdir: Path, out: Path) -> float:
    """What someone would write for this one log."""
    import pandas

    start = time.perf_counter()
    pattern = re.compile(r"epoch (\d+) \| step (\d+) \| loss (\S+) \| acc (\S+) \| lr (\S+)")
    with (logdir / "train.log").open() as lines:
        found = (pattern.match(line) for line in lines)
        rows = [(int(m[1]), int(m[2]), float(m[3]), float(m[4]), float(m[5])) for m in found if m]
    pandas.DataFrame(rows, columns=["epoch", "step", "loss", "acc", "lr"])
    return time.perf_counter() - start


def plain(logdir: Path, out: Path) -> None:
    """tbparse, then a PNG for each tag and run, an overlay for each tag, and a heat map for each histogram tag."""
    import matplotlib
    import numpy as np
    from tbparse import SummaryReader

    matplotlib.use("agg")
    from matplotlib import pyplot as plt

    def save(title: str) -> None:
        plt.title(title)
        plt.savefig(out / f"{title.replace('/', '_')}.png")
        plt.close()

    out.mkdir(parents=True)
    reader = SummaryReader(str(logdir), extra_columns={"dir_name"})
    for tag, rows in reader.scalars.groupby("tag"):
        runs = list(rows.groupby("dir_name"))
        for run, points in runs:
            plt.plot(points.step, points.value)
            save(f"{run} {tag}")
        for _, points in runs:
            plt.plot(points.step, points.value)
        save(str(tag))
    histograms = reader.histograms
    for tag, rows in histograms.groupby("tag") if len(histograms) else ():
        plt.imshow(np.stack(rows.counts).T, aspect="auto")
        save(f"histogram {tag}")


if __name__ == "__main__":
    program = {one.__name__: one for one in (read, read_cpu, pairs, tbparse, regex, plain)}[sys.argv[1]]
    if seconds := program(Path(sys.argv[2]), Path(sys.argv[3])):
        print(f"seconds={seconds}")
