"""Which run a log without curves belongs to: settings, a job's error output, a graph, a folder of checkpoints."""

from collections import defaultdict
from itertools import count, takewhile
from typing import NamedTuple

from trainreport.derive.assembly.copies import Hosts
from trainreport.derive.assembly.digests import Digest
from trainreport.derive.assembly.naming import experiment_of, folders_above, has_plain_name, is_named_as_evaluation
from trainreport.derive.assembly.plans import Item, Training, has_events
from trainreport.derive.assembly.trackers import ANNOUNCES, Homes, project_of
from trainreport.tables.decisions import Answer, first_answer

Nearby = Answer[list[Training]]


class Layout:
    """Where the trainings of one logdir lie."""

    def __init__(self, trainings: list[Training], hosts: Hosts, launches: dict[str, list[str]]) -> None:
        self.hosts, self.launches = hosts, launches
        self.at: dict[str, list[Training]] = defaultdict(list)
        self.namesakes: dict[str, list[Training]] = defaultdict(list)
        self.beneath: dict[str, list[Training]] = defaultdict(list)
        self.of_job: dict[tuple[str, str], Training] = {}
        self.called: dict[str, list[Training]] = defaultdict(list)  # By the names that trackers give.
        self.homes = Homes(trainings)
        self.tracked_in: dict[str, list[Training]] = defaultdict(list)  # By the folder that holds the store.
        for training in trainings:
            for log in training.logs:
                for name in _names_in_tracker(log):
                    self.called[name].append(training)
            for project in {project_of(log.tracked) for log in training.logs if log.tracked}:
                self.tracked_in[project].append(training)
            folders = dict.fromkeys([training.folder, *training.other_folders])
            for folder in folders:
                self.at[folder].append(training)
            for name in {experiment_of(folder) for folder in folders}:
                self.namesakes[name].append(training)
            for above in {above for folder in folders for above in folders_above(folder)}:
                self.beneath[above].append(training)
            self.of_job |= {(log.folder, member.job): training for log, member in training.items if member.job}


class Place(NamedTuple):
    folder: str
    item: Item


def _names_in_tracker(log: Digest) -> set[str]:
    """What the folders of its checkpoints may be called: its id, its name, or the output folder in its settings."""
    if not log.tracked:
        return set()
    outputs = (path.rstrip("/").rpartition("/")[2] for path in map(experiment_of, log.paths))
    return {log.tracked.id, *log.tracked.aliases, experiment_of(log.display_name), *outputs} - {"", "."}


def _same_job(place: Place, layout: Layout) -> Nearby | None:
    training = layout.of_job.get((place.item.digest.folder, place.item.member.job))
    return Answer([training], "its name is that of another log of the run") if training else None


def _announces_the_run(place: Place, layout: Layout) -> Nearby | None:
    found = layout.homes.announced_by(place.item.digest)
    return Answer([found], ANNOUNCES) if found else None


def _prints_its_folder(place: Place, layout: Layout) -> Nearby | None:
    log = place.item.digest
    named = layout.hosts.printed_by(log) if log.medium == "console" and place.folder not in layout.at else []
    return Answer(named, "it prints the path of the run's folder") if len(set(named)) == 1 else None


def _same_folder(place: Place, layout: Layout) -> Nearby | None:
    return Answer(layout.at[place.folder], "it lies in the run's folder") if place.folder in layout.at else None


def _tracker_s_folder(place: Place, layout: Layout) -> Nearby | None:
    found = layout.homes.owner_of(place.folder)
    return Answer([found], "it lies in the folder of the tracker's run") if found else None


def _named_by_the_tracker(place: Place, layout: Layout) -> Nearby | None:
    """Lightning saves to <project>/<id>/checkpoints."""
    found = next((layout.called[name] for name in reversed(place.folder.split("/")) if name in layout.called), None)
    return Answer(found, "its folder has the run's id or name") if found else None


def _folder_of_its_launches(place: Place, layout: Layout) -> Nearby | None:
    found = [training for folder in layout.launches.get(place.folder, []) for training in layout.at.get(folder, [])]
    return Answer(found, "it lies above the run's launches") if found else None


def _parallel_folder(place: Place, layout: Layout) -> Nearby | None:
    """checkpoints/exp1 goes with logs/exp1, or with the launches that a logger has numbered: tb/exp1_1, tb/exp1_2."""
    name = experiment_of(place.folder)
    launches = takewhile(bool, (layout.namesakes.get(f"{name}_{number}", []) for number in count(1)))
    found = layout.namesakes.get(name) or next(reversed(list(launches)), None)
    return Answer(found, "its folder mirrors the run's") if found else None


def _run_above(place: Place, layout: Layout) -> Nearby | None:
    """At most two levels up: anything deeper is more likely another project's. A lone log above many runs has none."""
    for above in folders_above(place.folder)[:2]:
        found = layout.at.get(above, [])
        if found and (len(layout.beneath.get(above, [])) < 2 or any(has_events(one.items) for one in found)):
            return Answer(found, "it lies beneath the run's folder")
    return None


def _runs_beneath(place: Place, layout: Layout) -> Nearby | None:
    """It lies above them, or in a folder such as models/ beside theirs."""
    for folder in (place.folder, *folders_above(place.folder)):
        if experiment_of(folder) != experiment_of(place.folder):
            return None
        if found := layout.beneath.get(folder):
            return Answer(found, "no other run is as near")
    return None


def _project_of_a_tracker(place: Place, layout: Layout) -> Nearby | None:
    """Where a project tracks its runs, a folder of checkpoints is most likely that of one of them, and no other run."""
    log = place.item.digest
    folders = (place.folder, *folders_above(place.folder)) if log.kind == "weights" and log.stands_alone else ()
    found = next(filter(None, map(layout.tracked_in.get, folders)), None)
    return Answer(found, "it lies in the project of the tracker's run") if found else None


def _no_run(*_: object) -> Nearby:
    return Answer([], "no run is near it")


_RULES = (
    _same_job,
    _announces_the_run,
    _prints_its_folder,
    _same_folder,
    _tracker_s_folder,
    _named_by_the_tracker,
    _folder_of_its_launches,
    _parallel_folder,
    _run_above,
    _runs_beneath,
    _project_of_a_tracker,
    _no_run,
)


def runs_near(folder: str, item: Item, layout: Layout) -> Nearby:
    """The trainings that a log may belong to, the latest last."""
    return first_answer(_RULES, Place(folder, item), layout)


def owner_of(item: Item, near: Nearby) -> Training | None:
    """Of several runs nearby, settings go to the latest in their folder. A failure may be that of a job of its own."""
    log, found = item.digest, near.value
    if not found or near.rule in ("same job", "announces the run", "prints its folder"):
        return found[0] if found else None
    if log.kind == "pictures":
        return found[0] if len(set(found)) == 1 else None
    if log.kind == "text" and log.ending not in (None, "finished"):
        has_console = any(other.medium == "console" for other in found[0].curves)
        ended_well = any(other.ending == "finished" for other in found[0].logs)
        is_close = near.rule == "same folder" and has_plain_name(log)
        may_explain = is_close or not (has_console or (ended_well and near.rule != "same folder"))
        return found[0] if len(found) == 1 and may_explain and not is_named_as_evaluation(log) else None
    if len(found) > 1 and near.rule in ("runs beneath", "parallel folder", "named by the tracker"):
        return None
    return max(reversed(found), key=lambda one: (has_events(one.items), any(log.paths for log in one.logs)))
