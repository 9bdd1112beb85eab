"""Places a run's checkpoints in its training, joins them to their metrics, and picks the one to use."""

from collections import Counter

from trainreport.config import Config
from trainreport.derive.checkpoints.choice import mark_best
from trainreport.derive.checkpoints.entries import Entry, attach_saves, entries_of
from trainreport.derive.checkpoints.metrics import holds_best_value, join_metrics
from trainreport.derive.checkpoints.numbering import settle_numbering
from trainreport.derive.checkpoints.positions import locate, position_by_habit, settle
from trainreport.tables.checkpoints import Checkpoint
from trainreport.tables.names import natural_key
from trainreport.tables.run import Run


def place_checkpoints(run: Run, config: Config) -> list[Entry]:
    """Rewrites `run.checkpoints`, in the order of training. Needs `run.epoch_maps`, `run.status` and `run.results`."""
    entries = entries_of(run, config)
    entries += attach_saves(entries, run, config)
    if not entries:
        run.checkpoints = []
        return []
    settle_numbering(entries, run)
    for entry in entries:
        locate(entry, run)
    placed = sorted((one.row for one in entries if one.row.is_placed and one.naming.kind), key=_order)
    roles = Counter(entry.role for entry in entries)
    for entry in entries:
        if not entry.row.is_placed and (position := position_by_habit(entry, run, placed, roles[entry.role] == 1)):
            settle(entry, position, run)
    entries.sort(key=lambda entry: _order(entry.row))
    run.checkpoints = [entry.row for entry in entries]
    return entries


def choose_checkpoint(entries: list[Entry], run: Run, config: Config) -> None:
    """Joins the placed checkpoints to their metrics, and marks the one to use."""
    join_metrics(entries, run)
    mark_best(entries, run, config)


def _order(row: Checkpoint) -> tuple:
    return (
        not row.is_placed,
        row.epoch is None,
        row.epoch or 0,
        row.step or 0,
        not row.numbered,
        natural_key(row.path),
    )


def unsaved_best(run: Run) -> str | None:
    """Says that no checkpoint holds the run's best held-out result. None if one does, or may."""
    main, chosen = run.main, run.best_checkpoint
    if not main or main.best is None or main.split == "train" or not chosen or chosen.value is None:
        return None
    if main.split is None and main.direction == "lower":
        return None  # Most likely the training loss.
    value, is_nearest = f"{chosen.value:.4g}", chosen.nearby and chosen.readings[0].step == main.best_step
    may_be_elsewhere = any(not row.is_placed and row.numbered and not row.missing for row in run.checkpoints)
    if may_be_elsewhere or (value == f"{main.best:.4g}" and not is_nearest):
        return None
    best = f"The best {main.label}, {main.best:.4g} at {_place(main.best_epoch, main.best_step)},"
    kept = f"{chosen.path} ({_place(chosen.epoch, chosen.step)})"
    instead = f"The best checkpoint that exists is {kept}, with {'about ' * chosen.nearby}{value}."
    if is_nearest:
        instead = f"The nearest checkpoint is {kept}."
    if lost := next((row for row in run.checkpoints if row.missing and holds_best_value(row, run)), None):
        return f"{best} was saved as {lost.path}, but that file is gone. {instead}"
    return f"{best} was not saved. {instead} Save at every evaluation to keep the best."


def _place(epoch: float | None, step: int | None) -> str:
    return f"epoch {round(epoch, 2):g}" if epoch is not None else f"step {step:,}"
