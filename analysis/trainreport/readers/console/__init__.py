"""Puts together what the dialects and the general reader found in a console log: one `Log` for each training."""

from dataclasses import fields

import numpy as np

from trainreport.discovery.files import File
from trainreport.parsing.curve import Curve
from trainreport.readers.console import sniff
from trainreport.readers.console.dumps import read_dumps
from trainreport.readers.console.general import Reading, labels, read_shapes
from trainreport.readers.console.general.shapes import MAX_FORMS
from trainreport.readers.console.naming import told_apart
from trainreport.readers.console.scan import Scan
from trainreport.readers.console.trainings import logs_of
from trainreport.tables.findings import Problem
from trainreport.tables.names import is_split_word
from trainreport.tables.run import Fact, Log, Rows

_LONG_TEXT_ROWS = 200
_NOTHING_FOUND = (
    "looks like a log, but no curves were found in it. If it has some, describe their lines with `patterns` in the "
    "config: a regular expression such as 'it (?P<step>\\d+) J=(?P<loss>\\S+)'"
)


def read_console(file: File, patterns: list[str]) -> list[Log]:
    scan = Scan.of(file, patterns)
    first_epoch = next((dialect.first_epoch for dialect in scan.dialects if dialect.first_epoch is not None), None)
    with np.errstate(all="ignore"):  # Logs hold NaN and Inf, and numbers of any size.
        reading = read_shapes(scan.patterns.shapes() + scan.general.shapes(), file.path, first_epoch)
    curves = _curves(scan, reading)
    whole = _whole_log(scan)
    if not curves:
        return _without_curves(scan, whole)
    if set(curves) & set(reading.curves):
        whole.notes += reading.notes
        whole.decisions += reading.decisions
        whole.facts += [Fact(name, value, file.path, scan.line_of(row)) for name, value, row in reading.facts]
    hparams, facts = read_dumps(scan.first_block, min(int(curve.rows[0]) for curve in curves), file.path)
    whole.hparams = whole.hparams or hparams
    whole.facts += [fact for fact in facts if fact.name not in {known.name for known in whole.facts}]
    return logs_of(scan, whole, curves, reading)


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
    return labels.role_of(tag) == "loss" and not is_split_word(tag)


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
