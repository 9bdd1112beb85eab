"""The runs of a finished build, for the jobs that report across them."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from trainreport.compare.labels import name_runs
from trainreport.derive.summary import with_every_point
from trainreport.errors import InputError
from trainreport.pipeline.jobs.job import Job
from trainreport.pipeline.storage.cache import Rendered
from trainreport.tables.ledger import Ledger
from trainreport.tables.run import Run

_NAMES = ("label", "title", "group", "group_title", "remark")


class BuiltRuns:
    def __init__(self, job: Job) -> None:
        self.config, self.now = job.plan.config, job.plan.now
        self.outdir: Path = job.outdir.root
        self._job = job
        self._listed = job.read("assemble.json")
        self.ledger = Ledger.from_json(self._listed["ledger"])

    @cached_property
    def rendered(self) -> dict[str, Rendered]:
        """Of the runs that are chosen."""
        unchosen = set(self.ledger.unchosen)
        return {name: rendered for name, rendered in self.all.items() if name not in unchosen}

    @cached_property
    def all(self) -> dict[str, Rendered]:
        found = {}
        for name in self._listed["names"]:
            if (rendered := self._job.cache.rendered(name)) is None:
                raise InputError(f"the cache in {self._job.outdir.state} changed during the build. Build again")
            found[name] = rendered
        name_runs([rendered.summary for rendered in found.values()], self.config)
        return found

    @property
    def summaries(self) -> list[Run]:
        """Every run without its heavy rows, in natural order and with its group."""
        return [rendered.summary for rendered in self.rendered.values()]

    @cached_property
    def charted(self) -> list[Run]:
        """The summaries, for a page with charts."""
        return with_every_point(self.summaries, self.run, self.config)

    def run(self, name: str) -> Run:
        """One run in full. For a run that could not be built, its summary, which says why."""
        rendered = self.rendered[name]
        try:
            run = self._job.cache.run(rendered.inputs, self._job.sources, self.now)
        except InputError:
            raise
        except Exception:
            return rendered.summary
        return replace(run, **{key: getattr(rendered.summary, key) for key in _NAMES})

    def publish(self, path: str, content: str | bytes) -> None:
        """Write a file under the outdir in one step. No later build deletes it."""
        self._job.outdir.spare(path)
        self._job.outdir.publish(path, content)
