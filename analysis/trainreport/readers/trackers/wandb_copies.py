"""What W&B repeats of a launch in plain files. They stand in for a .wandb file that is absent or holds nothing."""

import re
from dataclasses import dataclass, field
from typing import Any

from trainreport.discovery.files import File
from trainreport.readers import lines
from trainreport.readers.documents import Unreadable, read_document
from trainreport.readers.trackers import runs
from trainreport.tables.findings import Problem

_EXIT_CODE = re.compile(r"\] got exitcode: (-?\d{1,9})$", re.MULTILINE)


@dataclass
class Copies:
    config: dict[str, Any] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)
    started: float | None = None
    exit_code: int | None = None
    sources: dict[str, str] = field(default_factory=dict)  # Each file's path, by its name.
    problems: list[Problem] = field(default_factory=list)

    def read(self, file: File) -> None:
        self.sources[file.name] = file.path
        if file.name == "debug.log":
            self.exit_code = next(map(int, reversed(_EXIT_CODE.findall(lines.tail(file)))), None)
            return
        try:
            values = document if isinstance(document := read_document(file), dict) else {}
        except Unreadable as error:
            self.problems.append(Problem(file.path, f"not read: {error}"))
            return
        if file.name == "config.yaml":
            self.config = {
                name: one["value"] for name, one in values.items() if isinstance(one, dict) and "value" in one
            }
        elif file.name == "wandb-summary.json":
            self.summary = values
        elif (started := runs.seconds_of(values.get("startedAt"))) > 0:
            self.started = started
