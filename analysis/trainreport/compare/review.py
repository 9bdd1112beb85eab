"""A candidate's runs against a baseline's: the difference in each metric, and the verdict."""

import math
from dataclasses import dataclass, field

import numpy as np

from trainreport.compare.groups import Spread, spread
from trainreport.compare.head_start import HeadStart
from trainreport.compare.percent import may_mix_percent
from trainreport.compare.sides import Side
from trainreport.compare.statistics import CONFIDENCE, corrected, difference_interval, seeds_needed
from trainreport.config import Config
from trainreport.derive.counters import shared_counters
from trainreport.derive.ranking import is_wanted
from trainreport.derive.results import result_for, shared_main
from trainreport.derive.tasks import are_other_environments
from trainreport.tables.run import Run
from trainreport.tables.scalars import Result

VERDICTS = ("better", "inconclusive", "worse")
_MOST_METRICS = 40
_SAME_LENGTH = 0.02  # Lengths within this share of each other count as equal.


@dataclass
class Difference:
    """One metric, compared by each run's best value; by its last where neither direction is better."""

    like: Result
    baseline: Spread
    candidate: Spread
    interval: tuple[float, float] | None
    verdict: str = "inconclusive"

    @property
    def difference(self) -> float:
        return self.candidate.mean - self.baseline.mean


@dataclass
class Review:
    baseline: list[Run]
    candidate: list[Run]
    main: Difference | None = None  # None if the two sides do not share the main metric.
    metrics: list[Difference] = field(default_factory=list)  # The main one first.
    verdict: str = "inconclusive"
    failed: list[Run] = field(default_factory=list)  # Candidates that diverged or crashed.
    cautions: list[str] = field(default_factory=list)
    name: str = "candidate"
    baseline_name: str = "baseline"
    confidence: float = CONFIDENCE  # Of each interval.
    more_seeds: int | None = None  # On each side, that would likely decide an inconclusive verdict.
    head_start: HeadStart | None = None

    @property
    def sides(self) -> dict[str, list[Run]]:
        return {"baseline": self.baseline, "candidate": self.candidate}

    @property
    def is_comparable(self) -> bool:
        return not are_other_environments(self.baseline, self.candidate)


def compare_all(baseline: Side, candidates: list[Side], config: Config) -> list[Review]:
    """Each against the baseline, with intervals so wide that one false verdict among them all is as rare as in one."""
    reviews = [compare(baseline.runs, side.runs, config, corrected(len(candidates))) for side in candidates]
    for review, side in zip(reviews, candidates, strict=True):
        review.baseline_name, review.name = baseline.name, side.name
    return reviews


def ranked(reviews: list[Review]) -> list[Review]:
    """The best first: by verdict, and then by the difference."""

    def gain(review: Review) -> float:
        main = review.main
        if not main or review.failed or not math.isfinite(main.difference):
            return -math.inf
        return -main.difference if main.like.direction == "lower" else main.difference

    return sorted(reviews, key=lambda review: (VERDICTS.index(review.verdict), -gain(review)))


def compare(baseline: list[Run], candidate: list[Run], config: Config, confidence: float = CONFIDENCE) -> Review:
    review = Review(baseline, candidate, failed=[run for run in candidate if run.status == "crashed" or _diverged(run)])
    review.confidence, review.baseline_name, review.name = confidence, baseline[0].title, candidate[0].title
    main = shared_main(baseline) or shared_main(candidate)
    measures: dict[tuple[str, str], Result] = {}
    for result in [*filter(None, [main]), *(result for run in baseline for result in run.results if result.direction)]:
        measures.setdefault(result.measure, result)
    for like in list(measures.values())[:_MOST_METRICS]:
        if difference := _difference(like, review, config.tolerance if like is main else None):
            review.metrics.append(difference)
            review.main = difference if like is main else review.main
    if review.main:
        review.verdict = review.main.verdict
    if all(map(_diverged, candidate)) and not any(map(_diverged, baseline)):
        review.verdict = "worse"
    review.more_seeds = _more_seeds(review, config.tolerance)
    review.cautions = _task_caution(review) + _cautions(review, main) + _scale_caution(review.main)
    if config.main_metric and main and not is_wanted(main, config.main_metric):
        review.cautions.append(f"No tag matches main_metric '{config.main_metric}', so {main.label} decides.")
    return review


def _more_seeds(review: Review, tolerance: float | None) -> int | None:
    """None where more seeds are not what is lacking, or there is no spread to reckon with."""
    main = review.main
    if review.verdict != "inconclusive" or not (main and main.like.direction and review.is_comparable):
        return None
    gains = (main.difference > 0) == (main.like.direction == "higher")
    spreads = [side.deviation for side in (main.baseline, main.candidate) if side.deviation is not None]
    if not any(spreads) or (review.failed and gains) or (tolerance and abs(main.difference) <= tolerance):
        return None
    needed = seeds_needed(main.difference, spreads, review.confidence)
    return max(needed - min(main.baseline.size, main.candidate.size), 1)


def _diverged(run: Run) -> bool:
    found = any(
        finding.kind in ("non_finite", "divergence") and finding.severity == "error" for finding in run.findings
    )
    return found or bool(run.main and not math.isfinite(run.main.last))


def _values(runs: list[Run], like: Result) -> list[float]:
    results = [result for run in runs if (result := result_for(run, like))]
    values = [result.best if like.direction else result.last for result in results]
    return [value for value in values if value is not None and math.isfinite(value)]


def _difference(like: Result, review: Review, tolerance: float | None) -> Difference | None:
    before, after = _values(review.baseline, like), _values(review.candidate, like)
    if not before or not after:
        return None
    found = Difference(like, spread(before), spread(after), difference_interval(before, after, review.confidence))
    clear = not found.interval[0] <= 0 <= found.interval[1] if found.interval else tolerance is not None
    if like.direction and clear and review.is_comparable and abs(found.difference) > (tolerance or 0):
        if (found.difference > 0) != (like.direction == "higher"):
            found.verdict = "worse"
        elif not review.failed:
            found.verdict = "better"
    return found


def _cautions(review: Review, main: Result | None) -> list[str]:
    cautions = []
    for side, runs in review.sides.items():
        if len(runs) > 1 and len({run.group or run.name for run in runs}) > 1 and any(run.group for run in runs):
            cautions.append(
                f"The {side} takes in runs of different settings, so its spread is not that of seeds alone."
            )
        if main and (lacking := len(runs) - len(_values(runs, main))):
            cautions.append(f"{_some(lacking, side, runs)} gave no {main.label} to compare.")
        if running := sum(run.status == "running" for run in runs):
            cautions.append(f"{_some(running, side, runs)} may still be running.")
    if broken := sum(run.status == "crashed" or _diverged(run) for run in review.baseline):
        cautions.append(f"{_some(broken, 'baseline', review.baseline)} diverged or crashed.")
    return cautions + (_length_caution(review, review.main.like) if review.main else [])


def _task_caution(review: Review) -> list[str]:
    before, after = (", ".join(sorted({run.task for run in runs if run.task})) for runs in review.sides.values())
    if not (before and after) or before == after:
        return []
    so = "their scores may not be comparable" if review.is_comparable else "there is no verdict"
    return [f"The baseline ran on {before} and the candidate on {after}, so {so}."]


def _scale_caution(main: Difference | None) -> list[str]:
    if not main or not may_mix_percent(main.like, (main.baseline.mean, main.candidate.mean)):
        return []
    return [f"One side may log {main.like.label} in percent and the other as a fraction. If so, the verdict is void."]


def _some(amount: int, side: str, runs: list[Run]) -> str:
    return f"The {side}'s only run" if len(runs) == 1 else f"{amount} of the {side}'s {len(runs)} runs"


def typical_run(runs: list[Run], main: Difference | None) -> Run:
    """The side's median run by the main metric, which stands for it where only one can be shown."""
    scored = sorted((values[0], at) for at, run in enumerate(runs) if main and (values := _values([run], main.like)))
    return runs[scored[(len(scored) - 1) // 2][1]] if scored else runs[0]


def _length_caution(review: Review, like: Result) -> list[str]:
    """By the tokens or samples seen where all log them, since a step is as large as its batch."""
    sides = [[result for run in runs if (result := result_for(run, like))] for runs in review.sides.values()]
    lengths: list[list[float]]
    if counters := shared_counters([*review.baseline, *review.candidate]):
        unit = counters[review.baseline[0].name].tag
        lengths = [[counters[run.name].value[-1] for run in runs] for runs in review.sides.values()]
    elif all(result.last_epoch is not None for side in sides for result in side):
        unit, lengths = "epoch", [[result.last_epoch or 0 for result in side] for side in sides]
    else:
        unit, lengths = like.step_unit, [[result.last_step for result in side] for side in sides]
    before, after = (float(np.median(side)) for side in lengths)
    if math.isclose(before, after, rel_tol=_SAME_LENGTH):
        return []
    return [
        f"The sides trained for different lengths: the baseline to {unit} {before:,.10g}, "
        f"the candidate to {after:,.10g}. Longer training may explain a difference."
    ]
