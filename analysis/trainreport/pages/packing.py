"""Run pages packed into another page, as many as there is room for: for report.html, and for notebooks."""

import base64
import gzip
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from trainreport.pages.paths import page_path
from trainreport.tables.run import Run

PageOf = Callable[[Run, float | None], str]
"""A run's self-contained page: under so many MB or, given None, as it usually is."""

_SHARED = re.compile(r"(?s)(<style>\n.*?</style>|<script>\n.*?</script>)")  # Most pages have the same.
_LEAST_SHARE = 150_000
_MOST_MISSES = 3


@dataclass
class Pack:
    pieces: list[str] = field(default_factory=list)  # Each is gzipped, in base 64.
    pages: dict[str, list[int]] = field(default_factory=dict)  # The pieces of each, by its path.
    reduced: int = 0  # How many pages had to show less than they usually do.
    size: int = 0
    _places: dict[str, int] = field(default_factory=dict)

    def data(self) -> dict[str, object]:
        return {"pieces": self.pieces, "pages": self.pages}

    def add(self, path: str, html: str, room: float = float("inf")) -> bool:
        """Unless it would take more than `room` bytes."""
        parts = _SHARED.split(html)
        new = {part: _packed(part) for part in parts if part not in self._places}
        cost = sum(len(packed) + 10 for packed in new.values()) + len(path) + 40
        if cost > room:
            return False
        for part, packed in new.items():
            self._places[part] = len(self.pieces)
            self.pieces.append(packed)
        self.pages[path], self.size = [self._places[part] for part in parts], self.size + cost
        return True


def pack_runs(runs: Sequence[Run], index: str, page_of: PageOf, room: float) -> Pack:
    """In the order in which the index first links to them: findings, then the leaders.

    Pages that are within an even share go in whole. Larger ones then share what is left, and show less if they must.
    """
    links = {path: at for at, path in enumerate(dict.fromkeys(re.findall(r'href="(runs/[^"#]+)', index)))}
    waiting, pack = sorted(runs, key=lambda run: links.get(page_path(run.name), len(links))), Pack()
    if (even := room / len(runs)) >= _LEAST_SHARE:
        waiting = [run for run in waiting if not pack.add(page_path(run.name), page_of(run, None), even)]
    misses = 0
    for at, run in enumerate(waiting):
        path, left = page_path(run.name), room - pack.size
        share = min(max(left / (len(waiting) - at), _LEAST_SHARE), left)
        if pack.add(path, usual := page_of(run, None), share):
            continue
        shared = sum(map(len, _SHARED.findall(usual)))
        # Text packs to a third of its size or less, and pictures not at all.
        limits = (round((share * factor + shared) / 1e6, 2) or 0.01 for factor in (2, 1))
        if share > 0 and any(pack.add(path, page_of(run, limit), min(share * 1.2, left)) for limit in limits):
            pack.reduced += 1
        elif (misses := misses + 1) == _MOST_MISSES:
            break
    return pack


def _packed(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
