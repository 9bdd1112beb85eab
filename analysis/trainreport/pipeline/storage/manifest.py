"""What the last build published: enough to see that it is still current, and to judge the gates again."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from trainreport.pipeline.storage.keys import key_of
from trainreport.pipeline.storage.outdir import Outdir, Sizes

CACHE_FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    key: str
    run_key: str
    pages: bool  # False after a build of the tables alone.
    expires: float | None  # When a status changes by the clock alone, or an unreadable file is due another try.
    files: Sizes
    runs: list[str]
    findings: list[list[str]]  # Run, severity and kind.
    problems: list[str]
    file_counts: str  # In words.
    unread_logs: list[str]
    caution: str  # About the settings or the ranking.
    top_rows: str  # Of the results table.

    def text(self) -> str:
        return json.dumps({"format": CACHE_FORMAT, "checksum": key_of(vars(self)), "manifest": vars(self)})

    @classmethod
    def load(cls, file: Path) -> Self | None:
        """None if it is missing, damaged or of another format."""
        try:
            stored = json.loads(file.read_bytes())
            sound = stored["format"] == CACHE_FORMAT and stored["checksum"] == key_of(stored["manifest"])
            return cls(**stored["manifest"]) if sound else None
        except (OSError, ValueError, KeyError, TypeError):
            return None


def manifest_file(outdir: Outdir) -> Path:
    return outdir.state / "manifest.json"
