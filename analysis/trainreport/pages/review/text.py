"""A review for a pull-request comment (Markdown) and for programs (JSON)."""

import json
import math

from trainreport import __version__
from trainreport.compare.review import Review, ranked
from trainreport.config import Config
from trainreport.config.notes import notes_of
from trainreport.pages import markdown as md
from trainreport.pages.notes import notes_markdown
from trainreport.pages.review import facts, variants

Table = tuple[str, list[str], list[list[str]]]  # Its title, header and rows.

REVIEW_FORMAT = 1
_MOST_SIDES = 12
_COMMENT_LIMIT = 65_536  # GitHub's, in characters. Bytes are counted here, which is stricter.


def review_json(reviews: list[Review]) -> str:
    """The top-level keys are those of the worst candidate, so that a program which reads only those stays safe."""
    worst = ranked(reviews)[-1]
    sides = {side: [run.name for run in runs] for side, runs in worst.sides.items()}
    document = {"format": REVIEW_FORMAT, "verdict": worst.verdict, **sides, "metrics": _metrics(worst)}
    document["confidence"] = worst.confidence
    document["candidates"] = [
        {
            "name": review.name,
            "runs": [run.name for run in review.candidate],
            "verdict": review.verdict,
            "metrics": _metrics(review),
            "more_seeds": review.more_seeds,
            "head_start": review.head_start and vars(review.head_start),
        }
        for review in reviews
    ]
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def _metrics(review: Review) -> list[dict[str, object]]:
    return [
        {
            "tag": metric.like.tag,
            "split": metric.like.split,
            "verdict": metric.verdict,
            "difference": _finite(metric.difference),
            "interval": metric.interval,
            "baseline": _finite(metric.baseline.mean),
            "candidate": _finite(metric.candidate.mean),
        }
        for metric in review.metrics
    ]


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def review_markdown(reviews: list[Review], config: Config) -> str:
    """Tables lose rows from their ends until the comment fits."""
    said, first = _of_one(reviews[0], config) if len(reviews) == 1 else _of_several(reviews)
    cautions = "\n".join(f"- {md.text(caution)}" for caution in variants.cautions(reviews)[:20])
    runs = facts.run_rows(reviews)
    notes = notes_markdown(notes_of(config), [row.run for row in runs])
    if tile := facts.checkpoint_to_use(reviews):
        said.append(md.checkpoint_line(tile.figure, tile.details))
    opening = [*said, cautions, md.text(facts.settings_note(reviews)), *notes]
    tables, most = [first, *_evidence(reviews, runs)], 100
    while True:
        parts = [*opening, *(_titled(*table, most) for table in tables)]
        comment = "\n\n".join(filter(None, [*parts, f"Made by trainreport {__version__}."])) + "\n"
        if len(comment.encode()) < _COMMENT_LIMIT or most == 1:
            return comment
        most //= 2


def _of_one(review: Review, config: Config) -> tuple[list[str], Table]:
    said = [
        f"## {facts.headline(review)}",
        f"Verdict: **{review.verdict}**. "
        f"Candidate {md.code(review.name)} against baseline {md.code(review.baseline_name)}.",
        " ".join(map(md.text, facts.reasons(review, config))),
    ]
    rows = [
        [
            md.text(metric.like.label, 200),
            facts.spread_text(metric.baseline),
            facts.spread_text(metric.candidate),
            facts.signed(metric.difference),
            facts.interval_text(metric),
            metric.verdict,
        ]
        for metric in review.metrics
    ]
    return said, ("Metrics", ["Metric", "Baseline", "Candidate", "Difference", "95% interval", "Verdict"], rows)


def _of_several(reviews: list[Review]) -> tuple[list[str], Table]:
    said = [
        f"## {md.text(variants.headline(reviews), 300)}",
        f"Baseline {md.code(reviews[0].baseline_name)}. {md.text(variants.method(reviews))}",
    ]
    rows = [
        [
            md.code(row.review.name),
            f"**{row.review.verdict}**" + f" ({row.verdict_note})" * bool(row.verdict_note),
            *(row.result, row.difference, row.interval, row.steps, row.time),
        ]
        for row in variants.variant_rows(reviews)
    ]
    interval = f"{facts.level(reviews[0])} interval"
    header = ["Variant", "Verdict", "Result", "Difference", interval, "Reaches the baseline's best", "By the clock"]
    return said, ("Variants", header, rows)


def _evidence(reviews: list[Review], runs: list[facts.RunRow]) -> list[Table]:
    findings = [
        [md.text(row.side, 100), md.code(row.run.title), finding.severity, md.text(finding.message)]
        for row in runs[::-1]
        for finding in row.run.findings
    ]
    results = [
        [
            md.text(row.side, 100),
            md.code(row.run.title),
            row.run.status,
            row.value,
            md.code(row.checkpoint or ""),
            row.checkpoint_value,
        ]
        for row in runs
    ]
    problems = [[md.code(one.source), md.text(one.message)] for row in runs for one in row.run.problems]
    sides = [md.text(side, 100) for side in facts.sides_of(reviews)] if reviews[1:] else ["Baseline", "Candidate"]
    hparams = [[md.text(cell, 200) for cell in row[: _MOST_SIDES + 1]] for row in facts.changed_hparams(reviews)]
    cut = f" (the first {_MOST_SIDES} sides)" * (len(sides) > _MOST_SIDES)
    return [
        ("Findings", ["Side", "Run", "Severity", "Finding"], findings),
        ("Problems with the input files", ["File", "Problem"], problems),
        (f"Settings that differ{cut}", ["Setting", *sides[:_MOST_SIDES]], hparams),
        ("Runs", ["Side", "Run", "Status", "Result", "Checkpoint to use", "Its score"], results),
    ]


def _titled(title: str, header: list[str], rows: list[list[str]], most: int) -> str:
    rest = f"\n\n{len(rows) - most:,} more rows are left out." if len(rows) > most else ""
    return f"### {title}\n\n{md.table(header, rows[:most])}{rest}" if rows else ""
