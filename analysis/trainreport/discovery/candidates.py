"""Which files of a folder are worth opening, judged by name and, in a crowd, by a sample."""

import re
from collections import defaultdict

from trainreport.discovery.files import File

_SKIPPED_FOLDERS = frozenset((
    ".git", ".hg", ".svn", ".snakemake", ".trainreport", "__pycache__", ".ipynb_checkpoints", "node_modules",
    "site-packages", ".venv", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache", "__MACOSX",
))  # fmt: skip
# Endings of pictures, sound, documents, datasets, archives and code.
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
_LOG_WORDS = re.compile(rb"loss|epoch|\biter|\bstep|traceback", re.IGNORECASE)
_CROWD = 50  # More files than this with one ending are sampled before all are opened.
_SAMPLES = 8
_SAMPLE_BYTES = 1 << 18


def is_skipped_folder(name: str) -> bool:
    return name in _SKIPPED_FOLDERS


def may_matter(name: str) -> bool:
    """False for names that cannot be a log, so that a dataset's files are never even asked for their size."""
    possible = name.rpartition(".")[2].lower() not in _NEVER_LOGS or "." not in name
    return possible or "tfevents" in name or is_misnamed_log(name)


def is_misnamed_log(name: str) -> bool:
    """Whether a file with the ending of a document or script could be console output, pasted into an editor."""
    return bool(_MISNAMED_LOG.search(name))


def is_event_file(name: str) -> bool:
    return "tfevents" in name and not name.endswith(_MARKERS) and not name.startswith("._")


def is_graph_dump(name: str) -> bool:
    return bool(_DUMP.fullmatch(name))


def text_candidates(files: list[File]) -> list[File]:
    """The files that may be logs, tables or settings. A crowd of label or annotation files is passed over whole."""
    kept: list[File] = []
    crowds: dict[str, list[File]] = defaultdict(list)
    for file in files:
        name = file.name
        if file.size and may_matter(name) and "tfevents" not in name and not name.startswith("._"):
            ending = name.rpartition(".")[2] if "." in name else ""
            crowds[ending + " log" * bool(_LOG_NAME.search(name))].append(file)
    for crowd in crowds.values():
        if len(crowd) <= _CROWD or any(map(_mentions_training, crowd[:: len(crowd) // _SAMPLES])):
            kept += crowd
    return kept


def _mentions_training(file: File) -> bool:
    try:
        with file.open() as stream:
            head = stream.read(_SAMPLE_BYTES)
    except OSError:
        return True  # Its reader will name the fault.
    return bool(_LOG_WORDS.search(head.replace(b"\0", b""))) or file.name.endswith((".log.gz", ".out.gz", ".txt.gz"))
