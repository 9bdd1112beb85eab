"""Conclusions are Markdown, and nothing more."""

import pytest
from markdown_it import MarkdownIt

from trainreport.pages.notes import notes_html, notes_markdown

LIVE = [
    "<script>alert(1)</script>",
    "<img src=//example.org/a.png>",
    "![plot](//example.org/a.png)",
    "![plot][a]\n\n[a]: //example.org/a.png",
    "[click](javascript:alert(1))",
    "`a <img src=x>\n\nb`",
]


@pytest.mark.parametrize("text", LIVE)
def test_nothing_runs_or_loads(text):
    as_on_github = MarkdownIt("commonmark", {"html": True}).render("\n\n".join(notes_markdown(text, [])))
    for html in (notes_html(text), as_on_github):
        assert not any(live in html for live in ("<script", "<img", 'href="javascript'))


def test_emphasis_tables_and_code_are_kept():
    text = "Use **wide**, as `a<b`.\n\n| lr | ok |\n|--|--|\n| 0.1 | yes |"
    assert all(part in notes_html(text) for part in ("<strong>wide</strong>", "<code>a&lt;b</code>", "<td>yes</td>"))
    assert notes_markdown(text, []) == [text]


def test_an_open_fence_does_not_swallow_the_summary():
    assert notes_markdown("```\ncode", []) == ["```\ncode\n```"]


@pytest.mark.parametrize("code", ['```\nx = "<b>"', '~~~\nx = "<b>"\n~~~', '    x = "<b>"'])
def test_code_stays_as_written_beside_html(code):
    assert notes_markdown(f"<b>bold</b>\n\n{code}", [])[0].startswith(f"\\<b>bold\\</b>\n\n{code}")
