"""Runs that differ only by seed or by cross-validation fold, and their mean and spread."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from trainreport.compare.matching import hparam_called, hparams_of, is_match
from trainreport.config import Config
from trainreport.config.condition import typed
from trainreport.tables.media import setting_text
from trainreport.tables.names import LAUNCH_MARK, is_incidental, natural_key, words
from trainreport.tables.run import Run

_SEED_IN_NAME = re.compile(
    r"(?:seed[_=.-]?|(?<![a-z])k?fold[_=. -]?|(?<![a-z0-9])(?:s|sd|rep(?:eat|lica)?[_-]?))\d+(?![a-z0-9]|\.\d)"
    r"|(?<![a-z0-9.])\d+seed(?![a-z0-9]|[_=.-]\d)"
    r"|(?<=__)\d+(?=__\d{10}$)",  # CleanRL: environment__script__seed__time
    re.IGNORECASE,
)
_LAUNCH = re.compile(rf"{LAUNCH_MARK.pattern}|(?<![^/])(?:PPO|A2C|DQN|SAC|TD3|DDPG)_\d+$")
_CLOSING_NUMBER = re.compile(r"(?<![\d.])\d+(?=/|$)")
_FOLD = re.compile(
    r"(?:.*\.)?(?:(?:cv|val|valid|test|current)_)?fold(?:_?(?:id|idx|index|no|num|number))?", re.IGNORECASE
)
_BLANK = "\0"
_MOST_NAMED = 3  # Settings in a group's name.

Settings = dict[str, str]


class Spread(NamedTuple):
    mean: float
    deviation: float | None  # The sample standard deviation; None for one value.
    size: int


def assign_groups(runs: list[Run], config: Config) -> None:
    """Set `group` on the runs that the config puts in a group, and on the others that have a sibling seed or fold."""
    if config.groups:  # A glob may name a group that there would be without it.
        _group_alike(runs, runs, config)
    given = {
        run.name: next(
            (name for name, glob in config.groups.items() if is_match(glob, (run.name, run.title, run.group))), None
        )
        for run in runs
    }
    for run in runs:
        run.group = given[run.name]
    _group_alike([run for run in runs if run.group is None], runs, config)


def _group_alike(free: list[Run], runs: list[Run], config: Config) -> None:
    names = [hparam_called("group_by", name, runs) for name in config.group_by]
    kin: dict[object, list[Run]] = defaultdict(list)
    declared: dict[str, list[Run]] = defaultdict(list)
    for run in free:
        values = hparams_of(run)
        run.group = ", ".join(f"{name}={setting_text(typed(values[name]))}" for name in names if name in values) or None
        if run.group is None and run.tracked and run.tracked.group:
            declared[run.tracked.group].append(run)
        elif run.group is None and _seed(run):
            kin[posixpath.dirname(run.name) if run.tracked else "", _kin_key(run)].append(run)
    groups = [
        group for members in kin.values() for alike in _by_settings(members) for group in _with_distinct_seeds(alike)
    ]
    namesakes = defaultdict(list)
    for members in groups:
        namesakes[_shared_name(members)].append(members)
    for name, members in declared.items():
        # People also file a whole sweep under one group, and a mean over that would rank nothing.
        alike = _by_settings(members)
        namesakes[name] += [own for own in alike if len(own) > 1 or len(alike) == 1]
    taken = Counter([*config.groups, *(run.name for run in runs)])
    for name, members in _named(namesakes, runs):
        taken[name] += 1
        for run in members:
            run.group = name if taken[name] == 1 else f"{name} ({taken[name]})"


def is_seed(name: str) -> bool:
    return "seed" in words(name) or bool(_FOLD.fullmatch(name)) or name.endswith("random_state")


def repeats_of(runs: list[Run]) -> str:
    """What a group's runs are of one experiment: each a "fold", or else a "seed"."""
    marks = [
        (*_SEED_IN_NAME.findall(_path(run)), *(row.name for row in run.hparams if is_seed(row.name))) for run in runs
    ]
    return "fold" if all(any("fold" in mark.lower() for mark in own) for own in marks) else "seed"


def _path(run: Run) -> str:
    """A tracker's folders are named by chance, and what it calls the run says more."""
    return run.display_name if run.tracked and run.display_name else run.name


def _seed(run: Run) -> tuple[str, ...]:
    return (*_SEED_IN_NAME.findall(_path(run)), *(row.value for row in run.hparams if is_seed(row.name)))


def _blanked(text: str) -> str:
    """Without what differs between the launches of one experiment."""
    return _LAUNCH.sub(_BLANK, _SEED_IN_NAME.sub(_BLANK, text))


def _numberless(run: Run) -> str:
    return _CLOSING_NUMBER.sub(_BLANK, _blanked(_path(run)))


def _kin_key(run: Run) -> tuple[bool, str]:
    """What a run's name must share with its siblings'. Where hparams tell runs apart, that is only the folder."""
    if _SEED_IN_NAME.search(_path(run)):
        return True, _blanked(_path(run))
    return False, posixpath.dirname(_numberless(run)) if _settings(run) else _numberless(run)


def _settings(run: Run) -> Settings:
    """The hparams that define the experiment. A path or label made from the run's own name does not."""
    leaf = posixpath.basename(_path(run))
    own_name = re.compile(rf"(?<![^/]){re.escape(leaf)}(?![^/])")
    label = _CLOSING_NUMBER.sub(_BLANK, _blanked(leaf))
    return {
        row.name: row.value if _is_number(row.value) else _blanked(own_name.sub(lambda _: label, row.value))
        for row in run.hparams
        if not (is_seed(row.name) or is_incidental(row.name))
    }


def _is_number(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal()


def _by_settings(members: list[Run]) -> list[list[Run]]:
    found: dict[frozenset[tuple[str, str]], list[Run]] = defaultdict(list)
    for run in members:
        found[frozenset(_settings(run).items())].append(run)
    # `add_hparams` is called when a training ends, so a seed that crashed or is still running has none.
    return [members] if len(found.keys() - {frozenset()}) == 1 else list(found.values())


def _with_distinct_seeds(members: list[Run]) -> list[list[Run]]:
    """A seed that comes twice shows a difference that the hparams do not record. Then the names must decide."""
    if len({_seed(run) for run in members}) == len(members):
        return [members] if len(members) > 1 else []
    by_name = defaultdict(list)
    for run in members:
        by_name[posixpath.dirname(_blanked(_path(run))), posixpath.basename(_numberless(run))].append(run)
    return [group for group in by_name.values() if len({_seed(run) for run in group}) > 1]


def _named(namesakes: dict[str, list[list[Run]]], runs: list[Run]) -> Iterator[tuple[str, list[Run]]]:
    """Each group under what its runs' names share and, where that is not enough, the settings that set it apart."""
    for shared, rivals in filter(itemgetter(1), namesakes.items()):
        settings = [_settings(members[0]) for members in rivals]
        others = settings if shared or rivals[1:] else [settings[0] | _settings(run) for run in runs]
        telling = [name for name in settings[0] if len({own.get(name) for own in others}) > 1][:_MOST_NAMED]
        for members, own in zip(rivals, settings, strict=True):
            details = ", ".join(f"{name}={own[name].replace(_BLANK, '')[-40:]}" for name in telling if name in own)
            yield (
                (f"{shared} ({details})" if shared and details else shared or details or f"{repeats_of(members)}s"),
                members,
            )


def _shared_name(members: list[Run]) -> str:
    names = {_blanked(_path(run)) for run in members}
    names = names if len(names) == 1 else {_numberless(run) for run in members}
    shared = posixpath.commonprefix(list(names))
    if len(names) > 1:
        shared = re.sub(r"(?<![^\W_])[^\W_]+$", "", shared)  # Half a word.
    folders = (re.sub(r"[_,.-]*\0[_,.\0-]*", _separator, folder).strip("_,.-# ") for folder in shared.split("/"))
    return "/".join(filter(None, folders))


def _separator(gap: re.Match[str]) -> str:
    return gap[0].replace(_BLANK, "")[:1]


def meaning_of(setting: str) -> object:
    """Alike for a value as YAML, JSON and Python each print it.

    >>> meaning_of("false") == meaning_of("False"), meaning_of("('a', 8.0,)") == meaning_of('["a",8]')
    (True, True)
    """
    if not setting.startswith(("(", "[")):
        return typed(setting)
    return tuple(map(typed, re.findall(r"""[\[\]]|[^\s,'"\[\]]+""", setting.replace("(", "[").replace(")", "]"))))


def differing_hparams(runs: list[Run]) -> list[str]:
    """The names of the hparams whose values differ among the runs that have them: true settings first, seeds last."""
    values = defaultdict(set)
    for run in runs:
        for row in run.hparams:
            values[row.name].add(row.value)
    names = [name for name, found in values.items() if len(found) > 1 and len(set(map(meaning_of, found))) > 1]
    return sorted(names, key=lambda name: (is_incidental(name), is_seed(name), natural_key(name)))


def spread(values: list[float]) -> Spread:
    if len(values) == 1:
        return Spread(values[0] + 0.0, None, 1)  # Not -0.0.
    with np.errstate(all="ignore"):
        return Spread(float(np.mean(values)), float(np.std(values, ddof=1)), len(values))
