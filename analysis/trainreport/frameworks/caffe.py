"""Caffe and NVCaffe, whose outputs take their iteration from an earlier line."""

import re

from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.schemes import ALWAYS, Scheme
from trainreport.parsing.dialect import NUMBER, Dialect, on


class Console(Dialect):
    name = "Caffe console"
    framework = "caffe"
    signature = r"solver\.cpp:\d+\].{0,20} Iteration \d"
    exclusive = True

    iteration = 0
    test_net = "0"

    @on(rf"Iteration (\d{{1,12}})(?: \([^)\n]{{0,80}}\))?, (?:[\d./]{{1,20}}ep, )?(loss|lr) = ({NUMBER})")
    def progress(self, match: re.Match[str]) -> None:
        self.iteration = int(match[1])
        self.point(match[2], self.iteration, match[3], split="train")

    @on(r"Iteration (\d{1,12}), Testing net(?: \(#(\d+)\))?")
    def testing(self, match: re.Match[str]) -> None:
        self.iteration, self.test_net = int(match[1]), match[2] or "0"

    @on(rf"(Train|Test) net output #\d+: (\S{{1,200}}) = ?({NUMBER})")
    def output(self, match: re.Match[str]) -> None:
        if match[1] == "Test":
            variant = "" if self.test_net == "0" else f"net {self.test_net}"
            self.point(match[2], self.iteration, match[3], split="val", variant=variant)
        elif match[2] != "loss":  # That is the line before, not averaged.
            self.point(match[2], self.iteration, match[3], split="train")

    @on(rf"Test score (#\d+): ({NUMBER})")
    def old_output(self, match: re.Match[str]) -> None:
        self.point(f"Test score {match[1]}", self.iteration, match[2], split="val")

    @on(r"max_iter(?<=^max_iter): (\d{1,12})")
    def planned(self, match: re.Match[str]) -> None:
        self.fact("total_steps", match[1])


class Caffe(Framework):
    name, title = "caffe", "Caffe"
    dialects = (Console,)
    spec_fields = {"snapshot_prefix": name}
    checkpoint_names = (Scheme(ALWAYS, r"_iter_(?P<step>#)\.(?:caffemodel|solverstate)"),)
