"""Which files and folders may be checkpoints, judged by name alone."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from trainreport.config import Config
from trainreport.config.checkpoints import matches_pattern
from trainreport.discovery.files import File, Listing, Logdir, Source
from trainreport.discovery.remote import is_remote
from trainreport.discovery.walk import list_folders
from trainreport.errors import InputError
from trainreport.tables.ledger import Ledger

POINTERS = frozenset(("checkpoint", "last_checkpoint", "latest", "latest_checkpointed_iteration.txt"))

# Of the files of one checkpoint, the one whose extension comes first here gives the row its path.
WEIGHT_EXTENSIONS = (
    ".weights.h5", ".keras", ".hdf5", ".tlt", ".ckpt", ".pth.tar", ".pt.tar", ".pth", ".pt", ".safetensors",
    ".caffemodel", ".caffemodel.h5", ".solverstate.h5", ".h5", ".weights", ".pdparams", ".nemo", ".msgpack",
    ".dnn", ".cmf", ".ubj", ".torch", ".t7", ".onnx", ".nn", ".ckzip", ".solverstate", ".pdopt",
)  # fmt: skip
_SHARED_EXTENSIONS = (".bin", ".zip", ".pkl", ".json", ".npz", ".tar", ".model")  # These need a telling name.
_OTHER_ENDINGS = (*WEIGHT_EXTENSIONS, ".index", ".meta", ".ckp", ".1", ".weights.json")
_ANY_EXTENSION = "|".join(map(re.escape, WEIGHT_EXTENSIONS + _SHARED_EXTENSIONS))
_EXTENSION = re.compile(rf"(?:{_ANY_EXTENSION})$")
_TELLING_NAME = re.compile(
    r"(?:pytorch_|adapter_|best_|final_)model(?:-\d+-of-\d+)?\.(?:bin|zip|pkl)|.*_\d+_steps\.(?:zip|pkl)"
    r"|(?:model|state)_\d{8}(?:_\d+)?\.bin|DONE_\d{8}|model_\d+\.json|step\d+-worker\d+(?:\.bin)?|checkpoint_\d+"
    r"|(?:checkpoint|ckpt|snapshot|model|epoch)[\w.=-]*?(?:\d|best|last|final)\.(?:pkl|tar|npz|bin)"
    r"|(?:best|last|latest|final)(?:[_-]?(?:model|checkpoint|weights|agent|policy|params)[\w-]*)?\.(?:pkl|tar|npz|zip)"
    r"|model_(?:best|latest|final_checkpoint|ep_\d+)\.model|.*\.weights\.json"
    r"|(?i:(?:.*[_.-])?(?:ppo|a2c|dqn|sac|td3|ddpg|trpo|tqc|model|agent)(?:[_.-].*)?|[a-z]\w*-v\d+)\.zip"
)
_NOT_A_CHECKPOINT = re.compile(
    r"(?:optimizer|scheduler|scaler|rng_state(?:_\d+)?|instances_predictions|training|train|test|valid|val)\.pth?"
    r"|.*(?:normali[sz]er|tokenizer|vocab|replay_buffer|_stats|history)\.pth?"
    r"|.*(?:data|dataset|features|embeddings|predictions|labels|cache)\.(?:pth?|h5|hdf5)|\._.*|tmp\.pth\.tar"
    r"|(?:optim(?:izer)?|scheduler)[-_](?:(?:state|epoch|step|iter)[-_=]?)?\d+\.pth?"
)
_PRETRAINED = re.compile(
    r"(?i)(?:yolo(?:v?\d+|x)?[-_]?(?:[nsmlxtcbe]6?u?|tiny)?(?:-(?:seg|cls|pose|obb|tiny|spp|world))?|rtdetr-[lx]"
    r"|(?:resnet|vgg|densenet|(?:csp)?darknet)_?(?:10|16|18|19|34|50|53|101|121|152|tiny)|(?:mobilenet|efficientnet)_?[vb]\d"
    r"|googlenet|alexnet|squeezenet|.*-(?=\d*[a-f])[0-9a-f]{8}|.*_(?:notop|tf_kernels))\.[a-z5]+|(?:.*[-_.])?pretrained.*"
)
_CHECKPOINT_WORD = re.compile(r"(?i)model|ckpt|checkpoint|weight|snapshot|epoch|step|iter|best|last|final|net|save")
_DATA_FOLDER = re.compile(r"(?i)(?:^|/)(?:data(?:sets?)?|embeddings|features|cache|pretrained)(?:/|$)")
_MAX_PLAIN_NAMES = 50  # More tensor files than this, with no word that suggests a checkpoint, are a dataset.

_CHECKPOINT_FOLDER = re.compile(
    r"(?:tmp-)?checkpoint[-_]\d+|iter_\d{7}|global_step_?\d+|step-\d+|.*\.(?:tlt|ckpt|pth?)|.*\.orbax-checkpoint-tmp.*"
)
_LIKELY_FOLDER = re.compile(
    r"(?i)(?:.*[-_.])?(?:epoch|step|iter|ckpt|checkpoint)[-_=]?\d+(?:[-_].*)?"
    r"|(?:checkpoint[-_]|model[-_])?(?:best|last|final)(?:[-_](?:model|checkpoint))?"
)
# Of Orbax, TensorFlow, PyTorch and Ray.
_FOLDER_MARKS = frozenset(
    ("_CHECKPOINT_METADATA", "saved_model.pb", ".metadata", "__0_0.distcp", ".is_checkpoint", "rllib_checkpoint.json")
)
_MAX_FILES = 50_000  # Even a checkpoint with a shard for each of many GPUs has fewer.
_ORBAX_ITEMS = frozenset(("default", "state", "params", "items"))
_SPLIT_NAME = re.compile(
    r"(?:^|/)(best_[^/]+/[^/]+_(?:epoch|iter)_\d+\.pth|[^/]*(?:epoch|step)=\d+[^/]*[A-Za-z]/[^/=]+=[^/]+\.ckpt)$"
)


def is_checkpoint_folder(listing: Listing, config: Config) -> bool:
    """Whether all that lies beneath a folder is one checkpoint. A folder with a log in it is a run instead."""
    parent, name = posixpath.split(listing.path)
    if not name or len(listing.files) > _MAX_FILES:
        return False
    names = [file.name for file in listing.files]
    joined = "/".join(names) + "/"  # One search is far quicker than one for each file of a dataset.
    if any(sign in joined for sign in ("tfevents", ".log/", ".out/")):
        return False
    if _CHECKPOINT_FOLDER.fullmatch(name) or matches_pattern(name, config.checkpoint_pattern):
        return True
    if not _FOLDER_MARKS.isdisjoint(names):
        return True
    if name.isdecimal() and not _ORBAX_ITEMS.isdisjoint(listing.folders):
        return True
    if names and all("/" in checkpoint_name(f"{name}/{file}") for file in names):
        return True
    likely = _LIKELY_FOLDER.fullmatch(name) or (name.isdecimal() and is_weights_folder(parent))
    if not likely or any(file.endswith(".csv") for file in names) or set(listing.folders) - {"variables", "assets"}:
        return False
    return len({stem_of(file) for file in names if "model" in file and looks_like_weights(file)}) == 1


def checkpoint_name(path: str) -> str:
    """The last part of a path, or the last two where the "/" in a metric's name has made a folder.

    >>> [checkpoint_name(f"run/{name}") for name in ("best_coco/bbox_mAP_epoch_4.pth", "epoch=2-val/loss=0.5.ckpt")]
    ['best_coco/bbox_mAP_epoch_4.pth', 'epoch=2-val/loss=0.5.ckpt']
    """
    split = _SPLIT_NAME.search(path[-600:])
    return split[1] if split else posixpath.basename(path)


def is_weights_folder(path: str) -> bool:
    return bool(re.search(r"(?i)(?:checkpoint|ckpt|weight|model|snapshot)s?$", path))


def checkpoint_files(listing: Listing, config: Config) -> list[File]:
    """The checkpoint files and pointer files that lie directly in a folder."""
    if not config.checkpoint_pattern and not any(map(_may_be_part, listing.files)):
        return []
    names = {file.name for file in listing.files}
    chosen = (
        {name for name in names if looks_like_weights(name)}
        | _tensorflow_files(names)
        | _cntk_files(names, listing.path)
    )
    plain = {name for name in chosen if not _CHECKPOINT_WORD.search(name)}
    if (len(plain) > _MAX_PLAIN_NAMES or _DATA_FOLDER.search(listing.path)) and not is_weights_folder(listing.path):
        chosen -= {name for name in plain if name.endswith((".pt", ".pth", ".h5", ".hdf5", ".safetensors"))}
    chosen -= _pretrained(chosen)
    if config.checkpoint_pattern:
        chosen |= {name for name in names if matches_pattern(name, config.checkpoint_pattern)}
    chosen |= names & POINTERS
    return [file for file in listing.files if file.name in chosen] if chosen else []


def _may_be_part(file: File) -> bool:
    """A quick test that spares the folders of a dataset all the others."""
    name = file.name
    return name.endswith(_OTHER_ENDINGS) or ".data-0" in name or name in POINTERS or _has_telling_name(name)


def looks_like_weights(name: str) -> bool:
    return not _NOT_A_CHECKPOINT.fullmatch(name) if name.endswith(WEIGHT_EXTENSIONS) else _has_telling_name(name)


def _has_telling_name(name: str) -> bool:
    return (name.endswith(_SHARED_EXTENSIONS) or "." not in name) and bool(_TELLING_NAME.fullmatch(name))


def logged_checkpoint(path: str) -> str | None:
    """The name of the checkpoint that a logged path is, or lies in. None for other things that a script saves."""
    *folders, name = path.replace("\\", "/").rstrip("/").split("/")
    if folders and _CHECKPOINT_FOLDER.fullmatch(folders[-1]):
        return folders[-1]
    is_folder = _CHECKPOINT_FOLDER.fullmatch(name) or re.fullmatch(r"(?:.*ckpt-|(?:\w+_)?(?:epoch|step)[-_])\d+", name)
    return name if is_folder or looks_like_weights(name) else None


def _tensorflow_files(names: Collection[str]) -> set[str]:
    """Other programs write .index and .meta files too, so a prefix must have a data shard or say "ckpt"."""
    parts = {name for name in names if name.endswith((".index", ".meta")) or ".data-0" in name}
    prefixes = {_tensorflow_prefix(name) for name in parts if ".data-0" in name or "ckpt" in name} - {None}
    return {name for name in parts if _tensorflow_prefix(name) in prefixes}


def _tensorflow_prefix(name: str) -> str | None:
    """The name by which TensorFlow restores the checkpoint that a file is part of. No file has that name."""
    prefix, _, part = name.rpartition(".")
    return prefix if re.fullmatch(r"index|meta|data-\d+-of-\d+", part) else None


def loading_name(name: str) -> str:
    """The name to load a checkpoint by, given that of its leading file."""
    return _tensorflow_prefix(name) or name.removesuffix(".ckp")


def _cntk_files(names: Collection[str], folder: str) -> set[str]:
    """A model has any name, and its state that name plus ".ckp". BrainScript deletes the states of earlier epochs."""
    states = {name for name in names if name.endswith(".ckp")}
    models = {_without_epoch(name.removesuffix(".ckp")) for name in states}
    if is_weights_folder(folder):
        firsts = (name for name in names if name.endswith(".1") and not re.search(r"log|\.out\.", name))
        models |= {name.removesuffix(".1") for name in firsts}
    return states | {name for name in names if _without_epoch(name) in models} if models else set()


def _without_epoch(name: str) -> str:
    model, _, epoch = name.rpartition(".")
    return model if epoch.isdecimal() else name


def _pretrained(names: Collection[str]) -> set[str]:
    """Published weights. TAO's resnet_101.hdf5 is an epoch only in the company of others such as resnet_100.hdf5."""
    found = {name for name in names if _PRETRAINED.fullmatch(name) and not re.search(r"epoch|step|iter", name)}
    series = {name[: match.start()] for name in set(names) - found if (match := re.search(r"_\d{3}\.", name))}
    return {name for name in found if not re.search(r"_\d{3}\.", name) or name.rpartition("_")[0] not in series}


def stem_of(name: str) -> str:
    """What the files of one checkpoint have in common: the name less its extension, shard and rank.

    >>> [stem_of(name) for name in ("model.ckpt-5.index", "step5-worker1", "model-00001-of-00002.safetensors")]
    ['model.ckpt-5', 'step5', 'model']
    """
    stem = _EXTENSION.sub("", loading_name(name))
    stem = re.sub(
        r"-\d+-of-\d+$|-worker\d+$|[-_.]rank[-_]?\d+$|(?:_replay_buffer|_vecnormalize)(?=_\d+_steps$)", "", stem
    )
    return re.sub(r"^(?:state|DONE)(_\d{8})(?:_\d+)?$", r"model\1", stem)


def configured_sources(logdir: Logdir, config: Config) -> list[Source]:
    """The checkpoints under `checkpoint_dir`, each given to the folder of the logdir that mirrors its own."""
    if not config.checkpoint_dir:
        return []
    location = _extra_folder(config)
    if not os.path.isdir(location):
        raise InputError(f"checkpoint_dir '{config.checkpoint_dir}' is not a local folder")
    saved: dict[str, list[File]] = defaultdict(list)
    owners: dict[str, str] = {}
    for path, listing in list_folders(Logdir(location, config.checkpoint_dir), config.outdir, Ledger()).items():
        parent = posixpath.dirname(path)
        if path and (parent in owners or is_checkpoint_folder(listing, config)):
            owners[path] = owners.get(parent, parent)
        saved[owners.get(path, path)] += listing.files if path in owners else checkpoint_files(listing, config)
    if (root := _extra_path(logdir, config)) == ".":
        return []
    return [
        Source(
            "weights",
            logdir,
            folder,
            tuple(replace(file, path=posixpath.normpath(f"{root}/{file.path}")) for file in files),
        )
        for folder, files in saved.items()
        if files
    ]


def own_files(source: Source, config: Config) -> tuple[str, list[File]]:
    """Where the files of a "weights" source really are, from the logdir, and those that no other source lists."""
    if not config.checkpoint_dir:
        return source.folder, list(source.files)
    mirrored = posixpath.normpath(posixpath.join(_extra_path(source.logdir, config), source.folder))
    if all(file.path.startswith(mirrored + "/") for file in source.files):
        return mirrored, list(source.files)
    # The walk of the logdir finds them too, if `checkpoint_dir` lies inside it.
    extra = _extra_path(source.logdir, config) + "/"
    return source.folder, [file for file in source.files if not file.path.startswith(extra)]


def _extra_path(logdir: Logdir, config: Config) -> str:
    if is_remote(logdir.location):
        return _extra_folder(config)
    base = logdir.location if os.path.isdir(logdir.location) else os.path.dirname(logdir.location)
    return os.path.relpath(_extra_folder(config), base)


def _extra_folder(config: Config) -> str:
    return os.path.realpath(os.path.expanduser(config.checkpoint_dir or ""))
