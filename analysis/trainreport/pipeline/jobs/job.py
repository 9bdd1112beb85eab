"""What every job is given, and how one is carried out."""

import json
import traceback
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, TextIO

from trainreport.discovery.files import Source
from trainreport.errors import InputError
from trainreport.pipeline.plan import BuildPlan, load_sources
from trainreport.pipeline.storage.cache import Cache
from trainreport.pipeline.storage.outdir import Outdir
from trainreport.pipeline.storage.receipts import FOLLOW_UPS, write_receipt


class FatalItem(Exception):
    """Earlier attempts at this item ended their process."""


class Job:
    def __init__(
        self, outdir: Outdir, batch: int | None, log: TextIO, fatal: dict[str, str], tell: Callable[..., None]
    ) -> None:
        self.outdir, self.batch = outdir, batch
        self._log, self._fatal, self._tell = log, fatal, tell

    @cached_property
    def plan(self) -> BuildPlan:
        return BuildPlan.load(self.outdir)

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.outdir, self.plan.config)

    @cached_property
    def sources(self) -> dict[str, Source]:
        return load_sources(self.outdir.work / "sources.json")

    def begin(self, item: str) -> None:
        """Name what is next, in case it crashes the worker or takes all its memory."""
        if item in self._fatal:
            raise FatalItem(f"{self._fatal[item]}. A forced build tries again")
        self._tell(item=item)

    def advance(self, label: str, count: int, total: int) -> None:
        self._tell(progress=(label, count, total))

    def log(self, line: str) -> None:
        print(line, file=self._log, flush=True)

    def read(self, name: str) -> Any:
        """What an earlier job left in the work folder."""
        return json.loads((self.outdir.work / name).read_bytes())


def carry_out(
    outdir: Outdir, job: str, batch: int | None, log: str | Path, fatal: dict[str, str], tell: Callable[..., None]
) -> str | None:
    """Run a rule's job, and leave what it returns as its note. Returns what to tell the user if it fails."""
    try:
        with open(log, "a", encoding="utf-8", errors="replace") as lines:
            given = Job(outdir, batch, lines, fatal, tell)
            result = import_module(f"{__package__}.{job}").run(given)
        if job in FOLLOW_UPS:
            write_receipt(outdir, job, given.plan.config)
        outdir.publish(outdir.note(job, batch), json.dumps(result, default=vars))
    except (InputError, OSError) as error:
        return str(error)
    except Exception:
        return f"the {job} job failed. Please report this as a bug.\n{traceback.format_exc()}"
    return None
