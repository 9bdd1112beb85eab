"""A review for a pull-request comment (Markdown) and for programs (JSON)."""

import json
import math

from trainreport import __version__
from trainreport.compare.review import Review
from trainreport.config import Config
from trainreport.pages import markdown as md
from trainreport.pages.review import facts

REVIEW_FORMAT = 1
_COMMENT_LIMIT = 65_536  # GitHub's, in characters. Bytes are counted here, which is stricter.


def review_json(review: Review) -> str:
    metrics = [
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
    sides = {side: [run.name for run in runs] for side, runs in review.sides.items()}
    document = {"format": REVIEW_FORMAT, "verdict": review.verdict, **sides, "metrics": metrics}
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def review_markdown(review: Review, config: Config) -> str:
    """Tables lose rows from their ends until the comment fits."""
    opening = [
        f"## {facts.headline(review)}",
        f"Verdict: **{review.verdict}**. "
        f"Candidate {md.code(config.candidate)} against baseline {md.code(config.baseline)}.",
        " ".join(map(md.text, facts.reasons(review, config))),
        "\n".join(f"- {md.text(caution)}" for caution in review.cautions),
    ]
    tables, most = _tables(review), 100
    while True:
        parts = [*opening, *(_titled(*table, most) for table in tables), f"Made by trainreport {__version__}."]
        comment = "\n\n".join(filter(None, parts)) + "\n"
        if len(comment.encode()) < _COMMENT_LIMIT or most == 1:
            return comment
        most //= 2


def _tables(review: Review) -> list[tuple[str, list[str], list[list[str]]]]:
    metrics = [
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
    runs = facts.run_rows(review)
    findings = [
        [row.side, md.code(row.run.name), finding.severity, md.text(finding.message)]
        for row in runs[::-1]
        for finding in row.run.findings
    ]
    results = [
        [row.side, md.code(row.run.name), row.run.status, row.value, md.code(row.checkpoint) if row.checkpoint else ""]
        for row in runs
    ]
    problems = [[md.code(one.source), md.text(one.message)] for row in runs for one in row.run.problems]
    hparams = [[md.text(cell, 200) for cell in row] for row in facts.changed_hparams(review)]
    return [
        ("Metrics", ["Metric", "Baseline", "Candidate", "Difference", "95% interval", "Verdict"], metrics),
        ("Findings", ["Side", "Run", "Severity", "Finding"], findings),
        ("Problems with the input files", ["File", "Problem"], problems),
        ("Settings that differ", ["Setting", "Baseline", "Candidate"], hparams),
        ("Runs", ["Side", "Run", "Status", "Result", "Checkpoint to use"], results),
    ]


def _titled(title: str, header: list[str], rows: list[list[str]], most: int) -> str:
    rest = f"\n\n{len(rows) - most:,} more rows are left out." if len(rows) > most else ""
    return f"### {title}\n\n{md.table(header, rows[:most])}{rest}" if rows else ""
