"""Scores that some scripts log as a fraction and others in percent, so that 0.91 would rank below 85."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from trainreport.tables.names import metric_key
from trainreport.tables.run import Run
from trainreport.tables.scalars import Result

_SHARE = re.compile(r"\b(?:acc|top|m?ap|m?iou|dice|f 1|auc)\b")
_APART = 20  # A run that failed scores far less than the others, but seldom by this factor.


def may_mix_percent(like: Result, scores: Iterable[float]) -> bool:
    """Whether some scores are at most 1, and all the others are far above them."""
    ordered = sorted(score for score in scores if score > 0)
    fractions, others = [one for one in ordered if one <= 1], [one for one in ordered if one > 1]
    return bool(_SHARE.search(metric_key(like.metric)) and fractions and others and others[0] > _APART * fractions[-1])


def percent_cautions(runs: Sequence[Run]) -> list[str]:
    """For each main metric by which runs of one task are ranked together."""
    mains: dict[tuple, list[Result]] = defaultdict(list)
    for run in runs:
        if run.main:
            mains[run.task, run.main.measure].append(run.main)
    mixed = (own[0].label for own in mains.values() if may_mix_percent(own[0], (one.best or 0 for one in own)))
    return [
        f"Some runs may log {label} in percent and others as a fraction. If so, their order is void."
        for label in dict.fromkeys(mixed)
    ]
