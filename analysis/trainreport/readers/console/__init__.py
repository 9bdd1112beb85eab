"""Puts together what the dialects and the general reader found in a console log: one `Log` for each training."""

from dataclasses import fields

import numpy as np

from trainreport.discovery.files import File
from trainreport.parsing.curve import Curve
from trainreport.readers.console.dumps import read_dumps
from trainreport.readers.console.general import Reading, read_shapes
from trainreport.readers.console.general.shapes import MAX_FORMS
from trainreport.readers.console.naming import by_training, told_apart
from trainreport.readers.console.saves import output_folders
from trainreport.readers.console.scan import Scan
from trainreport.readers.console.trainings import logs_of
from trainreport.readers.console.verdict import is_training, without_curves
from trainreport.tables.decisions import Decision
from trainreport.tables.findings import Problem
from trainreport.tables.media import Hparam
from trainreport.tables.run import Fact, Log, Rows


def read_console(file: File, patterns: list[str], *, named: bool, to_the_end: bool) -> list[Log]:
    """`named` is for a file that the user asked for."""
    scan = Scan.of(file, patterns, to_the_end)
    first_epoch = next((dialect.first_epoch for dialect in scan.dialects if dialect.first_epoch is not None), None)
    with np.errstate(all="ignore"):  # Logs hold NaN and Inf, and numbers of any size.
        reading = read_shapes(scan.patterns.shapes() + scan.general.shapes(), file.path, first_epoch)
    curves = _curves(scan, reading, named)
    whole = _whole_log(scan)
    if not curves:
        return [without_curves(scan, whole, reading, named)]
    if set(curves) & set(reading.curves):
        whole.notes += reading.notes
        whole.decisions += reading.decisions
        whole.facts += [Fact(name, value, file.path, scan.line_of(row)) for name, value, row in reading.facts]
    hparams, facts = read_dumps(scan.first_block, curves, file.path)
    whole.hparams = whole.hparams or hparams
    whole.facts += [fact for fact in facts if fact.name not in {known.name for known in whole.facts}]
    logs = []
    for name, own in by_training(curves).items():
        for log in logs_of(scan, whole, told_apart(own), reading):
            if name:
                log.hparams.append(Hparam("training", name, file.path))
                log.decisions.append(Decision("restart", "named on each line", f"its lines say '{name}'", file.path))
            logs.append(log)
    for number, log in enumerate(logs if len(logs) > 1 else [], 1):
        log.part = number
    return logs


def _curves(scan: Scan, reading: Reading, named: bool) -> list[Curve]:
    productive = [dialect for dialect in scan.dialects if dialect.has_points() or dialect.log.series]
    general = reading.curves if productive or is_training(scan, reading, named).value else []
    if any(dialect.exclusive for dialect in productive) and not scan.patterns.has_matched():
        general = []
    for dialect in scan.dialects:
        general = dialect.revise(general)
    return [curve for dialect in scan.dialects for curve in dialect.curves()] + general


def _whole_log(scan: Scan) -> Log:
    """Everything but the curves, named after the first dialect that knows its framework."""
    path, logs = scan.file.path, [dialect.log for dialect in scan.dialects]
    named = [log for log in logs if log.framework] or [one.log for one in scan.dialects if one.has_points()]
    whole = Log(reader="console log", medium="console", problems=list(scan.problems), notes=list(scan.notes))
    whole.output_folders = output_folders(scan.first_block)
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
