"""Source code in a log. Scripts print themselves for the record, and nothing that they say there has happened."""

import re

from trainreport.parsing.block import Block

_START = re.compile(  # Python finds a newline much faster than it finds `^`.
    r"\n(?:#! ?/|import [a-z_][\w.]*(?: as \w+|(?:, [\w.]+)*) *(?:#.*)?$|from [\w.]+ import |def \w+\(|class \w+[(:])",
    re.M,
)
_STATEMENT = re.compile(  # No program prints this as its output.
    r"\s*+(?:(?:import|from|def|class|return|assert|raise|yield|echo|export|module|source|conda|srun|torchrun)[ (]"
    r"|python3? |(?:if|elif|else|for|while|with|try|except|finally)\b.{0,400}:(?: *#|$)|# |#SBATCH|@\w"
    r"|(?!Namespace\()(?:[\w.\[\], ]{1,80} [-+*]?= )?[a-zA-Z_][\w.]{0,80}\()"
)
_ANY_CODE = re.compile(  # This may be either, so it is code only where a statement follows.
    r"""$|[\s#)\]}"']|[\w.\[\]'", ]{1,80}(?:: [\w.\[\], ]{1,40})? [-+*/|]?= """
    r"""|\w{1,40}=\S+$|\w{1,40}[.\[]\w|(?:cd|set|mkdir) """
)
_LONG_QUOTE = re.compile("\"\"\"|'''")
_LONGEST_STRING = 3000  # Rows.


def without_listings(block: Block) -> Block:
    """The block with the rows of each Python or shell script left empty."""
    if not (starts := [match.start() for match in _START.finditer("\n" + block.text)]):
        return block
    rows, end = block.text.split("\n"), 0
    listed = []
    for start in block.rows_at(starts).tolist():
        if start >= end:
            end = _end_of_listing(rows, start)
            listed.append(range(start, end))
    return block.without(listed)


def _end_of_listing(rows: list[str], start: int) -> int:
    """The row after the last statement, in the run of rows that could all be code."""
    end, at = start + 1, start + 1
    while at < len(rows) and ((is_statement := _STATEMENT.match(rows[at])) or _ANY_CODE.match(rows[at])):
        quotes = _LONG_QUOTE.findall(rows[at]) if '"""' in rows[at] or "'''" in rows[at] else []
        if len(quotes) == 1:  # A docstring, or the source of a kernel.
            later = range(at + 1, min(at + _LONGEST_STRING, len(rows)))
            at = next((row for row in later if quotes[0] in rows[row]), at)
        at += 1
        end = at if is_statement or quotes else end
    return end
