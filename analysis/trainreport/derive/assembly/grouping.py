"""Which of the logs with curves in one folder tell of the same training."""

import re
from collections.abc import Callable
from itertools import combinations, product

from trainreport.derive.assembly.digests import Digest
from trainreport.derive.assembly.launches import RESUMES, chains
from trainreport.derive.assembly.naming import has_plain_name, split_in_name
from trainreport.derive.assembly.plans import Item, Training, because, has_events
from trainreport.derive.assembly.ranks import ranks_among
from trainreport.derive.assembly.values import contradict
from trainreport.discovery.logdirs import file_stem
from trainreport.tables.decisions import Answer

_SEVERITY = re.compile(r"[.-](?:info|warn(?:ing)?|error|fatal)(?=[.-]|$)", re.IGNORECASE)
_MOST_BY_DEFAULT = 5  # A folder with more trainings than this is a collection of jobs.


def name_jobs(items: list[Item]) -> None:
    """Gives each text log the name that the files of its job share, and its rank."""
    texts = [item for item in items if item.digest.kind == "text"]
    # glog writes each severity to a file of its own, with the severity in the name.
    names = [_SEVERITY.sub("", file_stem(log.path, keep_rank=True)) for log, _ in texts]
    ranks = ranks_among(names)
    for (_, member), name in zip(texts, names, strict=True):
        member.job, rank = ranks.get(name, (name, 0))
        member.rank = member.rank or rank


def trainings_in(folder: str, items: list[Item]) -> list[Training]:
    """By what the logs' names and counters show. Their values are compared later, across folders too."""
    curves = _in_resume_order([item for item in items if item.digest.span])
    found: list[Training] = []
    for item in curves:
        if item.member.resumes and found:
            found[-1].items += because([item], *RESUMES)
        else:
            found.append(Training(folder, [item]))
    found = _join_alike(found, _same_job, "same job", "its name is that of another log of the run")
    found = _join_alike(found, _same_numbers, "identical copy", "it holds the same numbers as another log of the run")
    return _join_event_folders(found)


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


def _same_job(item: Item) -> object:
    """slurm-7.out and slurm-7.err, train.log and train.csv, or the logs of several ranks."""
    return (item.member.job, item.digest.part) if item.digest.kind == "text" else None


def _same_numbers(item: Item) -> object:
    samples = item.digest.samples
    moves = any(len(set(one.head.tolist())) > 1 and len(set(one.tail.tolist())) > 1 for one in samples)
    same = tuple((one.metric, one.count, one.head.tobytes(), one.tail.tobytes()) for one in samples)
    return same if moves and item.digest.kind == "text" else None


def _join_alike(trainings: list[Training], key_of: Callable[[Item], object], rule: str, reason: str) -> list[Training]:
    kept: list[Training] = []
    holders: dict[object, Training] = {}
    for training in trainings:
        keys = [key for item in training.items if (key := key_of(item)) is not None]
        host = next((holders[key] for key in keys if key in holders and holders[key].may_join(training)), None)
        if host:
            host.items += because(training.items, rule, reason)
        else:
            kept.append(training)
        holders |= {key: host or training for key in keys if key not in holders}
    return kept


def _join_event_folders(trainings: list[Training]) -> list[Training]:
    """train/ and validation/ are one training. Where launches share them, each goes with the one of its time."""
    events = [one for one in trainings if has_events(one.items)]
    if not events:
        return trainings
    leader = min(events, key=lambda one: (-one.logs[0].part, one.items[0].member.split not in (None, "train")))
    hosts = [one for one in events if one.logs[0].path == leader.logs[0].path]
    for training in events:
        if training not in hosts:
            begun = [one for one in hosts if _started(one) <= _started(training, last=True)]
            (begun or hosts)[-1].items += training.items
    return hosts + [one for one in trainings if one not in events]


def _started(training: Training, *, last: bool = False) -> float:
    span = training.logs[0].span
    return (span and (span.ended if last else span.started)) or 0.0


def join_by_default(trainings: list[Training]) -> list[Training]:
    """With nothing to prove it either way, a folder's few logs are one training unless they contradict each other."""
    if len(trainings) > _MOST_BY_DEFAULT:
        return trainings
    fitting = {frozenset(pair) for pair in combinations(trainings, 2) if _fit(*pair)}
    kept: list[Training] = []
    for training in trainings:
        host = next((one for one in kept if _without_rival(frozenset((one, training)), fitting)), None)
        if host:
            host.add(training.items, Answer(host, "nothing tells it from the folder's other logs", "same folder"))
        else:
            kept.append(training)
    for training in kept:
        if len(training.items) > 1 and not has_events(training.items):
            for log, member in training.items:  # Beside train.csv, the "loss" of val.csv is the validation's.
                member.split = member.split or split_in_name(log)
    return kept


def _without_rival(pair: frozenset[Training], fitting: set[frozenset[Training]]) -> bool:
    """Where two logs fit a third but not each other, neither can be preferred."""
    rivals = {third for other in fitting if other & pair for third in other - pair}
    return pair in fitting and all(frozenset((third, side)) in fitting for third in rivals for side in pair)


def _fit(one: Training, other: Training) -> bool:
    ones, others = one.curves, other.curves
    if not one.may_join(other) or any(contradict(*pair) for pair in product(ones, others)):
        return False
    if any(log.kind == "events" for log in ones + others):
        return True
    frameworks = [{log.framework.partition("/")[0] for log in logs if log.framework} for logs in (ones, others)]
    agreed = bool(frameworks[0] & frameworks[1])
    plain = all(any(map(has_plain_name, logs)) for logs in (ones, others))
    if {log.medium for log in ones} & {log.medium for log in others}:
        return plain and not _measure_the_same(ones, others) and (agreed or any(map(split_in_name, ones + others)))
    return agreed or (plain and not all(frameworks) and not _measure_the_same(ones, others))


def _measure_the_same(ones: list[Digest], others: list[Digest]) -> bool:
    first, second = (
        {
            (sample.metric, split_in_name(log) or sample.split or "train", sample.step_unit)
            for log in logs
            for sample in log.samples
        }
        for logs in (ones, others)
    )
    return bool(first & second)
