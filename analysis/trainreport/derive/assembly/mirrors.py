"""One training that logged to several places: a folder for each logger, or for each kind of file."""

import posixpath
import re
from collections import Counter, defaultdict

from trainreport.derive.assembly.naming import experiment_of
from trainreport.derive.assembly.plans import Folders, Item, because, has_curves, has_events
from trainreport.derive.assembly.values import overlap
from trainreport.discovery.logdirs import file_stem

_VERSION = re.compile(r"(.*)version_(\d{1,9})", re.DOTALL)
_WANDB = re.compile(r"(?:(.*)/)?wandb/(?:offline-)?run-[^/]+", re.DOTALL)


def join_mirrors(logs_in: Folders) -> None:
    """Move text logs and tables to the event folder of their training."""
    events = [folder for folder, items in logs_in.items() if has_events(items) and has_curves(items)]
    namesakes: dict[str, list[str]] = defaultdict(list)
    for folder in events:
        namesakes[experiment_of(folder)].append(folder)
    others = [folder for folder, items in logs_in.items() if has_curves(items) and not has_events(items)]
    launches = Counter(wandb[1] or "" for folder in others if (wandb := _WANDB.fullmatch(folder)))
    for folder in others:
        experiment = experiment_of(folder)
        if version := _VERSION.fullmatch(experiment):
            # Two Lightning loggers in one folder take a version each.
            near = (f"{version[1]}version_{int(version[2]) + shift}" for shift in (0, -1, 1))
            found = _sharing(logs_in[folder], [one for name in near for one in namesakes.get(name, [])], logs_in)[:1]
        elif wandb := _WANDB.fullmatch(folder):
            host = wandb[1] or ""
            found = [host] if launches[host] == 1 and has_events(logs_in.get(host, [])) else []
        else:
            found = namesakes.get(experiment, []) if experiment else []
        if len(found) == 1:
            logs_in[found[0]] += because(
                logs_in.pop(folder), "parallel folder", "its folder mirrors that of the events"
            )
    _move_named_files(logs_in, namesakes)


def _sharing(items: list[Item], folders: list[str], logs_in: Folders) -> list[str]:
    """Those of the folders whose events hold the same values, and that have no such log yet."""
    readers = {log.reader for log, _ in items if log.span}
    return [
        folder
        for folder in folders
        if readers.isdisjoint(log.reader for log, _ in logs_in[folder])
        and any(overlap(ours.digest, theirs.digest) for ours in items for theirs in logs_in[folder])
    ]


def _move_named_files(logs_in: Folders, namesakes: dict[str, list[str]]) -> None:
    """The file "logs/exp1.log" goes to "runs/exp1"."""
    for folder in [folder for folder, items in logs_in.items() if not has_events(items)]:
        for item in logs_in.pop(folder):
            name = posixpath.join(experiment_of(folder), file_stem(item.digest.path))
            found = namesakes.get(name, []) if item.digest.kind == "text" else []
            if len(found) == 1:
                because([item], "named after the run", "it has the name of the events' folder")
            logs_in.setdefault(found[0] if len(found) == 1 else folder, []).append(item)
