"""Keeps a build from overwriting the user's own files. Ours are known by their content, as the cache may be gone."""

import re
from collections.abc import Iterable
from pathlib import Path

from trainreport.config import Config
from trainreport.errors import InputError
from trainreport.pipeline.storage.outdir import Outdir

_PEEK_BYTES = 1 << 16
_MOST_LISTED = 10
# What every release has written near the start or the end of each kind of file.
_MARKS = {
    ".html": rb'<meta name="generator" content="trainreport|The first build has not finished\.',
    ".json": rb'\A\{\n "format": \d+,\n "(?:title|verdict|date)": ',
    ".md": rb"\n\*\*(?:No curves to judge|No training problems found|The run |[\d,]+ (?:of [\d,]+ )?runs? )"
    rb"[^\n]*\.\*\*\n"
    rb"|\nMade by trainreport |\A(?:# )?[^\n]*, \d{4}\\?-\d\d-\d\d(?:\n\n(?:Since|The first night)|: Nothing changed)",
    ".csv": rb'\A"run",',
    ".parquet": rb"trainreport|(?<!PAR1)\Z",  # One with no footer was cut short, and is of use to nobody.
}


def refuse_to_overwrite(outdir: Outdir, patterns: Iterable[str], config: Config) -> None:
    """Raises InputError if a file that matches one of these globs is not ours."""
    files = sorted(file for pattern in patterns for file in outdir.root.glob(pattern) if file.is_file())
    foreign = [str(file) for file in files if not _is_ours(file, outdir, config)]
    if foreign:
        listed = ", ".join(foreign[:_MOST_LISTED]) + ", …" * (len(foreign) > _MOST_LISTED)
        them = "it" if len(foreign) == 1 else "them"
        advice = f"Move {them}, or choose another outdir"
        raise InputError(f"the build would overwrite {listed}, which trainreport did not write. {advice}")


def _is_ours(file: Path, outdir: Outdir, config: Config) -> bool:
    is_claimed = outdir.is_claimed(file.relative_to(outdir.root).as_posix())
    if file.suffix not in _MARKS:  # An exported figure.
        summary = outdir.root / "summary.json"
        return is_claimed or (summary.is_file() and _is_marked(summary))
    if file.suffix == ".html" and config.templates:  # The user's base.html may leave out the mark.
        return is_claimed or _is_marked(file) or _is_marked(outdir.root / "summary.json")
    return _is_marked(file)


def _is_marked(file: Path) -> bool:
    try:
        with file.open("rb") as stream:
            ends = stream.read(_PEEK_BYTES)
            stream.seek(max(file.stat().st_size - _PEEK_BYTES, len(ends)))
            ends += stream.read()
    except OSError:
        return False
    return not ends or bool(re.search(_MARKS[file.suffix], ends))
