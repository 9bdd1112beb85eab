"""Decides what the runs are: a run is what its user would call one, however many files and folders it wrote."""

from collections import Counter, defaultdict
from typing import NamedTuple

from trainreport.derive.assembly.attempts import adopt_strays, join_launches
from trainreport.derive.assembly.digests import Digest, digest
from trainreport.derive.assembly.folders import fold_folders
from trainreport.derive.assembly.kinship import file_name, trainings
from trainreport.derive.assembly.mirrors import join_mirrors
from trainreport.derive.assembly.plans import Homes, Item, Member, RunPlan, has_curves, has_events
from trainreport.derive.assembly.sharing import share_checkpoints
from trainreport.tables.findings import Problem
from trainreport.tables.names import natural_key

__all__ = ["Digest", "Member", "RunPlan", "assemble", "digest"]


class Assembly(NamedTuple):
    plans: list[RunPlan]  # In natural order of their names.
    problems: list[Problem]  # Of the logs that belong to no run.
    left_out: dict[int, str]  # For each of those logs, by its index: why.


def assemble(digests: list[Digest]) -> Assembly:
    logdirs: dict[str, Homes] = defaultdict(dict)
    for index, log in sorted(
        enumerate(digests), key=lambda pair: (pair[1].logdir, natural_key(pair[1].path), pair[1].kind)
    ):
        if not log.passed_over:
            logdirs[log.logdir].setdefault(log.folder, []).append(Item(log, Member(index)))
    plans: list[RunPlan] = []
    for homes in logdirs.values():
        plans += _runs_of(homes, digests)
    used = {member.index for plan in plans for member in plan.members}
    problems = [problem for index, log in enumerate(digests) if index not in used for problem in log.problems]
    _make_names_unique(plans, digests)
    left_out = {
        index: log.passed_over or "it holds no curves, and no run is near it"
        for index, log in enumerate(digests)
        if index not in used
    }
    return Assembly(sorted(plans, key=lambda plan: natural_key(plan.name)), problems, left_out)


def _runs_of(homes: Homes, digests: list[Digest]) -> list[RunPlan]:
    """The runs of one logdir."""
    fold_folders(homes)
    join_mirrors(homes)
    adopt_strays(homes, join_launches(homes))
    plans = []
    for folder, items in homes.items():
        runs = [training for training in trainings(items) if any(item.digest.stands_alone for item in training)]
        plans += [_plan(folder, training, runs) for training in runs]
    weights = [member for items in homes.values() for log, member in items if log.kind == "weights"]
    share_checkpoints(plans, weights, digests)
    return [plan for plan in plans if any(digests[member.index].stands_alone for member in plan.members)]


def _plan(folder: str, training: list[Item], neighbours: list[list[Item]]) -> RunPlan:
    log = training[0].digest
    whole_folder = len(neighbours) == 1 or has_events(training) or log.kind != "text"
    path = folder if whole_folder else file_name(training)
    if not whole_folder and all(other[0].digest.path == log.path for other in neighbours):
        path = f"{folder or log.logdir_title}#{log.part}"  # All from one file, whose name adds nothing.
    name = "/".join(filter(None, (log.logdir_name, path))) or log.logdir_title
    plan = RunPlan(name, folder, log.logdir_given, [item.member for item in training])
    if len(neighbours) > 1 and has_curves(training) and any(item.digest.kind == "weights" for item in training):
        plan.notes.append(
            "This folder holds several trainings. Checkpoints that name no other are taken to be this one's."
        )
    return plan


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
