"""From the logs of one run to its finished tables: each derivation in turn."""

import numpy as np

from trainreport.config import Config
from trainreport.derive.assembly import RunPlan
from trainreport.derive.checkpoints import choose_checkpoint, place_checkpoints
from trainreport.derive.checks import run_checks
from trainreport.derive.columns import fill_columns
from trainreport.derive.counters import find_counters
from trainreport.derive.epochs import fill_epochs
from trainreport.derive.graphs import derive_graph
from trainreport.derive.merging import merge
from trainreport.derive.repeats import Stream, borrow_epochs, mark_closing_reruns, mark_repeats
from trainreport.derive.restarts import drop_repeated_restarts, mark_restarts
from trainreport.derive.results import find_results
from trainreport.derive.ruin import find_ruin
from trainreport.derive.status import decide_status
from trainreport.derive.tasks import task_of
from trainreport.tables.run import Log, Run

_PLAUSIBLE_TIMES = 1e8, 1e10  # 1973 to 2286. Some writers leave the time at zero, or use it for something else.


def build_run(plan: RunPlan, logs: list[Log], config: Config, now: float) -> Run:
    """`logs` are those of the plan's members, in order. Their rows are taken over, not copied."""
    run, streams = merge(plan, logs)
    mark_restarts(run)
    borrow_epochs(streams)
    fill_epochs(run, config)
    mark_repeats(streams)
    drop_repeated_restarts(run)
    _set_times(run, streams)
    run.task = task_of(run)
    mark_closing_reruns(run)
    find_ruin(run)
    find_results(run, config)
    decide_status(run, config, now)
    checkpoints = place_checkpoints(run, config)
    if checkpoints:
        find_results(run, config)  # Those that were kept may show the trainer's own choice.
    choose_checkpoint(checkpoints, run, config)
    derive_graph(run, config)
    run_checks(run, config, now)
    find_counters(run, config)
    fill_columns(run, config)
    return run


def _set_times(run: Run, streams: list[Stream]) -> None:
    """From the most exact medium that has any: the times of a text log have no zone."""
    of_snapshots = "tracker" if streams and streams[0].medium == "tracker" else "events"
    columns = {of_snapshots: [np.array([row.wall_time for row in rows]) for rows in (run.histograms, run.images)]}
    for stream in streams:
        columns.setdefault(stream.medium, []).extend(series.wall_time for series in stream.series)
    for medium, times in columns.items():
        ends = [float(pick.reduce(column)) for column in times if len(column) for pick in (np.fmin, np.fmax)]
        if known := [end for end in ends if _PLAUSIBLE_TIMES[0] < end < _PLAUSIBLE_TIMES[1]]:
            run.started, run.ended, run.has_utc_times = min(known), max(known), medium in ("events", "tracker")
            return
