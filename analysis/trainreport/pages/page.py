"""Sections put together into a page that keeps within its size."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from trainreport.config import Config
from trainreport.pages import scripts
from trainreport.pages.section import Context, Detail, Section
from trainreport.pages.templating import static_text
from trainreport.tables.numbers import number

# Images take only the room that the rest leaves, so they go first. Then points go, then minor charts.
_DETAILS = (
    Detail(unthinned=True),
    Detail(),
    Detail(points=0.4),
    Detail(points=0.15),
    *(Detail(points=0.15, charts=share) for share in (0.5, 0.25, 0.1, 0.04)),
    Detail(points=0.05, charts=0.01),
    Detail(points=0.05, charts=0.01, interactive=False),
)
_CONTROLS = [code for code in (*range(32), 127) if chr(code) not in "\t\n\r"]


@dataclass
class Page:
    path: str  # From the output folder.
    html: str
    files: dict[str, bytes] = field(default_factory=dict)  # Side files, by their paths from the output folder.

    @property
    def size(self) -> int:
        return len(self.html.encode()) + sum(map(len, self.files.values()))


def fitted(config: Config, path: str, build: Callable[[Context], Page]) -> Page:
    """The most detailed page that is under `max_page_mb`, or else the least detailed, which says that it is over."""
    for detail in _DETAILS:
        if (page := build(_context(config, path, detail))).size <= config.max_page_mb * 1e6:
            return page
    context = _context(config, path, _DETAILS[-1])
    context.left_out("Even so, the page is over its limit.")
    return build(context)


def _context(config: Config, path: str, detail: Detail) -> Context:
    context = Context(config, path, detail)
    if detail.points < 1:
        lost = "Points of the charts" + ", and the scripts" * (not detail.interactive)
        context.left_out(f"{lost}, to keep the page under {number(config.max_page_mb)} MB (max_page_mb).")
    return context


def assemble(template: str, context: Context, sections: Iterable[Section | None], /, **values: Any) -> Page:
    """A page from a template that extends base.html, which needs a `title` among the values."""
    present = [section for section in sections if section]
    styles = ["base.css", "charts.css", *scripts.PAGE_STYLES]
    code = list(scripts.PAGE_SCRIPTS)
    if context.has_charts:
        styles += scripts.CHART_STYLES
        code += scripts.CHART_SCRIPTS
    styles += [*(name for section in present for name in section.styles), "print.css", "custom.css"]
    code += [name for section in present for name in section.scripts]
    html = context.render(
        template,
        sections=present,
        stylesheet=_bundle("css", styles, context),
        script=_bundle("js", code if context.detail.interactive else [], context),
        **values,
    )
    return Page(context.path, _writable(str(html)), context.files)


def _writable(html: str) -> str:
    """File names that are not UTF-8 arrive with lone surrogates, and logs may hold control characters."""
    data = html.encode(errors="replace")
    for control in filter(data.__contains__, _CONTROLS):
        data = data.replace(bytes([control]), "\ufffd".encode())
    return data.decode()


def _bundle(kind: str, names: list[str], context: Context) -> Markup:
    """One element that holds, or links to, the named style sheets or scripts."""
    text = "\n".join(static_text(f"{kind}/{name}", context.config.templates) for name in dict.fromkeys(names))
    if not text:
        return Markup()
    if context.config.embed:
        return Markup(f"<style>\n{text}</style>" if kind == "css" else f"<script>\n{text}</script>")
    link = '<link rel="stylesheet" href="{}">' if kind == "css" else '<script src="{}"></script>'
    return Markup(link).format(context.asset(text.encode(), kind))
