"""The event files of one folder to one log, as written: every point, and a problem for whatever was lost."""

from collections.abc import Sequence

from trainreport.discovery.files import File
from trainreport.discovery.remote import is_remote
from trainreport.limits import MAX_RECORD_BYTES
from trainreport.readers.events.events import EventDecoder, Place
from trainreport.readers.events.points import Points
from trainreport.readers.events.records import BLOCK_BYTES, Loss, RecordReader
from trainreport.readers.events.vectorised import ScalarSlicer
from trainreport.readers.tags import not_shown
from trainreport.tables.findings import Problem
from trainreport.tables.run import Log

_MOST_LOSSES_LISTED = 20  # For one file; the rest are summed up.
_MOST_GRAPHS = 8  # A folder of reruns holds one for each. The latest are read.
_STAND_INS = {
    b"version https://git-lfs": "is a Git LFS pointer, not the data. Run `git lfs pull`",
    b"\x1f\x8b\x08": "is compressed with gzip. Unpack it first",
}


def read_folder(files: Sequence[File], *, vectorised: bool = True, block_bytes: int = BLOCK_BYTES) -> Log:
    """The keyword arguments change nothing but the speed, as the tests show."""
    log, points = Log(reader="event files", medium="events"), Points()
    decoder, slicer = EventDecoder(log, points), ScalarSlicer(points) if vectorised else None
    position = 0
    for file in files:
        try:
            with file.open() as stream:
                head = stream.read(32)
                records = RecordReader(stream, file.size, block_bytes)
                for block in records:
                    left = slicer.take(block, position + block.offset) if slicer else slice(None)
                    for start, end in zip(block.starts[left].tolist(), block.ends[left].tolist(), strict=True):
                        offset = block.offset + start
                        decoder.decode(Place(block.data[start:end], file, offset, position + offset))
                    points.end_block()
            _report_losses(log, file, head, records.losses)
        except FileNotFoundError:
            pass  # Rotated or deleted since it was listed.
        except OSError as error:
            if is_remote(file.location):
                raise  # An outage must not pass for a short log.
            log.problems.append(Problem.unopened(file.path, error))
        points.end_file(file.path)
        position += file.size
    log.series = points.series()
    _read_graphs(log, decoder)
    for (source, fault), offsets in decoder.faults.items():
        more = f", and {len(offsets) - 1:,} more like it" if len(offsets) > 1 else ""
        log.problems.append(Problem(source, f"{fault} at offset {offsets[0]}{more}"))
    log.notes += not_shown(decoder.passed_over)
    return log


def _report_losses(log: Log, file: File, head: bytes, losses: list[Loss]) -> None:
    if losses and losses[-1].cause == "cut":
        log.notes.append(f"{file.name} ends inside a record, as the file of a live or killed job does.")
        losses = losses[:-1]
    if losses and losses[0].size == file.size:
        known = (message for start, message in _STAND_INS.items() if head.startswith(start))
        nothing = f"holds no sound event record: all {file.size} bytes from offset 0 are damaged, or of another format"
        log.problems.append(Problem(file.path, next(known, nothing)))
        return
    for loss in losses[:_MOST_LOSSES_LISTED]:
        oversized = f"a record over the limit of {MAX_RECORD_BYTES >> 20} MB"
        cause = oversized if loss.cause == "oversized" else "damaged data (a checksum fails)"
        resumed = "; reading resumed after them" if loss.offset + loss.size < file.size else ""
        log.problems.append(Problem(file.path, f"{cause} at offset {loss.offset}: {loss.size} bytes lost{resumed}"))
    if rest := losses[_MOST_LOSSES_LISTED:]:
        lost = sum(loss.size for loss in rest)
        message = f"{len(rest):,} more damaged stretches from offset {rest[0].offset}: {lost} bytes lost"
        log.problems.append(Problem(file.path, message))


def _read_graphs(log: Log, decoder: EventDecoder) -> None:
    for (encoding, payload), source in [item for item in decoder.graphs.items() if item[0][1]][-_MOST_GRAPHS:]:
        from trainreport.readers.graphs.events import read_graph

        try:
            if graph := read_graph(encoding, payload, source):
                log.graphs.append(graph)
        except ValueError as error:
            log.problems.append(Problem(source, f"its model graph was left out: {error}"))
