"""A night's news by run: each run once, under the heading of its weightiest news, with all the rest beside it."""

from dataclasses import dataclass
from typing import NamedTuple

from trainreport.compare.nights.states import standing
from trainreport.figures.labels import clipped
from trainreport.tables.findings import kind_name
from trainreport.tables.nights import Change, Night, NightBest, NightRun
from trainreport.tables.numbers import plural

_MOST_NAMED = 3


class Heading(NamedTuple):
    title: str
    counted: str  # In a headline, after the count; "{s}" is the plural's ending.
    tone: str


ERROR = "error"
HEADINGS = {  # In order. All but the first are kinds of change.
    ERROR: Heading("Went wrong", "went wrong", "error"),
    "stalled": Heading("Stalled", "stalled", "warning"),
    "finding": Heading("New warnings", "with new warnings", "warning"),
    "best": Heading("New best results", "new best result{s}", "good"),
    "finished": Heading("Finished", "finished", "good"),
    "running": Heading("Running", "running", "neutral"),
    "advanced": Heading("Went on, with no end mark", "went on", "neutral"),
    "new": Heading("New runs", "new run{s}", "neutral"),
    "back": Heading("Back", "back", "neutral"),
    "gone": Heading("Gone", "gone", "neutral"),
}


@dataclass
class Item:
    run: str
    title: str
    errors: list[str]  # Their kinds, in words. Old ones too, or the run would read as healthy.
    labels: list[str]  # Its other news, in a word each.
    sentences: list[str]
    is_old: bool  # It went wrong on an earlier night.

    @property
    def message(self) -> str:
        return " ".join(self.sentences)


def news_of(night: Night) -> dict[str, list[Item]]:
    """By heading, in their order."""
    states = {run.name: run for run in night.runs}
    changes: dict[str, list[Change]] = {}
    for change in night.changes:
        changes.setdefault(change.run, []).append(change)
    news: dict[str, list[Item]] = {kind: [] for kind in HEADINGS}
    for name, own in changes.items():
        state = states.get(name)
        kinds = {change.kind for change in own}
        heading = ERROR if state and state.went_wrong else next((kind for kind in HEADINGS if kind in kinds), ERROR)
        news[heading].append(_item(name, own, state, heading))
    news[ERROR].sort(key=lambda item: item.is_old)
    return {kind: items for kind, items in news.items() if items}


def headline(night: Night, names: int = _MOST_NAMED) -> str:
    news = news_of(night)
    counts = {kind: len(items) for kind, items in news.items() if kind != ERROR}
    if records := sum(change.kind == "best" for change in night.changes):  # Also those under a weightier heading.
        counts["best"] = records
    rest = [
        f"{counts[kind]:,} {heading.counted.format(s='s' * (counts[kind] > 1))}"
        for kind, heading in HEADINGS.items()
        if kind in counts
    ]
    parts = [_errors_named(news[ERROR], names)] if ERROR in news else []
    parts += [", ".join(rest)] if rest else []
    return "; ".join(parts) or f"Nothing changed since {night.previous} in {plural(len(night.runs), 'run')}"


def tone(night: Night) -> str:
    return next((HEADINGS[kind].tone for kind in news_of(night)), "neutral")


def held_by(night: Night, best: NightBest) -> str:
    run = next((run for run in night.runs if run.name == best.run), None)
    return f"by {clipped(run.title if run and run.title else best.run, 80)}" + ", which went wrong" * bool(
        run and run.went_wrong
    )


def _errors_named(items: list[Item], most: int) -> str:
    named = [f"{clipped(item.title, 50)} ({item.errors[0]}{', earlier' * item.is_old})" for item in items[:most]]
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return f"{plural(len(items), 'run')} went wrong: {', '.join(named)}{more}"


def _item(name: str, changes: list[Change], state: NightRun | None, heading: str) -> Item:
    errors = [row for row in state.findings if row.severity == "error"] if state else []
    causes = [kind_name(row.kind) for row in errors] + ["crashed"] * bool(state and state.status == "crashed")
    said = [row.message for row in errors]
    # A released night has no severities, and words its errors so.
    is_new = any(one.kind == "crashed" or one.message.startswith("Error, ") for one in changes)
    for change in changes:
        if not any(row.message in change.message for row in errors):
            said.append(f"New best {change.message}" if change.kind == "best" else change.message)
    said += [standing(state)] if state else []
    sentences = [one for one in dict.fromkeys(said) if not any(one != other and one in other for other in said)]
    labels: list[str] = [
        one.kind for one in changes if one.kind in ("stalled", "finished", "running", "new") and one.kind != heading
    ]
    return Item(
        name,
        state.title if state and state.title else name,
        list(dict.fromkeys(causes)),
        labels,
        sentences,
        heading == ERROR and not is_new,
    )
