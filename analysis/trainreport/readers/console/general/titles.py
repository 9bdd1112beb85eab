"""Numbers that stand alone on their rows take their name from the row above: "Train loss:", or "Epoch 3"."""

import re

from trainreport.readers.console.general import labels
from trainreport.readers.console.general.forms import Form, Metric, Record

_ALONE = re.compile(r"\s{0,40}(?:tensor\()?\[?(-?\d{1,30}\.\d{1,40}(?:[eE][-+]?\d{1,3})?)(?: ?%|[\])]|, \w+=.*)?\s*")
_TITLE = re.compile(r"\W{0,20}([A-Za-z][A-Za-z_ ()/-]{1,50}?)(?: is)?[\s:=]{0,9}")
UNNAMED = Form((), (Metric("", None),), "", None, "", "", "")


def number_in(row: str) -> list[Record]:
    return [Record(UNNAMED, (match.span(1),))] if (match := _ALONE.fullmatch(row)) else []


def title_in(row: str) -> list[Record]:
    """A record with only a title, if the row is the name of a metric and no more."""
    match = _TITLE.fullmatch(row) if len(row) < 100 else None
    if match and labels.is_quality(match[1]) and labels.names_a_metric(match[1], explicit=False):
        return [Record(Form((), (), "", None, "", "", "", title=match[1]), ())]
    return []
