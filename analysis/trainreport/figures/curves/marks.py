"""What is marked on a run's chart: the best value, checkpoints, restarts and findings."""

import math
from collections.abc import Iterator

from trainreport.figures.curves.chart import Mark
from trainreport.figures.curves.panels import Member, Panel
from trainreport.tables.findings import Finding, kind_name
from trainreport.tables.numbers import count, number, plural
from trainreport.tables.run import Run

_MOST_OF_A_KIND = 60


def marks_of(run: Run, panel: Panel) -> list[Mark]:
    kinds = (_restarts(run, panel), _checkpoints(run, panel), _findings(run, panel), _best(run, panel))
    marks = [mark for kind in kinds for mark in _spread(list(kind))]
    return [mark for mark in marks if math.isfinite(mark.x)]


def member_with(finding: Finding, panel: Panel) -> Member | None:
    """The series on a panel that a finding is about."""
    for member in panel.members:
        series = member.series
        same_unit = finding.step_unit in (None, series.step_unit)
        if series.tag == finding.tag and finding.split in (None, series.split) and same_unit:
            return member
    return None


def _spread(marks: list[Mark]) -> list[Mark]:
    """Few enough to tell apart, ending with the last."""
    return marks[:: -(len(marks) // _MOST_OF_A_KIND + 1)][::-1]


def _findings(run: Run, panel: Panel) -> Iterator[Mark]:
    for finding in run.findings:
        if finding.step is not None and (member := member_with(finding, panel)):
            x = panel.progress.at(member.live, finding.step)
            yield Mark(finding.severity, x, None, f"{kind_name(finding.kind)}: {finding.message}")


def _restarts(run: Run, panel: Panel) -> Iterator[Mark]:
    for restart in run.restarts:
        tags = set(restart.tags)
        members = (one for one in panel.members if one.series.step_unit == restart.step_unit)
        if member := next((one for one in members if not tags or one.series.tag in tags), None):
            rewritten = f", which rewrote {plural(restart.hidden, 'point')}" if restart.hidden else ""
            label = f"Restart at {run.place(restart.step_unit, restart.step)}{rewritten}"
            yield Mark("restart", panel.progress.at(member.live, restart.step), None, label)


def _checkpoints(run: Run, panel: Panel) -> Iterator[Mark]:
    if run.main and (member := panel.member(run.main.key)):
        for checkpoint in run.checkpoints:
            if checkpoint.mark is not None and not checkpoint.missing and not checkpoint.best:
                yield Mark("checkpoint", panel.progress.at(member.live, checkpoint.mark), None, checkpoint.path)


def _best(run: Run, panel: Panel) -> Iterator[Mark]:
    main, checkpoint = run.main, run.best_checkpoint
    if not main or not (member := panel.member(main.key)):
        return
    if checkpoint and checkpoint.mark is not None:
        yield Mark("chosen", panel.progress.at(member.live, checkpoint.mark), None, f"Use {checkpoint.path}")
    if main.best is not None and main.best_step is not None and math.isfinite(main.best):
        place = f"{main.step_unit} {count(main.best_step + member.live.epoch_shift)}"
        label = f"Best {main.label}: {number(main.best)} at {place}"
        yield Mark("best", panel.progress.at(member.live, main.best_step, main.best), main.best, label)
