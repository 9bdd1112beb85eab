"""A night in words: its headline, and the Markdown digest that is sent."""

from typing import NamedTuple

from trainreport.compare.nights import trend
from trainreport.config import Config
from trainreport.pages import markdown as md
from trainreport.tables.nights import Change, Night
from trainreport.tables.numbers import number, plural

_MOST_ROWS = 15  # Of one kind. Gmail clips a message near 102 KB.
_TREND_NIGHTS = 7


class Kind(NamedTuple):
    title: str
    counted: str  # In a headline, after the count; "{s}" is the plural's ending.
    tone: str


KINDS = {
    "crashed": Kind("Crashed", "crashed", "error"),
    "stalled": Kind("Stalled", "stalled", "warning"),
    "finding": Kind("New findings", "new finding{s}", "warning"),
    "best": Kind("New best results", "new best result{s}", "good"),
    "finished": Kind("Finished", "finished", "good"),
    "running": Kind("Running", "running", "neutral"),
    "advanced": Kind("Went on, with no end mark", "went on", "neutral"),
    "new": Kind("New runs", "new run{s}", "neutral"),
    "gone": Kind("Gone", "gone", "neutral"),
}


def by_kind(night: Night) -> dict[str, list[Change]]:
    groups: dict[str, list[Change]] = {}
    for change in night.changes:
        groups.setdefault(change.kind, []).append(change)
    return groups


def headline(night: Night) -> str:
    counts = [
        f"{len(rows):,} {KINDS[kind].counted.format(s='s' * (len(rows) > 1))}" for kind, rows in by_kind(night).items()
    ]
    return ", ".join(counts) or f"Nothing changed since {night.previous} in {plural(len(night.runs), 'run')}"


def tone(night: Night) -> str:
    return KINDS[night.changes[0].kind].tone if night.changes else "neutral"


def subject(night: Night, config: Config) -> str:
    return " ".join(f"{config.title}, {night.date}: {headline(night)}".split())


def digest(nights: list[Night], config: Config) -> str:
    """Of the last of these nights. A quiet one is one line."""
    night = nights[-1]
    if not night.changes:
        return md.text(subject(night, config)) + ".\n"
    since = f"Since {night.previous}" if night.previous else "The first night"
    parts = [f"# {md.text(config.title)}, {night.date}", f"{since}: {headline(night)}."]
    for kind, rows in by_kind(night).items():
        lines = [f"- {md.code(row.run, 150)}: {md.text(row.message, 400)}" for row in rows[:_MOST_ROWS]]
        lines += [f"- and {len(rows) - _MOST_ROWS:,} more"] * (len(rows) > _MOST_ROWS)
        parts += [f"## {KINDS[kind].title}", "\n".join(lines)]
    if night.best:
        cells = [
            [str(day.date), number(best.value), md.code(best.run, 150)] for day, best in trend(nights, night.best[0])
        ]
        parts += [
            f"## Best {md.text(night.best[0].metric)}",
            md.table(["Night", "Best", "Run"], cells[-_TREND_NIGHTS:]),
        ]
    return "\n\n".join(parts) + "\n"
