"""Several candidates against one baseline: the words and rows that the HTML and the Markdown share."""

from collections import Counter
from dataclasses import dataclass

from trainreport.compare.review import Review, ranked
from trainreport.pages.review import facts
from trainreport.tables.numbers import MISSING


@dataclass
class VariantRow:
    review: Review
    verdict_note: str
    result: str
    difference: str
    interval: str
    steps: str
    time: str


def headline(reviews: list[Review]) -> str:
    best, verdicts = ranked(reviews)[0], Counter(review.verdict for review in reviews)
    if not verdicts["better"] and not verdicts["worse"]:
        return "No variant is shown to differ from the baseline"
    said = [f"{verdicts[word]:,} {word}" for word in ("better", "worse", "inconclusive") if verdicts[word]]
    lead = "No variant is shown to be better"
    if verdicts["better"]:
        lead = f"{best.name} is better" if verdicts["better"] == 1 else f"{best.name} gains the most"
    return f"{lead}: {', '.join(said)}"


def tone(reviews: list[Review]) -> str:
    order = ranked(reviews)
    return "better" if order[0].verdict == "better" else order[-1].verdict


def method(reviews: list[Review]) -> str:
    main = next((review.main for review in reviews if review.main), None)
    if main is None:
        return "The sides share no main metric to compare. Name one with main_metric."
    runs = "one run" if main.baseline.size == 1 else f"{main.baseline.size:,} runs"
    return (
        f"The baseline's {facts.compared(main)} is {facts.spread_text(main.baseline)}, over {runs}. "
        f"Each interval is at {facts.level(reviews[0])}, so that all {len(reviews):,} hold together 95% of the time. "
        "Variants are judged against the baseline, not against each other."
    )


def variant_rows(reviews: list[Review]) -> list[VariantRow]:
    rows = []
    for review in ranked(reviews):
        main, seeds = review.main, facts.seeds_text(review)
        note = f"{seeds} more seed{'s' * (review.more_seeds != 1)} a side" if seeds else ""
        if review.failed:
            note = f"{len(review.failed):,} of {len(review.candidate):,} diverged or crashed"
        elif review.verdict == "inconclusive" and not seeds:
            note = "lacks the metric" if not main else "" if main.interval else "needs 3 seeds a side, or a tolerance"
        figures = (MISSING, MISSING, MISSING)
        if main:
            figures = (facts.spread_text(main.candidate), facts.signed(main.difference), facts.interval_text(main))
        rows.append(VariantRow(review, note, *figures, *facts.head_start_texts(review.head_start)))
    return rows


def cautions(reviews: list[Review]) -> list[str]:
    """One that holds for every variant is given once."""
    holders: dict[str, list[str]] = {}
    for review in ranked(reviews):
        for caution in review.cautions:
            holders.setdefault(caution, []).append(review.name)
    return [text if len(names) == len(reviews) else f"{', '.join(names)}: {text}" for text, names in holders.items()]
