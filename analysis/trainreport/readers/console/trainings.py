"""One log for each training in a console log."""

from itertools import pairwise
from math import inf, isfinite

from trainreport.parsing.curve import Curve
from trainreport.readers.console import completion, parts
from trainreport.readers.console.general import Reading
from trainreport.readers.console.roles import settle_roles
from trainreport.readers.console.scan import Scan
from trainreport.tables.findings import Ending
from trainreport.tables.run import Fact, Log


def logs_of(scan: Scan, whole: Log, curves: list[Curve], reading: Reading) -> list[Log]:
    starts = parts.part_starts(curves, reading.fold_starts)
    spans = pairwise([0, *starts, inf])
    logs = [_part(scan, whole, part, *span) for part, span in zip(parts.cut(curves, starts), spans, strict=True)]
    for number, log in enumerate(logs if starts else [], 1):
        log.part = number
    return logs


def _part(scan: Scan, whole: Log, curves: list[Curve], start: float, end: float) -> Log:
    main = parts.main_curve(curves)
    last_line = scan.line_of(int(main.rows[-1]))
    lines = (scan.line_of(int(start)) if start else 0), (scan.line_of(int(end)) if isfinite(end) else inf)
    log = Log(reader=whole.reader, medium="console", framework=whole.framework)
    for rows in ("hparams", "notes", "graphs", *(() if start else ("series", "texts", "norms", "problems"))):
        setattr(log, rows, list(getattr(whole, rows)))
    if not any(dialect.exclusive and dialect.has_points() for dialect in scan.dialects):
        log.notes += settle_roles(curves)
    log.series += [curve.series for curve in curves]
    log.facts = _in_force(whole.facts, last_line, lines[1])
    log.saves = [save for save in whole.saves if lines[0] <= (save.line or 0) < lines[1]]
    log.saves = log.saves or scan.saves.saves(curves, start, end)
    log.endings = [ending for ending in whole.endings if lines[0] <= (ending.line or 0) < lines[1]]
    early = completion.has_just_begun(curves, main, log.facts)
    if not isfinite(end):
        # A log whose only points are held out did its training before them.
        first_line = 0 if main.series.split in ("val", "test") and not start else scan.line_of(int(main.rows[0]))
        log.endings = scan.endings.endings(last_line, None if early else first_line) or log.endings
    if not log.endings and (row := completion.closing_row(curves, main, log.facts, early)) is not None:
        text = "" if isfinite(end) else scan.row_text(row).strip()[:1000]
        log.endings.append(Ending("finished", scan.file.path, scan.line_of(row), text))
    return log


def _in_force(facts: list[Fact], last_line: int, end_line: float) -> list[Fact]:
    """Of each name, the last stated before a training's last point, or else the first after."""
    facts = [fact for fact in facts if (fact.line or 0) < end_line]
    before = {fact.name: fact for fact in facts if (fact.line or 0) <= last_line}
    return list(({fact.name: fact for fact in reversed(facts)} | before).values())
