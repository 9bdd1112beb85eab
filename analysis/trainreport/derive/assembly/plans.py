"""Which logs make up a run, in what role, and why."""

from dataclasses import dataclass, field
from typing import NamedTuple

from trainreport.derive.assembly.digests import Digest
from trainreport.tables.decisions import Answer
from trainreport.tables.record import Record


@dataclass
class Member(Record):
    index: int  # Of its digest.
    split: str | None = None  # What its folder or file name says.
    variant: str = ""
    is_key: bool = False  # Its split and variant come from a key of `add_scalars`.
    resumes: bool = False  # It goes on from the member before it, so their series are joined.
    is_relaunched: bool = False  # It is of an earlier launch, so how it ends is not how the run did.
    job: str = ""  # The name that the text logs of one job share.
    rank: int = 0  # Of the process that wrote it, in a distributed training.
    checkpoints: list[str] | None = None  # The paths that are this run's, where runs share a folder of checkpoints.
    rule: str = ""  # The one that brought it to this run, if it is not simply the run's own log,
    reason: str = ""  # and what that rule saw.


@dataclass
class RunPlan(Record):
    name: str
    folder: str
    logdir: str
    members: list[Member]
    notes: list[str] = field(default_factory=list)


class Item(NamedTuple):
    """A log on its way into a run."""

    digest: Digest
    member: Member


Folders = dict[str, list[Item]]
"""The logs of each folder, by its path from the logdir."""


@dataclass(eq=False)
class Training:
    """A run in the making."""

    folder: str
    items: list[Item]
    other_folders: list[str] = field(default_factory=list)  # Those in which it is the only one that logged.
    notes: list[str] = field(default_factory=list)

    @property
    def logs(self) -> list[Digest]:
        return [item.digest for item in self.items]

    @property
    def curves(self) -> list[Digest]:
        return [log for log in self.logs if log.span]

    def add(self, items: list[Item], answer: Answer) -> None:
        self.items += because(items, answer.rule, answer.reason)

    def may_join(self, other: "Training") -> bool:
        """Not where a reader told them apart within one source."""
        parts = {(log.kind, log.path): log.part for log in self.curves}
        return all(parts.get((log.kind, log.path), log.part) == log.part for log in other.curves)


def because(items: list[Item], rule: str, reason: str) -> list[Item]:
    """Notes why logs move. The first reason is the closest one, and stays."""
    for _, member in items:
        if not member.rule:
            member.rule, member.reason = rule, reason
    return items


def has_curves(items: list[Item]) -> bool:
    return any(item.digest.span for item in items)


def has_events(items: list[Item]) -> bool:
    return any(item.digest.kind == "events" for item in items)
