"""How a finished build ends: its last lines and its exit status."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trainreport.pipeline.plan import BuildPlan
from trainreport.pipeline.progress import complain, listed, say
from trainreport.pipeline.storage.manifest import Manifest, manifest_file
from trainreport.pipeline.storage.outdir import Outdir
from trainreport.tables.numbers import plural

BUILT, GATE_FAILED, NOT_BUILT = 0, 1, 2
_FAILING_SEVERITIES = {"error": {"error"}, "warning": {"error", "warning"}}


@dataclass(frozen=True)
class Outcome:
    summary: str
    failures: list[str]
    path: Path  # What to open.

    def announce(self) -> int:
        """Print it, and return the exit status."""
        say(self.summary)
        for failure in self.failures:
            complain(failure)
        say(str(self.path))
        return GATE_FAILED if self.failures else BUILT


def judge(plan: BuildPlan, outdir: Outdir, manifest: Manifest, results: dict[str, Any], *, rebuilt: bool) -> Outcome:
    """`results` holds what the jobs `review` and `nightly` returned, if they ran."""
    config, review = plan.config, results.get("review")
    failures = []
    if review and review["verdict"] == "worse" and "regression" in config.fail_on:
        who = "the candidate" if len(review["lines"]) == 1 else ", ".join(review["worse"][:10])
        failures.append(f"gate failed: {who} {'is' if len(review['worse']) == 1 else 'are'} worse than the baseline")
    # A review judges its candidates: an old run that diverged must not fail every pull request after it.
    judged = set(review["candidates"] if review else manifest.runs)
    failing = set().union(*(_FAILING_SEVERITIES.get(gate, ()) for gate in config.fail_on))
    found = [f"{run}: {kind} ({level})" for run, level, kind in manifest.findings if run in judged and level in failing]
    if found:
        failures.append(listed(f"gate failed: {plural(len(found), 'finding')}", found))
    if config.strict and manifest.problems:
        failures.append(listed(f"gate failed: {plural(len(manifest.problems), 'input problem')}", manifest.problems))
    failures += results.get("nightly", [])
    summary = ("Built " if rebuilt else "Up to date: ") + _counts(manifest)
    if review and len(review["lines"]) == 1:
        summary += f" Verdict: {review['verdict']}."
    elif review:
        summary += " " + listed("Verdicts:", review["lines"])
    summary += f"\n{manifest.file_counts}."
    if unread := manifest.unread_logs:
        summary += "\n" + listed("Not read, though they may hold a training (`trainreport explain` says why):", unread)
    summary += f"\n{manifest.caution}" * bool(manifest.caution)
    summary += f"\n\n{manifest.top_rows}\n" * bool(manifest.top_rows and not review)
    return Outcome(summary, failures, outdir.root / _product(plan))


def judge_finished(plan: BuildPlan, outdir: Outdir) -> Outcome | None:
    """From what the jobs left. None if one of them did not end."""
    manifest = Manifest.load(manifest_file(outdir))
    notes = {target: outdir.note(target) for target in ("review", "nightly") if target in plan.targets}
    if manifest is None or not all(file.exists() for file in notes.values()):
        return None
    results: dict[str, Any] = {target: json.loads(file.read_bytes()) for target, file in notes.items()}
    return judge(plan, outdir, manifest, results, rebuilt=True)


def _counts(manifest: Manifest) -> str:
    severities = Counter(severity for _, severity, _ in manifest.findings)
    counts = {"error": severities["error"], "warning": severities["warning"], "input problem": len(manifest.problems)}
    noted = ", ".join(plural(count, noun) for noun, count in counts.items() if count)
    return plural(len(manifest.runs), "run") + (f", with {noted}." if noted else ".")


def _product(plan: BuildPlan) -> str:
    if "nightly" in plan.targets:
        return f"nightly/{plan.config.date}.html"
    if "review" in plan.targets:
        return "review.html"
    if not plan.pages:
        return "tables"
    return "report.html" if plan.config.single_file else "index.html"
