"""Which files are the store of a tracker or of TensorBoard's projector, judged by their names and places."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from trainreport.discovery.files import File, Listing, Logdir, Source
from trainreport.discovery.remote import is_remote
from trainreport.discovery.walk import bulk_rows, file_of
from trainreport.tables.ledger import PASSED_OVER, FileRow

_WANDB_LEAST_BYTES = 200  # A file that is shorter is a bare header or a Git LFS pointer.
_WANDB_LAUNCH = re.compile(r"(?:offline-)?run-\d{8}_\d{6}-(.+)")
_WANDB_STAND_INS = re.compile(r"files/(?:config\.yaml|wandb-(?:summary|metadata)\.json)")
_WANDB_COPIES = re.compile(
    r"files/(?:config\.yaml|wandb-(?:summary|metadata|job)\.json|requirements\.txt|conda-environment\.yaml"
    r"|diff\w*\.patch|upstream_diff\w*\.patch|code/.*)|(?:logs|tmp)/.*|.*\.wandb\.synced"
)
_WANDB_OWN = re.compile(
    r"(?:^|/)wandb/(?:debug[\w.-]*\.log|settings|wandb-resume\.json|latest-run|sweep-\w+/.*)$"
    r"|run-\d{8}_\d{6}-[^/]+/logs/debug[\w.-]*\.log$"
)
_MLFLOW_ID = re.compile(r"[0-9a-f]{32}")
_MLFLOW_PARTS = ("metrics", "params", "tags")
_TSV = re.compile(r".*\.tsv")
_DATABASE_ENDINGS = (".db", ".sqlite", ".sqlite3")
_TRACKER_NAME = re.compile(r"(?i)mlflow|mlruns|trackio")


class _Launch(NamedTuple):
    """Of a W&B run."""

    home: str
    files: list[File]  # Its .wandb file, and any that stand in for it.


class Stores:
    """Takes the files of each store out of the listings. Those that only repeat a store are added to `passed`."""

    def __init__(self, logdir: Logdir, listings: dict[str, Listing], passed: list[FileRow]) -> None:
        self._logdir, self._listings, self._passed = logdir, listings, passed

    def sources(self) -> list[Source]:
        found = list(self._wandb())
        for listing in self._listings.values():
            names = {file.name for file in listing.files} if len(listing.files) < 10_000 else set()
            for claim in (self._mlflow, self._databases, self._inbox, self._dvclive, self._sacred, self._projector):
                found += claim(listing, names)
        return found

    def _wandb(self) -> Iterator[Source]:
        """One for each run: the launches of a resumed one have its id in common."""
        runs: dict[tuple[str, str], list[_Launch]] = defaultdict(list)
        for listing in self._listings.values():
            for id, launch in self._wandb_launches(listing):
                runs[posixpath.dirname(listing.path), id].append(launch)
            if "wandb" in listing.path or "run-" in listing.path:
                self._pass_over(self._take(listing, lambda file: _WANDB_OWN.search(file.path)), "W&B's own record")
        for (_, id), launches in runs.items():
            launches.sort(key=lambda one: (_is_latest_run(one.home), one.home.replace("offline-run-", "run-")))
            if len(launches) > 1 and _is_latest_run(launches[-1].home):
                home, own = launches.pop()
                self._pass_over([*own, *self._take_beneath(home, pictures=True)], "a copy of W&B's latest run")
            files, media = [file for launch in launches for file in launch.files], []
            for home, own in launches:
                store = own[0].location.rsplit("/", own[0].path[len(home) + bool(home) :].count("/") + 1)[0]
                media += self._media(posixpath.join(home, "files/media"), store)
                copies = self._take_beneath(home, _WANDB_COPIES)
                self._pass_over(copies, "W&B's own record, or a copy of what its .wandb file holds")
            consoles = [file for launch in launches for one in self._beneath(launch.home) for file in one.files]
            has_console = any(file.name == "output.log" and file.size for file in consoles)
            yield Source("wandb", self._logdir, launches[0].home, (*files, *media), has_console, id)

    def _wandb_launches(self, listing: Listing) -> Iterator[tuple[str, _Launch]]:
        """With the id of each. People leave out the .wandb file, which is large, and keep the plain files."""
        records = self._take(listing, lambda file: file.path.endswith(".wandb") and file.name[:2] != "._")
        id = self._wandb_id(listing) if "files" in listing.folders and not records else ""
        stand_ins = []
        if id or (records and records[0].size < _WANDB_LEAST_BYTES):
            stand_ins = self._take_beneath(listing.path, _WANDB_STAND_INS)
            stand_ins += self._take_beneath(listing.path, re.compile(r"logs/debug\.log")) if stand_ins else []
        for file in records:
            own = [file, *stand_ins] if file is records[0] else [file]
            yield file.name.removeprefix("run-").removesuffix(".wandb"), _Launch(listing.path, own)
        if id and stand_ins:
            yield id, _Launch(listing.path, stand_ins)

    def _wandb_id(self, listing: Listing) -> str:
        """By the name of its folder. A copied `latest-run` has that of the latest launch beside it."""
        parent, name = posixpath.split(listing.path)
        names = self._listings[parent].folders if name == "latest-run" else [name or self._logdir.title]
        found = [match for one in names if (match := _WANDB_LAUNCH.fullmatch(one))]
        return max(found, key=lambda match: match[0].removeprefix("offline-"))[1] if found else ""

    def _mlflow(self, listing: Listing, names: set[str]) -> Iterator[Source]:
        """Git keeps no empty folder, so a run may lack any of its parts."""
        parent, name = posixpath.split(listing.path)
        parts = [part for part in _MLFLOW_PARTS if part in listing.folders]
        signs = bool(_MLFLOW_ID.fullmatch(name)) + ("meta.yaml" in names) + min(len(parts), 2)
        is_model = name.startswith("m-") and posixpath.basename(parent) == "models"
        if signs < 3:
            if "meta.yaml" in names and (name.isdecimal() or _MLFLOW_ID.fullmatch(name)):
                self._pass_over(self._take(listing, lambda file: file.name == "meta.yaml"), "MLflow's own record")
            return
        files = self._take_beneath(listing.path, re.compile(r"meta\.yaml|(?:metrics|params|tags|inputs|outputs)/.*"))
        if is_model:
            self._pass_over(files, "the record of a logged model, which repeats its run's")
        elif files:
            yield Source("mlflow", self._logdir, listing.path, tuple(files))

    def _databases(self, listing: Listing, names: set[str]) -> Iterator[Source]:
        """Only its tables show whose a database is. A remote one must be fetched for that, so it needs a hint."""
        for name in sorted(name for name in names if name.endswith(_DATABASE_ENDINGS) and not name.startswith("._")):
            if is_remote(self._logdir.location) and not _TRACKER_NAME.search(
                self._logdir.location + listing.path + name
            ):
                continue
            files = [file for ending in ("", "-wal") for file in self._take_named(listing, name + ending)]
            for ending in ("-shm", "-journal"):
                self._pass_over(self._take_named(listing, name + ending), "SQLite's working file")
            if self._logdir.location == files[0].location:  # Given by itself, so nothing beside it was listed.
                files += _file_beside(files[0], "-wal")
            media = posixpath.join(listing.path, "media", posixpath.splitext(name)[0])
            pictures = self._media(media, posixpath.dirname(files[0].location))
            yield Source("database", self._logdir, listing.path, (*files, *pictures))

    def _inbox(self, listing: Listing, _: set[str]) -> Iterator[Source]:
        if "inbox" in listing.folders:
            inbox = posixpath.join(listing.path, "inbox")
            if files := self._take_beneath(inbox, re.compile(r"[0-9a-f]{8,}/\d+\.jsonl")):
                pictures = self._media(posixpath.join(listing.path, "media"), files[0].location.rsplit("/", 3)[0])
                yield Source("trackio", self._logdir, listing.path, (*files, *pictures))

    def _dvclive(self, listing: Listing, _: set[str]) -> Iterator[Source]:
        """Before version 1.0, the curves were in scalars/."""
        is_named = "dvclive" in (posixpath.basename(listing.path) or self._logdir.title)
        folder = "scalars" if is_named and "scalars" in listing.folders else "plots/metrics"
        if curves := self._take_beneath(posixpath.join(listing.path, folder), _TSV):
            files = self._take(listing, lambda file: file.name in ("metrics.json", "params.yaml"))
            drawn = self._take_beneath(posixpath.join(listing.path, "static"), pictures=True)
            self._pass_over(drawn, "DVCLive's drawing of a curve that is read")
            yield Source("dvclive", self._logdir, listing.path, (*curves, *files))

    def _sacred(self, listing: Listing, names: set[str]) -> Iterator[Source]:
        is_numbered = posixpath.basename(listing.path).isdecimal()
        if {"run.json", "config.json"} <= names and ("cout.txt" in names or (is_numbered and "metrics.json" in names)):
            files = self._take(
                listing, lambda file: file.name in ("run.json", "config.json", "metrics.json", "info.json")
            )
            yield Source("sacred", self._logdir, listing.path, tuple(files))

    def _projector(self, listing: Listing, names: set[str]) -> Iterator[Source]:
        if "projector_config.pbtxt" in names:
            files = self._take_named(listing, "projector_config.pbtxt")
            own = re.compile(
                r"\d{5,}/.*\.(?:tsv|bytes)|[^/]*(?:tensor|meta|label|vec|embed|feature)[^/]*\.(?:tsv|bytes)"
            )
            files += self._take_beneath(listing.path, own)
            sprites = self._take_beneath(listing.path, re.compile(r"(?:\d{5,}/.*)?sprite\.\w+"), pictures=True)
            self._pass_over(sprites, "the thumbnails of an embedding, which are not shown")
            yield Source("projector", self._logdir, listing.path, tuple(files))

    def _media(self, folder: str, store: str) -> list[File]:
        """A reader finds its media only among these, so no logged path or link can lead out of the store."""
        files = self._take_beneath(folder, pictures=True)
        if is_remote(store):
            return files
        inside = os.path.realpath(store) + os.sep
        real = {place: os.path.realpath(place) + os.sep for place in {os.path.dirname(file.location) for file in files}}
        kept, outside = list[File](), list[File]()
        for file in files:
            is_inside = real[os.path.dirname(file.location)].startswith(inside) and not os.path.islink(file.location)
            (kept if is_inside else outside).append(file)
        self._pass_over(outside, "a link that may lead out of the tracker's folder")
        return kept

    def _beneath(self, folder: str) -> Iterator[Listing]:
        if listing := self._listings.get(folder):
            yield listing
            for name in listing.folders:
                yield from self._beneath(posixpath.join(folder, name))

    def _take_beneath(self, folder: str, paths: re.Pattern[str] | None = None, *, pictures: bool = False) -> list[File]:
        """Those whose path from the folder matches."""

        def is_wanted(path: str) -> bool:
            return not paths or bool(paths.fullmatch(path, len(folder) + bool(folder)))

        taken = []
        for listing in self._beneath(folder):
            taken += self._take(listing, lambda file: is_wanted(file.path))
            entries, listing.pictures[:] = list(listing.pictures) * pictures, listing.pictures * (not pictures)
            for entry in sorted(entries, key=lambda entry: entry.name):
                if not is_wanted(posixpath.join(listing.path, entry.name)):
                    listing.pictures.append(entry)
                elif file := file_of(listing.path, entry):
                    taken.append(file)
                else:
                    self._passed += bulk_rows(listing.path, [entry], "a link that may lead out of the tracker's folder")
        return taken

    def _take_named(self, listing: Listing, name: str) -> list[File]:
        return self._take(listing, lambda file: file.name == name)

    def _take(self, listing: Listing, is_wanted: Callable[[File], object]) -> list[File]:
        if taken := list(filter(is_wanted, listing.files)):
            listing.files[:] = [file for file in listing.files if not is_wanted(file)]
        return taken

    def _pass_over(self, files: list[File], reason: str) -> None:
        self._passed += [FileRow(file.path, 1, file.size, PASSED_OVER, reason) for file in files]


def _is_latest_run(folder: str) -> bool:
    return "/latest-run/" in f"/{folder}/"


def _file_beside(file: File, ending: str) -> list[File]:
    if is_remote(file.location) or not os.path.isfile(location := file.location + ending):
        return []
    status = os.stat(location)
    return [File(file.path + ending, location, status.st_size, status.st_mtime)]
