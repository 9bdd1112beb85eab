"""Locations to sources: the files worth reading. The only layer that knows local from remote."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from trainreport.config import Config
from trainreport.discovery import weights
from trainreport.discovery.candidates import crowds_in, is_event_file, is_graph_dump, sample_of, why_unopened
from trainreport.discovery.files import File, Listing, Logdir, Source
from trainreport.discovery.logdirs import logdirs_of
from trainreport.discovery.pictures import picture_sources
from trainreport.discovery.remote import is_remote
from trainreport.discovery.stores import Stores
from trainreport.discovery.walk import bulk_rows, list_folders
from trainreport.errors import InputError
from trainreport.tables.ledger import PASSED_OVER, FileRow, Ledger, crowd_name, with_crowds
from trainreport.tables.names import natural_key

Trial = Callable[[Source], str | None]
"""Has the readers try a source. Returns why they pass it over, or None if it may hold a training."""

_MOST_EXPLAINED = 10
_NEARLY_WHOLE = 0.9  # Of the largest state's size. The last may be a little smaller than the one before it.


@dataclass(frozen=True)
class Found:
    logdirs: list[Logdir]
    sources: list[Source]
    ledger: Ledger  # Of all that is in no source.


def find_sources(config: Config, trial: Trial) -> Found:
    """Raises InputError if a logdir is missing or cannot be reached."""
    found = Found(logdirs_of(config), [], Ledger())
    for logdir in found.logdirs:
        own = Ledger(problems=found.ledger.problems)
        found.sources.extend(_sources(logdir, list_folders(logdir, config.outdir, own), config, trial, own.files))
        found.sources.extend(weights.configured_sources(logdir, config))
        for row in own.files:
            row.logdir = logdir.given
        found.ledger.files += with_crowds(own.files)
    return found


def nothing_to_read(logdirs: list[Logdir], ledger: Ledger) -> InputError:
    places = ", ".join(logdir.given if is_remote(logdir.location) else logdir.location for logdir in logdirs)
    causes = [f"{problem.source}: {problem.message}" for problem in ledger.problems]
    causes += [f"{row.source}: {row.reason}" for row in (*ledger.unread_logs, *ledger.files) if row.count]
    causes = list(dict.fromkeys(causes))
    lines = [
        f"no training logs in {places}.",
        "Looked, at any depth, for TensorBoard event files (*tfevents*), text, CSV and JSON logs with recurring "
        "metrics, trackers' stores, graph dumps and numbered checkpoints.",
        *causes[:_MOST_EXPLAINED],
        *["`trainreport explain` lists the other files."] * (len(causes) > _MOST_EXPLAINED),
    ]
    return InputError("\n".join(lines))


def _sources(
    logdir: Logdir, listings: dict[str, Listing], config: Config, trial: Trial, passed: list[FileRow]
) -> Iterator[Source]:
    """Every file that is in none of them is added to `passed`."""
    yield from Stores(logdir, listings, passed).sources()
    saved: dict[str, list[File]] = defaultdict(list)  # Folder -> the files of the checkpoints in it.
    owners: dict[str, str] = {}  # A checkpoint folder, or one inside it -> the folder that holds that checkpoint.
    for path, listing in listings.items():
        parent = posixpath.dirname(path)
        if events := tuple(file for file in listing.files if "tfevents" in file.path and is_event_file(file.name)):
            yield Source("events", logdir, path, events)
        elif path and (parent in owners or weights.is_checkpoint_folder(listing, config)):
            owners[path] = owners.get(parent, parent)
            saved[owners[path]] += listing.files
            passed += bulk_rows(path, listing.pictures, "a picture inside a checkpoint")
            continue
        yield from picture_sources(logdir, listing, passed)
        if dumps := tuple(file for file in listing.files if file.path.endswith(".json") and is_graph_dump(file.name)):
            yield Source("dumps", logdir, path, dumps)
        saved[path] += weights.checkpoint_files(listing, config)
        taken = {file.path for file in (*events, *dumps, *saved[path])}
        yield from _text_sources(logdir, path, [one for one in listing.files if one.path not in taken], trial, passed)

    for folder, files in saved.items():
        if files:
            yield Source("weights", logdir, folder, tuple(files))
        # Each Hugging Face checkpoint repeats the whole history so far. A full disk leaves the latest cut short.
        states = [
            file for file in files if file.name == "trainer_state.json" and posixpath.dirname(file.path) != folder
        ]
        if states:
            least = _NEARLY_WHOLE * max(file.size for file in states)
            latest = max((file for file in states if file.size >= least), key=lambda file: natural_key(file.path))
            yield Source("text", logdir, folder, (latest,))


def _text_sources(logdir: Logdir, folder: str, files: list[File], trial: Trial, passed: list[FileRow]) -> list[Source]:
    """One for each file that may be a log, a table or settings. A crowd of label files is passed over whole."""
    candidates, sources = [], []
    for file in files:
        if file.location != logdir.location and (reason := why_unopened(file)):
            passed.append(FileRow(file.path, 1, file.size, PASSED_OVER, reason))
        else:
            candidates.append(file)
    for crowd in crowds_in(candidates):
        if reason := _why_passed_over([Source("text", logdir, folder, (file,)) for file in sample_of(crowd)], trial):
            size = sum(file.size for file in crowd)
            passed.append(FileRow(crowd_name(crowd[0].path), len(crowd), size, PASSED_OVER, reason))
        else:
            sources += [Source("text", logdir, folder, (file,)) for file in crowd]
    return sources


def _why_passed_over(sample: list[Source], trial: Trial) -> str | None:
    reasons: Counter[str] = Counter()
    for source in sample:
        if (reason := trial(source)) is None:
            return None
        reasons[reason] += 1
    return f"judged by {len(sample)} of them: {reasons.most_common(1)[0][0]}" if sample else None
