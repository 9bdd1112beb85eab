"""The lines that say how a job ended, and how much each kind weighs. Frameworks add their own."""

import re
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from trainreport.frameworks import frameworks
from trainreport.parsing.cues import Cued


class Weight(IntEnum):
    """The heaviest evidence decides, and among equals the first."""

    CLOSING = 0  # What scripts print after training, unless this one prints it all along.
    LONE_ERROR = 1  # An error with no traceback, which counts only as the last word.
    FINISHED = 2  # Job scripts say so whatever happened.
    ECHO = 3  # What launchers and other ranks say of a failure elsewhere.
    CAUSE = 4
    ROOT_CAUSE = 5  # Explains the exceptions around it.


class Mark(NamedTuple):
    cause: str
    weight: Weight
    cue: str  # As for `Cued`.
    pattern: str
    may_precede: bool = False  # A job may log another step after it.


_TRAINING = r"(?:train(?:ing)?|fine-?tuning|pre-?training|optimi[sz]ation|solving)"
_OVER = r"(?:finished|completed?|done|ended)"
_FILLER = "(?:is|has|was|been|of|experiment|job|loop|op|run|process|successfully)"
# A line that speaks of one epoch or fold does not speak of the whole run.
_NOT_A_PART = r"^(?!.*\b(?:epoch|fold|round|step|iteration|batch|trial|stage|task)\b(?!\(s\)))"
_SCORE = r"(?:acc|loss|err|score|f1|auc|r?mse|mae|m?iou|dice|bleu|ppl|perplexity|result|metric|eval|perform)"
_FOREIGN_END = (
    "(?:训练|微调)(?:已)?(?:完成|结束|完毕)|^[【\\[]?完成|訓練(?:完成|結束|完了)|学習(?:完了|終了)"
    "|(?:학습|훈련) ?(?:완료|종료)|обучение завершено"
    "|(?:entrenamiento|treinamento|entraînement) (?:complet|termin|finaliz|conclu)|training (?:abgeschlossen|beendet)"
)

# By the name under which a framework may add to it. The first that a line meets is the one that it is.
_MARKS = {
    "out of memory": Mark("out of memory", Weight.ROOT_CAUSE, "mem|oom|bad_alloc",
        r"(?:CUDA|HIP|MPS backend|XPU|CUDA error:|Error:|error:.{0,40}|Cuda failure.{0,6}) [Oo]ut of memory"
        r"|(?<!except )\b(?:OutOf)?MemoryError(?::|$)|ArrayMemoryError"
        r"|\boom[-_]kill|OOMKilled|Out Of Memory|Exceeded job memory limit|TERM_MEMLIMIT|std::bad_alloc"
        r"|can't allocate memory|Check failed.{0,80}out of memory"),
    "nan": Mark("nan", Weight.ROOT_CAUSE, "loss",
        r"Loss became infinite or NaN|[Ll]oss is -?(?i:nan|inf), stopping"
        r"|Error: .{0,80}\b(?:[Ll]oss (?:is|=) (?i:nan)|(?i:nan) (?:in .{0,30})?loss)"),
    "time limit": Mark("time limit", Weight.CAUSE, "limit|walltime|deadline",
        r"CANCELLED AT \S+ DUE TO TIME LIMIT|job killed: walltime|TERM_RUNLIMIT|\bDeadlineExceeded$", True),
    "cancelled": Mark("cancelled", Weight.CAUSE, "cancelled|term_",
        r"\*\*\* (?:JOB|STEP) \S+ (?:ON \S+ )?CANCELLED AT|TERM_OWNER|TERM_PREEMPT", True),
    "interrupted": Mark("interrupted", Weight.CAUSE, "interrupt",
        r"(?<!except )\bKeyboardInterrupt(?::|\s*$)|Detected KeyboardInterrupt"
        r"|(?:Training|Execution) (?:was )?interrupted"),
    "signal": Mark("cancelled", Weight.ECHO, "signal|term|killed",
        r"SignalException: Process|[Rr]eceived (?:signal )?SIGTERM|^(?:Killed|Terminated)\s*$"
        r"|\d (?:Killed|Terminated)(?:  |$)|srun: error: .{0,80}: (?:Killed|Terminated)", True),
    "echo": Mark("exception", Weight.ECHO, "error|exception|watchdog|exit|aborted",
        r"ChildFailedError|ProcessExitedException|ProcessRaisedException|CalledProcessError:|DistBackendError"
        r"|DistNetworkError|Watchdog caught collective|Error: .{0,200}Connection (?:closed|reset) by peer"
        r"|Error: DataLoader worker .{0,60}(?:killed|exited)|Exited with exit code [1-9]"
        r"|finished with exit code -?[1-9]|exits with return code = -?[1-9]|Aborted +\(core dumped\)"),
    "exception": Mark("exception", Weight.CAUSE, r"fault|error|illegal|terminate|f\d|: f |assertion|traceback",
        r"Segmentation fault|Bus error|Illegal instruction|Fatal Python error|terminate called"
        r"|^F\d{4} \d\d:\d\d:\d\d|: F \S+:\d+\] |: Assertion `.{1,200}' failed|^stack traceback:"),
    # A callback says that it is stopping, and then the last bar is drawn once more.
    "stopping": Mark("finished", Weight.FINISHED, r"\A(?!)", "(?!)", True),
    "lone error": Mark("exception", Weight.LONE_ERROR, "error|exception|failed|crashed",
        r"(?:^|[\]:|-] )(?:\w{1,40}\.){0,6}[A-Z][A-Za-z]{1,40}(?:Error|Exception): [^\d\s]"
        r"|(?i:\b(?:training|job|run) (?:has )?(?:failed|crashed)\b|\berror (?:occurred )?(?:during|in) training)"),
    "finished": Mark("finished", Weight.FINISHED,
        "finished|complete|done|ended|end of|bestiteration|stop|solved|summary|exit",
        rf"(?i:{_NOT_A_PART}.*\b(?:{_TRAINING} (?:{_FILLER} ){{0,3}}{_OVER}"
        rf"|{_OVER} (?:with |the )?{_TRAINING}(?! (?:data|set|loss|sample))|end of training)\b)"
        rf"|(?i:{_TRAINING} {_OVER} (?:after|in|at) (?:epoch |step )?\d+(?: epochs| steps| iterations|\W*$))"
        r"|^bestIteration = |consecutive epochs\. Stopping|Environment solved in "
        r"|finished with exit code 0|wandb: Run summary:"
        r"|^\W{0,9}(?i:exit(?:ed)?(?: with)?(?:[ _](?:code|status))?[ :=]{1,3}0\W*$)|^Successfully completed\."
        r"|(?i:(?<!no )\bearly[ -]?stop(?:ping|ped)?(?:, best iteration| triggered| activated| (?:at|after|on) "
        r"(?:epoch|step|iter|\d)|[.! ]*$)|\bstopping (?:training )?early)"),
    "closing": Mark("finished", Weight.CLOSING,
        r"total |training time|end time|final |test|classification|macro|best|saved|done|finish|complet|success"
        r"|(?:accuracy|auc|f1|mse|mae|r2|precision)(?:.score)? *+[:=]|termin|finaliz|conclu|abgeschlossen|beendet"
        "|完|结束|結束|終了|완료|종료|завершено",
        r"(?i:(?:total )?training time|total (?:time|runtime|elapsed)(?!: [\d:]{7,9} \()|\b(?:finish|end) time"
        rf"|\bfinal (?:\w{{1,12}} ){{0,2}}(?:{_SCORE}|model|test)|\btest(?:ing)?[ _](?:set )?{_SCORE}"
        r"|(?:accuracy|loss) (?:of the \w{1,12} )?on (?:the )?(?:\d{1,9} )?test|classification report|macro avg"
        rf"|(?<!new )\bbest[ _](?:[^\W_]{{1,12}}[ _-]){{0,3}}{_SCORE}|\bmodel saved|\bsaved model|{_FOREIGN_END}"
        r"|\b(?:accuracy|auc|f1|r?mse|mae|r2|precision)(?=(?:[ _-]score)? {0,20}[:=] {0,20}-?\d)"
        r"|(?:^|[-:|\]] |INFO)\W{0,9}(?:(?:all|job|run|experiment|script|pipeline) )?"
        r"(?:done|finish(?:ed)?|completed?|success)"
        r"(?: successfully)?(?:\W*$|\] | ?!!| (?:in|at) \w|[.!] (?:best|final)))"),
}  # fmt: skip


@cache
def _marks() -> list[tuple[Mark, Cued, re.Pattern[str] | None]]:
    """Each mark, its whole pattern, and the part that frameworks add. That has no cue, so it serves as its own."""
    marks = []
    for name, mark in _MARKS.items():
        added = sorted({one.end_marks[name] for one in frameworks() if name in one.end_marks})
        whole = Cued(mark.cue, "|".join([mark.pattern, *added]))
        marks.append((mark, whole, re.compile("|".join(added)) if added else None))
    return marks


def mark_in(row: str) -> tuple[Mark, str] | None:
    """The first kind of mark that a row meets, and the words that meet it."""
    lowered = row.lower()
    for mark, whole, added in _marks():
        if (whole.cue(lowered) or (added and added.search(row))) and (match := whole.pattern.search(row)):
            return mark, re.sub(r"^\W+|\d.*", "", match[0])
    return None
