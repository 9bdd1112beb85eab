"""Text logs: tables first, then console output."""

from trainreport.config import Config
from trainreport.discovery.files import Source
from trainreport.readers import lines, tables
from trainreport.readers.console import read_console, sniff
from trainreport.tables.run import Log


def read(source: Source, config: Config) -> list[Log]:
    file = source.files[0]
    if (head := lines.head(file)) is None:
        return []
    if sniff.is_claimed(file, head, config.patterns):
        return read_console(file, config.patterns)
    if (logs := tables.read(file)) is not None:
        return logs
    return read_console(file, config.patterns) if sniff.may_be_log(file, head) else []
