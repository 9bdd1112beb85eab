"""Whether a text is worth reading as a console log. Datasets, weights and source code share its folder."""

import re
from collections import Counter
from enum import Enum, auto

from trainreport import limits
from trainreport.discovery.candidates import is_misnamed_log
from trainreport.discovery.files import File
from trainreport.readers import lines
from trainreport.readers.console.general.noise import mask
from trainreport.tables.decisions import Answer, first_answer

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
_HEADING = re.compile(r"^#{1,4} \w", re.M)
_SIGN = re.compile(
    r"(?:loss|cost|acc|epoch|episode|iter|step|batch|reward|train|valid|eval|error|trl:|rmse)[^\n]{0,24}\d"
    r"|\bloss\b|\bepoch\b|traceback \(most|slurmstepd|namespace\(|cuda|\d%\||\d/\d{1,6} {1,12}[\d.]{1,8}g "
)
_MARKUP = re.compile(r"%!|<[?!]|diff --git|Metadata-Version: ")
_DIGITS = re.compile(r"\d+")
_TRAINING_WORD = re.compile(r"(?i)loss(?!y)|\bacc|accuracy|reward|\b(?:epoch|episode|iter|step)s?[ :=#\[]{0,3}\d")
_MEASUREMENT = re.compile(r"(?<![\w.])\d{1,9}\.\d\d")
_WORD = re.compile(r"[^\W\d_]{3}")
_PYCARET_LINE = re.compile(r"\d{4}-\d\d-\d\d [\d:,]{12}:[A-Z]{4,8}:")
_PYCARET = re.compile(r"PyCaret \w|pycaret installation|pycaret[/\\](?:internal|utils|classification|regression)")
_MOST_KINDS = 200  # Of line, commonest first.


class Effort(Enum):
    NONE = auto()
    WHILE_PROMISING = auto()
    TO_THE_END = auto()


def has_log_name(name: str) -> bool:
    return bool(_LOG_NAME.search(name)) and not is_misnamed_log(name)


def is_claimed(file: File, head: str, patterns: list[str]) -> bool:
    """Whether one of the user's patterns matches the start of a file, whatever else it looks like."""
    return not _DOCUMENT_NAME.search(file.name) and any(re.search(pattern, head, re.M) for pattern in patterns)


def _document(file: File, head: str) -> Answer[Effort] | None:
    """Output that was pasted into "train_log.md" is no document, unless it was written up under headings."""
    if not _DOCUMENT_NAME.search(file.name) or (is_misnamed_log(file.name) and not _HEADING.search(head)):
        return None
    return Answer(Effort.NONE, "a document, source code, or settings under a name that is not known")


def _library_s_diary(file: File, head: str) -> Answer[Effort] | None:
    """PyCaret appends every session in a folder to one file, with the tracebacks of the fits that it skipped."""
    if file.name == "logs.log" and _PYCARET_LINE.match(head) and _PYCARET.search(_searched_text(file)):
        return Answer(Effort.NONE, "PyCaret's record of its own calls and of the errors that it caught")
    return None


def _named_like_a_log(file: File, _: str) -> Answer[Effort] | None:
    return Answer(Effort.TO_THE_END, "it is named like a log") if has_log_name(file.name) else None


def _ends_like_a_log(file: File, head: str) -> Answer[Effort] | None:
    """Pages of warnings, a diff or the script itself may come first."""
    is_hidden = file.size > limits.MAX_SEARCHED_CHARS or _MARKUP.match(head)
    if is_hidden and has_measurements(lines.tail(file), False):
        return Answer(Effort.TO_THE_END, "it ends with lines of training")
    return None


def _markup(_: File, head: str) -> Answer[Effort] | None:
    return Answer(Effort.NONE, "a document or a patch") if _MARKUP.match(head) else None


def _words_of_training(file: File, head: str) -> Answer[Effort]:
    if _SIGN.search(head.lower()) or _SIGN.search(_searched_text(file).lower()):
        return Answer(Effort.WHILE_PROMISING, "it has words of training")
    return Answer(Effort.NONE, no_sign(file))


_RULES = (_document, _library_s_diary, _named_like_a_log, _ends_like_a_log, _markup, _words_of_training)


def effort_for(file: File, head: str) -> Answer[Effort]:
    return first_answer(_RULES, file, head)


def no_sign(file: File) -> str:
    is_long = file.size > limits.MAX_SEARCHED_CHARS
    part = f" in its first {limits.MAX_SEARCHED_CHARS >> 20} MB or at its end" if is_long else ""
    return f"text with no sign of training{part}"


def _searched_text(file: File) -> str:
    text = ""
    for piece in lines.texts(file, [], []):
        if len(text := text + piece) >= limits.MAX_SEARCHED_CHARS:
            break
    return text


def has_measurements(text: str, unnamed_too: bool) -> bool:
    """Whether a kind of line recurs with a word of training and a measurement, other than a clock or a bar's speed."""
    rows = text.split("\n")
    skeletons = _DIGITS.sub("0", text).split("\n")
    examples = dict(zip(skeletons, rows, strict=True))
    for skeleton, count in Counter(skeletons).most_common(_MOST_KINDS):
        row = mask(examples[skeleton][:1000]).text if count >= 3 and "0.0" in skeleton else ""
        if _MEASUREMENT.search(row) and (_TRAINING_WORD.search(row) or (unnamed_too and not _WORD.search(row))):
            return True
    return False
