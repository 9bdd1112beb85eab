"""A run's norms as arrays of rows by steps, and the log scale that colours them."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trainreport.derive.graphs.order import first_non_finite
from trainreport.derive.graphs.tags import parameter_role
from trainreport.tables.graphs import BACKWARD, FORWARD, Norm
from trainreport.tables.numbers import MISSING, count, number
from trainreport.tables.scalars import Floats, Ints

DIRECTIONS = (FORWARD, BACKWARD)
ABSENT = -1.0  # No norm is negative, and NaN is a value.
KINDS = {"mean_abs": "mean absolute values", "rms": "root mean squares, from histograms", "logged": "norms as logged"}

_VIRIDIS = np.array([(68, 1, 84), (65, 68, 135), (42, 120, 142), (34, 168, 132), (122, 209, 81), (253, 231, 37)])
_SHADES = 32
_MOST_GROWTH = 4  # Decades above the first step that the colours follow.
_FEWEST_DECADES = 4  # So that the ordinary spread of a healthy network does not look dramatic.


def _shade(share: float) -> tuple[str, str]:
    stops = np.linspace(0, 1, len(_VIRIDIS))
    fill = "#" + "".join(f"{round(np.interp(share, stops, channel)):02x}" for channel in _VIRIDIS.T)
    return fill, "#ffffff" if share < 0.46 else "#000000"


RAMP = [_shade(at / (_SHADES - 1)) for at in range(_SHADES)]
# Fills and the colour of text on them: the ramp, then zero, not finite and absent.
PALETTE = [*RAMP, ("#c3c8d0", "#000000"), ("#d7191c", "#ffffff"), ("none", "#7d8796")]
ZERO, NOT_FINITE, BLANK = range(_SHADES, _SHADES + 3)


class Row(NamedTuple):
    node: str
    name: str  # A parameter's, or "output".
    of_output: bool


@dataclass
class NormGrid:
    rows: list[Row]  # In network order.
    steps: list[int]
    unit: str
    values: Floats  # By direction, row and step. A value too small to print is 0,
    bounds: Floats  # and has its upper bound here.
    kinds: dict[str, str]  # By direction, for those that have norms.
    origin: Norm | None  # The first that is not finite.
    doubtful: set[int]  # Steps whose forward values may be from a test pass.
    low: int  # The ends of the colour scale, as powers of ten.
    high: int
    capped: bool  # Some values are above the scale.

    def shades(self, values: Floats, bounds: Floats) -> Ints:
        """Indexes into PALETTE."""
        with np.errstate(all="ignore"):
            shares = (np.log10(values) - self.low) / (self.high - self.low)
        ramp = np.clip(np.nan_to_num(shares * _SHADES, posinf=0, neginf=0), 0, _SHADES - 1).astype(np.int64)
        cases = [~np.isfinite(values), values == ABSENT, (values == 0) & (bounds == 0)]
        return np.select(cases, [NOT_FINITE, BLANK, ZERO], ramp)

    def step_name(self, column: int) -> str:
        return f"{self.unit} {count(self.steps[column])}"

    def caption(self, column: int) -> str:
        step = self.steps[column]
        remarks = ["the first that is not finite"] if self.origin and step == self.origin.step else []
        remarks += ["forward values may be from a later test pass"] if step in self.doubtful else []
        return self.step_name(column).capitalize() + (f" ({'; '.join(remarks)})" if remarks else "")

    @property
    def measures(self) -> str:
        """Which kind of norm is shown."""
        if len(set(self.kinds.values())) == 1:
            return f"Numbers are {next(iter(self.kinds.values()))}."
        return f"Values are {self.kinds[FORWARD]}; gradients are {self.kinds[BACKWARD]}."

    @property
    def columns_text(self) -> str:
        """What the numbers in a layer's box are."""
        if len(self.kinds) == 1:
            return "Boxes show values." if FORWARD in self.kinds else "Boxes show gradients."
        return "Left: value (forward). Right: gradient (backward)."

    @property
    def key_columns(self) -> list[int]:
        """The first step, the first that is not finite, and the last."""
        return sorted({0, self.focus, len(self.steps) - 1})

    @property
    def focus(self) -> int:
        """The one step to show."""
        return self.steps.index(self.origin.step) if self.origin else len(self.steps) - 1


def norm_grid(norms: list[Norm]) -> NormGrid | None:
    """Of the norms with the commonest step unit."""
    if not norms:
        return None
    unit = Counter(norm.step_unit for norm in norms).most_common(1)[0][0]
    norms = [norm for norm in norms if norm.step_unit == unit]
    examples = {(norm.node, norm.direction, norm.name): norm for norm in norms}
    named = {key: row_of(norm) for key, norm in examples.items()}
    ranked = sorted(examples, key=lambda key: (examples[key].depth, _rank(named[key])))
    rows = {row: at for at, row in enumerate(dict.fromkeys(named[key] for key in ranked))}
    columns = {step: at for at, step in enumerate(sorted({norm.step for norm in norms}))}
    values = np.full((len(DIRECTIONS), len(rows), len(columns)), ABSENT)
    bounds = np.zeros_like(values)
    for norm in norms:
        at = int(norm.direction == BACKWARD), rows[named[norm.node, norm.direction, norm.name]], columns[norm.step]
        values[at], bounds[at] = abs(norm.value), norm.below or 0
    kinds = {norm.direction: KINDS[norm.kind] for norm in examples.values()}
    doubtful = {norm.step for norm in norms if norm.doubtful}
    scale = _decades(np.maximum(values, bounds, where=values == 0, out=values.copy()))
    return NormGrid(list(rows), list(columns), unit, values, bounds, kinds, first_non_finite(norms), doubtful, *scale)


def norm_text(value: float, bound: float = 0) -> str:
    """
    >>> [norm_text(*one) for one in ((0.01234, 0), (2.06e-13, 0), (123456.0, 0), (0, 5e-10))]
    ['0.012', '2.1e-13', '1.2e5', '<5e-10']
    """
    if value == ABSENT:
        return MISSING
    if value == 0 and bound:
        return f"<{number(bound, 1)}"
    if 1e-3 <= value < 1e4 or value == 0 or not math.isfinite(value):
        return number(value, 2 if value < 10 else 3)
    mantissa, _, exponent = f"{value:.1e}".partition("e")
    return f"{mantissa}e{int(exponent)}"


def row_of(norm: Norm) -> Row:
    if norm.of_output:
        return Row(norm.node, f"output {norm.name.partition('-')[2]}".strip(), True)
    return Row(norm.node, norm.name, False)


def _rank(row: Row) -> int:
    return -1 if row.of_output else ("weight", "bias", "statistic").index(parameter_role(row.name.rpartition(".")[2]))


def _decades(values: Floats) -> tuple[int, int, bool]:
    """The ends of the colour scale, and whether it stops short of an explosion that would leave the rest one colour."""
    usable = np.isfinite(values) & (values > 0)
    if not usable.any():
        return -_FEWEST_DECADES, 0, False
    first = usable.any(axis=(0, 1)).argmax()
    start = max(values[..., first][usable[..., first]].max(), 1)
    low, top = math.floor(math.log10(values[usable].min())), math.ceil(math.log10(values[usable].max()))
    high = min(top, math.ceil(math.log10(start)) + _MOST_GROWTH)
    spare = max(_FEWEST_DECADES - (high - low), 0)
    return low - (spare + 1) // 2, high + spare // 2, high < top
