"""What discovery hands to the readers: files, grouped into sources."""

import io
import os
from dataclasses import dataclass, field
from typing import BinaryIO

from trainreport.discovery.remote import is_remote, open_remote
from trainreport.tables.ledger import FileRow


@dataclass(frozen=True)
class Logdir:
    location: str  # An absolute path or a URL.
    given: str  # As the user typed it, less any credentials; for a single file, its folder.
    name: str = ""  # From `logdir_spec`; it goes before the names of its runs.
    title: str = ""  # The name of a run that is the logdir itself.


@dataclass(unsafe_hash=True)  # Never changed, but a frozen one is slow to make for each file of a dataset.
class File:
    path: str  # From the logdir, with forward slashes; the `source` of its rows.
    location: str
    size: int
    modified: float
    version: str = ""  # Changes with the content where size and time may not: an ETag.

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def open(self) -> BinaryIO:
        return open_location(self.location)


class HeldFile(File):
    """Bytes that lie within another file, to be read as if they were that file."""

    def __init__(self, holder: File, data: bytes) -> None:
        super().__init__(holder.path, holder.location, len(data), holder.modified)
        self._data = data

    def open(self) -> BinaryIO:
        return io.BytesIO(self._data)


@dataclass(frozen=True)
class Source:
    """Files that are read, and cached, together.

    "events" is the event files of a folder; "dumps" its SINGA graph dumps; "weights" its checkpoint files and pointer
    files, with everything inside its checkpoint folders; "text" is one file that may be a log, table or spec;
    "pictures" its samples and figures; "projector" its embeddings. The other kinds are trackers' stores.
    """

    kind: str
    logdir: Logdir
    folder: str  # From the logdir; empty for the logdir itself.
    files: tuple[File, ...]
    has_console: bool = False  # What a tracker's store holds of the console is also in a file beside it.
    run_id: str = ""  # What the launches of one run of W&B have in common.

    @property
    def path(self) -> str:
        return self.files[0].path if self.kind in ("text", "database") else self.folder

    def rows(self, outcome: str, reason: str) -> list[FileRow]:
        """For the ledger, where all its files fared alike."""
        return [FileRow(file.path, 1, file.size, outcome, reason, logdir=self.logdir.given) for file in self.files]

    @property
    def named(self) -> bool:
        """Whether the user gave this very file as a logdir."""
        return self.files[0].location == self.logdir.location


@dataclass(frozen=True)
class Listing:
    """The direct contents of one folder."""

    path: str
    files: list[File]
    folders: list[str]  # Names.
    # Apart from the files. Most are a dataset's, so a local one is asked for its size only once it is wanted.
    pictures: list[File | os.DirEntry[str]] = field(default_factory=list)


def open_location(location: str) -> BinaryIO:
    """A seekable binary stream. Raises OSError if the file cannot be read."""
    return open_remote(location) if is_remote(location) else open(location, "rb")


def read_part(location: str, offset: int, length: int) -> bytes:
    with open_location(location) as stream:
        stream.seek(offset)
        return stream.read(length)
