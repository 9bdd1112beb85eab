"""What a review says, in words and rows that the HTML and the Markdown share."""

from collections.abc import Callable
from dataclasses import dataclass

from trainreport.compare.checkpoints import score_at
from trainreport.compare.groups import Spread, differing_hparams, meaning_of
from trainreport.compare.head_start import HeadStart
from trainreport.compare.review import Difference, Review, ranked
from trainreport.config import Config
from trainreport.derive.results import result_for
from trainreport.pages.answer import Tile, best_checkpoint_tile, best_place, status_of, troubles
from trainreport.pages.run.checkpoints import full_path
from trainreport.tables.names import is_incidental, natural_key
from trainreport.tables.numbers import MISSING, aligned, count, duration, number, plural, plus_minus
from trainreport.tables.run import Run
from trainreport.tables.scalars import Result

_HEADLINES = {
    "better": "The candidate is better",
    "worse": "The candidate is worse",
    "inconclusive": "Inconclusive",
}
_INSTANT = 0.1  # Seconds.
_MOST_NAMED = 3
_TOO_MANY_SEEDS = 100


@dataclass
class RunRow:
    side: str
    run: Run
    value: str  # Its best in the main metric,
    place: str  # and where that fell.
    checkpoint: str | None
    checkpoint_value: str  # That file's own score, which may be less.
    status: str
    troubles: dict[str, str]


def headline(review: Review) -> str:
    return _HEADLINES[review.verdict]


def title(reviews: list[Review]) -> str:
    who = reviews[0].name if len(reviews) == 1 else plural(len(reviews), "variant")
    return f"{who} against {reviews[0].baseline_name}"


def sides_of(reviews: list[Review]) -> dict[str, list[Run]]:
    """With one candidate, the sides are called just that."""
    if len(reviews) == 1:
        return reviews[0].sides
    return {reviews[0].baseline_name: reviews[0].baseline} | {one.name: one.candidate for one in ranked(reviews)}


def level(review: Review) -> str:
    return f"{review.confidence * 100:.4g}%"


def reasons(review: Review, config: Config) -> list[str]:
    """The sentences that the verdict rests on."""
    said = [_failure(review)] if review.failed else []
    if (main := review.main) is None:
        return [*said, "The two sides share no main metric to compare. Name one with main_metric."]
    said.append(
        f"The {compared(main)} is {number(main.candidate.mean)} for the candidate and "
        f"{number(main.baseline.mean)} for the baseline, a difference of {signed(main.difference)}."
    )
    decided_by_failure = review.verdict != main.verdict
    said += [] if decided_by_failure else [_certainty(main, config.tolerance, level(review))]
    return [*said, *filter(None, (seeds_sentence(review), _head_start_sentence(review.head_start)))]


def seeds_text(review: Review) -> str:
    """How many more each side needs."""
    more = review.more_seeds
    return "" if more is None else f"over {_TOO_MANY_SEEDS}" if more > _TOO_MANY_SEEDS else f"about {more:,}"


def seeds_sentence(review: Review) -> str:
    if review.more_seeds is None:
        return ""
    noun = "seed" if review.more_seeds == 1 else "seeds"
    return f"If the difference is real, {seeds_text(review)} more {noun} a side would decide it."


def head_start_texts(found: HeadStart | None) -> tuple[str, str]:
    """In steps, with the tokens or samples seen where those are logged, and in time."""
    if found is None or found.step is None:
        return ("not reached" if found else MISSING), MISSING
    some = f" ({found.reached} of {found.runs} runs)" * (found.reached < found.runs)
    steps = _sooner(found.baseline_step - found.step, lambda amount: plural(round(amount), found.unit))
    if found.count is not None and found.baseline_count is not None:
        steps += (
            f" ({_sooner(found.baseline_count - found.count, lambda amount: count(round(amount)))} in {found.counter})"
        )
    if found.seconds is None or found.baseline_seconds is None:
        return steps + some, MISSING
    lead = found.baseline_seconds - found.seconds
    return steps + some, _sooner(lead if abs(lead) >= _INSTANT else 0, duration)


def _sooner(amount: float, words: Callable[[float], str]) -> str:
    return f"{words(abs(amount))} {'sooner' if amount > 0 else 'later'}" if amount else "no sooner"


def _head_start_sentence(found: HeadStart | None) -> str:
    if found is None:
        return ""
    target = f"the baseline's best ({number(found.target)})"
    if found.step is None:
        return f"The candidate never reaches {target}."
    steps, time = head_start_texts(found)
    return f"The candidate reaches {target} {steps}" + (
        "." if time in (MISSING, steps) else f", and {time} by the clock."
    )


def _failure(review: Review) -> str:
    failed, total = review.failed, len(review.candidate)
    if review.verdict == "worse" and not (review.main and review.main.verdict == "worse"):
        who = "The candidate" if total == 1 else "Every run of the candidate"
        return f"{who} diverged and the baseline did not, which decides the verdict."
    what = " or ".join(sorted({"crashed" if run.status == "crashed" else "diverged" for run in failed}))
    if total == 1:
        return f"The candidate {what}, so it cannot be called better."
    names = ", ".join(run.title for run in failed[:_MOST_NAMED]) + ", …" * (len(failed) > _MOST_NAMED)
    return f"{len(failed):,} of the candidate's {total:,} runs {what} ({names}), so it cannot be called better."


def compared(metric: Difference) -> str:
    return f"{'best' if metric.like.direction else 'last'} {metric.like.label}"


def _certainty(main: Difference, tolerance: float | None, level: str) -> str:
    if not main.like.direction:
        return "Its name does not say whether lower or higher is better. Set direction."
    seeds = f"{plural(main.candidate.size, 'candidate run')} and {plural(main.baseline.size, 'baseline run')}"
    within = "within" if abs(main.difference) <= (tolerance or 0) else "beyond"
    judged = "" if tolerance is None else f" The difference is {within} the tolerance of {number(tolerance)}."
    if main.interval:
        side = "includes" if main.interval[0] <= 0 <= main.interval[1] else "excludes"
        return f"The {level} confidence interval over {seeds} is {interval_text(main)}, which {side} zero.{judged}"
    alone = min(main.baseline.size, main.candidate.size) == 1
    why = "only one run on a side" if alone else "the same value in every run of a side"
    advice = " Run three seeds a side, or set a tolerance to judge by."
    return f"With {why} there is no confidence interval.{judged or advice}"


def tiles(main: Difference) -> list[Tile]:
    sides = [
        Tile(name, spread_text(side), [compared(main), "one run" if side.size == 1 else f"mean of {side.size:,} runs"])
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


def changed_hparams(reviews: list[Review]) -> list[tuple[str, ...]]:
    """Each hparam that is not the same on all sides, with each side's values."""
    everyone = sides_of(reviews).values()
    sides: list[dict[str, set[str]]] = [{} for _ in everyone]
    for values, runs in zip(sides, everyone, strict=True):
        for row in (row for run in runs for row in run.hparams):
            values.setdefault(row.name, set()).add(row.value)
    partial = {name for side in sides for name in side if not all(name in other for other in sides if other)}
    names = dict.fromkeys(
        [*differing_hparams([run for runs in everyone for run in runs]), *sorted(partial, key=natural_key)]
    )
    return [
        (name, *(_listed(side.get(name)) for side in sides))
        for name in names
        if len({frozenset(map(meaning_of, side.get(name, ()))) for side in sides}) > 1 and not is_incidental(name)
    ]


def _listed(values: set[str] | None) -> str:
    return ", ".join(sorted(values, key=natural_key)) if values else MISSING


def main_of(reviews: list[Review]) -> Result | None:
    return next((review.main.like for review in reviews if review.main), None)


def checkpoint_to_use(reviews: list[Review]) -> Tile | None:
    """Of the side that the verdict favours, or else the best file of all that are not worse."""
    main, leader = main_of(reviews), ranked(reviews)[0]
    undecided = [run for one in reviews if one.verdict == "inconclusive" and one.is_comparable for run in one.candidate]
    runs = leader.candidate if leader.verdict == "better" else [*leader.baseline, *undecided]
    return best_checkpoint_tile(runs, main) if main else None


def settings_note(reviews: list[Review]) -> str:
    """So that settings which are unknown do not pass for the same."""
    sides = sides_of(reviews)
    blank = [name for name, runs in sides.items() if not any(run.hparams for run in runs)]
    if len(blank) == len(sides):
        return "The logs hold no settings, so what differs is unknown."
    if blank:
        return f"The logs of {', '.join(blank[:_MOST_NAMED])} hold no settings, so how they differ is unknown."
    return "" if changed_hparams(reviews) else "All the logged settings are the same."


def _own_score(run: Run, main: Result | None) -> str:
    if not run.best_checkpoint:
        return MISSING
    score = score_at(run, run.best_checkpoint, main) if main else None
    return "unknown" if score is None else "≈ " * score.nearby + number(score.value)


def run_rows(reviews: list[Review]) -> list[RunRow]:
    rows, main = [], main_of(reviews)
    for side, runs in sides_of(reviews).items():
        for run in runs:
            result = result_for(run, main) if main else None
            value = (result.best if result.direction else result.last) if result else None
            path = full_path(run, run.best_checkpoint) if run.best_checkpoint else None
            rows.append(
                RunRow(
                    side,
                    run,
                    number(value),
                    best_place(result),
                    path,
                    _own_score(run, main),
                    status_of(run),
                    troubles(run),
                )
            )
    return rows
