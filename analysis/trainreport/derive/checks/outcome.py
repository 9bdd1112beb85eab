"""How a run ended, and whether its best result was kept."""

import re

from trainreport.derive.checkpoints import unsaved_best
from trainreport.derive.checks.curve import Curve, finding_on, noise, place
from trainreport.derive.checks.subject import Subject, check
from trainreport.derive.pace import pace_of
from trainreport.tables.findings import Finding
from trainreport.tables.numbers import duration
from trainreport.tables.run import Run
from trainreport.tables.scalars import Series

LONGEST_QUOTE = 600
_EXCEPTION = re.compile(r"(?:Error|Exception)(?::|$)")

_CRASHES = {  # Cause -> what happened, and what to try.
    "out of memory": ("ran out of memory", "Try a smaller batch, gradient accumulation or mixed precision."),
    "time limit": ("hit its time limit", "Resume from the last checkpoint, or ask for more time."),
    "nan": ("stopped on a NaN or infinite loss", "Lower the learning rate, and check the inputs there."),
    "interrupted": ("was interrupted", "Resume from the last checkpoint if that was not meant."),
    "exception": ("crashed", "Fix the error and resume from the last checkpoint."),
}


@check
def crashed(subject: Subject, _: float) -> list[Finding]:
    ending = subject.run.ending
    if subject.run.status != "crashed" or ending is None:
        return []
    what, advice = _CRASHES[ending.cause]
    lines = [line.strip() for line in ending.text.splitlines() if line.strip()]
    # A message may go on for several lines after the one that names the exception.
    named = [at for at, line in enumerate(lines) if _EXCEPTION.search(line)]
    quote = " ".join(lines[named[0] if named else -1 :])
    quote = quote if len(quote) <= LONGEST_QUOTE else quote[: LONGEST_QUOTE - 1] + "…"
    source = f"{ending.source}, line {ending.line}" if ending.line else ending.source
    evidence = f": {quote} ({source})" if quote else f" ({source})"
    return [_at_the_end(subject, "crashed", "error", f"The run {what}", f"{evidence}. {advice}")]


@check
def stalled(subject: Subject, _: float) -> list[Finding]:
    run = subject.run
    if run.status != "stalled" or run.ended is None:
        return []
    pace = pace_of(run)
    # "At least" stays true while the cached finding is reused.
    silence = (
        f", and has been silent for at least {duration(subject.now - run.ended)}. It used to log every "
        f"{duration(pace.usual)}, with pauses of up to {duration(pace.longest)}. Check whether the job hangs or was "
        "killed; it may also have ended without saying so."
    )
    return [_at_the_end(subject, "stalled", "warning", "The run stopped logging", silence)]


@check
def best_not_saved(subject: Subject, _: float) -> list[Finding]:
    main = subject.run.main
    if main is None or (message := unsaved_best(subject.run)) is None or _as_good_was_saved(subject.run):
        return []
    return [Finding("best_not_saved", "info", main.tag, main.best_step, message, main.split, main.step_unit)]


def _as_good_was_saved(run: Run) -> bool:
    """Whether the best checkpoint falls short of the best result by less than the metric's own noise."""
    main, saved = run.main, run.best_checkpoint
    if main is None or main.best is None or saved is None or saved.value is None:
        return False
    values = Curve(run.series_of(main)).values
    return abs(main.best - saved.value) <= min(2 * noise(values[len(values) // 2 :]), 0.005 * abs(main.best))


def _at_the_end(subject: Subject, kind: str, severity: str, event: str, rest: str) -> Finding:
    """A finding on the last point of the most often logged loss."""
    series: Series | None = max(subject.live("loss") or subject.live("error", "score"), key=len, default=None)
    if series is None:
        return Finding(kind, severity, None, None, event + rest)
    step = int(series.step[-1])
    return finding_on(series, step, kind, severity, f"{event} after {place(series, step)}{rest}")
