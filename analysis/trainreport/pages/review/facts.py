"""What a review says, in words and rows that the HTML and the Markdown share."""

from dataclasses import dataclass

from trainreport.compare.groups import Spread, differing_hparams
from trainreport.compare.review import Difference, Review
from trainreport.config import Config
from trainreport.derive.results import result_for
from trainreport.pages.answer import Tile, best_place, status_of, troubles
from trainreport.pages.run.checkpoints import full_path
from trainreport.tables.names import is_incidental, natural_key
from trainreport.tables.numbers import MISSING, aligned, number, plural, plus_minus
from trainreport.tables.run import Run

_HEADLINES = {
    "better": "The candidate is better",
    "worse": "The candidate is worse",
    "inconclusive": "Inconclusive",
}
_MOST_NAMED = 3


@dataclass
class RunRow:
    side: str
    run: Run
    value: str  # Its best in the main metric,
    place: str  # and where that fell.
    checkpoint: str | None
    status: str
    troubles: dict[str, str]


def headline(review: Review) -> str:
    return _HEADLINES[review.verdict]


def title(review: Review, config: Config) -> str:
    """A side is known by its glob, or by its run's name if it has only one."""
    sides = ((review.candidate, config.candidate), (review.baseline, config.baseline))
    return " against ".join(runs[0].name if len(runs) == 1 else str(glob) for runs, glob in sides)


def reasons(review: Review, config: Config) -> list[str]:
    """The sentences that the verdict rests on."""
    said = [_failure(review)] if review.failed else []
    if (main := review.main) is None:
        return [*said, "The two sides share no main metric to compare. Name one with main_metric."]
    said.append(
        f"The {_compared(main)} is {number(main.candidate.mean)} for the candidate and "
        f"{number(main.baseline.mean)} for the baseline, a difference of {signed(main.difference)}."
    )
    decided_by_failure = review.verdict != main.verdict
    return said if decided_by_failure else [*said, _certainty(main, config.tolerance)]


def _failure(review: Review) -> str:
    failed, total = review.failed, len(review.candidate)
    if review.verdict == "worse" and not (review.main and review.main.verdict == "worse"):
        who = "The candidate" if total == 1 else "Every run of the candidate"
        return f"{who} diverged and the baseline did not, which decides the verdict."
    what = " or ".join(sorted({"crashed" if run.status == "crashed" else "diverged" for run in failed}))
    if total == 1:
        return f"The candidate {what}, so it cannot be called better."
    names = ", ".join(run.name for run in failed[:_MOST_NAMED]) + ", …" * (len(failed) > _MOST_NAMED)
    return f"{len(failed):,} of the candidate's {total:,} runs {what} ({names}), so it cannot be called better."


def _compared(metric: Difference) -> str:
    return f"{'best' if metric.like.direction else 'last'} {metric.like.label}"


def _certainty(main: Difference, tolerance: float | None) -> str:
    if not main.like.direction:
        return "Its name does not say whether lower or higher is better. Set direction."
    seeds = f"{plural(main.candidate.size, 'candidate run')} and {plural(main.baseline.size, 'baseline run')}"
    within = "within" if abs(main.difference) <= (tolerance or 0) else "beyond"
    judged = "" if tolerance is None else f" The difference is {within} the tolerance of {number(tolerance)}."
    if main.interval:
        side = "includes" if main.interval[0] <= 0 <= main.interval[1] else "excludes"
        return f"The 95% confidence interval over {seeds} is {interval_text(main)}, which {side} zero.{judged}"
    alone = min(main.baseline.size, main.candidate.size) == 1
    why = "only one run on a side" if alone else "the same value in every run of a side"
    advice = " Add seeds, or set a tolerance to judge by."
    return f"With {why} there is no confidence interval.{judged or advice}"


def tiles(main: Difference) -> list[Tile]:
    sides = [
        Tile(name, spread_text(side), [_compared(main), "one run" if side.size == 1 else f"mean of {side.size:,} runs"])
        for name, side in (("Baseline", main.baseline), ("Candidate", main.candidate))
    ]
    direction = f"{main.like.direction} is better" if main.like.direction else ""
    interval = f"95% interval: {interval_text(main)}" if main.interval else ""
    return [*sides, Tile("Difference", signed(main.difference), [direction, interval])]


def signed(value: float) -> str:
    return "+" * (value > 0) + number(value, 3)


def interval_text(metric: Difference) -> str:
    if not (ends := metric.interval):
        return "none"
    return " to ".join(
        "+" * (end > 0) + text for end, text in zip(ends, aligned(ends, ends[1] - ends[0], 3), strict=True)
    )


def spread_text(side: Spread) -> str:
    return plus_minus(side.mean, side.deviation)


def changed_hparams(review: Review) -> list[tuple[str, str, str]]:
    """Each hparam that is not the same on both sides, with the baseline's and the candidate's values."""
    sides: list[dict[str, set[str]]] = [{}, {}]
    for values, runs in zip(sides, review.sides.values(), strict=True):
        for row in (row for run in runs for row in run.hparams):
            values.setdefault(row.name, set()).add(row.value)
    one_sided = sorted(sides[0].keys() ^ sides[1].keys(), key=natural_key) if all(sides) else []
    names = dict.fromkeys([*differing_hparams(review.baseline + review.candidate), *one_sided])
    return [
        (name, _listed(sides[0].get(name)), _listed(sides[1].get(name)))
        for name in names
        if sides[0].get(name) != sides[1].get(name) and not is_incidental(name)
    ]


def _listed(values: set[str] | None) -> str:
    return ", ".join(sorted(values, key=natural_key)) if values else MISSING


def run_rows(review: Review) -> list[RunRow]:
    rows = []
    for side, runs in review.sides.items():
        for run in runs:
            result = result_for(run, review.main.like) if review.main else None
            value = (result.best if result.direction else result.last) if result else None
            path = full_path(run, run.best_checkpoint) if run.best_checkpoint else None
            rows.append(RunRow(side, run, number(value), best_place(result), path, status_of(run), troubles(run)))
    return rows
