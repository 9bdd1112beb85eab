"""Text logs: tables first, then console output. A file that gives nothing says why."""

from trainreport.config import Config
from trainreport.discovery.files import Source
from trainreport.readers import lines, tables
from trainreport.readers.console import read_console, sniff
from trainreport.tables.run import Log


def read(source: Source, config: Config) -> list[Log]:
    file, named = source.files[0], source.named
    if file.name.endswith(".npz"):
        return tables.read_npz(file)
    if (head := lines.head(file)) is None:
        return [Log.given_up("not text", looks_like_log=file.name.endswith((".log", ".out", ".log.gz", ".out.gz")))]
    claimed = sniff.is_claimed(file, head, config.patterns)
    if not claimed and (logs := tables.read(file, head, named)) is not None:
        return logs
    if named or claimed:
        return read_console(file, config.patterns, named=named, to_the_end=True)
    effort = sniff.effort_for(file, head)
    if effort.value is sniff.Effort.NONE:
        return [Log.given_up(effort.reason)]
    return read_console(file, config.patterns, named=False, to_the_end=effort.value is sniff.Effort.TO_THE_END)
