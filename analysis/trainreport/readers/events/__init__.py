"""TensorBoard event files, read without TensorFlow or PyTorch."""

import posixpath

from trainreport.config import Config
from trainreport.discovery.files import Source
from trainreport.readers.events.folder import read_folder
from trainreport.readers.events.writers import adapt
from trainreport.tables.run import Log


def read(source: Source, config: Config) -> list[Log]:
    log = read_folder(source.files)
    if config.reader == "tbparse":
        from trainreport.readers.events.reference import replace_scalars

        replace_scalars(log, source.files)
    adapt(log, posixpath.basename(source.folder) or source.logdir.title)
    return [log]
