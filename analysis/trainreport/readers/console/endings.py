"""How a run ended, from the lines that follow its last logged point.

Whatever a run logs on after, it survived. So only the end of a log is searched, along with any earlier block that
holds a failure: a thousand dying ranks can bury the first cause under megabytes.
"""

import re
from collections import deque
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from trainreport.parsing.block import Block
from trainreport.tables.findings import Ending
from trainreport.tables.scalars import Ints

_KEPT_BLOCKS = 2
_KEPT_FAILURE_BLOCKS = 4
_FAILURE_MARKS = ("Traceback (most recent", "out of memory", "CANCELLED AT")
_GRACE_LINES = 5  # A job may log another step between the scheduler's signal and its death.
_LONGEST_TRACEBACK = 2000  # Rows.
_ROW_CHARS = 600
_MAX_CLOSING = 100  # Lines. Each costs a search of the tail.


class Weight(IntEnum):
    """The heaviest evidence decides, and among equals the first."""

    CLOSING = 0  # What scripts print after training, unless this one prints it all along.
    FINISHED = 1  # Job scripts say so whatever happened.
    ECHO = 2  # What launchers and other ranks say of a failure elsewhere.
    CAUSE = 3
    ROOT_CAUSE = 4  # Explains the exceptions around it.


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
# Lightning and Keras draw their last bar once more after these.
_CALLBACK_STOP = (
    r"`Trainer\.fit` stopped|Signaling Trainer to stop"
    r"|Epoch \d+: early stopping|Restoring model weights from the end of the best"
)
_RULES = [
    (cause, weight, re.compile(pattern))
    for cause, weight, pattern in (
        ("out of memory", Weight.ROOT_CAUSE,
         r"(?:CUDA|HIP|MPS backend|XPU|CUDA error:|Error:|error:.{0,40}|Cuda failure.{0,6}) [Oo]ut of memory"
         r"|(?<!except )\b(?:OutOf)?MemoryError(?::|$)|ArrayMemoryError|ResourceExhaustedError:|RESOURCE_EXHAUSTED: Out"
         r"|\boom[-_]kill|OOMKilled|Out Of Memory|Exceeded job memory limit|TERM_MEMLIMIT|std::bad_alloc"
         r"|can't allocate memory|Check failed.{0,80}out of memory"),
        ("nan", Weight.ROOT_CAUSE,
         r"Invalid loss, terminating|Loss became infinite or NaN|[Ll]oss is -?(?i:nan|inf), stopping"
         r"|NanLossDuringTrainingError|Model diverged with loss = NaN|Minimum loss scale reached"
         r"|criterion is not a number|Error: .{0,80}\b(?:[Ll]oss (?:is|=) (?i:nan)|(?i:nan) (?:in .{0,30})?loss)"),
        ("time limit", Weight.CAUSE,
         r"CANCELLED AT \S+ DUE TO TIME LIMIT|job killed: walltime|TERM_RUNLIMIT|\bDeadlineExceeded$"),
        ("cancelled", Weight.CAUSE, r"\*\*\* (?:JOB|STEP) \S+ (?:ON \S+ )?CANCELLED AT|TERM_OWNER|TERM_PREEMPT"),
        ("interrupted", Weight.CAUSE,
         r"(?<!except )\bKeyboardInterrupt(?::|\s*$)|Detected KeyboardInterrupt"
         r"|(?:Training|Execution) (?:was )?interrupted"),
        ("cancelled", Weight.ECHO,
         r"SignalException: Process|[Rr]eceived (?:signal )?SIGTERM|^(?:Killed|Terminated)\s*$"
         r"|\d (?:Killed|Terminated)(?:  |$)|srun: error: .{0,80}: (?:Killed|Terminated)"),
        ("exception", Weight.ECHO,
         r"ChildFailedError|ProcessExitedException|ProcessRaisedException|CalledProcessError:|DistBackendError"
         r"|DistNetworkError|Watchdog caught collective|Error: .{0,200}Connection (?:closed|reset) by peer"
         r"|Error: DataLoader worker .{0,60}(?:killed|exited)|Execution status: FAIL|Exited with exit code [1-9]"
         r"|finished with exit code -?[1-9]|exits with return code = -?[1-9]|Aborted +\(core dumped\)"),
        ("exception", Weight.CAUSE,
         r"Segmentation fault|Bus error|Illegal instruction|Fatal Python error|terminate called|EXCEPTION occurred"
         r"|^F\d{4} \d\d:\d\d:\d\d|: F \S+:\d+\] |\[LightGBM\] \[Fatal\]"
         r"|Darknet error location|: Assertion `.{1,200}' failed|^stack traceback:"),
        ("finished", Weight.FINISHED,
         rf"(?i:{_NOT_A_PART}.*\b(?:{_TRAINING} (?:{_FILLER} ){{0,3}}{_OVER}"
         rf"|{_OVER} (?:with |the )?{_TRAINING}(?! (?:data|set|loss|sample))|end of training)\b)"
         rf"|{_CALLBACK_STOP}|\d epochs completed in|'train_runtime'|after training is done|\*\*\* Best metric: "
         rf"|(?i:{_TRAINING} {_OVER} (?:after|in|at) (?:epoch |step )?\d+(?: epochs| steps| iterations|\W*$))"
         r"|(?:Stopping|early stopping)\. Best iteration|^bestIteration = |consecutive epochs\. Stopping"
         r"| - mm\w{2,12} - INFO - .{0,60}lr: .{1,60} eta: 0:00:00| eta: 0:00:00  iter: "  # Here it is the whole run's.
         r"|CNTKCommandTrainEnd|__COMPLETED__|Action \"train\" complete|Execution status: PASS"
         r"|Time taken to run \S+main|Environment solved in |\*{5} train metrics \*{5}"
         r"|Worker \(group = \d+, id = \d+\) stops|finished with exit code 0|wandb: Run summary:"
         r"|^\W{0,9}(?i:exit(?:ed)?(?: with)?(?:[ _](?:code|status))?[ :=]{1,3}0\W*$)|^Successfully completed\."
         r"|(?i:(?<!no )\bearly[ -]?stop(?:ping|ped)?(?:, best iteration| triggered| activated| (?:at|after|on) "
         r"(?:epoch|step|iter|\d)|[.! ]*$)|\bstopping (?:training )?early)"),
        ("finished", Weight.CLOSING,
         r"(?i:(?:total )?training time|total (?:time|runtime|elapsed)(?!: [\d:]{7,9} \()|\b(?:finish|end) time"
         rf"|\bfinal (?:\w{{1,12}} ){{0,2}}(?:{_SCORE}|model|test)|\btest(?:ing)?[ _](?:set )?{_SCORE}"
         r"|(?:accuracy|loss) (?:of the \w{1,12} )?on (?:the )?(?:\d{1,9} )?test|classification report|macro avg"
         rf"|(?<!new )\bbest[ _](?:[^\W_]{{1,12}}[ _-]){{0,3}}{_SCORE}|\bmodel saved|\bsaved model|{_FOREIGN_END}"
         r"|\b(?:accuracy|auc|f1|r?mse|mae|r2|precision)(?=(?:[ _-]score)? {0,20}[:=] {0,20}-?\d)"
         r"|(?:^|[-:|\]] |INFO)\W{0,9}(?:(?:all|job|run|experiment|script|pipeline) )?"
         r"(?:done|finish(?:ed)?|completed?|success)"
         r"(?: successfully)?(?:\W*$|\] | ?!!| (?:in|at) \w|[.!] (?:best|final)))"),
    )
]  # fmt: skip
# Every rule holds one of these words, in lower case. It spares most rows the rules.
_CUE = re.compile(
    r"error|memory|oom|alloc|loss|criterion|cancelled|kill|term|deadline|interrupt|signal|exception|watchdog|status"
    r"|exit|aborted|fault|illegal|fatal|f\d{4} |: f |finish|complete|done|ended|train|stop|time taken|summary"
    r"|traceback|best|time|total|final|test|report|macro|accuracy|auc|f1|mse|mae|r2|precision"
    rf"|saved|eta: 0:00:00|solved|success|assertion|{_FOREIGN_END}"
)
_EXCEPTION = re.compile(r"(?:^|[\s:\]])(?<!raise )(?<!except )(?=[\w.]{0,200}(?:Error|Exception|Interrupt)(?::|$))")
_ANY_EXCEPTION = re.compile(r"(?:\w+\.)*+[A-Z]\w*(?::|$)")
_HARMLESS = re.compile(r"Exception ignored|--- Logging error ---|Error in atexit")


@dataclass
class _Evidence:
    weight: Weight
    ending: Ending
    words: str  # Those that a rule matched.


class EndingScanner:
    def __init__(self, source: str) -> None:
        self.source = source
        self._tail: deque[tuple[str, Ints]] = deque()
        self._failures: deque[tuple[str, Ints]] = deque(maxlen=_KEPT_FAILURE_BLOCKS)

    def feed(self, block: Block) -> None:
        self._tail.append((block.text, block.line_numbers))
        if len(self._tail) > _KEPT_BLOCKS:
            old = self._tail.popleft()
            if any(mark in old[0] for mark in _FAILURE_MARKS):
                self._failures.append(old)

    def endings(self, last_point_line: int, first_point_line: int | None = 0) -> list[Ending]:
        """The ending, if the log shows one. The lines are 0 for a log with no points.

        Without a first line, what scripts print after training is not believed: they may print it all along.
        """
        search = _Search(self.source)
        for text, lines in (*self._failures, *self._tail):
            first = int(np.searchsorted(lines, last_point_line - _GRACE_LINES))
            rows = text.rsplit("\n", len(lines) - first + 1)[first - len(lines) - 1 : -1]
            for line, row in zip(lines[first:].tolist(), rows, strict=True):
                search.read(line, _shortened(row.rstrip()))
        search.close()
        found = [one for one in search.found if _stands(one.ending, last_point_line)]
        if found and all(one.weight == Weight.CLOSING for one in found):
            training = "" if first_point_line is None else self._text_between(first_point_line, last_point_line).lower()
            after = [one for one in found[:_MAX_CLOSING] if one.ending.line != last_point_line]
            found = [one for one in after if training and one.words.lower() not in training]
        return [max(found, key=lambda one: one.weight).ending] if found else []

    def _text_between(self, first_line: int, end_line: int) -> str:
        """As much of it as the tail still holds."""
        pieces = []
        for text, lines in self._tail:
            first, end = np.searchsorted(lines, [first_line, end_line]).tolist()
            pieces += text.split("\n", end)[first:end]
        return "\n".join(pieces)


def _shortened(row: str) -> str:
    """Keeps both ends of a long row, since a message can be glued to a progress bar. No word is cut in two."""
    if len(row) <= 2 * _ROW_CHARS:
        return row
    start, end = row[:_ROW_CHARS].rpartition(" ")[0], row[-_ROW_CHARS:].partition(" ")[2]
    return f"{start} … {end}"


def _stands(ending: Ending, last_point_line: int) -> bool:
    may_precede = ending.cause in ("time limit", "cancelled") or re.search(_CALLBACK_STOP, ending.text)
    return bool(may_precede) or (ending.line or 0) >= last_point_line


class _Search:
    """Gathers evidence row by row, following tracebacks to the line that names the exception."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.found: list[_Evidence] = []
        self._traceback: list[str] | None = None
        self._harmless = False  # The traceback in hand is one that Python reports and carries on from.
        self._margin: int | None = None  # The width of the rank or logger prefix on its rows.
        self._opening = 0, ""  # Its first line.

    def read(self, line: int, row: str) -> None:
        if self._traceback is None and not _CUE.search(row.lower()):
            return
        if _HARMLESS.search(row):
            self._harmless = True
        elif "Traceback (most recent call last)" in row:
            self._traceback, self._margin, self._opening = [], None, (line, row)
        elif "During handling of the above exception" in row:
            self._forget_handled()
        elif self._traceback is not None:
            self._follow(line, row, self._traceback)
        else:
            self._judge(line, row)

    def close(self) -> None:
        """The log may stop inside a traceback."""
        if self._traceback is not None and self._margin is not None and not self._harmless:
            line, row = self._opening
            self._add(line, [row], "exception", Weight.ECHO)

    def _follow(self, line: int, row: str, traceback: list[str]) -> None:
        if self._margin is None and '  File "' in row:
            self._margin = row.index('  File "')
        at_margin = self._margin is not None and _ANY_EXCEPTION.match(row, self._margin)
        if at_margin or _EXCEPTION.search(row):
            if not self._harmless:
                frames = [at for at, one in enumerate(traceback) if 'File "' in one]
                last_frame = traceback[frames[-1] :][:2] if frames else []
                self._add(line, [*last_frame, row], *failure_in(row))
            self._traceback, self._harmless = None, False
        elif len(traceback) > _LONGEST_TRACEBACK or "slurmstepd" in row:
            self._traceback = None
            self._judge(line, row)
        else:
            traceback.append(row)

    def _judge(self, line: int, row: str) -> None:
        if verdict := _verdict(row):
            self._add(line, [row], *verdict)

    def _forget_handled(self) -> None:
        if self.found and self.found[-1].ending.cause == "exception":
            self.found[-1].weight = Weight.ECHO

    def _add(self, line: int, rows: list[str], cause: str, weight: Weight, words: str = "") -> None:
        self.found.append(_Evidence(weight, Ending(cause, self.source, line, "\n".join(rows).strip()), words))


def failure_in(message: str) -> tuple[str, Weight]:
    """The cause that the message of a failure gives."""
    verdict = _verdict(_shortened(message))
    return verdict[:2] if verdict and verdict[0] != "finished" else ("exception", Weight.CAUSE)


def _verdict(row: str) -> tuple[str, Weight, str] | None:
    """The cause and weight of the first rule that a row meets, and the words that meet it."""
    for cause, weight, pattern in _RULES:
        if match := pattern.search(row):
            return cause, weight, re.sub(r"^\W+|\d.*", "", match[0])
    return None
