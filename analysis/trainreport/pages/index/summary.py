"""The summary of a build for programs (JSON) and for comments (Markdown)."""

import json
import math
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from trainreport.config import Config
from trainreport.pages.index.overview import all_problems
from trainreport.pages.index.summary_markdown import summary_markdown
from trainreport.pages.paths import page_path
from trainreport.pages.run.checkpoints import full_path
from trainreport.tables.ledger import Ledger
from trainreport.tables.run import Run

__all__ = ["summary_json", "summary_markdown"]

SUMMARY_FORMAT = 1
_MAIN_KEYS = (
    "tag",
    "split",
    "step_unit",
    "direction",
    "best",
    "best_step",
    "best_epoch",
    "last",
    "last_step",
    "last_epoch",
)


def summary_json(runs: Sequence[Run], ledger: Ledger, config: Config) -> str:
    """Strict JSON: NaN and Inf become null."""
    summary = {
        "format": SUMMARY_FORMAT,
        "title": config.title,
        "runs": [_run_entry(run) for run in runs],
        "problems": [{"run": name, **_columns(problem)} for name, problem in all_problems(runs, ledger)],
    }
    return json.dumps(summary, indent=1, allow_nan=False) + "\n"


def _run_entry(run: Run) -> dict[str, Any]:
    checkpoint = run.best_checkpoint
    return {
        "name": run.name,
        "label": run.label,
        "page": page_path(run.name),
        "status": run.status,
        "group": run.group,
        "framework": run.framework,
        "main": {key: _strict(getattr(run.main, key)) for key in _MAIN_KEYS} if run.main else None,
        "best_checkpoint": full_path(run, checkpoint) if checkpoint else None,
        "findings": [{"run": run.name, **_columns(finding)} for finding in run.findings],
    }


def _columns(row: Any) -> dict[str, Any]:
    return {one.name: _strict(getattr(row, one.name)) for one in fields(row) if not one.metadata.get("internal")}


def _strict(value: Any) -> Any:
    value = value.item() if hasattr(value, "item") else value  # A NumPy number.
    return None if isinstance(value, float) and not math.isfinite(value) else value
