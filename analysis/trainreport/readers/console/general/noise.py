"""Blanks out the parts of a row that hold numbers but no metrics: prefixes, clocks, paths and progress bars."""

import re
from dataclasses import dataclass, field

from trainreport.parsing.block import FILE_ENDING
from trainreport.parsing.cues import Cued, matches
from trainreport.readers.console.general.forms import Span

BLANK = "\x01"

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TIME = r"(?P<hour>\d\d?):(?P<minute>\d\d):(?P<second>\d\d(?:\.\d{1,9})?)(?:,(?P<milli>\d{3})(?!\d))?"
_TIME_CUE = re.compile(r":\d\d:\d\d")
_CLOCKS = [
    re.compile(rf"(?<!\d)(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)[ T_,-]{{1,3}}{_TIME}"),
    re.compile(rf"(?<![\d/])(?P<month>\d\d)/(?P<day>\d\d)/(?P<year>\d{{4}}),? {_TIME}(?! [AP]M)"),
    re.compile(rf"(?P<name>{'|'.join(MONTHS)}) {{1,2}}(?P<day>\d\d?) {_TIME} (?P<year>\d{{4}})"),
]
_RANK = Cued(
    "rank|gpu|<std|default",
    r"(?i)\[\d+,(\d+)\]<std(?:out|err)>:|\[default(\d+)\]:|(?<![a-z])(?:local_|global_)?(?:rank|gpu(?= ?\d+ ?[\]:|,]))"
    r"[ :=_]{0,2}(\d+)(?:/\d+)?(?![\d.])",
)
_LEVEL = re.compile(
    r"(?=[IDWCN\[])(?:\b(?:INFO|DEBUG|WARNING|WARN|CRITICAL|NOTICE)\b(?::[\w.]{1,80}:(?=[^\s\d]))?|\[[Ii]nfo\])"
)
_CONTENT = re.compile(r"(?i)(?:loss|acc|epoch|step|iter)\w{0,9}[ :=\[]{1,3}\d")
_TQDM = re.compile(
    r"(?:\d{1,3}%\s?\|[^|]{0,400}\|?\s{0,9}|\d{1,3}%\s{1,9}|(?<![\d.]))"
    # With `unit_scale`, tqdm pads small counts to three figures: "7.00/50.0".
    r"(?P<step>\d{1,12})(?:\.\d\d?)?(?:/(?P<steps>\d{1,12})(?:\.\d\d?)?|it|/\?)"
    r" \[\d[\d:]{3,9}(?:<[\d:?]{1,12})?(?:,\s{1,9}[\d.?]{1,12} ?[A-Za-z ]{1,12}/[A-Za-z]{1,12})?"
)
_DRAWN = r"\[[=>.#* -]{8,200}\]|[━─╸╺█▏▎▍▌▋▊▉░▒■]{5,200}|\|[#█▏▎▍▌▋▊▉ -]{8,200}\|"
_DRAWN_BAR = re.compile(rf"(?<![\d/])(?P<step>\d{{1,12}})/(?:(?P<steps>\d{{1,12}})|Unknown) (?:{_DRAWN}|(?=- \d+s ))")
_BAR_THEN_COUNT = re.compile(rf"^\s*(?:{_DRAWN}).* (?P<step>\d{{1,12}})/(?P<steps>\d{{1,12}})\s*$")
_AFTER_DRAWN_BAR = re.compile(r"\d(?:Epoch|WARNING|INFO|Restoring|Test|[IWE]\d{4} )")
_NOISE = [
    Cued(r"\A[iwef]\d{4} ", r"^[IWEF]\d{4} [\d:.]{8,18} +\d+ "),  # glog
    Cued(r"[-/]\d\d?[-/]\d\d", r"(?<![\w/.])\d{1,4}([-/])\d\d?\1\d{2,4}(?![\d/])(?:[T_](?=\d))?"),  # Dates.
    Cued(r":\d\d(?<= \d\d:\d\d)", r"(?<![\w/.])\d\d[-/]\d\d (?=\d\d:\d\d)"),
    Cued(
        r"jan |feb |ma[ry] |apr |ju[nl] |aug |sep |oct |nov |dec ",
        r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:\d\d )?"
        r"\b(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec) {1,2}\d{1,4}\b",
    ),
    Cued(
        r":\d\d:\d\d",
        r"(?=\d)(?<![\d.])(?:\d{1,4} days?, )?\d{1,4}:\d\d:\d\d(?:[.,]\d+)?(?: [AP]M|Z|[-+]\d\d:?\d\d| 20\d\d\b)?",
    ),
    Cued(r":\d\d(?![\w.:/%])", r"\d(?<![\w.:]\d)\d?:\d\d(?![\w.:/%])(?: [AP]M\b)?"),
    Cued(  # 1m 30s
        r"\d ?[dhms](?:in)?[ :]{0,2}[\d.]",
        r"(?<![\w.])\d{1,4} ?(?:d|h|m|min|s)(?:[ :]{0,2}[\d.]{1,8} ?(?:h|min|ms|m|sec|s)){1,3}\b",
    ),
    Cued(r"\.\d++\.\d", r"(?<![\w.])v?\d+(?:\.\d+){2,}"),  # Versions and addresses.
    Cued(
        r"\.(?:py|cpp|cc|cu|lua)",
        r"(?<![\w.-])[\w.-]{1,80}\.(?:py|pyc|cpp|cc|cu|lua)\b(?:[:,(\[ ]{1,2}(?:line:? ?)? {0,3}\d+(?=[\]): ]))?",
    ),
    Cued(r":\d++ - ", r"(?<![\w.])(?:\w{1,40}\.){1,9}\w{1,40}:(?:[\w<>]{1,40}:)?\d+(?= - )"),  # module:function:line
    Cued("__main__", r"(?<![\w.])__main__(?::[\w<>]{1,40}:\d+)?"),
    Cued(
        r"[/\\](?:(?<=:.)|[\w.-]{1,81}+/)",
        r"""(?<![^\s'"=(:])(?:\w{2,5}://|[.~]{0,2}/(?=[A-Za-z_.][\w.-]{0,80}/)|[A-Z]:\\)[^\s'",]+""",
    ),
    Cued(FILE_ENDING, rf"""(?<![^\s'"=(])[^\s'"=(]{{1,200}}{FILE_ENDING}\b"""),
    Cued(r"==\d", r"==(?<=\w==)\d[\w.]{0,30}"),  # pip
    Cued("b/s", r"\d[\d./]{0,20} [kMG]B [\d.]{1,9} [kMG]B/s"),
    Cued(
        r"=(?:(?<=device=)|(?<=grad_fn=)|(?<=dtype=|shape=|v_num=)|(?<=pid=))",
        r"device='[\w:]{1,12}'|grad_fn=<\w{1,60}>|dtype=[\w.]{1,20}|shape=\([\d, ]{0,30}\)"
        r"|\bpid=\d+|\bv_num=[\w.+]{1,20}",
    ),
    Cued("cuda:", r"\bcuda:\d+"),
    Cued(r"%\|", r"\d{1,3}%\|[^|]{0,400}\|?"),
    Cued(r"\[[=>.#]{8}", r"\[[=>.#]{8,200}\]"),
]
_TUPLE_COMMA = re.compile(r"', (?=['\"]?-?\d)")  # Python 2 prints ('loss', 0.3).
_PIPED = re.compile(r"[A-Za-z](?:\|[A-Za-z]{1,12}){1,4}\)?[ :=]{1,3}[\d.]{1,20}(?:\|[\d.]{1,20}){1,4}")
_LEADER = re.compile(r"\.{3,}")
# Numbers that belong to a name. They are spelt over with letters, and the name is later cut from the original.
_IN_NAME = Cued(
    r"@|top \d|:0\.95|ap50|on (?:the )?\d|\((?:last |\d++[ )])|%(?: ?[:=]|(?<=~\d%)|(?<=~\d\d%)|(?<=~\d{3}%))",
    r"(?i)@ ?\[?\.?\d[\d.]{0,5}(?:[:-]0?\.(?:95|05:0?\.95)(?!\d))?\]?|(?<=\btop) \d\d?\b(?![.%])|(?<=_0\.5):0\.95"
    r"|@[a-z]{1,9}=[\d.]{1,6}(?=:)|(?:reward|score|return)s? ?\((?:last )?\d{1,6}(?: ep[a-z]{0,6})?\)(?= ?[:=])"
    r"|(?<=[a-z])~\d{1,3}%|(?<=[a-z] )\d{1,3}%(?= ?[:=] ?\d{1,9}\.)"
    r"|(?<=ap50)[:-]95\b(?!\.)|(?:(?<=\bon the )|(?<=\bon ))\d+(?= (?:test|val|train|im|sam|ex))",
)


@dataclass
class Masked:
    """A row with its noise blanked, and where the useful numbers in that noise stand."""

    text: str
    slots: dict[str, Span | float] = field(default_factory=dict)  # The parts of the clock, and the rank.
    bar: dict[str, Span] = field(default_factory=dict)  # "step" and "steps" of a progress bar.
    bar_kind: str = ""  # "tqdm", or "drawn" for those like Keras's.
    bar_end: int = 0  # What follows was printed by something else.


def mask(row: str) -> Masked:
    masked = Masked(row)
    if _TIME_CUE.search(row, 0, 120):
        _take_clock(masked)
    if rank := _RANK.search(row[:200]):
        masked.slots["rank"] = rank.span(rank.lastindex or 0)
        _blank(masked, rank.span())
    if (level := _LEVEL.search(row, 0, 200)) and not _CONTENT.search(row, 0, level.start()):
        _blank(masked, (0, level.end()))
    _take_bar(masked)
    text = _spelt_over(masked.text, _NOISE, BLANK)
    if "..." in text:
        text = _LEADER.sub(lambda match: " " * len(match[0]), text)
    if "|" in text:  # "train|val: 0.9|0.8" is read as "train/val: 0.9/0.8" is.
        text = _PIPED.sub(lambda match: match[0].replace("|", "/"), text)
    if "('" in text:
        text = _TUPLE_COMMA.sub("': ", text)
    masked.text = _spelt_over(text, [_IN_NAME], "x")
    return masked


def _spelt_over(text: str, patterns: list[Cued], sign: str) -> str:
    pieces: list[str] = []
    done = 0
    for match in matches(patterns, text):
        pieces += text[done : match.start()], sign * len(match[0])
        done = match.end()
    return "".join(pieces) + text[done:]


def _blank(masked: Masked, span: Span) -> None:
    masked.text = masked.text[: span[0]] + BLANK * (span[1] - span[0]) + masked.text[span[1] :]


def _spans(match: re.Match[str]) -> dict[str, Span]:
    return {name: match.span(name) for name, text in match.groupdict().items() if text}


def _take_clock(masked: Masked) -> None:
    for pattern in _CLOCKS:
        if clock := pattern.search(masked.text, 0, 120):
            masked.slots.update(_spans(clock))
            if masked.slots.pop("name", None):
                masked.slots["month"] = float(MONTHS.index(clock["name"]) + 1)
            return


def _take_bar(masked: Masked) -> None:
    text = masked.text
    if " [" in text and (bar := _TQDM.search(text)):
        masked.bar, masked.bar_end = _spans(bar), _closing_bracket(text, bar.end())
        masked.bar_kind = "tqdm"
        _blank(masked, bar.span())
    elif "/" in text and (bar := _DRAWN_BAR.search(text) or _BAR_THEN_COUNT.match(text[:1000])):
        glued = _AFTER_DRAWN_BAR.search(text, bar.end())
        masked.bar, masked.bar_end, masked.bar_kind = _spans(bar), glued.start() + 1 if glued else len(text), "drawn"
        _blank(masked, (bar.start("step"), bar.end()))


def _closing_bracket(text: str, start: int) -> int:
    depth = 1
    for bracket in re.finditer(r"[\[\]]", text[start:]):
        depth += 1 if bracket[0] == "[" else -1
        if not depth:
            return start + bracket.end()
    return len(text)
