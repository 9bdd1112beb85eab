"""What the user's globs and hparam names mean."""

import difflib
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from trainreport.errors import InputError
from trainreport.tables.run import Run


def is_match(glob: str, names: Iterable[str | None]) -> bool:
    """A name also matches itself, brackets and all; and so does one that a page has shortened with "…"."""
    pieces = [piece.replace("[", "[[]") for piece in glob.split("…")]
    return any(name == glob or fnmatchcase(name, "*".join(pieces) if pieces[1:] else glob) for name in names if name)


def in_folder(glob: str, name: str) -> bool:
    folder = glob.removesuffix("/*").rstrip("/") + "/"
    return name.startswith(folder) or fnmatchcase(name, folder + "*")


def means(glob: str, run: Run) -> bool:
    """By its name, folder, label or group, even a tracker's that was split."""
    names = (run.name, run.display_name, run.label, run.title, run.group, run.group_title)
    return is_match(glob, (*names, run.tracked.group if run.tracked else None)) or in_folder(glob, run.name)


def no_match(key: str, glob: str, runs: Sequence[Run]) -> str:
    names = dict.fromkeys(name for run in runs for name in (run.name, run.title, run.group_title) if name)
    nearest = difflib.get_close_matches(glob.replace("*", ""), names, n=5, cutoff=0)
    return f"{key} '{glob}' matches no run. The nearest names: {', '.join(nearest)}"


def hparam_called(key: str, name: str, runs: Sequence[Run], others: Iterable[str] = ()) -> str:
    """The hparam of that name, or the only one whose last parts are that name. `key` is the setting that asks."""
    known = dict.fromkeys(row.name for run in runs for row in run.hparams)
    bare = name if name in known else name.removeprefix("hparams.")
    found = [bare] if bare in known else [one for one in known if one.endswith(f".{bare}")]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{key}: '{name}' could be {' or '.join(found[:5])}. Give the whole name")
    nearest = difflib.get_close_matches(name, [*known, *others], n=5, cutoff=0.3)
    hint = f"The nearest names: {', '.join(nearest)}" if nearest else "" if known else "The logs hold no hparams"
    raise InputError(f"{key}: no run has an hparam '{name}'. {hint}".strip())


def hparams_of(run: Run) -> dict[str, str]:
    return {row.name: row.value for row in run.hparams}


def nearest_tags(name: str, runs: Sequence[Run]) -> str:
    tags = dict.fromkeys(result.tag for run in runs for result in run.results)
    return f"The nearest tags: {', '.join(difflib.get_close_matches(name, tags, cutoff=0)) or 'none'}."
