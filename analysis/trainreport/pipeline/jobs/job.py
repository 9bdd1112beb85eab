"""What every job is given, and how one is carried out."""

import json
import traceback
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import Any

from trainreport.discovery.files import Source
from trainreport.errors import InputError
from trainreport.pipeline.plan import BuildPlan, load_sources
from trainreport.pipeline.storage.cache import Cache
from trainreport.pipeline.storage.outdir import Outdir


class FatalItem(Exception):
    """Earlier attempts at this item ended their process."""


class Job:
    def __init__(self, outdir: Outdir, batch: int | None, fatal: dict[str, str], tell: Callable[..., None]) -> None:
        self.outdir, self.batch = outdir, batch
        self.plan = BuildPlan.load(outdir)
        self.cache = Cache(outdir, self.plan.config)
        self._fatal, self._tell = fatal, tell

    def begin(self, item: str) -> None:
        """Name what is next, in case it crashes the worker or takes all its memory."""
        if item in self._fatal:
            raise FatalItem(f"{self._fatal[item]}. A forced build tries again")
        self._tell(item=item)

    def advance(self, label: str, count: int, total: int) -> None:
        self._tell(progress=(label, count, total))

    @cached_property
    def sources(self) -> dict[str, Source]:
        return load_sources(self.outdir.work / "sources.json")

    def read(self, name: str) -> Any:
        """An earlier job's output."""
        return json.loads((self.outdir.work / name).read_bytes())


def carry_out(
    outdir: Outdir, job: str, batch: int | None, output: str, fatal: dict[str, str], tell: Callable[..., None]
) -> str | None:
    """Run a rule's job and write its output. Returns what to tell the user if it fails."""
    try:
        result = import_module(f"{__package__}.{job}").run(Job(outdir, batch, fatal, tell))
        outdir.publish(outdir.work / output, json.dumps(result, default=vars))
    except (InputError, OSError) as error:
        return str(error)
    except Exception:
        return f"the {job} job failed. Please report this as a bug.\n{traceback.format_exc()}"
    return None
