"""Keeps a local build from paying for the parts of Snakemake that it does not use. Nothing here changes a result.

With the cloud and Slurm extras installed, these take over half of Snakemake's start.
"""

import gc
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Snakemake opens the Snakefile with smart_open, which imports every cloud client that it can find.
_URL_READERS = tuple(f"smart_open.{name}" for name in ("azure", "gcs", "http", "s3", "ssh", "webhdfs"))


@contextmanager
def quick_start() -> Iterator[None]:
    """For the first import of Snakemake, and the run that follows."""
    list_modules = pkgutil.iter_modules

    def hide_installed(path: Any = None, prefix: str = "") -> Iterator[pkgutil.ModuleInfo]:
        """Snakemake imports every plugin that this lists, and Slurm's imports pandas."""
        return iter(()) if path is None else list_modules(path, prefix)

    for name in _URL_READERS:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]  # Python's way to say "not installed".
    pkgutil.iter_modules = hide_installed
    gc.disable()  # Imports make many objects and no garbage.
    try:
        yield
    finally:
        pkgutil.iter_modules = list_modules
        gc.enable()
