"""What pages call each run and group."""

import re
from collections import defaultdict
from collections.abc import Sequence

from trainreport.compare.groups import assign_groups
from trainreport.compare.matching import in_folder, is_match, means
from trainreport.config import Config
from trainreport.tables.run import Run


def name_runs(runs: list[Run], config: Config) -> None:
    """Sets the group, label, titles and remark of each run. All are given, so that no choice of runs renames any."""
    overrides = _telling_overrides(runs)
    for run in runs:
        run.label = run.display_name or run.name
        run.title = ", ".join(overrides.get(run.name, [])) or run.label
        run.group = run.group_title = None
    assign_groups(runs, config)
    groups: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        if run.group:
            groups[run.group].append(run)
    for name, members in groups.items():
        is_set = name in config.groups or bool(config.group_by)
        shared = [
            item
            for item in overrides.get(members[0].name, [])
            if all(item in overrides.get(one.name, []) for one in members)
        ]
        for run in members:
            run.group_title = name if is_set else (", ".join(shared) or name) if members[1:] else None
    _tell_groups_apart(groups)
    _label(runs, groups, config)
    _tell_groups_apart(groups)
    _tell_apart(runs)
    for run in runs:
        notes = [text for glob, text in config.run_notes.items() if means(glob, run)]
        run.remark = "\n\n".join(filter(None, [*notes, run.tracked.notes if run.tracked else ""]))


def _telling_overrides(runs: Sequence[Run]) -> dict[str, list[str]]:
    """For the runs that are called "a=1, b=2", as Hydra's are: the items that not all of them share."""
    items = {run.name: run.display_name.split(", ") for run in runs if "=" in run.display_name}
    common = set.intersection(*map(set, items.values())) if len(items) > 1 else set()
    return {name: [item for item in own if item not in common] for name, own in items.items()}


def _label(runs: list[Run], groups: dict[str, list[Run]], config: Config) -> None:
    """The first glob that fits wins. One that fits all of a group names the group, and its runs after it."""
    of_groups = {
        name: next((text for glob, text in config.labels.items() if all(means(glob, run) for run in members)), None)
        for name, members in groups.items()
    }
    for run in runs:
        shared = of_groups.get(run.group or "")
        if text := next((text for glob, text in config.labels.items() if _names_run(glob, run)), shared):
            run.label = run.title = text
        run.group_title = shared or run.group_title


def _names_run(glob: str, run: Run) -> bool:
    return is_match(glob, (run.name, run.display_name, run.title)) or in_folder(glob, run.name)


def _tell_groups_apart(groups: dict[str, list[Run]]) -> None:
    namesakes = defaultdict(list)
    for name, members in groups.items():
        if members[0].group_title:
            namesakes[members[0].group_title].append(name)
    for title, names in namesakes.items():
        for name, part in zip(names, _parts(names), strict=True) if len(names) > 1 else ():
            for run in groups[name]:
                run.group_title = f"{title} ({part})"


def _tell_apart(runs: list[Run]) -> None:
    namesakes = defaultdict(list)
    for run in runs:
        namesakes[run.title].append(run)
    for title, own in namesakes.items():
        for run, part in zip(own, _parts([run.name for run in own]), strict=True) if len(own) > 1 else ():
            run.title = f"{title} ({part})"


def _parts(names: list[str]) -> list[str]:
    """The words of each name that not all of them have.

    >>> _parts(["a/lr0.1-seed0", "a/lr0.1-seed1"]), _parts(["a", "a/a"])
    (['seed0', 'seed1'], ['a', 'a/a'])
    """
    words = [re.split(r"[/_, ]+|(?<!\de)-", name) for name in names]
    common = set.intersection(*map(set, words))
    parts = [" ".join(word for word in own if word not in common) for own in words]
    return parts if all(parts) and len(set(parts)) == len(names) else names
