"""Folders that are only part of a run, folded into the folder that its user would name."""

import posixpath
import re
from collections import defaultdict
from itertools import product

from trainreport.derive.assembly.naming import STORAGE_FOLDER
from trainreport.derive.assembly.plans import Folders, Item, because, has_curves, has_events
from trainreport.derive.assembly.ranks import ranks_among
from trainreport.tables.names import split_and_metric
from trainreport.tables.vocabulary import SPLIT_WORDS

_SPLIT_FOLDER = re.compile(rf"({'|'.join(SPLIT_WORDS)})(?:[_-](.+)|(?<=valid)(\d))?", re.IGNORECASE)  # fairseq: valid1
_SPLIT_IN_PATH = re.compile(rf"(?<![^/_.-])({'|'.join(SPLIT_WORDS)})(?![^/_.-])", re.IGNORECASE)
_TRIAL_FOLDER = re.compile(r"\d{9,}\.\d+")


def depth_of(folder: str) -> int:
    return folder.count("/") + bool(folder)


def fold_folders(logs_in: Folders) -> None:
    """Deepest first, so that `logs/train/` reaches its run in two moves."""
    _fold_scalar_groups(logs_in)
    with_runs: set[str] = set()  # Folders with a run of its own somewhere beneath them.
    for depth in range(max(map(depth_of, logs_in), default=0), 0, -1):
        families: dict[str, list[str]] = defaultdict(list)
        for folder in sorted({*logs_in, *with_runs}):
            if depth_of(folder) == depth:
                families[posixpath.dirname(folder)].append(folder)
        for parent, folders in families.items():
            children = {posixpath.basename(folder): logs_in[folder] for folder in folders if folder in logs_in}
            nested = {posixpath.basename(folder) for folder in folders if folder in with_runs}
            for name in _parts(logs_in.get(parent, []), children, nested):
                logs_in.setdefault(parent, []).extend(logs_in.pop(posixpath.join(parent, name)))
            if nested or any(has_curves(logs_in.get(folder, [])) for folder in folders):
                with_runs.add(parent)
    _join_split_siblings(logs_in)


def _parts(own: list[Item], children: dict[str, list[Item]], nested: set[str]) -> list[str]:
    """The names of the child folders that belong to their parent, with their splits and variants set."""
    trials = [name for name, items in children.items() if _is_trial(name, items, own)]
    if len(trials) > 1 and not has_curves(own):
        trials = []  # One `add_hparams` call for each training of a sweep.
    splits = _split_folders(own, children)
    storage = [name for name in children if STORAGE_FOLDER.fullmatch(name) and name not in trials]
    ranks = {name: rank for name, (shared, rank) in ranks_among(children).items() if not shared}
    parts = {*trials, *splits, *storage, *ranks}
    experiments = {name for name, items in children.items() if has_curves(items)} - parts | nested - set(storage)
    roles = {split for split, _ in splits.values()}
    if experiments and not has_events(own) and not roles > {"train"}:
        # Among other experiments, "train" or "logs" is just one more.
        rivals = splits if has_curves(own) else parts - set(trials)
        parts -= {name for name in rivals if has_curves(children[name])}
    for name in parts:
        split, variant = splits.get(name, (None, name if len(trials) > 1 and name in trials else ""))
        what = (
            "a split" if split else "a process" if name in ranks else "a trial" if name in trials else "a kind of file"
        )
        for item in because(children[name], "part of its parent folder", f"the folder {name} stands for {what}"):
            item.member.split = item.member.split or split
            item.member.variant = item.member.variant or variant
            item.member.rank = ranks.get(name, item.member.rank)
    return sorted(parts)


def _is_trial(name: str, items: list[Item], own: list[Item]) -> bool:
    only_trials = all(item.digest.is_trial for item in items)
    return only_trials and (bool(_TRIAL_FOLDER.fullmatch(name)) or has_events(own))


def _split_folders(own: list[Item], children: dict[str, list[Item]]) -> dict[str, tuple[str | None, str]]:
    named = {name: match for name in children if (match := _SPLIT_FOLDER.fullmatch(name))}
    renumbered = {match[1] for name in children if (match := re.fullmatch(r"(\D+?)[_-]?\d+", name))}
    if (renumbered & named.keys()) - {"valid"}:
        return {}  # "train", "train2", ...: the default experiment names of Ultralytics.
    found: dict[str, tuple[str | None, str]] = {}
    for name, match in named.items():
        split, suffix = SPLIT_WORDS[match[1].lower()], match[2] or match[3] or ""
        stated = {word for item in children[name] for word in item.digest.splits}
        whole_run = "train" in stated if split != "train" else bool(stated - {"train"})
        if not whole_run and (split != "train" or suffix in ("", "inner", "eval")):
            found[name] = split, suffix
    has_training = has_curves(own) or has_events(own) or any(split == "train" for split, _ in found.values())
    return {name: role for name, role in found.items() if has_training or role == ("val", "")}


def _join_split_siblings(logs_in: Folders) -> None:
    """A writer for each split, in "exp_train" and "exp_val" or "train/exp" and "val/exp", running at the same time."""
    families: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for folder, items in logs_in.items():
        if has_events(items) and not any(item.digest.splits or item.member.split for item in items):
            for word in _SPLIT_IN_PATH.finditer(folder):
                before, after = folder[: word.start()], folder[word.end() :]
                if after or posixpath.basename(before):  # A plain "train" has been judged already.
                    families[before, after][SPLIT_WORDS[word[1].lower()]] = folder
    for (before, after), folders in families.items():
        home = before.rstrip("/_.-") + after if after.startswith("/") or not after else before + after[1:]
        home, trained = home.strip("/"), logs_in.get(folders.get("train", "/"), [])
        together = {split: one for split, one in folders.items() if _overlap(logs_in.get(one, []), trained)}
        if len(together) > 1 and home and not has_events(logs_in.get(home, [])):
            for split, folder in together.items():
                for item in because(
                    logs_in.pop(folder),
                    "a writer for each split",
                    "the folders differ by a split, and were written together",
                ):
                    item.member.split = split if item.digest.kind == "events" else None
                    logs_in.setdefault(home, []).append(item)


def _overlap(ones: list[Item], others: list[Item]) -> bool:
    times = [
        [(span.started, span.ended) for log, _ in items if (span := log.span) and span.started and span.ended]
        for items in (ones, others)
    ]
    return any(max(one[0], other[0]) <= min(one[1], other[1]) for one, other in product(*times))


def _fold_scalar_groups(logs_in: Folders) -> None:
    """`add_scalars(tag, {key: ...})` writes each key to a folder of its own, named after the tag and the key."""
    groups: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for folder, items in logs_in.items():
        if len(items) == 1 and (tag := items[0].digest.only_tag) and has_events(items):
            pieces = r"[\W_]+".join(map(re.escape, re.findall(r"[^\W_]+", tag)))
            if pieces and (match := re.fullmatch(rf"(?:(.*)/)?[^\w/]*{pieces}[^\w/]*[_/](.+)", folder)):
                groups[match[1] or "", tag][folder] = match[2]
    for (parent, tag), keys in groups.items():
        # Experiments that log one tag could be named the same way by chance: "loss/run1", "loss/run2".
        if has_events(logs_in.get(parent, [])) or "/" in tag or all(split_and_metric(key)[0] for key in keys.values()):
            for folder, key in keys.items():
                (item,) = because(logs_in.pop(folder), "key of add_scalars", "its folder is named after its only tag")
                item.member.is_key = True
                item.member.split, rest = split_and_metric(key)
                item.member.variant = "" if key.lower() in SPLIT_WORDS else rest
                logs_in.setdefault(parent, []).append(item)
