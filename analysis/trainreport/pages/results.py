"""The results table as text, Markdown, LaTeX or CSV."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from trainreport.compare.results import Figure, ResultsTable
from trainreport.config.condition import typed
from trainreport.figures.labels import clipped, shortened
from trainreport.pages import markdown as md
from trainreport.pages.answer import troubles
from trainreport.tables.numbers import MISSING, number
from trainreport.tables.run import Run

_ARROWS = {"higher": " ↑", "lower": " ↓", None: ""}
# pdfLaTeX has no text form of these, which people put in labels: "β=0.9", "lr ≤ 0.1".
_MATHS = (
    {"±": "pm", "↑": "uparrow", "↓": "downarrow", "→": "rightarrow", "≤": "leq", "≥": "geq", "≠": "neq"}
    | {"≈": "approx", "∞": "infty", "−": "mathord{-}", "×": "times", "µ": "mu", "λ": "lambda", "Λ": "Lambda"}
    | {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
    | {letter: unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΦΨΩ"}
)
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "…": r"\ldots{}", MISSING: "--"}
    | {sign: rf"$\{name}$" for sign, name in _MATHS.items()}
)
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")  # A spreadsheet would run such a cell.
_NAME_LENGTH = 48


class Text(NamedTuple):
    text: str
    is_number: bool = False
    is_best: bool = False


def trouble_of(runs: Sequence[Run]) -> dict[str, str]:
    """What a reader must know before trusting a row, and its severity."""
    found = Counter(pair for run in runs for pair in troubles(run).items() if pair[1] == "error")
    found.update((run.status, run.status) for run in runs if run.status in ("running", "stalled"))
    return {
        name if len(runs) == 1 else f"{name} ({count} of {len(runs)})": tone for (name, tone), count in found.items()
    }


def as_text(table: ResultsTable, most: int | None = None) -> str:
    from rich.cells import cell_len

    header, *rows = _sheet(table, most, _NAME_LENGTH)
    has_best = [any(row[at].is_best for row in rows) for at in range(len(header))]
    lines = [
        [md.one_line(cell.text) + (" *" if cell.is_best else "  " * has_best[at]) for at, cell in enumerate(row)]
        for row in (header, *rows)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(text: str, at: int) -> str:
        gap = " " * (widths[at] - cell_len(text))
        return gap + text if header[at].is_number else text + gap

    more = len(table.board.groups) - len(rows)
    body = ["  ".join(padded(text, at) for at, text in enumerate(line)).rstrip() for line in lines]
    return "\n".join(body + [f"and {more:,} more"] * bool(more))


def as_markdown(table: ResultsTable, most: int | None = None) -> str:
    header, *rows = _sheet(table, most)

    def written(cell: Text) -> str:
        text = cell.text if cell.is_number else md.text(cell.text, 200)
        return f"**{text}**" if cell.is_best else text

    cells = [[md.code(row[0].text), *map(written, row[1:])] for row in rows]
    numeric = [at for at, cell in enumerate(header) if cell.is_number]
    return md.table([md.text(cell.text, 200) for cell in header], cells, numeric)


def as_latex(table: ResultsTable) -> str:
    """A `tabular` that needs the package booktabs."""
    header, *rows = _sheet(table)

    def written(cell: Text) -> str:
        text = md.one_line(cell.text).translate(_LATEX)
        text = re.sub("^-(?=[0-9])", "$-$", text) if cell.is_number else text
        return rf"\textbf{{{text}}}" if cell.is_best else text

    def line(cells: list[Text]) -> str:
        return " & ".join(map(written, cells)) + r" \\"

    layout = "".join("r" if cell.is_number else "l" for cell in header)
    body = [r"\toprule", line(header), r"\midrule", *map(line, rows), r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{layout}}}", *body, r"\end{tabular}"])


def as_csv(tables: Sequence[ResultsTable]) -> str:
    """One table for them all, with every digit, and each spread in a column of its own."""
    rows: list[dict[str, object]] = []
    for table in tables:
        for group in table.board.groups:
            row: dict[str, object] = {"name": group.name, "runs": len(group.runs)}
            if table.main is None and (result := group.entries[0].result):
                row |= {"metric": result.label, "score": group.entries[0].score}
            for column in filter(None, (table.main, *table.columns)):
                if isinstance(column, Figure):
                    row[column.key] = column.mean(group.runs)
                    row |= {f"{column.key} sd": column.deviation(group.runs)} if table.board.has_seeds else {}
                else:
                    own = set(filter(None, (column.values.get(run.name) for run in group.runs)))
                    row[column.key] = own.pop() if len(own) == 1 else column.text(group.runs).replace(MISSING, "")
            row |= {"difference": table.difference(group.runs)} if table.baseline else {}
            rows.append(row | {"trouble": ", ".join(trouble_of(group.runs))})
    names, out = list(dict.fromkeys(name for row in rows for name in row)), io.StringIO()
    lines: list[Sequence[object]] = [names, *([row.get(name) for name in names] for row in rows)]
    csv.writer(out, lineterminator="\n").writerows([_inert(cell) for cell in line] for line in lines)
    return out.getvalue().removesuffix("\n")


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and isinstance(typed(cell), str) else cell


def _sheet(table: ResultsTable, most: int | None = None, name_length: int = 1000) -> list[list[Text]]:
    """The header, and a row for each of the first groups."""
    board, groups = table.board, table.board.groups[:most]
    names = shortened([group.name for group in groups], name_length)
    columns = [[Text("Group" if board.has_seeds else "Run"), *map(Text, names)]]

    def add(heading: str, texts: list[str], *, is_number: bool) -> None:
        columns.append([Text(text, is_number) for text in (heading, *texts)])

    if board.has_seeds:
        add("Runs", [f"{len(group.runs):,}" for group in groups], is_number=True)
    if table.main is None:
        firsts = [group.entries[0] for group in groups]
        add(
            "Main metric",
            [one.result.label + _ARROWS[one.result.direction] if one.result else MISSING for one in firsts],
            is_number=False,
        )
        add("Result", [number(one.score) for one in firsts], is_number=True)
    for column in filter(None, (table.main, *table.columns)):
        if isinstance(column, Figure):
            cells = (Text(column.text(group.runs), True, column.is_best(group.runs)) for group in groups)
            columns.append([Text(column.heading + _ARROWS[column.direction], True), *cells])
        else:
            add(column.heading, [clipped(column.text(group.runs), name_length) for group in groups], is_number=False)
        if column is table.main and table.baseline:
            add("From baseline", [table.difference_text(group.runs) for group in groups], is_number=True)
    if any(notes := [", ".join(trouble_of(group.runs)) for group in groups]):
        add("Trouble", notes, is_number=False)
    return [list(row) for row in zip(*columns, strict=True)]
