"""A tracker's run is one run, with all that lies in its folders and with the other logs of the same training.

Those other logs keep their place, so that a run is called the same with and without a tracker.
"""

import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

from trainreport.derive.assembly.copies import Hosts, exactness, may_be_rerun
from trainreport.derive.assembly.digests import Digest, Saved
from trainreport.derive.assembly.naming import STORAGE_FOLDER, folders_above
from trainreport.derive.assembly.owners import candidates_of, comparable, owner_of_checkpoint
from trainreport.derive.assembly.plans import Folders, Item, Training, because
from trainreport.derive.assembly.values import Overlap, contradict, overlap
from trainreport.tables.decisions import Answer
from trainreport.tables.run import Tracked

DELETED = "its run was deleted in the tracker"
ANNOUNCES = "it prints the folder of the tracker's run"
_STORE = re.compile(r"(?:^|/)(?:wandb|mlruns)/.*", re.DOTALL)
_MLFLOW_ID_LENGTH = 32
_SLACK = 120  # Seconds that events may be logged before or after a tracker's run.


class Homes:
    """The folders of trackers' runs. MLflow may keep a run's artifacts anywhere, in a folder named after its id."""

    def __init__(self, trainings: Iterable[Training]) -> None:
        runs = [(log.tracked, training) for training in trainings for log in training.logs if log.tracked]
        self._by_path = {home: training for tracked, training in runs for home in tracked.homes}
        self._by_id = {tracked.id: training for tracked, training in runs if len(tracked.id) == _MLFLOW_ID_LENGTH}
        self._by_name = {
            posixpath.basename(home): training
            for tracked, training in runs
            for home in tracked.homes
            if home.endswith(f"-{tracked.id}")
        }

    def announced_by(self, log: Digest) -> Training | None:
        """W&B prints its run's folder as it starts. The output of a job with several trainings is no one run's."""
        names = map(posixpath.basename, log.paths) if log.medium == "console" and not log.part else ()
        found = {self._by_name[name] for name in names if name in self._by_name}
        return found.pop() if len(found) == 1 else None

    def owner_of(self, folder: str) -> Training | None:
        places = (folder, *folders_above(folder)) if self._by_path else ()
        return next(
            filter(None, (self._by_path.get(one) or self._by_id.get(posixpath.basename(one)) for one in places)), None
        )


def project_of(tracked: Tracked) -> str:
    """The folder that holds its store, or the one above if that is only called "logs"."""
    above, name = posixpath.split(folder := _STORE.sub("", tracked.folder))
    return above if STORAGE_FOLDER.fullmatch(name) else folder


def take_trackers(logs_in: Folders, reasons: dict[int, str]) -> list[Training]:
    """Takes their logs out of the folders, and all that lies in the folder of a deleted run."""
    runs: dict[str, Training] = {}
    for folder, items in logs_in.items():
        for item in items:
            if tracked := item.digest.tracked:
                runs.setdefault(tracked.id, Training(folder, [], list(tracked.homes))).items.append(item)
        items[:] = [item for item in items if not item.digest.tracked]
    deleted = {id: run for id, run in runs.items() if _tracked(run).is_deleted}
    homes = Homes(deleted.values())
    reasons |= {member.index: DELETED for run in deleted.values() for _, member in run.items}
    for folder in list(logs_in):
        if not logs_in[folder] or homes.owner_of(folder):
            reasons |= {member.index: DELETED for _, member in logs_in.pop(folder)}
    if any(run.curves for run in deleted.values()):
        _take_checkpoints(logs_in, [run for run in runs.values() if run.curves], reasons)
    return [run for id, run in runs.items() if id not in deleted]


def _take_checkpoints(logs_in: Folders, runs: list[Training], reasons: dict[int, str]) -> None:
    """Those that a deleted run saved elsewhere would else go to a run beside it, and get that one's scores."""
    candidates = candidates_of(runs)

    def is_of_deleted(saved: Saved) -> bool:
        owner = owner_of_checkpoint(saved, candidates, is_far=True).value
        return bool(owner and _tracked(owner).is_deleted)

    for folder, items in list(logs_in.items()):
        for item in [item for item in items if item.digest.kind == "weights"]:
            if taken := {one.path for one in comparable(item.digest.saved, candidates) if is_of_deleted(one)}:
                kept = [one for one in item.digest.saved if one.path not in taken]
                reasons[item.member.index] = DELETED
                rest = replace(item.digest, saved=kept), replace(item.member, checkpoints=[one.path for one in kept])
                items[:] = [one for one in items if one is not item] + [Item(*rest)] * bool(kept)
        if not items:
            del logs_in[folder]


def join_trackers(trackers: list[Training], trainings: list[Training], hosts: Hosts) -> list[Training]:
    homes = Homes(trackers)
    found: dict[Training, list[Training]] = defaultdict(list)
    owned = set()
    for training in trainings:
        if run := next(filter(None, (homes.owner_of(log.folder) for log in training.curves)), None):
            found[run].append(training)
            owned.add(training)
    for run, inside in found.items():
        if not run.logs[0].samples:  # It may have watched a script that ran several trainings, one after another.
            owned -= set(inside[:-1])
            del inside[:-1]
        for training in inside:
            because(training.items[:1], "the tracker's folder", "it lies in the folder of the tracker's run")
    for run, answer in _matches(trackers, hosts, owned):
        found[run].append(answer.value)
        because(run.items, answer.rule, answer.reason)
    for training in (one for one in trainings if one not in owned):
        if run := next(filter(None, map(homes.announced_by, training.curves)), None):
            found[run].append(training)
            because(training.items[:1], "announces the run", ANNOUNCES)
    joined = {training for own in found.values() for training in own}
    tracked = [_joined(run, found[run]) for run in trackers]
    return [one for one in trainings if one not in joined] + _without_twins(tracked)


def _without_twins(trainings: list[Training]) -> list[Training]:
    """A trainer may report to several trackers at once."""
    if len({log.reader for one in trainings for log in one.logs if log.tracked}) < 2:
        return trainings
    hosts = Hosts(trainings)
    for guest in sorted(trainings, key=lambda one: (bool(one.logs[0].tracked), not one.logs[0].display_name)):
        own = [log for log in guest.logs if log.tracked]
        twins = [
            host
            for strength, host in _same_values(own[0], hosts)
            if strength == Overlap.WHOLE and own[0].reader not in (log.reader for log in host.logs)
        ]
        if twins:
            host = max(twins, key=lambda one: max(log.times[0] or 0 for log in one.logs))
            host.add(guest.items, Answer(host, "it holds the same values as another tracker", "same values"))
            host.other_folders += [guest.folder, *guest.other_folders]
        else:
            hosts.add(guest)
    return [one for one in trainings if one in hosts.kept]


def mark_earlier_launches(trainings: Iterable[Training]) -> None:
    for training in trainings:
        earlier = {home for log in training.logs if log.tracked for home in log.tracked.homes[:-1]}
        for log, member in training.items if earlier else ():
            member.is_relaunched = log.kind == "text" and not earlier.isdisjoint(folders_above(log.path))


def _tracked(run: Training) -> Tracked:
    assert run.logs[0].tracked
    return run.logs[0].tracked


def _joined(run: Training, others: list[Training]) -> Training:
    if not others:
        return run
    host, *rest = sorted(others, key=exactness)
    for training in rest:
        (log, member), before = training.items[0], host.logs[-1]
        if log.medium == "console" and log.path == before.path:
            member.variant = f"#{log.part}"
        elif log.medium == before.medium == "console" and posixpath.basename(log.path) == "output.log":
            member.resumes = True
        host.items += training.items
        host.other_folders += [training.folder, *training.other_folders]
    host.items += run.items
    host.other_folders += [run.folder, *run.other_folders]
    return host


def _matches(trackers: list[Training], hosts: Hosts, taken: set[Training]) -> Iterator[tuple[Training, Answer]]:
    """Whole copies first: a launch that died early begins like every rerun with its seed. Of equals, the latest."""
    latest_first = sorted(trackers, key=lambda run: -(_tracked(run).started or 0))
    found = [(strength, run, host) for run in latest_first for strength, host in _same_values(run.logs[0], hosts)]
    copies: dict[Training, list[Digest]] = defaultdict(list)
    found.sort(key=lambda match: (-match[0], not _is_namesake(*match[1:])))
    for is_first_round, (strength, run, host) in product((True, False), found):
        log = host.curves[0]
        alike = [other for other in copies[run] if other.reader == log.reader]
        may_add = not is_first_round and strength == Overlap.WHOLE
        if host not in taken and (not alike or (may_add and not any(may_be_rerun(log, other) for other in alike))):
            taken.add(host)
            copies[run].append(log)
            yield run, Answer(host, f"it holds the same values as {log.path or 'the events'}", "same values")
    during = {
        run: _events_during(run, hosts) for run in trackers if all(log.reader != "event files" for log in copies[run])
    }
    rivals = Counter(host for own in during.values() for host in own)
    for run, own in during.items():
        if len(own) == 1 and rivals[own[0]] == 1 and own[0] not in taken:
            taken.add(own[0])
            yield run, Answer(own[0], "the events were written while it ran, and no others were", "same times")


def _is_namesake(run: Training, host: Training) -> bool:
    return posixpath.basename(host.folder) == run.logs[0].display_name


def _same_values(log: Digest, hosts: Hosts) -> Iterator[tuple[int, Training]]:
    for host in hosts.near_in_value(log):
        strength = max(overlap(log, other) for other in host.curves)
        if strength and not any(
            _apart_in_time(log, other) for other in host.curves if other.kind == "events" or other.tracked
        ):
            # Where reruns wrote over one another in a folder of events, the last of them is what stands.
            ends = [other.times[1] or 0 for other in host.curves if other.kind == "events"]
            yield strength - len(Overlap) * (max(ends, default=0) > (log.times[1] or math.inf) + _SLACK), host


def _events_during(run: Training, hosts: Hosts) -> list[Training]:
    """Where the script sends some things to the tracker and others to TensorBoard."""
    log, (start, end) = run.logs[0], run.logs[0].times
    found = []
    for host in hosts.with_events:
        began, ended = host.curves[0].times
        if start and end and began and ended and start - 1 <= began <= ended <= end + _SLACK:
            is_as_long = ended - began >= (end - start) / 2  # Else it may be another job, which has no tracker.
            found += [host] * (not log.samples or (is_as_long and not contradict(log, host.curves[0])))
    return found


def _apart_in_time(log: Digest, other: Digest) -> bool:
    (start, end), (began, ended) = log.times, other.times
    return bool(start and end and began and ended and (ended < start - _SLACK or began > end + _SLACK))
