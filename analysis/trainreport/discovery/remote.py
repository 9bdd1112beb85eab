"""Logdirs that are URLs: volumes that are mounted here, and object stores through fsspec."""

import datetime
import io
import logging
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import unquote

from trainreport.config import Config
from trainreport.errors import InputError

_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs"}
_MAX_READ_AHEAD_BYTES = 16 << 20
# Each store has its own words for these.
_TIME_KEYS = ("LastModified", "mtime", "updated", "last_modified", "modification_time")
_VERSION_KEYS = ("ETag", "etag", "generation", "md5Hash")

logging.getLogger("gcsfs").addHandler(logging.NullHandler())  # It logs a traceback for each error that it also raises.


class RemoteObject(NamedTuple):
    path: str
    location: str
    size: int
    modified: float
    version: str


def is_remote(location: str) -> bool:
    return "://" in location and not location.startswith("/")


def resolve(location: str, config: Config) -> str:
    """The local path of a `pvc://` or `file://` URL. Any other location is returned as it is."""
    scheme, _, rest = location.partition("://")
    if not is_remote(location) or scheme not in ("pvc", "file"):
        return location
    if scheme == "file":
        path = rest.removeprefix("localhost") if rest.startswith("localhost/") else rest
        return path if os.path.exists(path) else unquote(path)
    claim, _, inside = rest.partition("/")
    if claim not in config.mounts:
        raise InputError(
            f"{location} names a Kubernetes volume claim, which a program sees only where it is mounted. "
            f"Mount the claim, and say where in the config: mounts: {{{claim}: /mnt/{claim}}}"
        )
    mount = os.path.expanduser(config.mounts[claim])
    if not os.path.isdir(mount):
        raise InputError(f"{location}: `mounts` puts the claim '{claim}' at {mount}, but there is no such folder")
    return os.path.join(mount, inside.lstrip("/"))


def without_credentials(text: str) -> str:
    """
    >>> without_credentials("a:sftp://me:p@ss@host/runs,https://host/x?sig=1")
    'a:sftp://host/runs,https://host/x'
    """
    text = re.sub(r"://[^/\s]{1,2000}@", "://", text)
    return re.sub(r"(https?://[^?\s]{1,2000})\?[^\s,]*", r"\1", text)


def list_remote(location: str) -> list[RemoteObject]:
    """Every object beneath a URL, or the one object that it names. Never empty: an error is raised instead."""
    with _explained(location, "list"):
        system, root = _connect(location)
        try:
            found = _find(system, root)
        except FileNotFoundError:
            found = {}
    base = location.rstrip("/")
    files = []
    for name, info in sorted(found.items()):
        path = name.strip("/").removeprefix(root.strip("/"))
        if info.get("type") == "directory" or name.endswith("/"):
            continue  # The empty object by which a console marks a folder.
        if not path:
            files.append(_file(posixpath.basename(name), base, info))
        else:
            files.append(_file(path.lstrip("/"), f"{base}/{path.removeprefix('/')}", info))
    if not files:
        raise InputError(f"{without_credentials(location)}: no such bucket or folder, or nothing in it")
    return files


def open_remote(location: str) -> BinaryIO:
    with _explained(location, "read"):
        system, path = _connect(location)
        size = system.size(path)
        if size is None:  # A web server that does not say cannot be read in ranges.
            return io.BytesIO(system.cat_file(path))
    return io.BufferedReader(_Ranges(location, size))


class _Ranges(io.RawIOBase):
    """An object, read in ranges. Unlike fsspec's own files, it goes on when a training uploads a longer version."""

    def __init__(self, location: str, size: int) -> None:
        self._location, self._size, self._position = location, size, 0
        self._held, self._held_from = b"", 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if not 0 <= self._position - self._held_from < len(self._held):
            # The read-ahead doubles: a peek at a checkpoint's header stays small, and a long log takes few requests.
            count = max(len(buffer), min(2 * len(self._held), _MAX_READ_AHEAD_BYTES))
            self._held, self._held_from = self._fetch(self._position, count), self._position
        start = self._position - self._held_from
        data = memoryview(self._held)[start : start + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _fetch(self, start: int, count: int) -> bytes:
        end = min(start + count, self._size)
        if start >= end:
            return b""
        with _explained(self._location, "read"):
            system, path = _connect(self._location)
            try:
                data = system.cat_file(path, start=start, end=end)
            except OSError:
                if system.size(path) > start:
                    raise
                return b""  # A shorter object took its place.
        return data[start:end] if len(data) > end - start else data  # A plain web server ignores the range.


def _connect(location: str) -> tuple[Any, str]:
    scheme = location.partition("://")[0]
    try:
        from fsspec.core import url_to_fs

        # With listings cached, `--watch` would never see a change.
        return url_to_fs(location, use_listings_cache=False)
    except ImportError as error:
        extra = _EXTRAS.get(scheme, "remote")
        hint = "" if scheme in _EXTRAS or error.name == "fsspec" else f" ({error})"
        raise InputError(
            f'reading {scheme}:// needs another package: pip install "trainreport[{extra}]"{hint}'
        ) from None


def _find(system: Any, root: str) -> dict[str, dict[str, Any]]:
    from fsspec import AbstractFileSystem
    from fsspec.asyn import AsyncFileSystem

    # fsspec's general walk leaves out any folder that it cannot list, which would read as runs that are gone.
    walks = (
        type(system)._find is AsyncFileSystem._find
        if isinstance(system, AsyncFileSystem)
        else type(system).find is AbstractFileSystem.find
    )
    if walks and not system.isdir(root):
        return {root: system.info(root)}
    found = system.find(root, detail=True, **({"on_error": "raise"} if walks else {}))
    # A web server's listing gives names alone, and without sizes no change would be seen.
    return {name: system.info(name) if info.get("size") is None else info for name, info in found.items()}


def _file(path: str, location: str, info: dict[str, Any]) -> RemoteObject:
    version = next((str(info[key]) for key in _VERSION_KEYS if info.get(key)), "")
    modified = next((info[key] for key in _TIME_KEYS if info.get(key)), 0.0)
    if isinstance(modified, str):
        modified = datetime.datetime.fromisoformat(modified)
    seconds = modified.timestamp() if isinstance(modified, datetime.datetime) else float(modified)
    return RemoteObject(path, location, int(info.get("size") or 0), seconds, version)


@contextmanager
def _explained(location: str, verb: str) -> Iterator[None]:
    """Every client has its own exceptions. Any of them stops the build: an outage must not pass for a damaged log."""
    try:
        yield
    except (InputError, FileNotFoundError):
        raise
    except Exception as error:
        advice = "the credentials and their rights" if _is_refusal(error) else "the URL, the endpoint and the network"
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
        raise InputError(without_credentials(f"cannot {verb} {location}: {cause}. Check {advice}")) from None


def _is_refusal(error: Exception) -> bool:
    """gcsfs words a 403 as OSError("Forbidden: …") and gives a 401 as `code`; aiohttp gives both as `status`."""
    status = getattr(error, "status", None) or getattr(error, "code", None)
    said = f"{type(error).__name__} {error}".lower()
    return isinstance(error, PermissionError) or status in (401, 403) or bool(re.search("credential|forbidden: ", said))
