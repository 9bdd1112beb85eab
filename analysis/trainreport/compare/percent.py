"""Scores that some scripts log as a fraction and others in percent, so that 0.91 would rank below 85."""

import re
from collections.abc import Iterable

from trainreport.compare.leaderboards import Board
from trainreport.tables.names import metric_key
from trainreport.tables.scalars import Result

_SHARE = re.compile(r"\b(?:acc|top|m?ap|m?iou|dice|f 1|auc|bleu)\b")
_APART = 20
_ALIKE = 3  # Once in percent. 0.1 beside 76 is a run that stayed at chance.


def may_mix_percent(like: Result, scores: Iterable[float]) -> bool:
    """Whether a score of at most 1 lies far below the best, and would be like it in percent."""
    known = list(scores)
    best, fraction = max(known, default=0), max((score for score in known if score <= 1), default=0)
    is_apart = best > 1 and _APART * fraction < best <= _ALIKE * 100 * fraction
    return is_apart and bool(_SHARE.search(metric_key(like.metric)))


def percent_cautions(boards: Iterable[Board]) -> list[str]:
    labels = (
        board.metric.label
        for board in boards
        if board.metric and may_mix_percent(board.metric, (entry.score or 0 for entry in board.entries))
    )
    return [
        f"Some runs may log {label} in percent and others as a fraction. If so, their order is void."
        for label in dict.fromkeys(labels)
    ]
