"""One build at a time in an outdir. The kernel holds the lock, so a killed build never leaves it behind."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from trainreport.pipeline.progress import say
from trainreport.pipeline.storage.outdir import Outdir, cannot_write


@contextmanager
def locked(outdir: Outdir) -> Iterator[int]:
    """Wait for the outdir, and empty its work folder. Yields the lock's descriptor, for workers to inherit."""
    file = outdir.state / "lock"
    made = [folder for folder in (outdir.state, *outdir.state.parents) if not os.path.exists(folder)]
    try:
        descriptor = _acquire(file, outdir)
        shutil.rmtree(outdir.work, ignore_errors=True)  # With any lock or half-done job that Snakemake left.
        outdir.work.mkdir(exist_ok=True)
    except OSError as error:
        raise cannot_write(outdir.root, error) from None
    try:
        yield descriptor
    finally:
        with suppress(OSError):
            outdir.starts.rmdir()
        with suppress(OSError):
            if set(os.listdir(outdir.state)) <= {file.name, outdir.logs.name}:  # Nothing was built, so leave no trace.
                shutil.rmtree(outdir.logs, ignore_errors=True)
                file.unlink()
                for folder in made:
                    folder.rmdir()
        os.close(descriptor)


def _acquire(file: Path, outdir: Outdir) -> int:
    while True:
        file.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Another build is writing to {outdir.root}. Waiting for it to finish.")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except OSError:  # Lustre without its flock option, and some NFS mounts.
            say(f"{outdir.root} is on a file system without locks: start only one build at a time.")
        if os.fstat(descriptor).st_nlink:  # Else its last holder deleted it while we waited.
            return descriptor
        os.close(descriptor)
