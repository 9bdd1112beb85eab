"""What a page says first about a run, in words."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trainreport.compare.checkpoints import best_checkpoint_of, score_at
from trainreport.pages.run.checkpoints import full_path
from trainreport.tables.checkpoints import Checkpoint
from trainreport.tables.findings import SEVERITIES, kind_name
from trainreport.tables.names import role_of
from trainreport.tables.numbers import count, duration, number, plural
from trainreport.tables.run import Fact, Run
from trainreport.tables.scalars import Result, interval

_MOST_RESULTS = 3
_UNIT_NOUNS = {"line": "point"}


@dataclass
class Tile:
    """A headline figure."""

    label: str
    figure: str
    details: list[str]
    run: str | None = None  # The run to link to,
    title: str = ""  # and what it is called.


@dataclass
class Answer:
    tone: str  # "error", "warning", "good" or "neutral".
    status: str
    headline: str
    results: list[Tile]
    length: Tile | None
    checkpoint: Tile | None  # Its figure is the path.


def answer_of(run: Run, visible: Run) -> Answer:
    """`visible` is the run after the tag filters."""
    tone = tone_of(run)
    tiles = [_result_tile(result) for result in _headline_results(run, visible)]
    checkpoint = checkpoint_tile(run, run.best_checkpoint, run.main) if run.best_checkpoint else None
    return Answer(tone, status_of(run), _headline(run, tone), tiles, _length_tile(run), checkpoint)


def tone_of(run: Run) -> str:
    severities = {finding.severity for finding in run.findings}
    if "error" in severities or run.status == "crashed":
        return "error"
    if "warning" in severities or run.status == "stalled":
        return "warning"
    return "good" if any(result.count > 1 for result in run.results) else "neutral"


def status_of(run: Run) -> str:
    """The status; or, for a run that was cancelled or interrupted and so has none, that word."""
    return run.ending.cause if run.status == "unknown" and run.ending else run.status


def troubles(run: Run) -> dict[str, str]:
    """The name and severity of each kind of error and warning, worst first."""
    found: dict[str, str] = {}
    for severity in SEVERITIES[:2]:
        for finding in run.findings:
            if finding.severity == severity:
                found.setdefault(kind_name(finding.kind), severity)
    return found


def where(unit: str, step: int | None, epoch: float | None) -> str:
    """
    >>> where("step", 1380, 5.0), where("epoch", 4, 5.0), where("step", 7, None)
    ('step 1,380, epoch 5', 'epoch 5 (logged as 4)', 'step 7')
    """
    place = f"{_UNIT_NOUNS.get(unit, unit)} {count(step)}"
    if epoch is None or not np.isfinite(epoch):
        return place
    if unit == "epoch":
        return place if epoch == step else f"epoch {count(epoch)} (logged as {count(step)})"
    return f"{place}, epoch {count(epoch)}"


def best_place(result: Result | None, *, brief: bool = False) -> str:
    """Where the best value fell, or nothing if there is none. In brief, the epoch alone will do."""
    if result is None or result.best is None:
        return ""
    if brief and result.best_epoch is not None:
        return f"epoch {count(result.best_epoch)}"
    return where(result.step_unit, result.best_step, result.best_epoch)


def duration_of(run: Run) -> float | None:
    return run.ended - run.started if run.started is not None and run.ended is not None else None


def _headline(run: Run, tone: str) -> str:
    if tone == "neutral":
        return "No curves to judge"
    if tone == "good":
        return "No training problems found" + " so far" * (run.status == "running")
    return f"{'Went wrong' if tone == 'error' else 'Worth a look'}: {', '.join(troubles(run) or [run.status])}"


def _headline_results(run: Run, visible: Run) -> list[Result]:
    """The main result, then the next ones of another kind or split."""
    chosen: dict[tuple, Result] = {}
    # A loss that goes below zero, as in reinforcement learning, has no best worth a headline.
    others = [one for one in visible.results if one.direction == "higher" or (one.direction and (one.best or 0) >= 0)]
    for result in ([run.main] if run.main else []) + others:
        chosen.setdefault((role_of(result.metric), result.split), result)
    return list(chosen.values())[: _MOST_RESULTS - bool(run.best_checkpoint)]


def _result_tile(result: Result) -> Tile:
    last_place = where(result.step_unit, result.last_step, result.last_epoch)
    if result.count == 1:
        return Tile(result.label, number(result.last), [f"logged once, at {last_place}"])
    if result.best is None:
        return Tile(f"Last {result.label}", number(result.last), [f"at {last_place}"])
    at_end = result.best_step == result.last_step and result.best == result.last
    if result.last_epoch is not None:
        last_place = f"epoch {count(result.last_epoch)}"
    last = "also the last value" if at_end else f"last {number(result.last)}, at {last_place}"
    arrow = "↑" if result.direction == "higher" else "↓"
    return Tile(f"Best {result.label} {arrow}", number(result.best), [f"at {best_place(result)}", last])


def _length_tile(run: Run) -> Tile | None:
    epochs = max((one.last_epoch for one in run.results if one.last_epoch is not None), default=None)
    steps = max((one.last_step for one in run.results if one.step_unit == "step"), default=None)
    planned_epochs, planned_steps = run.fact("total_epochs"), run.fact("total_steps")
    label, reached = "Trained to", []
    if run.status == "finished" and epochs and epochs % 1:
        # It logs every so many steps, and so not at its very end.
        if planned_epochs and planned_epochs.value == math.ceil(epochs) and _is_last_due(run, epochs):
            steps_after = [f"last logged at step {count(steps)}"] if steps else []
            reached, epochs, steps = [f"epoch {count(planned_epochs.value)}", *steps_after], None, None
        else:
            label, planned_epochs = "Last logged at", None
    if epochs:
        reached.append(_out_of("epoch", epochs, planned_epochs))
    if steps and abs(steps - (epochs or 0)) > 1:
        reached.append(_out_of("step", steps, planned_steps))
    details = [f"in {duration(seconds)}"] if (seconds := duration_of(run)) else []
    # One restart shows once in each kind of log that saw it, so count those that a single series shows.
    shown = Counter((tag, restart.step_unit) for restart in run.restarts for tag in restart.tags or [""])
    restarts = max(shown.values(), default=0)
    details += [plural(restarts, "restart")] if restarts else []
    if not reached:
        return Tile("Trained for", duration(seconds), details[1:]) if seconds else None
    return Tile(label, reached[0], [*reached[1:], ", ".join(details)])


def _is_last_due(run: Run, epochs: float) -> bool:
    """Whether the epoch ends before another point would have been logged."""
    lasting = [one.epoch for one in run.series if len(one) > 1 and one.epoch[-1] == epochs]
    return math.ceil(epochs) - epochs <= max(map(interval, lasting), default=0) * 1.01


def _out_of(unit: str, reached: float, planned: Fact | None) -> str:
    early = planned and planned.value > reached + (unit == "step")  # Steps may be counted from 0.
    return f"{unit} {count(reached)}" + (f" of {count(planned.value)}" if planned and early else "")


def best_checkpoint_tile(runs: Sequence[Run], like: Result) -> Tile | None:
    if not (found := best_checkpoint_of(runs, like)):
        return None
    run, checkpoint = found
    return replace(checkpoint_tile(run, checkpoint, like), run=run.name, title=run.title)


def checkpoint_tile(run: Run, checkpoint: Checkpoint, like: Result | None) -> Tile:
    """With the file's own score in that metric."""
    parts = []
    if checkpoint.epoch is not None:
        parts.append(f"epoch {count(checkpoint.epoch)}")
    if checkpoint.step is not None:
        parts.append(f"step {count(checkpoint.step)}")
    if like and (own := score_at(run, checkpoint, like)):
        score = f"{own.label} {number(own.value)}" + " at a nearby step" * own.nearby
    else:
        score = f"{run.why('checkpoint')}; its score is unknown".removeprefix("; ")
    return Tile("Checkpoint to use", full_path(run, checkpoint), [", ".join(parts), score])
