"""TensorBoard event files, read without TensorFlow or PyTorch."""

import posixpath
from collections.abc import Sequence

from trainreport.config import Config
from trainreport.discovery.files import File, Source
from trainreport.frameworks import frameworks
from trainreport.readers.events.folder import read_folder
from trainreport.readers.settings.meanings import facts_in
from trainreport.tables.run import Fact, Log


def read(source: Source, config: Config) -> list[Log]:
    log = _read_files(source.files, source, config)
    return [log]


def _read_files(files: Sequence[File], source: Source, config: Config) -> Log:
    log = read_folder(files)
    if config.reader == "tbparse":
        from trainreport.readers.events.reference import replace_scalars

        replace_scalars(log, files)
    _adapt(log, posixpath.basename(source.folder) or source.logdir.title)
    return log


def _adapt(log: Log, folder: str) -> None:
    """Lets the framework that wrote the events say what their tags and steps mean."""
    tags = {series.tag: series for series in log.series}
    if framework := next((one for one in frameworks() if one.adapt_events(log, tags, folder)), None):
        log.framework = log.framework or framework.name
    planned = facts_in({row.name: row.value for row in log.hparams}, log.framework)
    log.facts += [Fact(name, value, log.hparams[0].source) for name, value in planned.items()]
