"""Tables drawn in a console: columns under a header, and the name-value boxes of reinforcement learning."""

import re

import numpy as np

from trainreport.parsing.block import Block
from trainreport.parsing.curve import Curve
from trainreport.parsing.dialect import LEVEL_PREFIX, NUMBER, Dialect, on
from trainreport.parsing.first_epoch import first_epoch
from trainreport.readers.console.general import labels

_PREFIX = re.compile(LEVEL_PREFIX + r"|\[?\d{4}-[\d:.,T -]{14,24}\]?:? ")
_BORDERS = "|│┃"
_CUTS = [re.compile(pattern) for pattern in (rf"[{_BORDERS}]", r"\t| {2,}", rf"[\s{_BORDERS}]+", r"[,;]")]
_CELL = re.compile(rf"\*?({NUMBER})(?:/(\d{{1,9}}))?(?:%|[a-zA-Z]{{1,2}}|\*)?")
_FILLER = re.compile(r"[\d:.]{3,15}|-+|#na#|None|N/A|No log|[*+]|True|False")
_SPLIT_THEN_NAME = re.compile(r"(?i)\b(train(?:ing)?|val(?:id(?:ation)?)?|test|dev|eval) (?=\w)")


def _cells(row: str, cut: re.Pattern[str]) -> list[str]:
    return [cell for piece in cut.split(row) if (cell := piece.strip())]


def _counter(name: str) -> str | None:
    counter = labels.counter_in("step" if name == "#" else name.strip("#"))
    return counter.slot if counter and counter.slot != "part" else None


def _header_readings(row: str) -> list[list[str]]:
    """The ways to cut a row into column names, among which are a counter and a metric, or a loss and more metrics."""
    if len(row) > 1000 or re.search(r"[:=]|(?<![\w@.-])\d+(?:\.\d+)?(?![\w-])", row):
        return []
    joined = [name.replace("\0", " ") for name in _cells(_SPLIT_THEN_NAME.sub("\\1\0", row), _CUTS[2])]
    return [
        names
        for names in (*(_cells(row, cut) for cut in _CUTS), joined)
        if (any(map(_counter, names[:3])) and any(labels.is_quality(name) for name in names if not _counter(name)))
        or _only_metrics(names)
    ]


def _only_metrics(names: list[str]) -> bool:
    scores = [name for name in names if labels.role_of(name) not in ("lr", "resource")]
    return len(scores) > 1 and all(map(labels.is_quality, scores)) and any("loss" in name.lower() for name in scores)


def _unprefixed(row: str) -> str:
    return row[prefix.end() :] if (prefix := _PREFIX.match(row)) else row


def _may_belong(row: str) -> bool:
    row = _unprefixed(row)
    return bool(re.match(rf"[\s{_BORDERS}]{{0,80}}\d[\d/.]*[\s{_BORDERS},;]", row) or _header_readings(row))


class Columns(Dialect):
    """As Chainer, fastai, skorch, spaCy and many scripts print them."""

    name = "console table"
    signature = (
        # Epoch, ep, episode, iteration, step, round or #. The first letter stands alone, so Python can skip to it.
        r"[EeIiSsRr#](?<![^\s|│┃].)(?i:(?<=e)p(?:ochs?|isode)?|(?<=i)ter(?:ation)?s?|(?<=s)teps?|(?<=r)ound|(?<=#))"
        r"[\s|│┃,;](?i:[^\n:=]{0,200}(?:loss|acc|err|cost|reward|score|mse|train)[^\n:=]{0,400}$)",
        r"(?i)^[ \w]{0,60}loss[ \t]{2,40}[a-z][ \t\w]{1,200}$",
    )

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.readings: list[list[str]] = []
        self.count = 0  # Of the rows under a header that names no counter.

    def feed(self, block: Block) -> None:
        self.block = block
        for row in block.rows_like(_may_belong).tolist():
            self.row, text = block.first_row + row, _unprefixed(block.row_text(row))
            if readings := _header_readings(text):
                self.readings = readings
            elif self.readings and not (block.claimed[row] or block.redrawn[row]):
                block.claimed[row] = self._read(text)

    def _read(self, text: str) -> bool:
        cells = _cells(text.replace("No log", "-"), _CUTS[3] if re.search(r"\d[,;] ?\d.*[,;]", text) else _CUTS[2])
        numbers = [_CELL.fullmatch(cell) for cell in cells]
        names = next((names for names in self.readings if len(names) == len(cells)), None)
        if not names or sum(not (one or _FILLER.fullmatch(cell)) for one, cell in zip(numbers, cells, strict=True)) > 1:
            return False
        row = {name: number for name, number in zip(names, numbers, strict=True) if number}
        counters = {_counter(name): row.pop(name) for name in reversed(list(row)) if _counter(name)}
        counter = counters.get("step") or counters.get("epoch")
        if counter and float(counter[1]).is_integer():
            step, unit = int(float(counter[1])), "step" if "step" in counters else "epoch"
            if counter[2] and len(counters) == 1:
                self.fact(f"total_{unit}s", counter[2])
        elif _only_metrics(names):
            step, unit = self.count + 1, "line"
            self.count = step
            self.note("The table has no counter, so its rows are numbered in order.")
        else:
            return False
        for tag, number in row.items():
            if labels.names_a_metric(tag, explicit=True):
                self.point(tag, step, number[1], step_unit=unit)
        return True

    def curves(self) -> list[Curve]:
        curves = super().curves()
        by_epoch = [curve.series for curve in curves if curve.series.step_unit == "epoch"]
        first = first_epoch(None, min((series.step.min() for series in by_epoch), default=1)).value
        for series in by_epoch:
            series.epoch = series.step.astype(np.float64) + 1 - first
        return curves


class Boxes(Dialect):
    """As Stable Baselines, OpenAI Baselines and Spinning Up print them. The step may be anywhere in the box."""

    name = "console boxes"
    signature = (
        r"^\| {1,30}[\w/]{0,20}(?:(?i:total_?(?:time)?steps)|TotalEnvInteracts|step) {1,40}\| {1,20}[\d.e+]+ {0,20}\|$"
    )

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.section = ""
        self.box: dict[str, float] = {}

    @on(rf"^\| ( {{0,30}})([\w/.-]{{1,80}}) {{1,60}}\| {{1,30}}({NUMBER})? {{0,30}}\|$")
    def entry(self, match: re.Match[str]) -> None:
        if match[3]:
            self.box[self.section + match[2]] = float(match[3])
        elif match[2].endswith("/"):
            self.section = match[2]

    @on(r"^-{10,200}$")
    def border(self, match: re.Match[str]) -> None:
        box, self.box, self.section = self.box, {}, ""
        counter = next((tag for tag in box if re.search(r"(?i)total_?(?:time)?steps|EnvInteracts|^step$", tag)), None)
        if counter and np.isfinite(step := box.pop(counter)):
            for tag, value in box.items():
                self.point(tag, step, value)
