"""The outdir's files, by the names that Snakemake knows them under."""

import os
import re
from contextlib import suppress
from pathlib import Path

from trainreport.pipeline.storage.keys import key_of
from trainreport.pipeline.storage.outdir import Outdir

_PATTERN_SIGNS = re.compile(r"[{}<>]")  # Of wildcards and path variables. Snakemake has no escape for them.


class Paths:
    def __init__(self, outdir: str, *, by_command: bool, single_file: bool) -> None:
        root = Path(outdir).expanduser()
        if root.parts[:2] == ("..", ".."):  # Snakemake's backup of such a path would land on a file of the user's.
            root = Path(os.path.abspath(root))
        if _PATTERN_SIGNS.search(str(root)):
            root = _link_to(root.absolute())
        self._root, self._outdir = root, Outdir(root)
        self.pages = [str(root / name) for name in ("index.html", "summary.md", "summary.json")]
        self.pages += [str(root / "report.html")] * single_file
        self.review = [str(root / f"review.{kind}") for kind in ("html", "md", "json")]
        if by_command:  # No other rule needs the pages, so Snakemake is spared a backup of each.
            self.pages, self.review = [self.work("index.json")], [self.work("review.json")]

    def work(self, name: str) -> str:
        return self._named(self._outdir.work / name)

    def log(self, job: str) -> str:
        return self._named(self._outdir.logs / f"{job}.log")

    def start(self, build: str) -> str:
        return self._named(self._outdir.starts / build)

    def receipt(self, job: str) -> str:
        return self._named(self._outdir.receipts / job)

    def _named(self, file: Path) -> str:
        return str(self._root / file.relative_to(self._outdir.root))


def _link_to(folder: Path) -> Path:
    link = Path(".snakemake", "trainreport", key_of(folder))
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(folder)
    return link
