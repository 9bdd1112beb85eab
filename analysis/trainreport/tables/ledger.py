"""The account of every file under the logdirs: read, passed over or failed."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from trainreport.tables.findings import Problem
from trainreport.tables.numbers import plural
from trainreport.tables.record import INTERNAL, Record

READ, PASSED_OVER, FAILED = "read", "passed_over", "failed"
MOST_ALIKE = 10  # More like files than this in one folder share a row.


@dataclass
class FileRow(Record):
    """A file, a crowd of like files ("labels/*.txt"), or a folder that was not entered (".git/")."""

    source: str  # From the logdir.
    count: int  # Of files; 0 for a folder.
    size: int | None  # Bytes. None where the files were not asked for it.
    outcome: str
    reason: str
    run: str | None = field(default=None, metadata=INTERNAL)
    logdir: str = field(default="", metadata=INTERNAL)  # As the user gave it.
    looks_like_log: bool = field(default=False, metadata=INTERNAL)

    @property
    def may_hold_training(self) -> bool:
        return self.looks_like_log or self.outcome == FAILED

    def covers(self, path: str) -> bool:
        if self.source.endswith("/"):
            return path.startswith(self.source) or path == self.source[:-1]
        return self.source in (path, crowd_name(path))


@dataclass
class Ledger(Record):
    files: list[FileRow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # Those of no run.
    unchosen: list[str] = field(default_factory=list)  # The runs that the settings leave out.
    cautions: list[str] = field(default_factory=list)  # About settings that fit none of the runs.

    @classmethod
    def from_json(cls, stored: dict[str, list]) -> "Ledger":
        files, problems = [FileRow(**row) for row in stored["files"]], [Problem(**row) for row in stored["problems"]]
        return cls(files, problems, stored["unchosen"], stored["cautions"])

    @property
    def unread_logs(self) -> list[FileRow]:
        """Files that may well hold a training, and gave nothing. With any, no verdict says that all is well."""
        return [row for row in self.files if row.may_hold_training]

    def counts(self) -> Counter[str]:
        """The files of each outcome, and the "folders" that were not entered."""
        counts = Counter({READ: 0, PASSED_OVER: 0, FAILED: 0, "folders": 0})
        for row in self.files:
            counts[row.outcome if row.count else "folders"] += row.count or 1
        return counts

    def sentence(self) -> str:
        """
        >>> Ledger([FileRow("a.log", 1, 9, READ, ""), FileRow(".git/", 0, None, PASSED_OVER, "")]).sentence()
        '1 file read, 0 passed over, 1 folder not entered'
        """
        counts = self.counts()
        parts = [f"{plural(counts[READ], 'file')} read", f"{counts[PASSED_OVER]:,} passed over"]
        parts += [f"{counts[FAILED]:,} failed"] * bool(counts[FAILED])
        parts += [f"{plural(counts['folders'], 'folder')} not entered"] * bool(counts["folders"])
        return ", ".join(parts + [f"{plural(len(self.unchosen), 'run')} not chosen"] * bool(self.unchosen))


def crowd_name(path: str) -> str:
    """
    >>> crowd_name("labels/001.txt"), crowd_name("LICENSE")
    ('labels/*.txt', '*')
    """
    folder, name = posixpath.split(path)
    return posixpath.join(folder, "*" + posixpath.splitext(name)[1])


def with_crowds(rows: Iterable[FileRow]) -> list[FileRow]:
    """Like files share a row. One that is worth the user's attention never does."""
    alike: dict[tuple, list[FileRow]] = defaultdict(list)
    for row in rows:
        stays_apart = row.may_hold_training or row.count != 1
        alike[row.logdir, row.source if stays_apart else crowd_name(row.source), row.run, row.reason].append(row)
    merged = []
    for (_, name, *_), crowd in alike.items():
        sizes = [row.size for row in crowd if row.size is not None]
        size = sum(sizes) if len(sizes) == len(crowd) else None
        merged += [replace(crowd[0], source=name, count=len(crowd), size=size)] if len(crowd) > MOST_ALIKE else crowd
    return merged
