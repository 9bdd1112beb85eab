"""Which files of a folder are worth opening, judged by name, and which stand for a crowd."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from trainreport.discovery.files import File

_SKIPPED_FOLDERS = {
    **dict.fromkeys((".git", ".hg", ".svn"), "the files of version control"),
    **dict.fromkeys(("node_modules", "site-packages", ".venv", ".tox"), "installed packages"),
    **dict.fromkeys((".snakemake", ".trainreport", "__pycache__", ".ipynb_checkpoints", "__MACOSX"), "a tool's cache"),
    ".trash": "deleted experiments",
    **dict.fromkeys((".mypy_cache", ".pytest_cache", ".ruff_cache", ".next"), "a tool's cache"),
}
NEVER_A_LOG = "by its ending a drawing, sound, document, dataset, archive or code"
PICTURE_ENDINGS = (".jpg", ".png", ".jpeg", ".gif", ".webp", ".bmp", ".JPEG", ".JPG", ".PNG")
BULK_ENDINGS = (*PICTURE_ENDINGS, ".wav", ".flac", ".xml")  # Nor part of a checkpoint.
_NEVER_LOGS = frozenset((
    "jpg", "jpeg", "png", "gif", "bmp", "tif", "tiff", "webp", "svg", "ico", "exr", "dcm", "nii", "wav", "flac",
    "mp3", "ogg", "opus", "m4a", "mp4", "avi", "mov", "mkv", "webm", "pdf", "eps", "doc", "docx", "xls", "xlsx",
    "ppt", "pptx", "md", "rst", "tex", "html", "htm", "xml", "css", "ttf", "otf", "npy", "npz", "mat", "pkl",
    "pickle", "joblib", "parquet", "arrow", "feather", "tfrecord", "tfrecords", "record", "rec", "idx", "mdb", "db",
    "sqlite", "ply", "pcd", "zip", "tar", "tgz", "bz2", "xz", "7z", "rar", "whl", "wandb", "pb", "pbtxt", "lock",
    "pid", "py", "pyc", "pyi", "pyx", "ipynb", "sh", "bash", "bat", "ps1", "c", "cc", "cpp", "h", "hpp", "cu", "cuh",
    "so", "dll", "dylib", "exe", "a", "java", "js", "ts", "go", "rs", "lua", "r", "m", "jl", "toml",
))  # fmt: skip
_MARKERS = (".profile-empty", ".sagemaker-uploaded", ".sagemaker-uploading", ".md", ".py", ".lock", ".crc")
_DUMP = re.compile(r"(?:(?:train|test)[_-]net|[fb]p-step\d+-loc\d+)\.json")
_LOG_NAME = re.compile(r"(?<![a-z])(?:logs?|out|err|slurm|train|metrics|history|results?)(?![a-z])", re.IGNORECASE)
_MISNAMED_LOG = re.compile(r"(?i)(?<![a-z])(?:(?:logs?|output|train(?:ing)?)(?![a-z]).{0,80}\.md|log\.py)$")
_SAVED_HISTORY = re.compile(r"(?i)(?:evaluations|.*(?:history|loss|losses|metrics|logs?|curves?))\.npz")
_JOB_OUTPUT = (".log", ".out", ".err")
_DIGITS = re.compile(r"\d+")
_CROWD = 50  # More like files than this are sampled before all are opened.
_SAMPLES = 4


def why_skipped(folder_name: str) -> str | None:
    return _SKIPPED_FOLDERS.get(folder_name)


def may_matter(name: str) -> bool:
    """False for names that cannot be a log."""
    possible = name.rpartition(".")[2].lower() not in _NEVER_LOGS or "." not in name
    return possible or "tfevents" in name or is_misnamed_log(name) or bool(_SAVED_HISTORY.fullmatch(name))


def is_misnamed_log(name: str) -> bool:
    """Whether a file with the ending of a document or script could be console output, pasted into an editor."""
    return bool(_MISNAMED_LOG.search(name))


def is_event_file(name: str) -> bool:
    return "tfevents" in name and not name.endswith(_MARKERS) and not name.startswith("._")


def is_graph_dump(name: str) -> bool:
    return bool(_DUMP.fullmatch(name))


def why_unopened(file: File) -> str | None:
    """For a file that is no event file, graph dump or checkpoint."""
    name = file.name
    if not may_matter(name):
        return NEVER_A_LOG
    if "tfevents" in name or name.startswith("._"):
        return "a marker that another program left"
    return None if file.size else "it is empty"


def crowds_in(files: list[File]) -> Iterator[list[File]]:
    """Files with one ending whose names differ only in their numbers, and then the rest of that ending."""
    if len(files) <= _CROWD:
        yield files
        return
    names = [file.name for file in files]
    shapes = _DIGITS.sub("0", "/".join(names)).split("/")
    if len(set(shapes)) == 1:
        yield files
        return
    common = {shape for shape, count in Counter(shapes).items() if count > _CROWD}
    crowds: dict[object, list[File]] = defaultdict(list)
    for file, name, shape in zip(files, names, shapes, strict=True):
        kind = shape if shape in common else (posixpath.splitext(name)[1], bool(_LOG_NAME.search(name)))
        crowds[kind].append(file)
    yield from crowds.values()


def sample_of(crowd: list[File]) -> list[File]:
    """Those to try first, or none if all are to be read anyway. A log among label files is mostly the largest."""
    if len(crowd) <= _CROWD or crowd[0].name.endswith(_JOB_OUTPUT):
        return []
    spread = crowd[:: -(-len(crowd) // (_SAMPLES - 1))]
    return list(dict.fromkeys([*spread, max(crowd, key=lambda file: file.size)]))
