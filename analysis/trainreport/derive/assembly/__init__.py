"""Decides what the runs are: a run is what its user would call one, however many files and folders it wrote."""

import posixpath
from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

from trainreport.derive.assembly.attachments import Layout, Nearby, owner_of, runs_near
from trainreport.derive.assembly.copies import join_copies
from trainreport.derive.assembly.digests import Digest, digest
from trainreport.derive.assembly.folders import fold_folders
from trainreport.derive.assembly.grouping import join_by_default, name_jobs, trainings_in
from trainreport.derive.assembly.launches import join_launches
from trainreport.derive.assembly.mirrors import join_mirrors
from trainreport.derive.assembly.naming import is_named_as_evaluation
from trainreport.derive.assembly.owners import candidates_of, comparable, owner_of_checkpoint
from trainreport.derive.assembly.plans import Folders, Item, Member, RunPlan, Training, because, has_events
from trainreport.derive.assembly.trackers import join_trackers, mark_earlier_launches, take_trackers
from trainreport.discovery.logdirs import file_stem
from trainreport.discovery.pictures import is_picture_folder
from trainreport.tables.findings import Problem
from trainreport.tables.names import natural_key
from trainreport.tables.numbers import plural

__all__ = ["Assembly", "Digest", "Member", "RunPlan", "assemble", "digest"]

_EVALUATION = "it only evaluates or samples a model, and trains none"


class Assembly(NamedTuple):
    plans: list[RunPlan]  # In natural order of their names.
    problems: list[Problem]  # Of the logs that belong to no run.
    left_out: dict[int, str]  # By the index of a log that is in no run, or only in part: why.


def assemble(digests: list[Digest]) -> Assembly:
    logdirs: dict[str, Folders] = defaultdict(dict)
    for index, log in sorted(enumerate(digests), key=lambda pair: (natural_key(pair[1].path), pair[1].kind)):
        if not log.passed_over:
            logdirs[log.logdir].setdefault(log.folder, []).append(Item(log, Member(index)))
    reasons: dict[int, str] = {}
    plans = [plan for logdir in sorted(logdirs) for plan in _plans(_trainings(logdirs[logdir], reasons))]
    used = {member.index for plan in plans for member in plan.members}
    unused = {index: log for index, log in enumerate(digests) if index not in used}
    _make_names_unique(plans, digests)
    return Assembly(
        sorted(plans, key=lambda plan: natural_key(plan.name)),
        [problem for log in unused.values() for problem in log.problems],
        {at: log.passed_over or "it holds no curves, and no run is near it" for at, log in unused.items()} | reasons,
    )


def _trainings(logs_in: Folders, reasons: dict[int, str]) -> list[Training]:
    """Those of one logdir. `reasons` gains why some logs are in none."""
    trackers = take_trackers(logs_in, reasons)
    pictures = _take_pictures(logs_in)
    fold_folders(logs_in)
    join_mirrors(logs_in)
    launches = join_launches(logs_in)
    for items in logs_in.values():
        name_jobs(items)
    trainings, hosts = join_copies([one for folder, items in logs_in.items() for one in trainings_in(folder, items)])
    trainings = [one for own in _by_folder(trainings).values() for one in join_by_default(own)]
    if trackers:
        hosts.keep_only(trainings)
        trainings = join_trackers(trackers, trainings, hosts)
    evaluations = set(filter(_only_evaluates, trainings))
    if not any(log.trains or log.tracked for one in trainings if one not in evaluations for log in one.logs):
        evaluations = set()
    trainings = [one for one in trainings if one not in evaluations]
    hosts.keep_only(trainings)
    reasons |= {member.index: _EVALUATION for one in evaluations for _, member in one.items}
    jobs = {(log.folder, member.job) for one in evaluations for log, member in one.items if member.job}
    layout = Layout(trainings, hosts, launches)
    alone: dict[tuple[str, str], Training] = {}
    for folder, item in ((folder, item) for folder, items in logs_in.items() for item in items if not item.digest.span):
        log, member = item
        failed = log.kind == "text" and log.stands_alone
        if (log.folder, member.job) in jobs or (failed and trainings and is_named_as_evaluation(log)):
            reasons[member.index] = _EVALUATION
        elif not _attach(item, runs_near(folder, item, layout), reasons):
            # A job that died before its first point, or a folder of checkpoints with no log, may be a run by itself.
            alone.setdefault((folder, member.job if failed else ""), Training(folder, [])).items.append(item)
    mark_earlier_launches(trainings)
    for item in pictures:
        _attach_pictures(item, layout, reasons)
    return trainings + _without_curves(alone)


def _take_pictures(logs_in: Folders) -> list[Item]:
    """They say nothing of which folders are runs, so they are placed once that is settled."""
    pictures = [item for items in logs_in.values() for item in items if item.digest.kind == "pictures"]
    for log, _ in pictures:
        if not (others := [item for item in logs_in[log.folder] if item.digest is not log]):
            del logs_in[log.folder]
        else:
            logs_in[log.folder] = others
    return pictures


def _attach_pictures(item: Item, layout: Layout, reasons: dict[int, str]) -> None:
    """Failing a run near their folder: generated/exp1 is as near to a run as exp1 would be."""
    near = runs_near(item.digest.folder, item, layout)
    bare = "/".join(name for name in item.digest.folder.split("/") if not is_picture_folder(name))
    near = near if near.value else runs_near(bare, item, layout)
    if not _attach(item, near, reasons):
        reasons[item.member.index] = f"a picture that {'several runs are' if near.value else 'no run is'} near"


def _by_folder(trainings: list[Training]) -> dict[str, list[Training]]:
    found = defaultdict(list)
    for training in trainings:
        found[training.folder].append(training)
    return found


def _only_evaluates(training: Training) -> bool:
    """One value of each score is also what `add_hparams` logs for a training, and what a job logs before it crashes."""
    logs = training.curves
    named = all(map(is_named_as_evaluation, logs))
    if all(map(_is_row_of_scores, logs)):
        return True
    if any(log.trains or log.tracked for log in logs):
        return False
    tested = all(sample.split == "test" for log in logs for sample in log.samples)
    return named or tested or all(log.kind == "text" and log.ending in (None, "finished") for log in training.logs)


def _is_row_of_scores(log: Digest) -> bool:
    """A table of one row and no counter holds a final result, even if one of its columns is a loss."""
    has_one_row = all(sample.count == 1 and sample.step_unit == "line" for sample in log.samples)
    return log.medium == "table" and has_one_row and not log.framework and not log.ending


def _attach(item: Item, near: Nearby, reasons: dict[int, str]) -> bool:
    """Whether the log's place is settled."""
    is_far = near.rule == "project of a tracker"
    if item.digest.kind != "weights" or (len(near.value) < 2 and not is_far):
        if owner := owner_of(item, near):
            owner.add([item], near)
        return owner is not None
    shares: dict[tuple[Training | None, str, str], list[str]] = defaultdict(list)
    candidates = candidates_of(near.value)
    for saved in comparable(item.digest.saved, candidates):
        answer = owner_of_checkpoint(saved, candidates, is_far=is_far)
        shares[answer.value, answer.rule, answer.reason].append(saved.path)
    for (owner, rule, reason), paths in shares.items():
        if owner:
            owner.items.append(Item(item.digest, replace(item.member, checkpoints=paths, rule=rule, reason=reason)))
            continue
        reasons[item.member.index] = reason
        for one in candidates:
            one.training.notes.append(
                f"{plural(len(paths), 'checkpoint')} nearby, such as {paths[0]}, cannot be tied to this run or another."
            )
    return True


def _without_curves(alone: dict[tuple[str, str], Training]) -> list[Training]:
    """A folder's settings and checkpoints go with its failed job, if it has just one."""
    for folder, trainings in _by_folder(list(alone.values())).items():
        if len(trainings) == 2 and (rest := alone.pop((folder, ""), None)):
            next(one for one in trainings if one is not rest).items += because(
                rest.items, "same folder", "it lies there"
            )
    return [one for one in alone.values() if any(log.stands_alone for log in one.logs)]


def _plans(trainings: list[Training]) -> list[RunPlan]:
    return [
        RunPlan(
            _name(one, neighbours), folder, one.logs[0].logdir_given, [item.member for item in one.items], one.notes
        )
        for folder, neighbours in _by_folder(trainings).items()
        for one in neighbours
    ]


def _name(training: Training, neighbours: list[Training]) -> str:
    """That of its folder. One of several there has its file's, and a number if that holds several too."""
    log, path = training.logs[0], training.folder
    neighbours = [one for one in neighbours if not one.logs[0].tracked] if not log.tracked else [training]
    if has_events(training.items):
        latest = [one for one in neighbours if has_events(one.items)][-1]
        path = path if training is latest else f"{path or log.logdir_title}#{log.part}"
    elif len(neighbours) > 1 and all(other.logs[0].path == log.path for other in neighbours):
        path = f"{path or log.logdir_title}#{log.part}"  # All from one file, whose name adds nothing.
    elif len(neighbours) > 1 and log.kind == "text":
        stem = file_stem(log.path, keep_rank=not any(member.rank for _, member in training.items))
        path = posixpath.join(posixpath.dirname(log.path), stem) + (f"#{log.part}" if log.part else "")
    return "/".join(filter(None, (log.logdir_name, path))) or log.logdir_title


def _make_names_unique(plans: list[RunPlan], digests: list[Digest]) -> None:
    """Where logdirs share a run name, all their runs get the logdir's name first. Any other clash is numbered."""
    logs = [digests[plan.members[0].index] for plan in plans]
    places = defaultdict(set)
    for plan, log in zip(plans, logs, strict=True):
        places[plan.name].add(log.logdir)
    clashing = {logdir for logdirs in places.values() if len(logdirs) > 1 for logdir in logdirs}
    taken: Counter[str] = Counter()
    for plan, log in zip(plans, logs, strict=True):
        if log.logdir in clashing and plan.name != log.logdir_title:
            plan.name = f"{log.logdir_title}/{plan.name}"
        taken[plan.name] += 1
        if taken[plan.name] > 1:
            plan.name += f" ({taken[plan.name]})"
