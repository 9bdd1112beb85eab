"""One log for each training in a console log."""

from itertools import pairwise

import numpy as np

from trainreport.parsing.curve import Curve
from trainreport.parsing.trainings import cut, main_curve, mark_closing, training_starts
from trainreport.readers import lines
from trainreport.readers.console.endings import NO_END, EndingScanner
from trainreport.readers.console.general import Reading
from trainreport.readers.console.scan import Scan
from trainreport.tables.decisions import Answer
from trainreport.tables.findings import Ending
from trainreport.tables.media import Hparam, setting_text
from trainreport.tables.run import Fact, Log


def logs_of(scan: Scan, whole: Log, curves: list[Curve], reading: Reading) -> list[Log]:
    """`whole` holds all but the curves."""
    answers = _between_rows(training_starts(curves, reading.fold_starts), curves)
    starts = [answer.value for answer in answers]
    parts, spans = cut(curves, starts), list(pairwise([0, *starts, NO_END]))
    logs = [_part(scan, whole, part, *span) for part, span in zip(parts, spans, strict=True)]
    for log, found in zip(logs, _endings(scan, parts, spans), strict=True):
        log.endings = found or log.endings
    logs[0].output_folders = whole.output_folders[: 1 if answers else None]  # The others may be later trainings'.
    for log, answer in zip(logs, answers[:1] + answers, strict=False):
        log.decisions.append(answer.decision("restart", scan.file.path))
    for log, fold in zip(logs, _folds(reading, parts, scan.file.path), strict=False):
        log.hparams = [*(row for row in log.hparams if row.name != fold.name), fold]
    return logs


def _between_rows(answers: list[Answer[int]], curves: list[Curve]) -> list[Answer[int]]:
    """A log is cut only between rows. One that lost its line ends may go back to its start many times in a row."""
    kept, last = [], min(int(curve.rows[0]) for curve in curves)
    for answer in answers:
        if answer.value > last:
            kept.append(answer)
            last = answer.value
    return kept


def _folds(reading: Reading, parts: list[list[Curve]], source: str) -> list[Hparam]:
    """The fold or seed of each training, if each has its own, so that they make a group."""
    firsts = [main_curve(curves).rows[0] for curves in parts] if parts[1:] else []
    for shape in reading.folds:
        latest = np.searchsorted(shape.rows, firsts, "right") - 1
        numbers = shape.slots["part"][latest].tolist()
        if firsts and latest[0] >= 0 and len(set(numbers)) == len(parts):
            return [Hparam(shape.form.part, setting_text(number), source) for number in numbers]
    return []


def _part(scan: Scan, whole: Log, curves: list[Curve], start: int, end: int) -> Log:
    mark_closing(curves)
    own_lines = range(scan.line_of(start) if start else 0, scan.line_of(end))
    log = Log(reader=whole.reader, medium="console", framework=whole.framework)
    for rows in (
        "hparams",
        "notes",
        "decisions",
        "graphs",
        *(() if start else ("series", "texts", "norms", "problems")),
    ):
        setattr(log, rows, list(getattr(whole, rows)))
    log.splits_declared = any(dialect.exclusive and dialect.has_points() for dialect in scan.dialects)
    log.series += [curve.series for curve in curves]
    log.facts = _in_force(whole.facts, scan.line_of(int(main_curve(curves).rows[-1])), own_lines.stop)
    log.saves = [save for save in whole.saves if (save.line or 0) in own_lines] or scan.saves.saves(curves, start, end)
    log.endings = [ending for ending in whole.endings if (ending.line or 0) in own_lines]
    return log


def _endings(scan: Scan, parts: list[list[Curve]], spans: list[tuple[int, int]]) -> list[list[Ending]]:
    """The scan kept only the end of the file, so the ends of earlier trainings take a second pass."""
    found, scanner, blocks = [], EndingScanner(scan.file.path), lines.blocks(scan.file, [])
    read_to = 0
    for curves, (start, end) in zip(parts, spans, strict=True):
        while end != NO_END and read_to < end and (block := next(blocks, None)):
            scanner.feed(block)
            read_to = block.first_row + block.rows
        main = main_curve(curves)
        # A log whose only points are held out did its training before them.
        first = 0 if main.series.held_out and not start else scan.line_of(int(main.rows[0]))
        last = scan.line_of(int(main.rows[-1]))
        found.append((scan.endings if end == NO_END else scanner).endings(last, first, scan.line_of(end)))
    return found


def _in_force(facts: list[Fact], last_line: int, end_line: float) -> list[Fact]:
    """Of each name, the last stated before a training's last point, or else the first after."""
    facts = [fact for fact in facts if (fact.line or 0) < end_line]
    before = {fact.name: fact for fact in facts if (fact.line or 0) <= last_line}
    return list(({fact.name: fact for fact in reversed(facts)} | before).values())
