"""Each checkpoint of a run with the meaning of its name and the log lines that mention it, lost ones included."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass

from trainreport.config import Config
from trainreport.config.checkpoints import matches_pattern
from trainreport.discovery.weights import checkpoint_name, logged_checkpoint, stem_of
from trainreport.frameworks import framework_of
from trainreport.frameworks.base.framework import Framework
from trainreport.frameworks.base.naming import MAX_NAME, read_name, role_of_name
from trainreport.frameworks.base.schemes import Naming
from trainreport.tables.checkpoints import Checkpoint, Save, short_name
from trainreport.tables.run import Run

_PRETRAINED_SETTING = re.compile(r"(?i)pretrain|load_from|^checkpoint$|^MODEL\.WEIGHTS$")


@dataclass
class Entry:
    row: Checkpoint
    framework: Framework
    naming: Naming
    save: Save | None = None  # The last line that names it, since a file may be written over.
    trainers_best: bool = False  # The trainer's own records name it as the best.

    @property
    def name(self) -> str:
        return checkpoint_name(self.row.path)

    @property
    def role(self) -> str | None:
        return role_of_name(self.name)


def entries_of(run: Run, config: Config) -> list[Entry]:
    """The checkpoints on disk, less the weights that the run started from."""
    started_from = {base_name(row.value) for row in run.hparams if _PRETRAINED_SETTING.search(row.name)}
    entries = [_entry(row, run, config) for row in run.checkpoints]
    return [one for one in entries if one.name not in started_from or one.naming.kind not in ("", "number") or one.role]


def _entry(row: Checkpoint, run: Run, config: Config) -> Entry:
    # The files beside a checkpoint say more about its name than the log does, but only a log or spec tells the family.
    knows_better = "/" in (run.framework or "") or row.clues.writer in framework_of(run.framework).saves_with
    framework = run.framework if knows_better else row.clues.writer or run.framework
    name = checkpoint_name(row.path)
    return Entry(row, framework_of(framework), read_name(name, framework, config.checkpoint_pattern))


def base_name(logged_path: str) -> str:
    """Logged paths are those of the training machine, and may mix both kinds of slash."""
    return logged_path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def line_of(save: Save) -> str:
    return short_name(save.source) + (f", line {save.line}" if save.line else "")


def attach_saves(entries: list[Entry], run: Run, config: Config) -> list[Entry]:
    """Gives each entry the lines that name it. Returns entries for the checkpoints that are named but gone."""
    by_stem: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_stem[stem_of(entry.name)].append(entry)
    folder = _usual_folder(entries, run)
    lost = []
    for save in run.saves:
        declared = framework_of(run.framework).saved_name(save, base_name(save.name))
        name = declared or _saved_name(save, run, entries)
        if not name or len(name) > MAX_NAME:
            continue
        stem = stem_of(name)
        if stem not in by_stem:
            if not (declared or logged_checkpoint(name) or matches_pattern(name, config.checkpoint_pattern)):
                continue
            lost.append(_entry(Checkpoint(posixpath.join(folder, name), missing=True, files=0), run, config))
            by_stem[stem].append(lost[-1])
        _likeliest(by_stem[stem], save).save = save
        for entry in (*entries, *lost) if save.best else ():
            entry.trainers_best = entry.save is save
    return lost


def _saved_name(save: Save, run: Run, entries: list[Entry]) -> str:
    name = base_name(save.name)
    if save.stated and re.fullmatch(r"|step-\d+", name) and (alike := _named_like_others(save, run, entries)):
        return alike
    return logged_checkpoint(save.name[-2 * MAX_NAME :]) or name or _only_candidate(save, entries)


def _named_like_others(save: Save, run: Run, entries: list[Entry]) -> str:
    """The name for a line that gives only a position, on the pattern of a checkpoint that exists."""
    epoch = save.epoch
    if epoch is None and save.step is not None and run.steps_per_epoch:
        epoch = save.step / run.steps_per_epoch
    numbers = {"step": save.step, "done": int(epoch) if epoch is not None and epoch.is_integer() else None}
    for entry in entries:
        if (number := numbers.get(entry.naming.kind)) is not None and not entry.role:
            family = entry.naming.family
            rest = entry.name.removeprefix(family)
            tail = rest.lstrip("0123456789")
            return family + str(number).zfill(len(rest) - len(tail) if rest.startswith("0") else 0) + tail
    return ""


def _only_candidate(save: Save, entries: list[Entry]) -> str:
    """A line that names no file, such as "Saving the best model", can still mean only one."""
    if re.search(r"(?i)\b(?:best|improved|decreased)\b", save.text) and (
        best := [one for one in entries if one.role == "best"]
    ):
        entries = best
    elif any(one.role for one in entries):
        return ""
    return entries[0].name if len(entries) == 1 and entries[0].naming.number is None else ""


def _usual_folder(entries: list[Entry], run: Run) -> str:
    folders = [posixpath.dirname(one.row.path) for one in entries if one.row.numbered]
    return max(dict.fromkeys(folders), key=folders.count, default=run.folder)


def _likeliest(namesakes: list[Entry], save: Save) -> Entry:
    """Of checkpoints with one name in different folders, the one whose path ends most like the logged path."""
    logged = save.name.replace("\\", "/")[::-1]
    return max(namesakes, key=lambda one: len(posixpath.commonprefix([one.row.path[::-1], logged])))
