"""Picks out of a run the curves that the checks judge."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

import numpy as np

from trainreport.derive.checks.curve import Curve
from trainreport.derive.graphs.tags import parameter_role, parse_tag
from trainreport.derive.tasks import is_adversarial, is_reinforcement
from trainreport.tables.findings import Finding
from trainreport.tables.graphs import Norm
from trainreport.tables.names import metric_key, role_of, split_and_metric, words
from trainreport.tables.run import Run
from trainreport.tables.scalars import Series

MOST_CURVES = 12  # Of one kind. A run with a loss for each of 1,000 classes is judged by the first of them.

_PENALTY = {"reg", "regularization", "regularisation", "regularizer", "penalty", "decay", "kl", "kld", "aux"}
_TOTAL = {
    "loss",
    "losses",
    "cost",
    "total",
    "tot",
    "overall",
    "all",
    "sum",
    "avg",
    "average",
    "mean",
    "running",
    "iter",
}
_AS_DECLARED: dict[tuple[str, str | None], str] = {("score", "lower"): "error", ("error", "higher"): "score"}
_RECORD = {"best", "min", "max"}  # These track a record, which starts at infinity.
_GRADIENT = {"grad", "grads", "gradient", "gradients", "gnorm", "gradnorm"}


class Subject:
    """A run under examination. Each view of it is worked out once, when a check first asks."""

    def __init__(self, run: Run, now: float) -> None:
        self.run, self.now = run, now
        self._by_role: dict[str, list[Series]] = defaultdict(list)
        for series in run.series:
            role = role_of(series.metric or series.tag)
            self._by_role[_AS_DECLARED.get((role, series.goal), role)].append(series)

    def live(self, *roles: str) -> list[Series]:
        chosen = [series for role in roles for series in self._by_role[role]]
        return [live for one in chosen if not _RECORD & _words(one) and len(live := one.live())]

    @cached_property
    def loss_should_fall(self) -> bool:
        """False for GANs and reinforcement learning, whose losses chase a moving target."""
        return not (is_adversarial(self.run) or is_reinforcement(self.run))

    @cached_property
    def losses(self) -> list[Curve]:
        """The total training loss, or else its parts. Empty where the loss need not fall."""
        if not self.loss_should_fall:
            return []
        return _main_curves(_training(self.live("loss")) or _training(self.live("error")))

    @cached_property
    def held_out_losses(self) -> list[Curve]:
        if not self.loss_should_fall:
            return []
        return _main_curves(_held_out(self.live("loss")) or _held_out(self.live("error")))

    @cached_property
    def scores(self) -> list[Curve]:
        """Metrics where higher is better, held-out ones first."""
        scores = self.live("score")
        return _curves(_held_out(scores)) + _curves(_training(scores))

    @cached_property
    def rate(self) -> Curve | None:
        return max(_curves(self.live("lr")), key=len, default=None)

    @cached_property
    def gradient_norms(self) -> list[Series]:
        """The logged norms of the whole model's gradient."""
        return [one for one in self.live("norm") if _GRADIENT & _words(one) and parse_tag(one.tag) is None]

    @cached_property
    def tracks(self) -> list[list[Norm]]:
        """The norms over time of each weight, weight gradient and output gradient, in network order.

        Biases are left out: one that feeds a normalisation has no gradient and never moves, and nothing is wrong.
        """
        tracks: dict[tuple, list[Norm]] = defaultdict(list)
        for norm in self.run.norms:
            tracks[norm.depth, norm.node, norm.direction, norm.name, norm.kind, norm.tag or ""].append(norm)
        return [tracks[key] for key in sorted(tracks) if parameter_role(key[3]) == "weight"]

    def rate_went_back_up(self, curve: Curve, index: int) -> bool:
        """Whether the learning rate at this point is on a later cycle: well above a low, and no higher than before."""
        rate = self.rate
        if rate is None or rate.series.step_unit != curve.series.step_unit:
            return False
        now = int(np.searchsorted(rate.steps, curve.steps[index]).clip(max=len(rate) - 1))
        recent = max(now - 2, 0)
        so_far = rate.values[: recent + int(rate.values[recent : now + 1].argmax()) + 1]
        lows = np.flatnonzero(so_far < so_far[-1] / 3)
        return bool(len(lows) and so_far[lows[-1] :].max() <= 1.2 * so_far[: lows[-1] + 1].max())

    def is_warming_up(self, curve: Curve, index: int) -> bool:
        """Whether the learning rate at this point is still on its first climb, early in the run."""
        rate = self.rate
        if rate is None or rate.series.step_unit != curve.series.step_unit:
            return False
        top = int(rate.values.argmax())
        return bool(curve.steps[index] < rate.steps[top] < curve.steps[-1] / 4)

    def just_resumed(self, curve: Curve, index: int) -> bool:
        """Whether this point is among the first after a resume, which often loses the optimiser's state."""
        series = curve.series
        steps = [restart.step for restart in self.run.restarts if restart.step_unit == series.step_unit]
        steps += [series.step[row] for row in series.source_starts[1:] if row < len(series)]
        since = index - np.searchsorted(curve.steps, steps)
        return bool(((since >= 0) & (since <= min(len(curve) // 50, 20) + 1)).any())


Check = Callable[[Subject, float], list[Finding]]
REGISTERED: dict[str, Check] = {}


def check(function: Check) -> Check:
    """Registers a check under its function's name, which is the kind of its findings."""
    REGISTERED[function.__name__] = function
    return function


def _words(series: Series) -> set[str]:
    return {*words(series.tag), *words(series.variant)}


def _training(series: list[Series]) -> list[Series]:
    return [one for one in series if one.split in ("train", None)]


def _held_out(series: list[Series]) -> list[Series]:
    """Where validation is logged both for each batch and for each epoch, only the latter."""
    chosen = [one for one in series if one.split == "val"] or [one for one in series if one.split == "test"]
    return [one for one in chosen if not {"step", "batch", "iter"} & _words(one)] or chosen


def _curves(series: list[Series]) -> list[Curve]:
    return [curve for one in series[:MOST_CURVES] if len(curve := Curve(one))]


def _main_curves(series: list[Series]) -> list[Curve]:
    totals = [one for one in series if set(words(metric_key(one.metric or one.tag))) <= _TOTAL]
    if totals:
        # Beside "loss_train", a bare "loss" may be the sum over the epoch, with penalties.
        return _curves([max(totals, key=lambda one: (len(one), bool(split_and_metric(one.tag)[0])))])
    parts = [one for one in series if not _PENALTY & _words(one)] or series
    longest = {(metric_key(one.metric or one.tag), one.variant): one for one in sorted(parts, key=len)}
    return _curves(list(longest.values()))
