"""How a run ended."""

import pytest

from trainreport.parsing.block import Block
from trainreport.readers.console.endings import EndingScanner

POINTS = "step 1 loss 2.0\n" * 20
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB"
CANCELLED = "slurmstepd: error: *** JOB 7 ON node CANCELLED AT 2025-01-01T00:00:00 ***\n"
TIME_LIMIT = CANCELLED.replace("00 ***", "00 DUE TO TIME LIMIT ***")


def traceback(exception, prefix=""):
    rows = ["Traceback (most recent call last):", '  File "train.py", line 9, in main', "    step()", exception]
    return "".join(f"{prefix}{row}\n" for row in rows)


def ending(*texts):
    scanner, line, last_point = EndingScanner("log"), 1, 0
    for text in texts:
        scanner.feed(block := Block(text, line))
        last_point = block.line_at(text.rindex("step 1 loss")) if "step 1 loss" in text else last_point
        line = block.next_line
    return next(iter(scanner.endings(last_point)), None)


WRAPPER = traceback("torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ")
HANDLING = "\nDuring handling of the above exception, another exception occurred:\n\n"


@pytest.mark.parametrize(
    ("tail", "cause", "shown"),
    [
        (traceback("ValueError: bad"), "exception", 'File "train.py", line 9, in main\n    step()\nValueError: bad'),
        (traceback("_queue.Empty", "[rank3]: "), "exception", "Empty"),
        (traceback("KeyboardInterrupt"), "interrupted", "KeyboardInterrupt"),
        (traceback(OOM, "0: ") + WRAPPER, "out of memory", "2 GiB"),
        (WRAPPER + traceback("TypeError: no"), "exception", "TypeError"),
        (WRAPPER, "exception", "ChildFailedError"),
        (traceback("KeyError: 1") + HANDLING + traceback("OSError: full"), "exception", "OSError"),
        (traceback(OOM) + HANDLING + traceback("OSError: full"), "out of memory", "2 GiB"),
        (traceback("OSError: full") + TIME_LIMIT, "exception", "OSError"),
        (TIME_LIMIT + traceback("BrokenPipeError: 32"), "time limit", "TIME LIMIT"),
        (" 40%|####  | 4/10\r 50%|#####| 5/10" + CANCELLED, "cancelled", "CANCELLED"),
        (TIME_LIMIT + "step 1 loss 2.0\n", "time limit", "TIME LIMIT"),
        ("Killed\nslurmstepd: error: Detected 1 oom_kill event in StepId=7.batch\n", "out of memory", "oom_kill"),
        ("run.sh: line 3:  41 Killed     python train.py\n", "cancelled", "Killed"),
        ("Segmentation fault (core dumped)\nTraining finished\n", "exception", "Segmentation"),
        ("Batch 5: Invalid loss, terminating training\n", "nan", "Invalid"),
        (traceback("FloatingPointError: Loss became infinite or NaN at iteration=3!"), "nan", "iteration=3"),
        ("Finished Training\n", "finished", "Finished"),
        ("Training completed after 20 epochs\n", "finished", "completed"),
        ("`Trainer.fit` stopped: `max_epochs=3` reached.\n", "finished", "max_epochs"),
        ("Training complete\nException ignored in: <function f>\n" + traceback("OSError: 9"), "finished", "complete"),
        ("Training complete\n" + traceback("OSError: full"), "exception", "OSError"),
    ],
)
def test_the_cause_and_its_lines(tail, cause, shown):
    found = ending(POINTS + tail)
    assert found.cause == cause
    assert shown in found.text
    assert found.text.splitlines()[-1].strip() in (POINTS + tail).split("\n")[found.line - 1]


@pytest.mark.parametrize(
    "log",
    [
        POINTS,
        traceback(OOM) + POINTS,
        POINTS + traceback("ValueError: bad") + "step 1 loss 2.0\n",
        POINTS + CANCELLED + POINTS,
        POINTS + "Training complete\n" + POINTS,
        (POINTS + "Total training time: 5 s\n") * 3,
        POINTS + "Epoch 3 training finished\nFinished training fold 2\nFinished loading training data\n",
        POINTS + "E0000 00:00:1 cuda_dnn.cc:8] Unable to register cuDNN factory\nEarly stopping counter: 2\n",
        POINTS + "W bfc_allocator.cc:296] Allocator (GPU_0_bfc) ran out of memory trying to allocate 1GiB\n",
    ],
)
def test_what_a_run_survived_is_no_ending(log):
    assert ending(log) is None


def test_the_cause_is_found_under_many_blocks_of_echoes():
    found = ending(POINTS, POINTS + traceback(OOM), *["NCCL WARN socket closed\n" * 10] * 9, WRAPPER)
    assert (found.cause, found.line) == ("out of memory", 44)
