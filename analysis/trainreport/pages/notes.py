"""The user's conclusions, which are Markdown. Raw HTML stays text, and nothing is loaded from outside."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from trainreport.pages import markdown as md
from trainreport.pages.section import Context, Section
from trainreport.tables.run import Run

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MOST_IN_A_COMMENT = 12_000  # Characters, for the notes and again for all the remarks.
_CODE_OR_LIVE = re.compile(r"(?s)(?<![`\\])(`+)(?!`).*?(?<!`)\1(?!`)|\\.|(<(?!https?://[^\s<>]*>)|!(?=\[))")
_LIVE = re.compile(r"(?s)()\\.|(<|!(?=\[))")


def notes_html(text: str) -> Markup:
    if not text:
        return Markup()
    parser = _parser(html=False)
    tokens = parser.parse(text)
    for token in tokens:
        token.attrs.pop("style", None)  # A column's alignment, which Jenkins's policy would block.
        if token.type.startswith("heading_"):
            token.tag = "h2" if token.tag in ("h1", "h2") else "h3"
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def is_markdown(text: str) -> bool:
    """Whether logged text uses any. JSON or a printed model may look so by chance, and reads better as it is."""
    marks = {"heading_open", "table_open", "fence", "bullet_list_open", "strong_open", "link_open", "code_inline"}
    is_printed = re.match(r"\s*(?:\{|\[\s*[\d{\"\[]|\w+\()", text) or (
        re.search(r"(?m)^[=_-]{20}", text) and "|" not in text
    )
    return not is_printed and any(token.type in marks for token in _every_token(text))


def remarks_of(runs: Sequence[Run]) -> list[tuple[str, str]]:
    """Each remark once, with whom it is on: a group, if it is on all of that."""
    holders: dict[str, list[Run]] = {}
    for run in runs:
        if run.remark:
            holders.setdefault(run.remark, []).append(run)
    kinds = Counter(group for group, _ in {(run.group, run.remark) for run in runs})
    return [
        (
            ", ".join(
                dict.fromkeys(run.title if kinds[run.group] > 1 else run.group_title or run.title for run in own)
            ),
            text,
        )
        for text, own in holders.items()
    ]


def remarks_section(runs: Sequence[Run], context: Context) -> Section | None:
    rows = [(names, notes_html(text)) for names, text in remarks_of(runs)]
    return Section("notes", "Notes", context.render("sections/remarks.html", rows=rows), len(rows)) if rows else None


def notes_markdown(notes: str, runs: Sequence[Run]) -> list[str]:
    remarks = "\n\n".join(f"**{md.text(names, 200)}**\n\n{_harmless(text)}" for names, text in remarks_of(runs))
    return [_harmless(_shortened(text)) for text in (notes, remarks) if text]


def _shortened(text: str) -> str:
    return text if len(text) <= _MOST_IN_A_COMMENT else f"{text[:_MOST_IN_A_COMMENT]}… (the page has the rest)"


def _harmless(text: str) -> str:
    """As it was written, but for HTML and pictures; and with its last fence closed, or that would swallow the rest."""
    if _is_live(text):
        lines = re.split(r"\r\n?|\n", text)
        blocks = (token.map for token in _parser(html=False).parse(text) if token.type in ("fence", "code_block"))
        code = {line for span in blocks if span for line in range(*span)}
        text = "\n".join(line if at in code else _escaped(line, _CODE_OR_LIVE) for at, line in enumerate(lines))
    if _is_live(text):  # What looked like code was not.
        text = _escaped(text, _LIVE)
    last = _parser(html=True).parse(f"{text}\n\nend")[-1]
    return f"{text}\n{last.markup}" if last.type == "fence" else text


def _is_live(text: str) -> bool:
    return any(token.type in ("html_block", "html_inline", "image") for token in _every_token(text))


def _escaped(text: str, pattern: re.Pattern[str]) -> str:
    return pattern.sub(lambda found: "\\" * bool(found[2]) + found[0], text)


def _every_token(text: str) -> list["Token"]:
    return [one for token in _parser(html=True).parse(text) for one in (token, *(token.children or ()))]


@cache
def _parser(*, html: bool) -> "MarkdownIt":
    """With `html`, it reads as GitHub does. Without, a picture becomes a link to it."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": html}).enable(["table", "strikethrough"])
    return parser if html else parser.disable("image")
