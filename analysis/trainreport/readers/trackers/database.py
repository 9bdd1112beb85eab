"""A SQLite file that may be a tracker's. Nothing is written beside it, and no row of its write-ahead log is missed."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from trainreport.config import Config
from trainreport.discovery.files import File, Source
from trainreport.discovery.remote import is_remote
from trainreport.readers.trackers import mlflow, trackio
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log, SourceFile

_MAGIC = b"SQLite format 3\0"
_OTHER = "a database, but not MLflow's or Trackio's"


def read(source: Source, config: Config) -> list[Log]:
    file, *others = source.files
    with file.open() as stream:
        if (head := stream.read(32)) and not head.startswith(_MAGIC):
            return [Log.given_up("not a SQLite database", looks_like_log="mlflow" in file.name)]
    journal = [one for one in others if one.path == f"{file.path}-wal" and one.size]
    try:
        if journal and not is_remote(file.location):  # A dataset may be far too large to copy.
            with _opened(file, []) as database:
                if (tables := _tables(database)) and "metrics" not in tables:
                    return [Log.given_up(_OTHER)]
        with _opened(file, journal) as database:
            tracker = next((one for one in (mlflow, trackio) if _tables(database) >= one.TABLES), None)
            logs: list[Log] = list(tracker.read_database(database, source)) if tracker else []
    except (sqlite3.Error, TypeError, ValueError) as error:
        return [Log(reader="SQLite", medium="other", problems=[Problem(file.path, f"cannot be read: {error}")])]
    for log in logs:  # Its size, time and journal change with every other run, and this one's page must not.
        log.files = [SourceFile(file.path, log.reader, None, 0), *log.files]
    return logs or [Log.given_up("a tracker's database with no run in it" if tracker else _OTHER)]


def _tables(database: sqlite3.Connection) -> set[str]:
    """Not views: a made-up one could compute for ever."""
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


@contextmanager
def _opened(file: File, journal: list[File]) -> Iterator[sqlite3.Connection]:
    """`immutable` touches nothing but ignores the journal, and any other mode writes. So a journal needs a copy."""
    with tempfile.TemporaryDirectory() as scratch:
        address = f"{Path(file.location).absolute().as_uri()}?immutable=1"
        if journal or is_remote(file.location):
            address = Path(scratch, "copy").as_uri()
            # The journal first: if it is folded in meanwhile, its rows are then in the database.
            for one, name in (*((one, "copy-wal") for one in journal), (file, "copy")):
                with one.open() as original, Path(scratch, name).open("wb") as copy:
                    shutil.copyfileobj(original, copy)
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database
