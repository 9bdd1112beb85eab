"""The output folder: where things are, how a file is published, and which files are ours to delete."""

import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from trainreport.errors import InputError
from trainreport.pipeline.storage.keys import key_of

Sizes = dict[str, int]
"""Published files, by their paths from the outdir, and their sizes in bytes."""

LIVE_STAMP = "live-stamp.js"  # Under `--watch`, open pages poll this file and reload when it changes.


class Outdir:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().absolute()
        self.state = self.root / ".trainreport"
        self.work = self.state / "work"  # What one build's jobs hand to each other. It starts empty, as `logs` does.
        self.logs = self.state / "log"
        self.starts = self.state / "starts"  # A mark for each build that holds the lock or waits for it.
        self.receipts = self.state / "receipts"

    def note(self, job: str, batch: int | None = None) -> Path:
        """What a job returned."""
        return self.work / (f"{job}.json" if batch is None else f"{job}-{batch}.json")

    @contextmanager
    def replacing(self, path: str | Path) -> Iterator[Path]:
        """A scratch file to fill, which then takes the place of `path` in one step: nobody sees half a file."""
        target, scratch = self.root / path, self.work / f"{uuid.uuid4().hex}.part"
        try:
            yield scratch
            target.parent.mkdir(parents=True, exist_ok=True)
            os.replace(scratch, target)
        except OSError as error:
            raise cannot_write(target, error) from None
        finally:
            scratch.unlink(missing_ok=True)

    def publish(self, path: str | Path, content: str | bytes) -> int:
        """Write a file in one step, and return its size."""
        data = content.encode("utf-8", "replace") if isinstance(content, str) else content
        with self.replacing(path) as scratch:
            return scratch.write_bytes(data)

    def holds(self, files: Mapping[str, int]) -> bool:
        """Whether none of these files was deleted or cut short."""
        try:
            return all(os.stat(os.path.join(self.root, path)).st_size == size for path, size in files.items())
        except OSError:
            return False

    def claim(self, path: str) -> None:
        """Note that a file is ours, before writing it.

        A claim is one small file, so that jobs on several hosts never write to the same list, and its name is the
        hash of its content, so that a damaged claim can name nothing.
        """
        if not self.is_claimed(path):
            self.publish(self.state / "claims" / key_of(path), path)

    def is_claimed(self, path: str) -> bool:
        return _read(self.state / "claims" / key_of(path)) == path

    def spare(self, path: str) -> None:
        """Keep a file for good, even if it is claimed: a review may share a side file with a run's page."""
        self.publish(self.state / "spared" / key_of(path), "")

    def remove_claimed(self, keep: Iterable[str]) -> None:
        """Delete every file that we claimed, except these."""
        kept = {*map(key_of, keep), *(file.name for file in (self.state / "spared").glob("*"))}
        stale = {claim: _read(claim) for claim in (self.state / "claims").glob("*") if claim.name not in kept}
        for claim in sorted(
            stale, key=lambda claim: not stale[claim].endswith(".html")
        ):  # A page before its side files.
            if key_of(stale[claim]) == claim.name:
                self._remove(stale[claim])
            claim.unlink()

    def _remove(self, path: str) -> None:
        """Delete a file, and the folders that this leaves empty."""
        if Path(path).is_absolute() or ".." in Path(path).parts:
            return
        with suppress(OSError):
            (self.root / path).unlink()
            for folder in Path(path).parents[:-1]:
                (self.root / folder).rmdir()


def cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot write {path}: {os.strerror(error.errno) if error.errno else error}")


def _read(file: Path) -> str:
    try:
        return file.read_text("utf-8", "replace")
    except OSError:
        return ""
