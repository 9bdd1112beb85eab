"""The git commit that a local logdir lies in, read from the repository's files: no program is run on its behalf."""

import re
from pathlib import Path

from trainreport.discovery.remote import is_remote

_COMMIT = re.compile(r"[0-9a-f]{40,64}")


def git_commit(location: str) -> str | None:
    if is_remote(location):
        return None
    start = Path(location).expanduser().resolve()
    git = next((folder / ".git" for folder in (start, *start.parents) if (folder / ".git").exists()), None)
    try:
        commit = _head(git) if git else ""
    except (OSError, ValueError):
        return None
    return commit if _COMMIT.fullmatch(commit) else None


def _head(git: Path) -> str:
    if git.is_file():  # A worktree or submodule, which names its real folder.
        git = git.parent / git.read_text().removeprefix("gitdir:").strip()
    head = (git / "HEAD").read_text().strip()
    if not head.startswith("ref: "):
        return head
    ref = head.removeprefix("ref: ")
    shared = git / (git / "commondir").read_text().strip() if (git / "commondir").is_file() else git
    if (shared / ref).is_file():
        return (shared / ref).read_text().strip()
    packed = (line.split() for line in (shared / "packed-refs").read_text().splitlines())
    return next((fields[0] for fields in packed if fields[1:] == [ref]), "")
