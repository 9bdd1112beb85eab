"""Bytes to rows. `read_source` picks the reader for a source, and keeps one bad file from costing more than itself."""

from importlib import import_module

from trainreport.config import Config
from trainreport.discovery.files import Source
from trainreport.discovery.remote import is_remote
from trainreport.errors import InputError
from trainreport.readers.secrets import mask_log
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log, SourceFile

# For each kind of source, the packages to try in order. Each has `read(source, config) -> list[Log]`, and returns
# nothing for a source that is not its own. They are imported on first use, as a job often needs only one.
_READERS = {
    "events": ("events",),
    "dumps": ("graphs",),
    "weights": ("checkpoints",),
    "text": ("settings", "text"),
    "pictures": ("pictures",),
    "projector": ("projector",),
    "database": ("trackers.database",),
    **{tracker: (f"trackers.{tracker}",) for tracker in ("wandb", "mlflow", "trackio", "dvclive", "sacred")},
}


def read_source(source: Source, config: Config) -> list[Log]:
    path = source.path or source.files[0].path
    try:
        logs = _first_reading(source, config)
    except InputError:
        raise
    except FileNotFoundError:
        logs = [Log.given_up("it was deleted or moved while the logs were being read")]
    except OSError as error:
        if is_remote(source.logdir.location):
            raise InputError(f"{source.logdir.given}: cannot read {source.path}: {error}") from None
        logs = [_unread(Problem.unopened(path, error))]
    except Exception as error:
        message = f"the reader failed ({type(error).__name__}: {error}). Please report this as a bug"
        logs = [_unread(Problem(path, message))]
    for log in logs:
        log.files = log.files or [SourceFile(file.path, log.reader, file.size, file.modified) for file in source.files]
        mask_log(log)
    return logs


def why_blank(logs: list[Log]) -> str | None:
    """Why a source is of no interest, given its logs."""
    return logs[0].passed_over if all(log.passed_over and not log.looks_like_log for log in logs) else None


def _first_reading(source: Source, config: Config) -> list[Log]:
    for package in _READERS[source.kind]:
        if logs := import_module(f"{__name__}.{package}").read(source, config):
            return logs
    return [Log.given_up("it points to checkpoints, but there are none beside it")]


def _unread(problem: Problem) -> Log:
    return Log(reader="none", medium="other", problems=[problem])
