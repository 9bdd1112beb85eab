"""Trainings that went on in a new folder or file."""

import posixpath
import re
from collections import defaultdict

from trainreport.derive.assembly.digests import Digest
from trainreport.derive.assembly.naming import STORAGE_FOLDER
from trainreport.derive.assembly.plans import Folders, Item, because, has_curves, has_events
from trainreport.tables.names import LAUNCH_MARK, natural_key

# A folder for each launch. PyTorch and Hugging Face add the host's name to the time; Hydra nests the time in the date.
_LAUNCH = re.compile(rf"(?:^|/)(?:{LAUNCH_MARK.pattern})(?:(?<=_\d\d-\d\d-\d\d)_[^/]*)?$")
RESUMES = "resumed launch", "it starts in mid-training, where an earlier launch stopped"
_MOST_RIVALS = 50  # A launch may continue one of this many trainings before it.


def chains(logs: list[Digest]) -> list[list[int]]:
    """The logs' indexes, grouped into trainings in the order in which they ran."""
    timed = all(log.span and log.span.started for log in logs)
    order = sorted(range(len(logs)), key=lambda at: (timed and _started(logs[at]), natural_key(logs[at].path)))
    found: list[list[int]] = []
    for at in order:
        span = logs[at].span
        # A fresh training logs its first point within a stride or two of zero.
        midway = span and span.stride and span.step_unit != "line" and span.first > 2 * span.stride
        rivals = found[-_MOST_RIVALS:] if midway else []
        gaps = [(gap, chain) for chain in rivals if (gap := _gap(logs, chain, logs[at])) is not None]
        if gaps:
            min(gaps)[1].append(at)
        else:
            found.append([at])
    return found


def _started(log: Digest) -> float:
    return (log.span and log.span.started) or 0.0


def _gap(logs: list[Digest], chain: list[int], later: Digest) -> int | None:
    """How many steps from the chain's end `later` begins; None if it does not continue the chain."""
    earlier = logs[chain[-1]]
    first, before, after = logs[chain[0]].span, earlier.span, later.span
    if not (first and before and after) or (earlier.medium, before.step_unit) != (later.medium, after.step_unit):
        return None
    shared = {sample.metric for sample in earlier.samples} & {sample.metric for sample in later.samples}
    same_settings = earlier.settings == later.settings or not (earlier.settings and later.settings)
    in_turn = not (before.ended and after.started) or after.started >= before.ended
    # A killed job loses the points that it had not flushed, so a small hole is no sign of another training.
    if earlier.ending == "finished" and after.first < before.last - 2 * after.stride and earlier.folder == later.folder:
        return None  # In a folder of many jobs, one that ran to its end is not the one that was requeued.
    reach = before.last + max(2 * after.stride, before.last / 20)
    return (
        abs(after.first - before.last)
        if shared and same_settings and in_turn and first.first < after.first <= reach
        else None
    )


def join_launches(logs_in: Folders) -> dict[str, list[str]]:
    """Join launch folders that continue one another. Returns the folders of each owner's trainings, the latest last."""
    owners = {}
    # Twice, since launches nest: Lightning's version_0 lies in Hydra's date and time.
    for _ in range(2):
        launches: dict[str, list[str]] = defaultdict(list)
        for folder, items in logs_in.items():
            if has_curves(items) and (launch := _LAUNCH.search(folder)):
                launches[_owner(folder[: launch.start()])].append(folder)
        for owner, folders in launches.items():
            # Hydra's date folder may have held only Lightning's version_N folders, which were joined just above.
            if left := [folder for folder in folders if has_curves(logs_in.get(folder, []))]:
                owners[owner] = _join_under(owner, left, logs_in)
    return {owner: found for owner, found in owners.items() if logs_in.keys() >= set(found)}


def _join_under(owner: str, folders: list[str], logs_in: Folders) -> list[str]:
    trainings = chains([_leader(logs_in[folder]) for folder in folders])
    own = logs_in.get(owner, [])
    has_more = has_curves(own) or any(item.digest.kind == "weights" for item in own)
    found = []
    for chain in trainings:
        items = _in_sequence([logs_in.pop(folders[at]) for at in chain])
        only = len(trainings) == 1 and not has_events(own) and (has_more or len(chain) > 1)
        found.append(owner if only else folders[chain[0]])
        logs_in.setdefault(found[-1], []).extend(items)
    # A launch that only evaluated saved nothing.
    return sorted(found, key=lambda folder: any(log.span and log.span.stride for log, _ in logs_in[folder]))


def _owner(folder: str) -> str:
    while STORAGE_FOLDER.fullmatch(posixpath.basename(folder)):
        folder = posixpath.dirname(folder)
    return folder


def _leader(items: list[Item]) -> Digest:
    with_curves = [item for item in items if item.digest.span]
    return min(
        with_curves, key=lambda item: (item.digest.kind != "events", item.member.split not in (None, "train"))
    ).digest


def _in_sequence(launches: list[list[Item]]) -> list[Item]:
    """The launches' logs, with each put straight after the like log of the launch before."""
    streams: dict[tuple, list[Item]] = defaultdict(list)
    for items in launches:
        seen: dict[tuple, int] = defaultdict(int)
        for item in items:
            likeness = item.digest.reader, item.member.split, item.member.variant
            seen[likeness] += 1
            stream = streams[*likeness, seen[likeness]]
            item.member.resumes = bool(stream and item.digest.span and stream[-1].digest.span)
            stream += because([item], *RESUMES) if item.member.resumes else [item]
    return [item for stream in streams.values() for item in stream]
