"""Puts together what the dialects and the general reader found in a console log: one `Log` for each training."""

from dataclasses import fields
from itertools import pairwise
from math import inf, isfinite

import numpy as np

from trainreport.discovery.files import File
from trainreport.readers.text import completion, parts, sniff
from trainreport.readers.text.curve import Curve
from trainreport.readers.text.dumps import read_dumps
from trainreport.readers.text.general import Reading, labels, read_shapes
from trainreport.readers.text.general.shapes import MAX_FORMS
from trainreport.readers.text.naming import told_apart
from trainreport.readers.text.roles import settle_roles
from trainreport.readers.text.scan import Scan
from trainreport.tables.findings import Ending, Problem
from trainreport.tables.run import Fact, Log, Rows

_LONG_TEXT_ROWS = 200
_NOTHING_FOUND = (
    "looks like a log, but no curves were found in it. If it has some, describe their lines with `patterns` in the "
    "config: a regular expression such as 'it (?P<step>\\d+) J=(?P<loss>\\S+)'"
)


def read_console(file: File, patterns: list[str]) -> list[Log]:
    scan = Scan.of(file, patterns)
    from_zero = any(dialect.epochs_from_zero for dialect in scan.dialects)
    with np.errstate(all="ignore"):  # Logs hold NaN and Inf, and numbers of any size.
        reading = read_shapes(scan.patterns.shapes() + scan.general.shapes(), file.path, from_zero)
    curves = _curves(scan, reading)
    whole = _whole_log(scan)
    if not curves:
        return _without_curves(scan, whole)
    if set(curves) & set(reading.curves):
        whole.notes += reading.notes
        whole.facts += [Fact(name, value, file.path, scan.line_of(row)) for name, value, row in reading.facts]
    hparams, facts = read_dumps(scan.first_block, min(int(curve.rows[0]) for curve in curves), file.path)
    whole.hparams = whole.hparams or hparams
    whole.facts += [fact for fact in facts if fact.name not in {known.name for known in whole.facts}]
    starts = parts.part_starts(curves, reading.fold_starts)
    spans = pairwise([0, *starts, inf])
    logs = [_part(scan, whole, part, *span) for part, span in zip(parts.cut(curves, starts), spans, strict=True)]
    for number, log in enumerate(logs if starts else [], 1):
        log.part = number
    return logs


def _curves(scan: Scan, reading: Reading) -> list[Curve]:
    productive = [dialect for dialect in scan.dialects if dialect.has_points() or dialect.log.series]
    believed = reading.shows_training and not _is_chance(scan, reading.curves)
    general = reading.curves if believed or productive else []
    if any(dialect.exclusive for dialect in productive) and not scan.patterns.has_matched():
        general = []
    for dialect in scan.dialects:
        general = dialect.revise(general)
    return told_apart([curve for dialect in scan.dialects for curve in dialect.curves()] + general)


def _is_chance(scan: Scan, curves: list[Curve]) -> bool:
    """In a long text that is not named like a log, a few words will happen to stand before numbers."""
    if sniff.has_log_name(scan.file.name) or scan.patterns.has_matched() or scan.first_block.rows < _LONG_TEXT_ROWS:
        return False
    return not any(map(_is_telling, curves))


def _is_telling(curve: Curve) -> bool:
    tag = curve.series.tag
    if len(curve.rows) > 2:
        return curve.series.step_unit != "line" or labels.is_quality(tag)
    return labels.role_of(tag) == "loss" and not labels.is_split_word(tag)


def _whole_log(scan: Scan) -> Log:
    """Everything but the curves, named after the first dialect that knows its framework."""
    path, logs = scan.file.path, [dialect.log for dialect in scan.dialects]
    named = [log for log in logs if log.framework] or [one.log for one in scan.dialects if one.has_points()]
    whole = Log(reader="console log", medium="console", problems=list(scan.problems))
    if named:
        whole.reader, whole.framework = named[0].reader, named[0].framework
    if scan.patterns.has_matched():
        whole.reader += " with your patterns"
    for log in logs:
        for rows in fields(Rows):
            getattr(whole, rows.name).extend(getattr(log, rows.name))
    for group, (line, text) in scan.patterns.unreadable.items():
        whole.problems.append(Problem(path, f"line {line}: the pattern's group '{group}' took '{text}', not a number"))
    if scan.general.overflowed:
        whole.problems.append(Problem(path, f"has over {MAX_FORMS:,} kinds of line; the later kinds were not read"))
    return whole


def _without_curves(scan: Scan, log: Log) -> list[Log]:
    named = sniff.has_log_name(scan.file.name)
    log.endings = log.endings or scan.endings.endings(0)
    failed = any(ending.cause != "finished" for ending in log.endings)
    if log.series or log.graphs or log.texts or log.facts or failed or (named and (log.endings or log.problems)):
        return [log]
    if not named or scan.first_block.rows < 3:
        return []
    return [Log(reader="none", medium="other", problems=[Problem(scan.file.path, _NOTHING_FOUND)])]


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
