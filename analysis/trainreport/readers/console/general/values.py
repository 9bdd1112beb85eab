"""Finds the numbers of a row, each with its total ("3/10") and unit."""

import re

from trainreport.readers.console.general.forms import Span

_PLAIN = r"(?:\d{1,30}\.\d{1,40}|\.\d{1,40}|\d{1,30})(?:[eE][-+]?\d{1,3}(?!\d))?"
VALUE = re.compile(
    rf"""
    (?=[-.\d]|[nN][aA]|[iI][nN][fF])                                # spares most characters the tests below
    (?:(?<![^\W\u2e80-\u9fff])(?<![@.])(?<![A-Za-z\d]-)             # not inside a name,
      | (?<=[Ee]poch)|(?<=[Ee]poch[-_])|(?<=[Ss]tep)|(?<=[Ss]tep[-_])|(?<=[Ii]ter)
      | (?<=[Bb]atch)|(?<=\b[Ee]p)|(?<=\bE)|(?<=_it)
      | (?:(?<=[Ll]oss)|(?<=[Aa]cc)|(?<=[Ll]oss[-_])|(?<=[Aa]cc[-_]))(?=\d+\.\d))    # but for these
    (?P<value>(?:(?<![-\w])-)?(?:
        (?:(?<![\[(,])\d{{1,3}}(?:,\d{{3}}){{1,6}}(?:\.\d{{1,20}})?           # 4,750
          | (?<=[ :=\[])\d{{1,3}}(?:_\d{{3}}){{1,6}}(?!\w)                      # 4_750
          | (?:(?<=[:=])|(?<=[:=]\ ))\d{{1,9}},\d{{2,20}})(?![\d./]|,\d)
        | {_PLAIN}(?!\d) | (?<!of\ )(?i:nan|inf)(?!(?!ms\b)\w)))
    (?:-(?P<until>\d{{1,12}})(?![\d.]))?
    (?P<more>(?:\ {{0,4}}(?:/|of|out\ of)\ {{0,9}}-?(?:\d{{1,3}}(?:[,_]\d{{3}})+(?!\d)|{_PLAIN})%?){{0,8}})
    (?P<unit>\ ?%|(?:/s|[mun]?s|secs?|m|min|h|[KMGk]i?[Bb]?|dB|x)(?:/\w{{1,9}})?(?![A-Za-z]))?
    """,
    re.VERBOSE,
)
_NEXT_NUMBER = re.compile(rf"-?(?:\d{{1,3}}(?:[,_]\d{{3}})+(?!\d)|{_PLAIN})")


def place_of(number: re.Match[str]) -> Span | float:
    """Where the number stands, or its value if it has no digits."""
    return float(number["value"]) if number["value"][-1].isalpha() else number.span("value")


def others_in(number: re.Match[str]) -> list[Span]:
    """Where the numbers after the first stand in "3/10" or "0.9/0.8/0.7"."""
    return [other.span() for other in _NEXT_NUMBER.finditer(number.string, *number.span("more"))]
