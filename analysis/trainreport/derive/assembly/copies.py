"""A training that was logged twice, such as to events and to a Slurm output in another folder, is one run."""

import math
import posixpath
import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product

from trainreport.derive.assembly.digests import Digest
from trainreport.derive.assembly.naming import experiment_of, lies_in, telling_words
from trainreport.derive.assembly.plans import Training, has_events
from trainreport.derive.assembly.values import Overlap, contradict, overlap
from trainreport.discovery.logdirs import file_stem
from trainreport.tables.decisions import Answer, first_answer
from trainreport.tables.names import words
from trainreport.tables.run import MEDIA

_MOST_COMPARED = 60  # Trainings whose values begin or end like one log's.
_ZONE_STEP = 900  # Seconds. A text log gives local time, and zones differ by quarters of an hour.
_SAME_TIME = 60


class Hosts:
    """The trainings that others may join, indexed so that a sweep of thousands compares few pairs."""

    def __init__(self, trainings: list[Training]) -> None:
        self.kept: dict[Training, None] = {}
        self.by_path: dict[str, list[Training]] = defaultdict(list)
        self.with_events: list[Training] = []
        self._ends: dict[tuple[str, str], list[tuple[float, int]]] = defaultdict(list)
        self._trainings = trainings
        self.crowds = Counter(training.folder for training in trainings)  # How many lie in each folder.
        for at, training in enumerate(trainings):
            for log in training.curves:
                self._ends[_kind(log)] += [(value, at) for value in _ends(log)]
        for ends in self._ends.values():
            ends.sort()

    def add(self, training: Training) -> None:
        self.kept[training] = None
        self.by_path[experiment_of(training.folder)].append(training)
        self.with_events += [training] * has_events(training.items)

    def keep_only(self, trainings: list[Training]) -> None:
        self.kept, self.with_events = {}, []
        self.by_path.clear()
        for training in trainings:
            self.add(training)

    def near_in_value(self, log: Digest) -> list[Training]:
        """Two logs of one reader under one kind of name are reruns, however alike."""
        close: Counter[int] = Counter()
        margins = {value: abs(value) / 200 + 6e-3 * (round(value, 2) == value) + 1e-4 for value in _ends(log)}
        own_kind = _kind(log)
        for kind, ends in self._ends.items():
            for value, margin in margins.items() if kind != own_kind else ():
                if near := ends[bisect(ends, (value - margin,)) : bisect(ends, (value + margin,))]:
                    close.update({at for _, at in near})
        found = (self._trainings[at] for at, _ in close.most_common())
        return [one for one in found if one in self.kept][:_MOST_COMPARED]

    def printed_by(self, log: Digest) -> list[Training]:
        """Those with the longest path that is part of a path that the log prints."""
        found = {}
        for path in log.paths:
            names = experiment_of(path).split("/")
            for start, end in product(range(len(names)), range(1, len(names) + 1)):
                if (inner := "/".join(names[start:end])) and inner in self.by_path:
                    found[inner] = self.by_path[inner]
        longest = max(map(len, found), default=0)
        return [one for inner, trainings in found.items() if len(inner) == longest for one in trainings]


def _kind(log: Digest) -> tuple[str, str]:
    return log.reader, re.sub(r"[\W\d_]+", "", posixpath.basename(log.path)) if log.kind == "text" else ""


def _ends(log: Digest) -> set[float]:
    """The first and last value of each series, with percentages as fractions too."""
    values = {float(value) for one in log.samples if one.count > 1 for value in (one.head[0], one.tail[-1])}
    return {
        scaled for value in values if math.isfinite(value) for scaled in (value, value / 100)[: 1 + (1 < value <= 100)]
    }


def _same_values(guest: Training, hosts: Hosts) -> Answer[Training | None] | None:
    """Of runs that one seed made alike, the one whose name is most like the log's."""
    matches = []
    for log in guest.curves:
        for host in hosts.near_in_value(log):
            found = max(_overlaps(log, host), default=Overlap.NONE)
            if found and host.may_join(guest):
                alike = [other for other in host.curves if _kind(other) == _kind(log)]
                fits = found != Overlap.WHOLE or not any(may_be_rerun(log, other) for other in alike)
                matches += [((found, not alike, _likeness(log, host)), host)] * fits
    best = max(matches, key=lambda match: match[0], default=None)
    return Answer(best[1], f"it holds the same values as {best[1].curves[0].path or 'the events'}") if best else None


def may_be_rerun(log: Digest, other: Digest) -> bool:
    """Not a table of another metric, as TensorBoard exports them, nor a copy of the table's folder."""
    is_copy = log.path.split("/")[-2:] == other.path.split("/")[-2:] and log.path != other.path
    return log.medium != "table" or (bool(overlap(log, other)) and not is_copy)


def _overlaps(log: Digest, host: Training) -> Iterator[Overlap]:
    """In one format, only a whole series shows a copy: a rerun with the same seed begins alike too."""
    for other in host.curves:
        found = overlap(log, other)
        if log.reader != other.reader or (found == Overlap.WHOLE and _may_be_twins(log, other)):
            yield found


def _may_be_twins(log: Digest, other: Digest) -> bool:
    """Logs that are named after different settings are different runs, even if the setting changed nothing."""
    return not (telling_words(file_stem(log.path)) and telling_words(file_stem(other.path))) or _is_job_output(
        log, other
    )


def _is_job_output(*logs: Digest) -> bool:
    return sum(bool(re.search(r"\.(?:out|err|[oe]\d+)$", log.path)) for log in logs) == 1


def _likeness(log: Digest, host: Training) -> int:
    return len(set(words(log.path)) & {word for other in host.curves for word in words(other.path)})


def _prints_its_folder(guest: Training, hosts: Hosts) -> Answer[Training | None] | None:
    named = [host for log in guest.curves if log.medium == "console" for host in hosts.printed_by(log)]
    return _only(
        guest, [host for host in named if host.folder != guest.folder], "it prints the path of the run's folder"
    )


def _same_times(guest: Training, hosts: Hosts) -> Answer[Training | None] | None:
    spans = [log.span for log in guest.curves if log.span and log.span.started and log.span.ended]
    found = [
        host
        for ours in spans[:1]
        for host in hosts.with_events
        if (theirs := host.curves[0].span) and _together(ours.started, ours.ended, theirs.started, theirs.ended)
    ]
    return _only(guest, found, "it starts and ends when the events do")


def _together(start: float | None, end: float | None, other_start: float | None, other_end: float | None) -> bool:
    """A run of minutes would fit many others, at one zone's offset or another."""
    if not (start and end and other_start and other_end) or end - start < 10 * _SAME_TIME:
        return False
    shift = round((other_start - start) / _ZONE_STEP) * _ZONE_STEP
    return abs(shift) <= 26 * 3600 and max(abs(start + shift - other_start), abs(end + shift - other_end)) < _SAME_TIME


def _numbered_namesake(guest: Training, hosts: Hosts) -> Answer[Training | None] | None:
    """A logger numbers its launches: logs/X is tb/X_1."""
    name = experiment_of(guest.folder)
    found = [host for host in hosts.by_path.get(f"{name}_1", []) if name and has_events(host.items)]
    return (
        None if f"{name}_2" in hosts.by_path else _only(guest, found, "the events' folder has its name, and a number")
    )


def _only_events_beneath(guest: Training, hosts: Hosts) -> Answer[Training | None] | None:
    """A table in exp/ or exp/logs/ tells of the one training in exp/, unless another framework wrote that."""
    tables = [log for log in guest.curves if log.medium == "table"]
    above = experiment_of(guest.folder)
    beneath = [host for host in hosts.with_events if tables and lies_in(experiment_of(host.folder), above)]
    if len(beneath) != 1 or beneath[0].folder == guest.folder:
        return None
    framework, alone = beneath[0].curves[0].framework, hosts.crowds[guest.folder] == 1
    fits = all(log.framework == framework or (alone and not log.framework) for log in tables) and bool(framework)
    return _only(guest, beneath, "they are the only events beneath its folder") if fits else None


def _only(guest: Training, found: list[Training], reason: str) -> Answer[Training | None] | None:
    """The weaker signs hold only for one run, which has no such log yet and no other values."""
    if len(set(found)) != 1:
        return None
    pairs = list(product(guest.curves, found[0].curves))
    is_free = found[0].may_join(guest) and all(ours.reader != theirs.reader for ours, theirs in pairs)
    return Answer(found[0], reason) if is_free and not any(contradict(*pair) for pair in pairs) else None


def _logged_once(*_: object) -> Answer[Training | None]:
    return Answer(None, "no other log tells of it")


_RULES = (_same_values, _prints_its_folder, _same_times, _numbered_namesake, _only_events_beneath, _logged_once)


def join_copies(trainings: list[Training]) -> tuple[list[Training], Hosts]:
    """The run keeps the place of its most exact log, and then of its deepest: a job's output lies further up."""
    hosts = Hosts(trainings)
    for guest in sorted(trainings, key=exactness):
        answer = first_answer(_RULES, guest, hosts) if hosts.kept and not has_events(guest.items) else None
        if answer and (host := answer.value):
            host.add(guest.items, answer)
            # A folder with one job's output may hold the files of any other job too.
            is_own = not lies_in(host.folder, guest.folder) or guest.curves[0].medium == "table"
            host.other_folders += [guest.folder] * (
                is_own and hosts.crowds[guest.folder] == 1 and guest.folder != host.folder
            )
        else:
            hosts.add(guest)
    return [training for training in trainings if training in hosts.kept], hosts


def exactness(training: Training) -> tuple[int, int]:
    return min(MEDIA.index(log.medium) for log in training.curves), -len(training.folder.split("/")) * bool(
        training.folder
    )
