"""Which run saved each checkpoint, where several lie near it. A checkpoint that nothing ties to one goes to none."""

import math
import posixpath
import re
from dataclasses import dataclass
from functools import cached_property

from trainreport.derive.assembly.digests import Saved
from trainreport.derive.assembly.naming import experiment_of, telling_words
from trainreport.derive.assembly.plans import Training
from trainreport.discovery.logdirs import file_stem
from trainreport.tables.decisions import Answer, first_answer
from trainreport.tables.names import LAUNCH_MARK, words

Owner = Answer[Training | None]
_IN_ANY_NAME = {"best", "last", "latest", "final", "epoch", "step", "model", "checkpoint", "slurm"}
_SAVING_SECONDS = 600  # How long after a run's last point it may still be writing a checkpoint.


@dataclass
class Candidate:
    training: Training
    name: list[str]  # The words that tell it from the other candidates, as a checkpoint's path may hold them.
    is_launch: bool  # Its name differs from the others' only by a time, a version or its place in one file.

    @cached_property
    def times(self) -> tuple[float, float]:
        """The times of a text log have no zone, so they cannot be set against a file's date."""
        times = [
            time for log in self.training.curves if log.kind == "events" or log.tracked for time in log.times if time
        ]
        return min(times, default=math.inf), max(times, default=math.inf)

    @cached_property
    def reach(self) -> float:
        """The highest step that it may have come to."""
        spans = [log.span for log in self.training.curves if log.span and log.span.step_unit == "step"]
        if any(log.tracked for log in self.training.curves):
            return math.inf  # Its steps may only count the calls of `log`.
        return max((span.last + 2 * span.stride for span in spans), default=math.inf)

    @cached_property
    def printed(self) -> list[str]:
        return [path.rstrip("/") for log in self.training.logs for path in log.paths]


def candidates_of(trainings: list[Training]) -> list[Candidate]:
    """In the order in which they ran, as far as that is known."""
    trainings = [one for one in trainings if any(log.trains for log in one.logs)] or trainings
    names = [_name(one, alone=sum(other.folder == one.folder for other in trainings) == 1) for one in trainings]
    shared = len(posixpath.commonprefix([name.split("/")[:-1] for name in names]))
    own = [telling_words(LAUNCH_MARK.sub("", "/".join(name.split("/")[shared:]))) for name in names]
    are_launches = len({tuple(name) for name in own}) == 1 or all(map(_JOB_NUMBER.fullmatch, map(" ".join, own)))
    return [Candidate(one, name, are_launches) for one, name in zip(trainings, own, strict=True)]


_MOST_COMPARED = 1_000_000  # Pairs of checkpoints and runs.
_JOB_NUMBER = re.compile(r"(?:slurm|job) \d+")


def _name(training: Training, alone: bool) -> str:
    log = training.curves[0]
    if called := next((other.display_name for other in training.curves if other.tracked), ""):
        return called
    file = file_stem(log.path) if log.kind == "text" and not alone else ""
    return "/".join(filter(None, (experiment_of(training.folder), file)))


def _only_run(saved: Saved, candidates: list[Candidate]) -> Owner | None:
    return Answer(candidates[0].training, "no other run is as near") if len(candidates) == 1 else None


def _named_after_its_id(saved: Saved, candidates: list[Candidate]) -> Owner | None:
    for one in candidates:
        if any(log.tracked and len(log.tracked.id) > 7 and log.tracked.id in saved.path for log in one.training.logs):
            return Answer(one.training, "it has the id of the tracker's run in its name")
    return None


def _named_in_its_log(saved: Saved, candidates: list[Candidate]) -> Owner | None:
    """Where launches wrote over one file, the last of them left it."""
    name = posixpath.basename(saved.path)
    matches = [
        (len(posixpath.commonprefix([path[::-1], saved.path[::-1]])), at)
        for at, one in enumerate(candidates)
        for path in one.printed
        if posixpath.basename(path) == name
    ]
    best = {at for length, at in matches if length == max(matches)[0]}
    if len(best) == 1 or (best and candidates[0].is_launch):
        return Answer(candidates[max(best)].training, "the run's log names it")
    return None


def _named_after_the_run(saved: Saved, candidates: list[Candidate]) -> Owner | None:
    """Of "base" and "base_big", the longer. A log with a plain name has the files that name none of the others."""
    said = f" {' '.join(words(saved.path))} "
    common = set.intersection(*(set(one.name) for one in candidates))
    for names in ([one.name for one in candidates], [[w for w in one.name if w not in common] for one in candidates]):
        found = [
            (len(name), at) for at, name in enumerate(names) if _is_telling(name) and f" {' '.join(name)} " in said
        ]
        best = [at for length, at in found if length == max(found)[0]]
        if len({tuple(candidates[at].name) for at in best}) == 1 and not (candidates[1:] and candidates[0].is_launch):
            return Answer(candidates[best[-1]].training, "it has the run's name in its own")
    return None


def _named_after_it_alone(saved: Saved, candidates: list[Candidate]) -> Owner | None:
    """A script that calls every run "walking" says nothing by that word in a folder's name."""
    answer = _named_after_the_run(saved, candidates)
    names = [one.name for one in candidates if answer and one.training is answer.value]
    return answer if names and sum(one.name == names[0] for one in candidates) == 1 else None


def _is_telling(name: list[str]) -> bool:
    return any(not word.isdecimal() and word not in _IN_ANY_NAME for word in name)


def _written_while_it_ran(saved: Saved, candidates: list[Candidate]) -> Owner | None:
    """Or just after. The date of a copy fits none."""
    timed = sorted((one for one in candidates if math.isfinite(one.times[0])), key=lambda one: one.times)
    begun = [one for one in timed if one.times[0] <= saved.modified]
    going = [one for one in begun if saved.modified <= one.times[1]]
    # After the latest run, the date may as well be that of a quick copy.
    if not going and 0 < len(begun) < len(timed) and saved.modified <= begun[-1].times[1] + _SAVING_SECONDS:
        going = begun[-1:]
    return Answer(going[0].training, "it was written while the run was") if len(going) == 1 else None


def _latest_launch(saved: Saved, candidates: list[Candidate]) -> Owner | None:
    """A step far beyond the end of the latest is left over from a longer one."""
    reaching = [one for one in candidates if (saved.step or 0) <= one.reach]
    if candidates[0].is_launch or (len(reaching) == 1 and all(math.isfinite(one.reach) for one in candidates)):
        return Answer((reaching or candidates)[-1].training, "the run is the latest launch that got as far")
    return None


def _plainly_named_run(saved: Saved, candidates: list[Candidate]) -> Owner | None:
    """Beside history_v2.csv and model_v2.pt, model.pt is that of history.csv."""
    plain = [one for one in candidates if not one.name]
    if plain and len({one.training.curves[0].path for one in plain}) == 1:
        return Answer(plain[-1].training, "it names none of the other runs, and this one's log has no name either")
    return None


def _undecided(*_: object) -> Owner:
    return Answer(None, "nothing shows which of the runs near it saved it")


_RULES = (
    _only_run,
    _named_after_its_id,
    _named_in_its_log,
    _named_after_the_run,
    _written_while_it_ran,
    _latest_launch,
    _plainly_named_run,
    _undecided,
)


_PROOFS = (_named_after_its_id, _named_in_its_log, _named_after_it_alone, _written_while_it_ran, _undecided)


def comparable(saved: list[Saved], candidates: list[Candidate]) -> list[Saved]:
    """As many of a folder's checkpoints as there is time to compare with every run."""
    return saved[: _MOST_COMPARED // len(candidates)]


def owner_of_checkpoint(saved: Saved, candidates: list[Candidate], *, is_far: bool = False) -> Owner:
    """One that `is_far` from them all may be of a training that left no log, so being the only run is not enough."""
    return first_answer(_PROOFS if is_far else _RULES, saved, candidates)
