"""What became of each file that was opened."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from trainreport.derive.assembly import Assembly, Digest
from trainreport.discovery.files import Source
from trainreport.discovery.weights import POINTERS, stem_of
from trainreport.tables.ledger import FAILED, PASSED_OVER, READ, FileRow, Ledger, with_crowds
from trainreport.tables.names import natural_key
from trainreport.tables.numbers import plural

_UNFINISHED = "part of a checkpoint whose writing has not finished"


def complete(unopened: Ledger, logs: Sequence[tuple[Source, Digest]], assembly: Assembly) -> Ledger:
    """`logs` are those that were assembled, in the same order."""
    indexes: dict[int, list[int]] = defaultdict(list)
    for index, (source, _) in enumerate(logs):
        indexes[id(source)].append(index)
    runs: dict[int, list[tuple[str, list[str] | None]]] = defaultdict(list)
    for plan in assembly.plans:
        for member in plan.members:
            runs[member.index].append((plan.name, member.checkpoints))
    rows = list(unopened.files)
    for own in indexes.values():
        holders: dict[str, list[str]] = defaultdict(list)  # What a log's `files` names -> the runs that have it.
        for index in own:
            for name, checkpoints in runs[index]:
                for path in logs[index][1].files if checkpoints is None else checkpoints:
                    holders[path].append(name)
        why_not = next((assembly.left_out[index] for index in own if index in assembly.left_out), "")
        rows += _rows(logs[own[0]][0], [logs[index][1] for index in own], holders, why_not)
    return Ledger(_once_each(rows), [*unopened.problems, *assembly.problems])


def _rows(source: Source, logs: list[Digest], holders: dict[str, list[str]], why_not: str) -> Iterator[FileRow]:
    problems = {problem.source: problem.message for log in logs for problem in reversed(log.problems)}
    productive = {path for log in logs for path in log.files}
    paths = _checkpoints_of(source, productive) if source.kind == "weights" else {}
    for file in source.files:
        row = FileRow(file.path, 1, file.size, PASSED_OVER, why_not or _UNFINISHED, logdir=source.logdir.given)
        path, problem = paths.get(file.path, file.path), problems.get(file.path)
        if runs := holders.get(path.removesuffix("-wal") if source.kind == "database" else path):
            row.outcome, row.run = READ, runs[0]
            row.reason = "a checkpoint, by its name" if paths else f"as {logs[0].reader}"
            row.reason += f", for {plural(len(runs), 'run')}" * (len(runs) > 1)
            row.reason += f", with a problem: {problem}" if problem else ""
        elif problem or (source.path in problems and not productive):
            row.outcome, row.reason = FAILED, problem or problems[source.path]
        else:
            row.looks_like_log = logs[0].looks_like_log
        yield row


def _checkpoints_of(source: Source, checkpoints: set[str]) -> dict[str, str]:
    """The checkpoint that each file is part of. A pointer file goes with the last."""
    by_stem = {(posixpath.dirname(path), stem_of(posixpath.basename(path))): path for path in checkpoints}
    last = max(checkpoints, key=natural_key, default="")
    found = {}
    for file in source.files:
        path = file.path
        while path and path not in checkpoints and path != (above := posixpath.dirname(path)):
            path = above
        fellow = by_stem.get((posixpath.dirname(file.path), stem_of(file.name)), last * (file.name in POINTERS))
        found[file.path] = path if path in checkpoints else fellow
    return found


def _once_each(rows: Iterable[FileRow]) -> list[FileRow]:
    """A checkpoint's trainer_state.json is also a log, and `checkpoint_dir` may lie inside the logdir."""
    kept: dict[object, FileRow] = {}
    for row in rows:
        key = (row.logdir, row.source) if row.count == 1 else id(row)
        if key not in kept or row.outcome != PASSED_OVER:
            kept[key] = row
    return sorted(with_crowds(kept.values()), key=lambda row: (row.logdir, natural_key(row.source)))
