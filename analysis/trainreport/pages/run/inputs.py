"""The sections on what a run was given and what was read: logged text, settings and files."""

from collections import defaultdict
from dataclasses import dataclass

from markupsafe import Markup

from trainreport.pages import markdown as md
from trainreport.pages.notes import is_markdown, notes_html
from trainreport.pages.section import Context, Section
from trainreport.tables.findings import Problem
from trainreport.tables.media import Text
from trainreport.tables.names import natural_key
from trainreport.tables.numbers import spread
from trainreport.tables.run import Run

_MOST_TEXT_TAGS = 100
_MOST_TEXTS_A_TAG = 10
_TEXT_CHARACTERS = 400_000  # For the whole section,
_LONGEST_TEXT = 30_000  # and for one text.
_SHORT_TEXTS = 600  # A tag with no more characters than this starts unfolded.
_MOST_HPARAMS = 3000
_MOST_FILES = 500
_MOST_PROBLEMS = 300


@dataclass
class _Texts:
    tag: str
    shown: list[Text]
    total: int

    @property
    def short(self) -> bool:
        return sum(len(one.text) for one in self.shown) <= _SHORT_TEXTS


def text_section(run: Run, context: Context) -> Section | None:
    by_tag = defaultdict(list)
    for text in run.texts:
        by_tag[text.tag].append(text)
    if not by_tag:
        return None
    tags = context.first(sorted(by_tag, key=natural_key), _MOST_TEXT_TAGS, "text tag", "texts")
    most = max(round(_MOST_TEXTS_A_TAG * context.detail.points), 2)
    groups = [_Texts(tag, [by_tag[tag][at] for at in spread(len(by_tag[tag]), most)], len(by_tag[tag])) for tag in tags]
    share = _TEXT_CHARACTERS // sum(len(group.shown) for group in groups)
    longest = max(round(min(share, _LONGEST_TEXT) * context.detail.points), 200)
    return Section(
        "text", "Text", context.render("sections/text.html", groups=groups, longest=longest, html_of=_html), len(by_tag)
    )


def _html(row: Text, longest: int) -> Markup:
    """Empty for plain text."""
    text = row.text[:longest]
    if row.is_table:
        header, *rows = [[md.text(cell, longest) for cell in line.split(" | ")] for line in text.split("\n")]
        text = md.table(header, rows)
    return notes_html(text) if row.is_table or is_markdown(text) else Markup()


def hparam_section(run: Run, context: Context) -> Section | None:
    if not run.hparams:
        return None
    ordered = sorted(run.hparams, key=lambda hparam: natural_key(hparam.name.lower()))
    html = context.render("sections/hparams.html", hparams=context.first(ordered, _MOST_HPARAMS, "setting", "hparams"))
    return Section("hparams", "Hyperparameters", html, len(ordered))


def problem_section(problems: list[Problem], context: Context) -> Section | None:
    """For a page about several runs."""
    if not problems:
        return None
    html = context.render("sections/problems.html", rows=context.first(problems, _MOST_PROBLEMS, "problem", "problems"))
    return Section("problems", "Input problems", html, len(problems))


def file_section(run: Run, context: Context) -> Section | None:
    if not (run.files or run.notes or run.problems):
        return None
    readers = list(dict.fromkeys(file.reader for file in run.files))
    files = sorted(run.files, key=lambda file: (readers.index(file.reader), natural_key(file.path)))
    html = context.render(
        "sections/files.html",
        run=run,
        files=context.first(files, _MOST_FILES, "source file"),
        problems=context.first(run.problems, _MOST_PROBLEMS, "problem", "problems"),
        decisions=context.first(run.decisions, _MOST_PROBLEMS, "decision"),
        notes=context.first(list(dict.fromkeys(run.notes)), _MOST_PROBLEMS, "note"),
    )
    return Section("sources", "Sources", html, len(run.files))
