"""Whether a last line with no line end was caught half written, as a live log's often is, or is whole."""

import re

_DIGITS = re.compile(r"[0-9]+")
_NUMBER_START = re.compile(r"(?:[\s:=,]-?0\.|\d\.\d+[eE][-+]?)$")
_COMPARED = 20  # Lines of its kind.


def is_half_written(line: str, earlier: str) -> bool:
    r"""Judges by the lines before it.

    >>> earlier = "step 8 loss 0.52 lr 1.0e-03\nstep 9 loss 0.47 lr 1.0e-03\n" * 2
    >>> [is_half_written(f"step 10 loss {end}", earlier) for end in ("0.4", "0.41 lr 1.0e-0", "0.41 lr 1.0e-03")]
    [True, True, False]
    """
    if not (digits := _DIGITS.findall(line)):
        return False
    skeleton = _DIGITS.sub("0", line)
    rows = zip(earlier.splitlines(), _DIGITS.sub("0", earlier).splitlines(), strict=True)
    alike = [(row, other) for row, other in rows if other.startswith(skeleton)]
    same = [row for row, other in alike if other.rstrip() == skeleton.rstrip()][-_COMPARED:]
    if not same:  # It is only the start of a known kind of line, or of a number.
        return bool(alike or _NUMBER_START.search(line[-40:]))
    if not line[-1].isdigit() or len(same) < 3:
        return False
    # A counter never loses digits, nor does a number of fixed width. Python's own 16 or 17 digits vary a little.
    widths, width = [len(_DIGITS.findall(row)[-1]) for row in same], len(digits[-1])
    is_steady = widths[0] == max(widths) == min(widths) or (widths == sorted(widths) and not skeleton.endswith(".0"))
    return width < widths[-1] if is_steady else width < min(widths) - 2
