"""Tells quickly whether a file could be a console log. Datasets, weights and source code share its folder."""

import re
from collections import Counter
from contextlib import suppress

from trainreport.discovery.candidates import is_misnamed_log
from trainreport.discovery.files import File
from trainreport.readers import lines

_LOG_NAME = re.compile(
    r"(?i)(?<![a-z])(?:logs?|slurm|nohup|std(?:out|err)|console|logrank\d+)(?![a-z])"
    r"|(?<!dia)(?<!cata)(?<!b)log(?:\.txt)?(?:\.gz)?$"
    r"|\.(?:out|err|[oe]\d+|INFO|ERROR|WARNING)(?:\.|$)"
)
_DOCUMENT_NAME = re.compile(
    r"(?i)^(?:readme|licen[cs]e|copying|notice|(?:\w{1,20}_)?change(?:log|s)|requirements[\w-]*|(?:docker|make|snake)file)"
    r"(?:\.txt)?(?:\.gz)?$"
    r"|\.(?:md|rst|tex|html?|xml|ipynb|py|sh|ya?ml|toml|ini|cfg|conf|prototxt|pbtxt|patch|diff|tar)(?:\.gz)?$"
)
_SOURCE = re.compile(
    r"\A(?:[#%]!|<[?!]|diff --git|Metadata-Version: )"
    r"|^(?:import \w[\w.]*(?: as \w+)?|from [\w.]+ import .*|#include .*)$",
    re.M,
)
_HEADING = re.compile(r"^#{1,4} \w", re.M)
_PIECE_BYTES = 16384
_SIGN = re.compile(
    r"(?:loss|cost|acc|epoch|episode|iter|step|batch|reward|train|valid|eval|error|trl:|rmse)[^\n]{0,24}\d"
    r"|\bloss\b|\bepoch\b|traceback \(most|slurmstepd|namespace\(|cuda|\d%\||\d/\d{1,6} {1,12}[\d.]{1,8}g "
)


def has_log_name(name: str) -> bool:
    return bool(_LOG_NAME.search(name)) and not is_misnamed_log(name)


def is_claimed(file: File, head: str, patterns: list[str]) -> bool:
    """Whether one of the user's patterns matches the start of a file, whatever else it looks like."""
    return not _DOCUMENT_NAME.search(file.name) and any(re.search(pattern, head, re.M) for pattern in patterns)


def may_be_log(file: File, head: str) -> bool:
    if _DOCUMENT_NAME.search(file.name):
        return is_misnamed_log(file.name) and not _SOURCE.search(head) and not _HEADING.search(head)
    if has_log_name(file.name):
        return True
    tail = _in_reach(file.size - _PIECE_BYTES)
    if _SOURCE.search(head[:1000]):
        return _is_output(_piece(file, tail))  # A script may log its own source first.
    if _SIGN.search(head.lower()):
        return True
    # A log can open with pages of warnings.
    starts = {_in_reach(file.size // 2), tail} if file.size > len(head) else ()
    return any(_SIGN.search(_piece(file, start)) for start in starts)


def _is_output(text: str) -> bool:
    """Whether some line about a loss recurs with nothing changed but its numbers."""
    skeletons = Counter(re.sub(r"\d+", "0", row) for row in text.split("\n") if "loss" in row)
    return any(count >= 10 and "0.0" in skeleton for skeleton, count in skeletons.items())


def _in_reach(start: int) -> int:
    """A packed file has to be unpacked up to where it is sampled."""
    return min(max(start, 0), 1 << 20)


def _piece(file: File, start: int) -> str:
    with suppress(*lines.GZIP_ERRORS), lines.open_bytes(file) as stream:
        stream.seek(start)
        return stream.read(_PIECE_BYTES).replace(b"\0", b"").decode("latin-1").lower()
    return ""
