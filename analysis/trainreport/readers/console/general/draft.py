"""A record in the making, and what is settled once its row has been read to the end."""

import re
from dataclasses import dataclass, field
from math import inf

from trainreport.readers.console.general import labels
from trainreport.readers.console.general.forms import Form, Metric, Record, Span
from trainreport.readers.console.general.labels import Counter
from trainreport.readers.console.general.noise import Masked
from trainreport.readers.console.general.values import others_in
from trainreport.tables.vocabulary import HELD_OUT

_RANK_LABEL = re.compile(r"\s{0,1000}+(\d{1,1000}+): ")


@dataclass
class Draft:
    slots: dict[str, Span | float] = field(default_factory=dict)
    metrics: dict[Metric, Span | float] = field(default_factory=dict)
    counters: dict[str, Counter] = field(default_factory=dict)
    unnamed: list[re.Match[str]] = field(default_factory=list)  # Whole numbers that may be counters.
    context: list[str] = field(default_factory=list)
    split: str | None = None

    def fill(self, slot: str, number: re.Match[str]) -> None:
        self.slots[slot] = number.span("until" if number["until"] else "value")
        self.slots.pop(f"{slot}s", None)
        if slot in ("epoch", "step", "inner step") and (others := others_in(number)):
            self.slots[f"{slot}s"] = others[0]

    def index_of(self, metric: Metric) -> int:
        """Searched from the end, as it is asked of the latest."""
        return next(len(self.metrics) - back for back, one in enumerate(reversed(self.metrics), 1) if one == metric)

    def _name_counters(self, row: str) -> None:
        """Gives the free slots to numbers with no name: "[1, 2000]", "Epoch: [3][100/391]", "[38]"."""
        unnamed = self.unnamed
        if unnamed and self.counters and (label := _RANK_LABEL.match(row)) and unnamed[0].start() <= label.start(1):
            self.slots["rank"] = unnamed.pop(0).span("value")  # As `srun --label` prints it.
        if "step" in self.slots:
            first_metric = min((place[0] for place in self.metrics.values() if isinstance(place, tuple)), default=inf)
            unnamed = [number for number in unnamed if number["more"] and number.start() < first_metric][:1]
            free = [] if "epoch" in self.slots else ["epoch"]
        elif "epoch" in self.slots:
            start = self.slots["epoch"]
            later = [number for number in unnamed if isinstance(start, tuple) and number.start() > start[0]]
            unnamed, free = later or [number for number in unnamed if number["more"]], ["step"]
        else:
            unnamed = [number for number in unnamed if number["more"]][:2] if len(unnamed) > 2 else unnamed
            free = ["epoch", "step"][-len(unnamed) :]
        for slot, number in zip(free, unnamed, strict=False):
            self.fill(slot, number)

    def finished(self, row: str, masked: Masked, bar: str) -> Record | None:
        if bar:
            self.slots.pop("steps", None)
            self.slots.update(masked.bar)
        if self.metrics or self.counters:
            self._name_counters(row)
        elif not bar:
            return None
        slots = masked.slots | self.slots if self.metrics else self.slots
        words = {slot: counter.word for slot, counter in self.counters.items()}
        outer, inner, item, part = (words.get(slot, "") for slot in ("epoch", "step", "item", "part"))
        metrics = _with_trailing_scores([one._replace(split=one.split or self.split) for one in self.metrics])
        if (
            "(EMA)" in self.context or "EMA" in self.context
        ):  # "Test (EMA):" scores another model than the "Test:" before it.
            metrics = tuple(one if "EMA" in one.tag else one._replace(tag=f"{one.tag} (EMA)") for one in metrics)
        form = Form(tuple(slots), metrics, " ".join(self.context[:6]), self.split, outer, inner, bar, item, part)
        return Record(form, (*slots.values(), *self.metrics.values()))


def _with_trailing_scores(metrics: list[Metric]) -> tuple[Metric, ...]:
    """Scores that close a row after its training and held-out losses are held out: "loss 1, val_loss 2, acc 0.9"."""
    last = max((at for at, metric in enumerate(metrics) if metric.split), default=0)
    split = metrics[last].split if last else None
    if split not in HELD_OUT or not any(metric.split in (None, "train") for metric in metrics[:last]):
        return tuple(metrics)
    return tuple(
        metric._replace(split=split) if at > last and labels.role_of(metric.tag) in ("score", "error") else metric
        for at, metric in enumerate(metrics)
    )
