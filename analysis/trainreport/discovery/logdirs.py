"""The `logdir` and `logdir_spec` settings to a list of places."""

import glob
import os
import posixpath
import re
from collections import Counter
from dataclasses import replace

from trainreport.config import Config
from trainreport.discovery.files import Logdir
from trainreport.discovery.remote import is_remote, resolve
from trainreport.errors import InputError
from trainreport.tables.names import natural_key

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9.]*://")
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")


def parse_spec(spec: str) -> list[tuple[str, str]]:
    """The names and paths of a `--logdir_spec`, split as TensorBoard does, but with spaces and empty items dropped.

    >>> parse_spec("a:/x, gs://b/p,n:gs://b/q,/foo:bar,")
    [('a', '/x'), ('', 'gs://b/p'), ('n', 'gs://b/q'), ('', '/foo:bar')]
    """
    pairs = []
    for item in filter(None, map(str.strip, spec.split(","))):
        bare = (
            ":" not in item or item.startswith("/") or _SCHEME.match(item) or (os.name == "nt" and _DRIVE.match(item))
        )
        name, _, path = ("", "", item) if bare else item.partition(":")
        pairs.append((name.strip(), path.strip()))
    return pairs


def logdirs_of(config: Config) -> list[Logdir]:
    pairs = [("", path) for given in config.logdir for path in _expanded(given)] + parse_spec(config.logdir_spec or "")
    if not pairs:
        raise InputError("no logdir was given. Name a folder, or set `logdir` in the config")
    # As in TensorBoard, a place named twice is read once, under its last name.
    logdirs = list({logdir.location: logdir for logdir in (_logdir(*pair, config) for pair in pairs)}.values())
    titles = Counter(logdir.title for logdir in logdirs)
    return [
        replace(logdir, title="/".join(logdir.location.split("/")[-2:])) if titles[logdir.title] > 1 else logdir
        for logdir in logdirs
    ]


def _expanded(given: str) -> list[str]:
    """A path that exists is never a glob, as a run may well be called "lr[0]"."""
    path = os.path.expanduser(given)
    if _SCHEME.match(given) or os.path.exists(path) or glob.escape(path) == path:
        return [given]
    if not (found := glob.glob(path, recursive=True)):
        raise InputError(f"logdir '{given}' does not exist, and matches nothing as a glob")
    return sorted(found, key=natural_key)


def _logdir(name: str, given: str, config: Config) -> Logdir:
    if not given:
        raise InputError(f"the logdir{f' {name!r}' if name else ''} has an empty path")
    location = given
    if _SCHEME.match(given):
        location = resolve(given, config)
    if is_remote(location):
        location = location.rstrip("/")
        shown = re.sub(r"(?<=://)[^/]*@", "", location)
        return Logdir(location, shown, name, posixpath.basename(shown))
    path = os.path.abspath(os.path.expanduser(location))
    if not os.path.exists(path):
        raise InputError(f"logdir '{given}' does not exist (looked at {path})")
    if os.path.isdir(path):
        return Logdir(os.path.realpath(path), location, name, os.path.basename(path) or "root")
    stem = os.path.basename(os.path.dirname(path)) if "tfevents" in os.path.basename(path) else file_stem(path)
    return Logdir(path, os.path.dirname(location) or ".", name, stem or "root")


def file_stem(path: str, *, keep_rank: bool = False) -> str:
    """A file's name less the endings that only say how it is stored.

    >>> [file_stem(name) for name in ("a/lr0.1.log.gz", "log.txt.rank3", "train.logrank0", "slurm-12.err", "lr0.1")]
    ['lr0.1', 'log', 'train', 'slurm-12', 'lr0.1']
    >>> file_stem("lora_rank8.log", keep_rank=True)
    'lora_rank8'
    """
    name = posixpath.basename(path)
    endings = r"(?:\.(?:log|txt|out|err|stdout|stderr|csv|tsv|jsonl?|gz)|[._-]?rank[_-]?\d+){1,4}$"
    found = re.search(endings, name, re.IGNORECASE)
    if not found:
        return name
    rank = re.search(r"[._-]?rank[_-]?\d+", found[0], re.IGNORECASE) if keep_rank else None
    return name[: found.start()] + (rank[0] if rank else "") or name
