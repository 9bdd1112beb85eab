"""Which checkpoints of a folder were never written to their end, by the marks that their frameworks leave."""

import re
from collections.abc import Mapping

from trainreport.frameworks import frameworks
from trainreport.tables.names import natural_key


def half_written(checkpoints: Mapping[str, list[str]]) -> dict[str, str]:
    """Takes the paths of each checkpoint's files. Returns why, for each that is unfinished."""
    listings = {name: "\n".join(checkpoints[name]) for name in sorted(checkpoints, key=natural_key)}
    found: dict[str, str] = {}
    for framework in frameworks():
        for pattern in framework.unfinished_marks:
            found |= dict.fromkeys(_holding(pattern, listings), f"{framework.title} marks it as unfinished")
        for mark in framework.finished_marks:
            marked = _holding(mark.pattern, listings)
            # Versions differ in whether they write the mark at all, so an earlier save of the series must show it.
            due = _holding(mark.due_with, listings) if mark.due_with else _later_saves(marked, list(listings))
            lack = f"it lacks the {mark.name} that {framework.title} writes last"
            found |= {name: lack for name in due if name not in marked}
    return found


def _holding(pattern: str, listings: Mapping[str, str]) -> list[str]:
    path = re.compile(f"(?:^|/)(?:{pattern})$", re.MULTILINE)
    return [name for name, listing in listings.items() if path.search(listing)]


def _later_saves(marked: list[str], names: list[str]) -> list[str]:
    series = {re.sub(r"\d+", "0", name) for name in marked}
    return [name for name in names[names.index(marked[-1]) :] if re.sub(r"\d+", "0", name) in series] if marked else []
