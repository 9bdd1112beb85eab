"""The best result in each main metric, and whether one of them is new."""

from collections import Counter
from collections.abc import Iterator

from trainreport.compare.nights.identity import has_moved
from trainreport.tables.names import metric_key
from trainreport.tables.nights import Change, Night, NightBest, NightRun
from trainreport.tables.numbers import number
from trainreport.tables.run import Run


def best_results(runs: list[Run]) -> list[NightBest]:
    """The metric of the most runs first."""
    leaders: dict[tuple[str, str], NightBest] = {}
    votes: Counter[tuple[str, str]] = Counter()
    for run in runs:
        if (main := run.main) and main.direction and main.best is not None:
            own = NightBest(metric=main.label, direction=main.direction, value=main.best, run=run.name)
            key = _measure(own)
            votes[key] += 1
            if key not in leaders or _beats(own, leaders[key].value):
                leaders[key] = own
    return [leaders[key] for key, _ in votes.most_common()]


def new_records(
    leaders: list[NightBest], runs: list[Run], states: list[NightRun], before: dict[str, NightRun], gone: list[NightRun]
) -> Iterator[Change]:
    """A record is new only if it was logged since its run was last seen.

    What it must beat is read from tonight's logs wherever those are unchanged, as an upgrade may have corrected it.
    """
    fresh = {run.name for run, state in zip(runs, states, strict=True) if _has_fresh_best(run, state, before)}
    standing = [before.get(state.name) if state.name in fresh else state for state in states]
    for leader in leaders:
        rivals = [
            (rival.best, rival.title or rival.name)
            for rival in (*standing, *gone)
            if rival and rival.best is not None and metric_key(rival.metric or "") == metric_key(leader.metric)
        ]
        if leader.run in fresh and rivals and all(_beats(leader, value) for value, _ in rivals):
            value, name = (min if leader.direction == "lower" else max)(rivals)
            message = f"{leader.metric}: {number(leader.value)}. The best before was {number(value)}, by {name}."
            yield Change(kind="best", run=leader.run, message=message)


def trend(nights: list[Night], like: NightBest) -> list[tuple[Night, NightBest]]:
    """The best result in one metric, on each night that has it."""
    return [(night, best) for night in nights for best in night.best if _measure(best) == _measure(like)]


def _has_fresh_best(run: Run, state: NightRun, before: dict[str, NightRun]) -> bool:
    if (old := before.get(run.name)) is None:
        return True
    if not (run.main and has_moved(state, old)):
        return False
    if old.metric == state.metric:
        return old.best != state.best
    if old.metric is not None and old.step is not None and old.step_unit == run.main.step_unit:
        return (run.main.best_step or 0) > old.step
    return old.epoch is None or run.main.best_epoch is None or run.main.best_epoch > old.epoch


def _beats(best: NightBest, value: float) -> bool:
    return best.value < value if best.direction == "lower" else best.value > value


def _measure(best: NightBest) -> tuple[str, str]:
    return metric_key(best.metric), best.direction
