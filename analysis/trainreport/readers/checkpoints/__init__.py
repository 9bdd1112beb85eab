"""A folder's checkpoint files as one row for each checkpoint, with what its name and metadata say."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

from trainreport.config import Config
from trainreport.discovery.files import File, Source
from trainreport.discovery.weights import (
    POINTERS,
    WEIGHT_EXTENSIONS,
    checkpoint_name,
    loading_name,
    own_files,
    stem_of,
)
from trainreport.frameworks import frameworks
from trainreport.frameworks.base.naming import read_name
from trainreport.readers.checkpoints import metadata
from trainreport.readers.checkpoints.completeness import half_written
from trainreport.readers.documents import Unreadable
from trainreport.tables.checkpoints import Checkpoint, Clues
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log, SourceFile

READER = "checkpoint names"
_T = TypeVar("_T")
_SHARD = re.compile(r"_\d{5}\.weights\.h5$")  # Keras loads these by the name of their index.


def read(source: Source, config: Config) -> list[Log]:
    folder, listed = own_files(source, config)
    files = {file.path.removeprefix(folder + "/" if folder else ""): file for file in listed}
    writer = _writer_of(files)
    log = Log(reader=READER, medium="other", framework=writer)
    times = _tried(metadata.save_times, files["checkpoint"], log) if "checkpoint" in files else None
    lone_files = {}
    groups = _grouped(files)
    unfinished = half_written({name: [part.path for part in parts] for name, parts in groups.items()})
    for name, parts in groups.items():
        path = posixpath.join(folder, name)
        if ".orbax-checkpoint-tmp" in name:
            log.notes.append(f"{path} is not listed as a checkpoint: its writing has not finished.")
            continue
        clues = _clues(path, parts, log)
        clues.writer, clues.saved_at = writer, (times or {}).get(name)
        naming = read_name(checkpoint_name(name), writer, config.checkpoint_pattern)
        size = sum(part.size for part in parts)
        log.checkpoints.append(
            Checkpoint(
                path,
                step=naming.step if clues.step is None else clues.step,
                epoch=naming.epoch if clues.epoch is None else clues.epoch,
                size=size,
                numbered=naming.number is not None,
                files=len(parts),
                unusable=unfinished.get(name, ""),
                clues=clues,
            )
        )
        log.files.append(SourceFile(path, READER, size, max(part.modified for part in parts)))
        if name in files:
            lone_files[path] = files[name]
    _follow_links(log.checkpoints, lone_files)
    return [log] if log.checkpoints or log.notes else []


def _writer_of(files: dict[str, File]) -> str | None:
    """The framework, by the company that a folder's checkpoint files keep."""
    listing = "\n".join(files)

    def shows(pattern: str) -> bool:
        within_a_line = pattern.replace("[^", r"[^\n")
        return bool(re.search(f"^(?:{within_a_line})$", listing, re.MULTILINE))

    return next((one.name for one in frameworks() for signs in one.checkpoint_signs if all(map(shows, signs))), None)


def _grouped(files: dict[str, File]) -> dict[str, list[File]]:
    """The files of each checkpoint, under the name by which one would load it."""
    groups: dict[str, list[str]] = defaultdict(list)
    for path in files:
        top, beneath, _ = path.partition("/")
        if beneath and checkpoint_name(path) == path:
            groups[path].append(path)
        elif beneath:
            groups[top + "/"].append(path)
        elif (index := _SHARD.sub(".weights.json", path)) in files and index.endswith(".weights.json"):
            groups[index + "/"].append(path)
        elif path not in POINTERS:
            groups[stem_of(path)].append(path)
    return {
        key.removesuffix("/") if "/" in key else _leading_name(paths): [files[path] for path in paths]
        for key, paths in groups.items()
    }


def _leading_name(names: list[str]) -> str:
    def rank(name: str) -> tuple[int, bool, str]:
        known = (at for at, extension in enumerate(WEIGHT_EXTENSIONS) if name.endswith(extension))
        is_state = name.startswith(("state_", "DONE_")) or name.endswith((".ckp", ".pkl"))
        return next(known, len(WEIGHT_EXTENSIONS)), is_state, name

    return loading_name(min(names, key=rank))


def _clues(path: str, parts: list[File], log: Log) -> Clues:
    for part in parts:
        if part.path == f"{path}/trainer_state.json":
            return _tried(metadata.trainer_state, part, log) or Clues()
        if part.path == f"{path}.ckp":
            return _tried(metadata.cntk_state, part, log) or Clues()
        if part.path == path and path.endswith(".weights"):
            return _tried(metadata.darknet_header, part, log) or Clues()
    return Clues()


def _tried(reader: Callable[[File], _T], file: File, log: Log) -> _T | None:
    """A damaged metadata file costs only its own evidence. An empty one is still being written."""
    try:
        return reader(file) if file.size else None
    except (Unreadable, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        log.problems.append(Problem(file.path, f"not used to place checkpoints: {cause}"))
        return None


def _follow_links(checkpoints: list[Checkpoint], files: dict[str, File]) -> None:
    """MMCV's latest.pth and timm's last.pth.tar are links to numbered checkpoints."""
    plain = [one for one in checkpoints if not one.numbered and one.path in files]
    sizes = {files[one.path].size for one in plain}
    numbered = {
        metadata.identity(files[one.path]): one.path
        for one in checkpoints
        if one.numbered and one.path in files and files[one.path].size in sizes
    }
    for checkpoint in plain:
        if numbered and (identity := metadata.identity(files[checkpoint.path])):
            checkpoint.clues.same_as = numbered.get(identity)
