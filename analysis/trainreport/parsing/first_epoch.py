"""Whether a log calls its first epoch 0 or 1.

A reader needs the answer to lay a counter that restarts each epoch end to end, so this question has its home here.
"""

from trainreport.tables.decisions import Answer, first_answer


def first_epoch(declared: int | None, lowest_trained: float) -> Answer[int]:
    """Takes what the framework declares, and the lowest epoch that has a training value.

    >>> first_epoch(None, 0).value, first_epoch(None, 7).value, first_epoch(0, 7).value
    (0, 1, 0)
    """
    return first_answer((_declared_by_framework, _trains_in_epoch_zero, _counts_from_one), declared, lowest_trained)


def _declared_by_framework(declared: int | None, _: float) -> Answer[int] | None:
    return None if declared is None else Answer(declared, f"its framework counts epochs from {declared}")


def _trains_in_epoch_zero(_: int | None, lowest_trained: float) -> Answer[int] | None:
    """An epoch 0 with only an evaluation is that of the untrained model."""
    return Answer(0, "it trains in an epoch 0") if lowest_trained == 0 else None


def _counts_from_one(*_: object) -> Answer[int]:
    return Answer(1, "it has no epoch 0 of training, so it is taken to count from 1")
