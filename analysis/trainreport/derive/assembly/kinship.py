"""Which of the logs in one folder tell of the same training."""

import posixpath
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations, product
from math import isfinite

from trainreport.derive.assembly.attempts import chains
from trainreport.derive.assembly.digests import Digest, share_values
from trainreport.derive.assembly.plans import Item, has_events
from trainreport.derive.assembly.ranks import ranks_among
from trainreport.discovery.logdirs import file_stem
from trainreport.tables.names import words
from trainreport.tables.vocabulary import SPLIT_WORDS

_PLAIN_WORD = re.compile(
    r"logs?|logger|out|output|stdout|stderr|err|errors?|console|nohup|main|run|debug|info|metrics?|results?|history"
    r"|summary|progress|scalars|status|stats|loss(?:es)?|acc|accuracy|trainer|state|monitor|epochs?|steps?|batch"
)
"""Words of a file's name that say what kind of log it is, and nothing of which experiment."""

_SEVERITY = re.compile(r"[.-](?:info|warn(?:ing)?|error|fatal)(?=[.-]|$)", re.IGNORECASE)
_MOST_BY_DEFAULT = 5  # A folder with more trainings than this is a collection of jobs.


class _Families:
    """Disjoint sets of items, by their place in a list."""

    def __init__(self, count: int) -> None:
        self._heads = list(range(count))

    def head(self, at: int) -> int:
        while self._heads[at] != at:
            at = self._heads[at] = self._heads[self._heads[at]]
        return at

    def join(self, places: Iterable[int]) -> None:
        heads = [self.head(at) for at in places]
        for head in heads:
            self._heads[head] = min(heads)

    def groups(self) -> list[list[int]]:
        found = defaultdict(list)
        for at in range(len(self._heads)):
            found[self.head(at)].append(at)
        return list(found.values())


def trainings(items: list[Item]) -> list[list[Item]]:
    """The folder's logs, as one list for each training. A log that fits none is left in a list of its own."""
    stems = _stems(items)
    curves = _in_resume_order([item for item in items if item.digest.span])
    logs = [item.digest for item in curves]
    families = _Families(len(curves))
    _join_by_evidence(families, curves, stems)
    _join_by_default(families, logs)
    found = [[curves[at] for at in group] for group in families.groups()]
    for training in found:
        _split_by_file_name(training)
    rest = [item for item in items if not item.digest.span]
    if not found:
        found = [[item for item in rest if not _is_failed_job(item.digest)]]
        rest = [item for item in rest if _is_failed_job(item.digest)]
    by_stem = {stems[log.path]: training for training in found for log, _ in training if log.kind == "text"}
    default = _heir(found)
    for item in rest:
        home = by_stem.get(stems[item.digest.path]) if item.digest.kind == "text" else None
        if home is None and _is_failed_job(item.digest) and (len(found) > 1 or not _may_explain(item.digest, found[0])):
            found.append(home := by_stem.setdefault(stems[item.digest.path], []))
        (default if home is None else home).append(item)
    return [training for training in found if training]


def _in_resume_order(curves: list[Item]) -> list[Item]:
    """Event folders as they came, then each text log followed by those that resume it."""
    if any(item.member.resumes for item in curves):
        return curves
    texts = [item for item in curves if item.digest.kind == "text"]
    ordered = [item for item in curves if item.digest.kind != "text"]
    for chain in chains([item.digest for item in texts]):
        for at in chain:
            texts[at].member.resumes = at != chain[0]
            ordered.append(texts[at])
    return ordered


def _join_by_evidence(families: _Families, curves: list[Item], stems: dict[str, str]) -> None:
    alike: dict[object, list[int]] = defaultdict(list)
    by_reader: dict[str, list[int]] = defaultdict(list)
    for at, (log, member) in enumerate(curves):
        alike[(stems[log.path], log.part) if log.kind == "text" else "events"].append(at)
        if max(sample.count for sample in log.samples) > 1:
            alike[repr(log.samples)].append(at)  # A copy, or another rank.
        by_reader[log.reader].append(at)
        if member.resumes:
            families.join((at - 1, at))
    for places in alike.values():
        families.join(places)
    # Two logs of one format with the same first values are reruns with one seed. In two formats, they are one run.
    for ones, others in combinations(by_reader.values(), 2):
        for one, other in _close_pairs(ones, others, curves):
            if families.head(one) != families.head(other) and share_values(curves[one].digest, curves[other].digest):
                families.join((one, other))


def _close_pairs(ones: list[int], others: list[int], curves: list[Item]) -> set[tuple[int, int]]:
    """The pairs of logs in which some series begin at about one value. Spares a crowded folder all the other pairs."""
    starts = sorted(
        (sample.values[0], at) for at in others for sample in curves[at].digest.samples if isfinite(sample.values[0])
    )
    pairs = set()
    for one in ones:
        for sample in curves[one].digest.samples:
            value, margin = sample.values[0], abs(sample.values[0]) / 100 + 1e-4
            close = starts[bisect(starts, (value - margin,)) : bisect(starts, (value + margin,))]
            pairs |= {(one, other) for _, other in close}
    return pairs


def _join_by_default(families: _Families, logs: list[Digest]) -> None:
    """With nothing to prove it either way, a folder's few logs are one training unless they contradict each other."""
    groups = families.groups()
    if len(groups) > _MOST_BY_DEFAULT:
        return
    matches = [
        pair for pair in combinations(groups, 2) if _fit([logs[at] for at in pair[0]], [logs[at] for at in pair[1]])
    ]
    for one, other in matches:
        # Two rivals for the same partner: neither can be preferred.
        rivals = [
            third for pair in matches for third in pair if (one in pair or other in pair) and third not in (one, other)
        ]
        if all(
            _fit([logs[at] for at in third], [logs[at] for at in side]) for third in rivals for side in (one, other)
        ):
            families.join((one[0], other[0]))


def _fit(ones: list[Digest], others: list[Digest]) -> bool:
    frameworks = [{log.framework.partition("/")[0] for log in logs if log.framework} for logs in (ones, others)]
    agreed = bool(frameworks[0] & frameworks[1])
    if any(one.path == other.path for one, other in product(ones, others)):
        return False  # Trainings that their reader told apart.
    if any(log.kind == "events" for log in ones + others):
        return True
    plain = all(any(map(_has_plain_name, logs)) for logs in (ones, others))
    if {log.medium for log in ones} & {log.medium for log in others}:
        return plain and not _measure_the_same(ones, others) and (agreed or any(map(_split_in_name, ones + others)))
    return agreed or (plain and not all(frameworks) and not _measure_the_same(ones, others))


def _measure_the_same(ones: list[Digest], others: list[Digest]) -> bool:
    first, second = (
        {
            (sample.metric, _split_in_name(log) or sample.split or "train", sample.step_unit)
            for log in logs
            for sample in log.samples
        }
        for logs in (ones, others)
    )
    return bool(first & second)


def _stems(items: list[Item]) -> dict[str, str]:
    """By path, the name that the text logs of one job share. Tells each of them its rank, too."""
    stems = {}
    texts = [item for item in items if item.digest.kind == "text"]
    # glog writes each severity to a file of its own, with the severity in the name.
    names = [_SEVERITY.sub("", file_stem(log.path, keep_rank=True)) for log, _ in texts]
    ranks = ranks_among(names)
    for (log, member), name in zip(texts, names, strict=True):
        stems[log.path], rank = ranks.get(name, (name, 0))
        member.rank = member.rank or rank
    return stems


def _has_plain_name(log: Digest) -> bool:
    return all(word in SPLIT_WORDS or _PLAIN_WORD.fullmatch(word) for word in words(file_stem(log.path)))


def _split_in_name(log: Digest) -> str | None:
    named = {SPLIT_WORDS[word] for word in words(file_stem(log.path)) if word in SPLIT_WORDS}
    return named.pop() if log.kind == "text" and named in ({"val"}, {"test"}) and not log.splits else None


def _split_by_file_name(training: list[Item]) -> None:
    """Beside `train.csv`, the "loss" of `val.csv` is the validation loss."""
    if len(training) > 1 and not has_events(training):
        for item in training:
            item.member.split = item.member.split or _split_in_name(item.digest)


def _is_failed_job(log: Digest) -> bool:
    return log.kind == "text" and log.stands_alone


def _may_explain(failure: Digest, training: list[Item]) -> bool:
    return _has_plain_name(failure) or not any(item.digest.medium == "console" for item in training)


def _heir(found: list[list[Item]]) -> list[Item]:
    """The training that the folder's checkpoints and settings go to."""
    return max(
        reversed(found), key=lambda items: (has_events(items), any(item.digest.names_checkpoints for item in items))
    )


def file_name(training: list[Item]) -> str:
    """A name for one of several trainings in a folder: its first file's path, less the ending."""
    log = training[0].digest
    stem = file_stem(log.path, keep_rank=not any(member.rank for _, member in training))
    return posixpath.join(posixpath.dirname(log.path), stem) + (f"#{log.part}" if log.part else "")
