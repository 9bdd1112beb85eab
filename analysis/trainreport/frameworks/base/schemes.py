"""How a framework declares what the numbers in its checkpoints' names mean.

A pattern's groups say what they count:

    done      epochs completed                 step     steps completed
    epoch0    a finished epoch, from 0         step0    a finished step, from 0
    during0   the epoch in progress, from 0    passed   whatever the script passed: usually a step
    during1   the epoch in progress, from 1    counter  the number of the save
    during    the same, from 0 or from 1       number   anything
    epoch     an epoch, from 0 or from 1
"""

import re
from dataclasses import dataclass

# When a scheme applies. The same name means different things to different frameworks, so most need support.
ALWAYS = "always"  # No one else writes such names.
USUALLY = "usually"  # Unless the run is known to come from another framework.
CONFIRMED = "confirmed"  # Only if the run is known to come from this one.


@dataclass(frozen=True)
class Scheme:
    applies: str
    pattern: str  # "#" stands for a whole number.
    ends_epoch: bool = False  # It names the epoch in progress, but saves at that epoch's end unless told otherwise.
    never_zero: bool = False  # A 0 in the name shows that someone else wrote it.
    writer: str = ""  # As shown to the user. Left empty, it is the framework's title.


@dataclass(frozen=True)
class FinishedMark:
    """The file that a framework writes last in each checkpoint."""

    name: str  # "#" stands for a number.
    due_with: str = ""  # A pattern of the files that never come without it. Else only its neighbours show it is due.

    @property
    def pattern(self) -> str:
        return re.escape(self.name).replace(r"\#", r"\d+")


@dataclass(frozen=True)
class Naming:
    """What a name says. Steps and epochs are those completed."""

    scheme: Scheme | None = None
    kind: str = ""  # The group that matched; where a name has two, the epoch's.
    number: int | None = None  # That group's number, as written.
    family: str = ""  # The name up to that number: the same for the saves of one series.
    step: int | None = None
    epoch: int | None = None
    bounds: tuple[int, int] | None = None  # Where the name gives the epoch only roughly.

    @property
    def basis(self) -> str:
        """The rule that gave `epoch`, in words."""
        writer = self.scheme.writer if self.scheme else ""
        return f"the name ({writer} counts {'epochs completed' if self.kind == 'done' else 'epochs from 0'})"
