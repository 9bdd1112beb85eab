"""The time and peak memory of one process: ours, a peer script, or TensorBoard's Rust loader."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

_UNITS = {"s": 1, "ms": 1e-3, "µs": 1e-6}


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # Of the largest single process.

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def _run(*command: object, cpu: bool = False) -> Cost:
    """With `cpu`, the seconds are those that the process and its children spent on any core."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    took = usage.ru_utime + usage.ru_stime if cpu else time.perf_counter() - start
    if status:
        raise SystemExit(f"{command} failed:\n{output}")
    own = re.search(r"^seconds=(\S+)", output, re.MULTILINE)
    return Cost(float(own[1]) if own else took, usage.ru_maxrss / 1024)


def program(name: str, logdir: Path, out: Path) -> Cost:
    shutil.rmtree(out, ignore_errors=True)
    return _run(sys.executable, Path(__file__).with_name("programs.py"), name, logdir, out)


def build(logdir: Path, out: Path, *, cold: bool = True, cpu: bool = False) -> Cost:
    if cold:
        shutil.rmtree(out, ignore_errors=True)
    return _run(Path(sys.executable).with_name("trainreport"), "build", "--logdir", logdir, "--out", out, cpu=cpu)


def rust_loader(logdir: Path) -> Cost:
    """The time that the loader itself reports for its load, unsampled and with checksums."""
    from tensorboard_data_server import server_binary

    options = "--host 127.0.0.1 --port 0 --reload once --verbose --checksum --samples-per-plugin scalars=all"
    command = [server_binary(), "--logdir", str(logdir), *options.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr:
                if found := re.search(r"Finished load cycle \(([\d.]+)(\w+)\)", line):
                    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())
                    return Cost(float(found[1]) * _UNITS[found[2]], int(peak[1]) / 1024)
        finally:
            server.kill()
    raise SystemExit("the Rust loader ended without loading")
