"""Lists every folder under a logdir, local or remote, and notes in the ledger whatever it leaves out."""

import os
import posixpath
import re
import stat
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence

from trainreport.discovery.candidates import BULK_ENDINGS, NEVER_A_LOG, PICTURE_ENDINGS, may_matter, why_skipped
from trainreport.discovery.files import File, Listing, Logdir
from trainreport.discovery.remote import is_remote, list_remote
from trainreport.errors import InputError
from trainreport.limits import MAX_FOLDER_DEPTH
from trainreport.tables.findings import Problem
from trainreport.tables.ledger import FAILED, MOST_ALIKE, PASSED_OVER, FileRow, Ledger, crowd_name

# From an outdir. It may also hold a run, or a folder of runs that is called "runs".
_OUTPUT = re.compile(
    r"(?:\.trainreport|tables|nightly|assets|figures)(?:/.*)?|(?:index|review|runs/[^/]+)\.html"
    r"|(?:summary|review)\.(?:json|md)|live-stamp\.js"
)
_OWN_OUTPUT = "trainreport's cache, and the reports beside it"
_TOO_DEEP = f"not read: it lies over the limit of {MAX_FOLDER_DEPTH} folders deep"
# Copying a folder leaves these dangling, and they never held anything of their own.
_POINTER_LINK = re.compile(r"(?:^|/)(?:wandb/.*|(?:latest|last|best)[^/]*|debug[^/]*\.log)$")


def list_folders(logdir: Logdir, outdir: str, ledger: Ledger) -> dict[str, Listing]:
    """The listings by path from the logdir, each parent before its children."""
    if is_remote(logdir.location):
        return _listings_of([File(*found) for found in list_remote(logdir.location)], ledger)
    if os.path.isdir(logdir.location):
        return _Walk(logdir, os.path.realpath(os.path.expanduser(outdir)), ledger).listings()
    file = _file(printable(os.path.basename(logdir.location)), logdir.location, os.stat(logdir.location))
    return {"": Listing("", [file], [])}


def printable(name: str) -> str:
    """A file name whose bytes are not UTF-8, with those bytes written as escapes."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def bulk_rows(folder: str, entries: Sequence[File | os.DirEntry[str]], reason: str) -> Iterator[FileRow]:
    """A dataset's files are counted, but not asked for their size."""
    crowds = defaultdict(list)
    for entry in entries:
        crowds[entry.name.rpartition(".")[2]].append(entry)
    for _, crowd in sorted(crowds.items()):
        if len(crowd) > MOST_ALIKE:
            yield FileRow(crowd_name(posixpath.join(folder, crowd[0].name)), len(crowd), None, PASSED_OVER, reason)
            continue
        for entry in sorted(crowd, key=lambda entry: entry.name):
            file = file_of(folder, entry)
            yield FileRow(
                posixpath.join(folder, printable(entry.name)), 1, file.size if file else None, PASSED_OVER, reason
            )


def file_of(folder: str, entry: File | os.DirEntry[str]) -> File | None:
    """None for one that has gone, or is no plain file. A link may lead to any picture on the machine."""
    if isinstance(entry, File):
        return entry
    try:
        status = entry.stat(follow_symlinks=False)
    except OSError:
        return None
    path = posixpath.join(folder, printable(entry.name))
    return _file(path, entry.path, status) if stat.S_ISREG(status.st_mode) else None


class _Walk:
    """Real folders first and links last, each folder once: a loop ends, and `latest -> run7` is not a second run."""

    def __init__(self, logdir: Logdir, outdir: str, ledger: Ledger) -> None:
        self._logdir, self._outdir, self._ledger = logdir, outdir, ledger
        self._real, self._links = deque([("", logdir.location)]), deque[tuple[str, str]]()
        self._outdirs: set[str] = set()

    def listings(self) -> dict[str, Listing]:
        listings: dict[str, Listing] = {}
        seen: set[str] = set()
        while self._real or self._links:
            path, location = (self._real or self._links).popleft()
            if location in seen:
                _skip(self._ledger, path, "a link to a folder that is read under its own name")
            elif path.count("/") >= MAX_FOLDER_DEPTH:
                _fail(self._ledger, path, _TOO_DEEP, is_folder=True)
            elif listing := self._listing(path, location):
                listings[path] = listing
            seen.add(location)
        self._drop_linked_events(listings)
        return listings

    def _listing(self, path: str, location: str) -> Listing | None:
        try:
            with os.scandir(location) as found:
                entries = list(found)
        except OSError as error:
            if not path:
                raise InputError(f"logdir '{self._logdir.given}' cannot be listed: {error.strerror}") from None
            if not isinstance(error, FileNotFoundError):
                _fail(self._ledger, path, f"cannot be listed: {error.strerror}", is_folder=True)
            return None
        if entries and not os.access(location, os.X_OK):
            _fail(self._ledger, path, "cannot be searched: Permission denied", is_folder=True)
            return None
        bulk, named = [], {}
        for entry in entries:
            if entry.name.endswith(BULK_ENDINGS) and not entry.is_dir():
                bulk.append(entry)
            else:
                named[printable(entry.name)] = entry
        if path and named.keys() & {"pyvenv.cfg", "conda-meta"}:
            _skip(self._ledger, path, "a Python environment")
            return None
        if location == self._outdir or _is_outdir(named):
            self._outdirs.add(path)
            _skip(self._ledger, posixpath.join(path, ".trainreport"), _OWN_OUTPUT)
        listing = Listing(path, [], [], [entry for entry in bulk if entry.name.endswith(PICTURE_ENDINGS)])
        others = [entry for entry in bulk if not entry.name.endswith(PICTURE_ENDINGS)]
        self._ledger.files += bulk_rows(path, others, NEVER_A_LOG)
        for name in sorted(named):
            child = f"{path}/{name}" if path else name
            if not (self._outdirs and _is_output(child, self._outdirs)):
                self._add(listing, name, child, named[name])
        return listing

    def _add(self, listing: Listing, name: str, child: str, entry: os.DirEntry[str]) -> None:
        try:
            if not entry.is_dir():
                if stat.S_ISREG((status := entry.stat()).st_mode):
                    listing.files.append(_file(child, entry.path, status))
                else:
                    self._ledger.files.append(FileRow(child, 1, 0, PASSED_OVER, "a pipe, socket or device"))
            elif reason := why_skipped(name):
                _skip(self._ledger, child, reason)
            elif not entry.is_symlink():
                listing.folders.append(name)
                self._real.append((child, entry.path))
            elif (self._logdir.location + "/").startswith((target := os.path.realpath(entry.path)).rstrip("/") + "/"):
                _skip(self._ledger, child, "a link to the logdir, or to a folder above it")
            else:
                listing.folders.append(name)
                self._links.append((child, target))
        except OSError as error:
            if entry.is_symlink():
                self._note_dangling(child, error)
            elif not isinstance(error, FileNotFoundError):  # Else it has just gone.
                _fail(self._ledger, child, f"cannot be read: {error.strerror}")

    def _note_dangling(self, path: str, error: OSError) -> None:
        reason = f"a link that cannot be followed: {error.strerror}"
        if may_matter(posixpath.basename(path)) and not _POINTER_LINK.search(path):
            _fail(self._ledger, path, reason)
        else:
            self._ledger.files.append(FileRow(path, 1, 0, PASSED_OVER, reason))

    def _drop_linked_events(self, listings: dict[str, Listing]) -> None:
        """W&B links to a run's event files from a folder of its own, which is no second run."""
        events = {file.location: file for one in listings.values() for file in one.files if "tfevents" in file.path}
        for location, file in events.items():
            if os.path.islink(location) and (target := events.get(os.path.realpath(location))):
                listings[posixpath.dirname(file.path)].files.remove(file)
                self._ledger.files.append(FileRow(file.path, 1, file.size, PASSED_OVER, f"a link to {target.path}"))


def _is_outdir(names: Collection[str]) -> bool:
    """Its cache may have been deleted."""
    return ".trainreport" in names or all(name in names for name in ("index.html", "summary.json", "tables"))


def _is_output(path: str, outdirs: Collection[str]) -> bool:
    return any(
        _OUTPUT.fullmatch(path, len(top) + bool(top)) for top in outdirs if not top or path.startswith(top + "/")
    )


def _skip(ledger: Ledger, folder: str, reason: str) -> None:
    ledger.files.append(FileRow(f"{folder}/", 0, None, PASSED_OVER, reason))


def _fail(ledger: Ledger, path: str, message: str, *, is_folder: bool = False) -> None:
    ledger.files.append(FileRow(path + "/" * is_folder, int(not is_folder), None, FAILED, message))
    ledger.problems.append(Problem(path, message))


def _file(path: str, location: str, status: os.stat_result) -> File:
    # The change time notices a file that was replaced, or made readable, with its size and date kept.
    return File(path, location, status.st_size, status.st_mtime, str(status.st_ctime_ns))


def _listings_of(files: list[File], ledger: Ledger) -> dict[str, Listing]:
    listings = {"": Listing("", [], [])}
    outdirs = {f"/{file.path}".partition("/.trainreport/")[0][1:] for file in files if ".trainreport/" in file.path}
    left_out = {posixpath.join(outdir, ".trainreport"): _OWN_OUTPUT for outdir in sorted(outdirs)}
    for file in sorted(files, key=lambda file: file.path):
        listing = listings[""]
        if _is_output(file.path, outdirs):
            continue
        for name in file.path.split("/")[:-1]:
            path = posixpath.join(listing.path, name)
            if reason := why_skipped(name) or _TOO_DEEP * (path.count("/") >= MAX_FOLDER_DEPTH):
                left_out[path] = reason
                break
            if path not in listings:
                listing.folders.append(name)
                listings[path] = Listing(path, [], [])
            listing = listings[path]
        else:
            (listing.pictures if file.path.endswith(PICTURE_ENDINGS) else listing.files).append(file)
    for path, reason in left_out.items():
        _fail(ledger, path, reason, is_folder=True) if reason == _TOO_DEEP else _skip(ledger, path, reason)
    return listings
