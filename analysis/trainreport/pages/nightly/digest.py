"""A night as a message that fits a service's limit and markup. Errors are never cut: at worst they take several."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from trainreport.compare.nights.records import trend
from trainreport.config import Config
from trainreport.figures.labels import clipped
from trainreport.pages import markdown as md
from trainreport.pages.nightly.news import ERROR, HEADINGS, Item, headline, held_by, news_of
from trainreport.pages.templating import render
from trainreport.tables.nights import Night
from trainreport.tables.numbers import number

GITHUB_COMMENT = 65_536
_TREND_NIGHTS = 7


class Detail(NamedTuple):
    rows: int  # Under each heading but that of the errors.
    text: int  # Characters for each of those rows,
    error_text: int  # and for each error.


_DETAILS = (
    Detail(15, 600, 1200),
    Detail(15, 200, 600),
    Detail(8, 120, 400),
    Detail(3, 100, 300),
    Detail(3, 0, 200),
    Detail(0, 0, 120),
    Detail(0, 0, 0),
)


class Row(NamedTuple):
    name: str
    text: str


@dataclass(frozen=True)
class Block:
    title: str
    tone: str
    rows: list[Row]
    more: int = 0


@dataclass(frozen=True)
class Digest:
    lead: str
    blocks: list[Block]


Markup = Callable[[Digest], str]


def subject(night: Night, config: Config, limit: int = 250) -> str:
    """Where room is short, the news goes before the title."""
    title = f"{clipped(config.title, 60)}, {night.date}: "
    forms = [md.inert(start + headline(night, names), 1000) for start, names in ((title, 3), (title, 1), ("", 1))]
    fitting = next((form for form in forms if len(form) <= limit), None)
    return fitting or forms[-1][: limit - 1] + "…"


def messages(nights: list[Night], markup: Markup, limit: int) -> list[str]:
    """Of the last of these nights, as fully as `limit` characters allow."""
    night = nights[-1]
    since = f"Since {night.previous}" if night.previous else "The first night"
    lead = f"{since}: {headline(night)}." if night.changes else f"{headline(night)}."
    for detail in _DETAILS:
        if len(text := markup(Digest(lead, list(_blocks(nights, detail))))) <= limit:
            return [text]
    blocks = list(_blocks(nights, _DETAILS[-1]))
    return list(_in_parts(blocks[0], markup, limit)) if blocks else [clipped(headline(night, 1), limit)]


def document(nights: list[Night], config: Config) -> str:
    """nightly/<date>.md. A quiet night is one line."""
    night = nights[-1]
    if not night.changes:
        return md.text(subject(night, config)) + ".\n"
    title = f"# {md.text(config.title)}, {night.date}\n\n"
    parts = messages(nights, lambda digest: _markdown(digest, "## {}\n", md.text), GITHUB_COMMENT - len(title) - 1)
    return title + "\n\n".join(parts) + "\n"


def chat(digest: Digest) -> str:
    """Markdown that every chat service shows: no tables, headings or entities."""
    return _markdown(digest, "**{}**", md.chat_text)


def plain(digest: Digest) -> str:
    parts = [md.inert(digest.lead, 2000)]
    for block in digest.blocks:
        rows = [f"- {md.inert(row.name, 150)}{': ' * bool(row.text)}{md.inert(row.text, 2000)}" for row in block.rows]
        parts.append("\n".join([md.inert(block.title, 150), *rows, *_more(block)]))
    return "\n\n".join(filter(None, parts))


def mail(config: Config, pictures: Sequence[tuple[str, str]]) -> Markup:
    """`pictures` are the name and caption of each attachment that the body shows."""
    return lambda digest: str(render("nightly/mail.html", config, digest=digest, pictures=pictures))


def _markdown(digest: Digest, heading: str, text: Callable[[str, int], str]) -> str:
    parts = [text(digest.lead, 2000)]
    for block in digest.blocks:
        rows = [f"- {md.code(row.name, 150, text)}{': ' * bool(row.text)}{text(row.text, 2000)}" for row in block.rows]
        parts.append("\n".join([heading.format(text(block.title, 150)), *rows, *_more(block)]))
    return "\n\n".join(filter(None, parts))


def _more(block: Block) -> list[str]:
    return [f"- and {block.more:,} more"] * bool(block.more)


def _blocks(nights: list[Night], detail: Detail) -> Iterator[Block]:
    night = nights[-1]
    for kind, items in news_of(night).items():
        shown, room = (items, detail.error_text) if kind == ERROR else (items[: detail.rows], detail.text)
        if shown:
            heading = HEADINGS[kind]
            yield Block(heading.title, heading.tone, [_row(item, room) for item in shown], len(items) - len(shown))
    if night.changes and night.best and detail.text:
        days = trend(nights, night.best[0])[-min(detail.rows, _TREND_NIGHTS) :]
        rows = [Row(str(day.date), f"{number(best.value)}, {held_by(day, best)}") for day, best in days]
        yield Block(f"Best {night.best[0].metric}", "neutral", rows)


def _row(item: Item, room: int) -> Row:
    labels = ", ".join([*item.errors, *(item.labels if room else [])])
    text = item.message
    told = text if len(text) <= room else text[:room].rpartition(" ")[0] + "…" if room else ""
    return Row(item.title, f"{labels[:1].upper()}{labels[1:]}. {told}".strip() if labels else told)


def _in_parts(errors: Block, markup: Markup, limit: int) -> Iterator[str]:
    def text_of(rows: list[Row]) -> str:
        return markup(Digest("", [replace(errors, rows=rows)]))

    rows: list[Row] = []
    for row in errors.rows:
        if rows and len(text_of([*rows, row])) > limit:
            yield text_of(rows)
            rows = []
        rows.append(row)
    yield text_of(rows)
