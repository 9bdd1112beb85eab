"""The runs on each side of a review, and what each side is called."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from trainreport.compare.matching import in_folder, means, no_match
from trainreport.config import Config
from trainreport.errors import InputError
from trainreport.tables.run import Run


@dataclass
class Side:
    name: str
    runs: list[Run]


def matching(glob: str, runs: Sequence[Run]) -> list[Run]:
    """By their names; if none, by their folder; if none, by their labels and groups."""
    found = [run for run in runs if run.name == glob or fnmatchcase(run.name, glob)]
    found = found or [run for run in runs if in_folder(glob, run.name)]
    return found or [run for run in runs if means(glob, run)]


def pick_sides(runs: Sequence[Run], config: Config) -> tuple[Side, list[Side]]:
    """The baseline and the candidates. Where one glob takes in all that another side's does, it gives those up."""
    globs = [("baseline", config.baseline or ""), *(("candidate", glob) for glob in config.candidates)]
    found = [{run.name for run in matching(glob, runs)} for _, glob in globs]
    for (key, glob), names in zip(globs, found, strict=True):
        if not names:
            raise InputError(no_match(key, glob, runs))
    baseline, *candidates = found
    baseline = baseline.difference(*(names for names in candidates if names < baseline))
    candidates = [names - baseline if baseline < names else names for names in candidates]
    if both := baseline & set().union(*candidates) if baseline else found[0]:
        listed = ", ".join(sorted(both)[:5])
        raise InputError(f"baseline and candidate both match {listed}. A run can be on one side only")
    sides = [
        _side([run for run in runs if run.name in names], glob, runs, config)
        for (_, glob), names in zip(globs, (baseline, *candidates), strict=True)
    ]
    others = list({tuple(run.name for run in side.runs): side for side in sides[1:]}.values())
    return sides[0], _told_apart(sides[0], others or _other_groups(runs, baseline))


def _other_groups(runs: Sequence[Run], baseline: set[str]) -> list[Side]:
    """Those of the baseline's environment or dataset, if there are any."""
    tasks = {run.task for run in runs if run.name in baseline}
    others = [run for run in runs if run.name not in baseline]
    sides: dict[str, Side] = {}
    for run in [run for run in others if None in tasks or run.task in (*tasks, None)] or others:
        sides.setdefault(run.group or run.name, Side(run.group_title or run.title, [])).runs.append(run)
    if not sides:
        raise InputError("baseline matches every run, so none is left to be a candidate")
    return list(sides.values())


def _side(own: list[Run], glob: str, runs: Sequence[Run], config: Config) -> Side:
    if glob in config.labels:
        return Side(config.labels[glob], own)
    if len(own) == 1:
        return Side(own[0].title, own)
    if own[0].group_title and [run.name for run in own] == [run.name for run in runs if run.group == own[0].group]:
        return Side(own[0].group_title, own)
    return Side(glob.strip("*/_- ") or posixpath.commonprefix([run.name for run in own]) or "all others", own)


def _told_apart(baseline: Side, candidates: list[Side]) -> list[Side]:
    taken = {baseline.name}
    for place, side in enumerate(candidates, 1):
        side.name += f" (candidate {place})" * (side.name in taken)
        taken.add(side.name)
    return candidates
