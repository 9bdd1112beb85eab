"""Which pictures are a training's samples or result figures, and which a dataset, judged by name alone."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from trainreport.discovery.files import File, Listing, Logdir, Source
from trainreport.discovery.walk import bulk_rows, file_of
from trainreport.tables.ledger import FileRow
from trainreport.tables.names import natural_key
from trainreport.tables.numbers import spread
from trainreport.tables.vocabulary import FIGURE

_MOST_STEPS, _MOST_A_STEP, _MOST_TAGS, _MOST_FIGURES = 200, 16, 24, 60  # In one folder.
_MOST_LOOKED_AT = 20_000
_FEWEST_OF_A_CLASS = 10
_TRIED = 40  # Of a crowd's names, before all are.


def _any_word(choices: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![a-z])(?:{choices})(?![a-z])")


_SAMPLES = (
    r"samples?|sampled|generat\w*?|gen|fakes?|recon\w*?|preds?|predict\w*?|progress|previews?|vis|viz|visual\w*?|grids?"
)
_SHOWS_SAMPLES = _any_word(_SAMPLES)
_OUTPUT_FOLDER = _any_word(rf"{_SAMPLES}|plots?|figures?|figs?|charts?|graphs?|curves?|artifacts|results?|outputs?")
_SHOWS_RESULT = re.compile(
    r"(?i)confusion|matrix|curve|loss|accura|metric|result|pred|sample|recon|generated|histor|plot|t-?sne|umap|reward"
    r"|compar|importance|residual|calibrat|attention|gradcam|heatmap|misclass|precision|recall|(?:train|val|test)_batch"
    r"|^labels(?:_correlogram)?\.|training|learning|(?<![a-z])(?:roc|auc|pr|cm|acc|f1|pca|lr|iou|dice|psnr)(?![a-z])"
)
_OTHER_PICTURES = re.compile(
    r"(?i)(?:^|/)(?:(?:[^/]*[_-])?(?:data|datasets?)|docs?|assets|static|public|icons?|tests|labels|masks|annotations"
    r"|jpegimages)(?:/|$)"
)
_MLFLOW = re.compile(r"(?P<key>.+?)[+%]step[+%](?P<step>\d{1,18})[+%]timestamp[+%].*?(?P<thumbnail>[+%]compressed)?")
_COUNTERS = (
    ("step", re.compile(r"(?i)(?<![a-z])(?:global_?step|steps?|iter(?:ation)?s?|itr?|gs)[ _=-]?(\d{1,15})")),
    ("epoch", re.compile(r"(?i)(?:epoch?s?[ _=-]?|(?<![a-z])ep[_=-]?|(?<![a-z\d])e-?(?=\d+(?![a-z\d])))(\d{1,9})")),
    ("step", re.compile(r"(?i)(?<![\d.])(\d{1,15})[_-]?(?:steps?|iter(?:ation)?s?)(?![a-z])")),
    ("epoch", re.compile(r"(?i)(?<![\d.])(\d{1,9})[_-]?epochs?(?![a-z])")),
)
_DIGITS = re.compile(r"\d+(?:\.\d+)?")


class Placing(NamedTuple):
    tag: str
    step: int
    unit: str  # "step", "epoch", "number" where the name does not say what it counts, or FIGURE.


def placing_of(path: str) -> Placing | None:
    """None for a picture whose name shows neither a series nor a result. The tag starts with its folder's name.

    >>> placing_of("run/samples/epoch_003.png"), placing_of("fake_400.png")
    (Placing(tag='samples', step=3, unit='epoch'), Placing(tag='fake', step=400, unit='number'))
    """
    *_, above, folder, name = ["", "", *path.split("/")]
    stem = name.rpartition(".")[0]
    if logged := _MLFLOW.fullmatch(stem):
        return None if logged["thumbnail"] else Placing(re.sub("[~#]", "/", logged["key"]), int(logged["step"]), "step")
    if "plots/images/" in path and stem.isdecimal() and len(stem) < 16:  # DVCLive's.
        return Placing(posixpath.dirname(path).rpartition("plots/images/")[2], int(stem), "step")
    for unit, counter in _COUNTERS:
        if found := counter.search(stem):
            return Placing(_tag(folder, counter.sub("", stem)), int(found[1]), unit)
    for unit, counter in _COUNTERS:
        if found := counter.fullmatch(folder):
            return Placing(_tag(above, stem), int(found[1]), unit)
    numbers = _DIGITS.findall(stem)
    if len(numbers) == 1 and numbers[0].isdecimal() and len(numbers[0]) < 10 and "batch" not in stem:
        is_bare = not re.search(r"[^\W\d_]", stem)
        if _SHOWS_SAMPLES.search(f"{folder}/{stem}") or (
            is_bare and (_OUTPUT_FOLDER.search(f"{above}/{folder}") or folder == "images")
        ):
            return Placing(_tag(folder, stem), int(numbers[0]), "number")
    is_result = _SHOWS_RESULT.search(name) or _OUTPUT_FOLDER.search(folder) or above == "plots"
    return _figure(path) if is_result else None


def placings(paths: list[str]) -> dict[str, Placing]:
    """Of the pictures of one folder. Where no name says what its number counts, a series takes several."""
    found = {path: placing for path in paths if (placing := placing_of(path))}
    if paths and _may_hold_a_class(posixpath.dirname(paths[0])):
        items = {path: _DIGITS.sub("", path) for path, one in found.items() if one.unit in ("number", FIGURE)}
        alike = Counter(items.values())
        found = {path: one for path, one in found.items() if alike[items.get(path, "")] < _FEWEST_OF_A_CLASS}
    steps = defaultdict(set)
    for placing in found.values():
        steps[placing.tag, placing.unit].add(placing.step)
    for path, (tag, _, unit) in list(found.items()):
        own = steps[tag, unit]
        if unit == "number" and len(own) < 3:
            found[path] = _figure(path)
        elif unit == "number" and tag == "images" and max(own) - min(own) < 5 * len(own):
            del found[path]  # A dataset's are numbered one by one, and a GAN's every so many batches.
    return found


def _may_hold_a_class(folder: str) -> bool:
    """As in imagenet/train/n01440764 and cifar/test, but not in runs/train/exp2 or val/samples."""
    *_, above, name = ["", *folder.lower().split("/")]
    is_output = _OUTPUT_FOLDER.search(f"{above}/{name}") or re.match(r"exp|run|images?$", name)
    return not is_output and not {"train", "val", "valid", "test"}.isdisjoint((above, name))


def is_picture_folder(name: str) -> bool:
    """Whether its name says only what the pictures show, or when they were made."""
    said = re.sub(r"(?i)images?|imgs?|train|val|test|[\W_]", "", _OUTPUT_FOLDER.sub("", name))
    return not said or any(counter.fullmatch(name) for _, counter in _COUNTERS)


def picture_sources(logdir: Logdir, listing: Listing, passed: list[FileRow]) -> Iterator[Source]:
    """The pictures that are in no source are added to `passed`."""
    entries = {posixpath.join(listing.path, entry.name): entry for entry in _worth_a_look(listing)}
    placed = placings(list(entries))
    files = {path: file for path in _bounded(placed) if (file := file_of(listing.path, entries[path]))}
    if files:
        yield Source("pictures", logdir, listing.path, tuple(files.values()))
    rest: dict[bool, list[File | os.DirEntry[str]]] = {True: [], False: [] if placed else listing.pictures}
    for entry in listing.pictures if placed else ():
        if (path := posixpath.join(listing.path, entry.name)) not in files:
            rest[path in placed].append(entry)
    passed += bulk_rows(listing.path, rest[True], "a link, or one of more samples or figures than are shown")
    passed += bulk_rows(listing.path, rest[False], "a picture whose name and place show no samples or results")


def _worth_a_look(listing: Listing) -> list[File | os.DirEntry[str]]:
    """A crowd is judged by a few of its names."""
    pictures = listing.pictures
    if not pictures or len(pictures) > _MOST_LOOKED_AT or _is_dataset(listing.path):
        return []
    tried = placings([posixpath.join(listing.path, pictures[at].name) for at in spread(len(pictures), _TRIED)])
    return pictures if len(pictures) <= _MOST_FIGURES or any(one.unit != FIGURE for one in tried.values()) else []


def _is_dataset(folder: str) -> bool:
    """Runs may be kept under data/ too, so a folder of output beneath it starts afresh."""
    found = list(_OTHER_PICTURES.finditer(folder))
    return bool(found) and not re.search(
        r"(?i)(?:^|/)(?:runs?|logs?|exp\w*|outputs?|results?)/", folder[found[-1].end() :] + "/"
    )


def _bounded(placed: dict[str, Placing]) -> Iterator[str]:
    series: dict[tuple[str, str], dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    paths = sorted(placed, key=natural_key)
    for path in paths:
        if placed[path].unit != FIGURE:
            series[placed[path].tag, placed[path].unit][placed[path].step].append(path)
    for by_step in list(series.values())[:_MOST_TAGS]:
        steps = sorted(by_step)
        for at in spread(len(steps), _MOST_STEPS):
            yield from by_step[steps[at]][:_MOST_A_STEP]
    figures = [path for path in paths if placed[path].unit == FIGURE]
    yield from figures if len(figures) <= _MOST_FIGURES else ()


def _figure(path: str) -> Placing:
    return Placing(posixpath.basename(path).rpartition(".")[0], 0, FIGURE)


def _tag(folder: str, stem: str) -> str:
    name = "_".join(re.findall(r"[^\W\d_]+", re.sub(r"(?i)[0-9a-f]{8,}|[_-]at[_-]?$", "", stem)))
    return "/".join(filter(None, (folder, name))) or "pictures"
