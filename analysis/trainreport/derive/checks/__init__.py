"""Training checks. Each is a function from a run and a threshold to findings; docs/checks.md describes them.

A module here registers its own with `@check`, and `config/checks.py` gives the default threshold.
"""

import pkgutil
from functools import cache
from importlib import import_module

from trainreport.config import Config
from trainreport.config.checks import THRESHOLDS
from trainreport.derive.checks.causes import root_causes
from trainreport.derive.checks.subject import REGISTERED, Check, Subject
from trainreport.tables.findings import SEVERITIES
from trainreport.tables.run import Run


@cache
def checks() -> dict[str, Check]:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return {kind: REGISTERED[kind] for kind in THRESHOLDS}


def run_checks(run: Run, config: Config, now: float) -> None:
    """Set `run.findings`, most severe first."""
    if not any(map(config.check_is_on, THRESHOLDS)):
        return
    subject = Subject(run, now)
    # A check that is off still runs, so that its cause does not come back under the names of its effects.
    found = [finding for kind, check in checks().items() for finding in check(subject, config.check_threshold(kind))]
    shown = [finding for finding in root_causes(found, run) if config.check_is_on(finding.kind)]
    run.findings = sorted(shown, key=lambda finding: SEVERITIES.index(finding.severity))
