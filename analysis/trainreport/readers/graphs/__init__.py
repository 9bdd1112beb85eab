"""Model graphs: SINGA's dump files here, and the graph records of event files in `events`."""

import re

from trainreport.config import Config
from trainreport.discovery.files import File, Source
from trainreport.discovery.remote import is_remote
from trainreport.frameworks.singa.graphs import parse_dump
from trainreport.readers.documents import Unreadable, read_text
from trainreport.tables.findings import Problem
from trainreport.tables.graphs import BACKWARD, FORWARD, Norm
from trainreport.tables.names import natural_key
from trainreport.tables.run import Log

_PASS = re.compile(r"(fp|bp)-step(\d{1,18})-loc\d+")


def read(source: Source, config: Config) -> list[Log]:
    """One log for the dumps of a folder. Each worker's file has the whole graph, but numbers only for its own nodes."""
    log = Log(reader="SINGA graph dumps", medium="other", framework="singa")
    norms: dict[tuple[int, str, str, str], Norm] = {}
    for file in sorted(source.files, key=_reading_order):
        try:
            dump = parse_dump(read_text(file))
        except (OSError, ValueError, Unreadable) as error:
            if isinstance(error, OSError) and is_remote(file.location):
                raise
            log.problems.append(Problem(file.path, f"this graph dump was skipped: {_cause(error)}"))
            continue
        name = _PASS.match(file.name)
        direction = BACKWARD if name and name[1] == "bp" else FORWARD
        if dump.ids and not log.graphs:
            log.graphs.append(dump.graph(file.path, backward=direction == BACKWARD))
        for norm in dump.norms(int(name[2]), direction) if name else ():
            norms.setdefault((norm.step, direction, norm.node, norm.name), norm)
    log.norms = list(norms.values())
    return [log]


def _reading_order(file: File) -> tuple:
    """The first file read gives the graph: the training net has shapes, and the test net may have other layers."""
    rank = 0 if file.name.startswith("train") else 1 if _PASS.match(file.name) else 2
    return rank, natural_key(file.name)


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
