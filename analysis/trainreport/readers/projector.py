"""The embeddings that projector_config.pbtxt lists, each brought down to two principal components."""

import posixpath
import re
from typing import Any

import numpy as np

from trainreport.config import Config
from trainreport.discovery.files import File, Source
from trainreport.readers.documents import Unreadable, read_text
from trainreport.readers.secrets import mask_text
from trainreport.readers.settings.prototext import parse_prototext
from trainreport.tables.findings import Problem
from trainreport.tables.media import Embedding
from trainreport.tables.run import Log
from trainreport.tables.scalars import Floats

_MOST_ROWS = 1500
_MOST_NUMBERS = 3_000_000  # In the sample.


def read(source: Source, config: Config) -> list[Log]:
    log, (listing, *others) = Log(reader="embeddings", medium="other"), source.files
    files = {posixpath.relpath(f"/{file.path}", f"/{source.folder}"): file for file in others}
    try:
        listed = parse_prototext(read_text(listing)).get("embeddings", [])
    except Unreadable as error:
        listed, log.problems = [], [Problem(listing.path, f"not read: {error}")]
    entries = [one for one in (listed if isinstance(listed, list) else [listed]) if isinstance(one, dict)]
    for name, entry in {str(entry.get("tensor_name")): entry for entry in entries}.items():
        tensor, labels = (_among(files, entry.get(key)) for key in ("tensor_path", "metadata_path"))
        if tensor is None:
            log.notes.append(f"The embedding '{name}' is not shown: it is in a checkpoint, or its file is missing.")
            continue
        try:
            log.embeddings.append(_embedding(name, tensor, entry.get("tensor_shape"), labels))
        except (ValueError, TypeError, Unreadable):
            log.problems.append(Problem(tensor.path, "is no table of numbers with the same length in every row"))
    return [log]


def _among(files: dict[str, File], path: Any) -> File | None:
    """It may be an absolute path of another machine."""
    whole = "/" + re.sub(r"\\+", "/", str(path))
    return files.get(max((name for name in files if whole.endswith(f"/{name}")), key=len, default=""))


def _embedding(name: str, tensor: File, shape: Any, metadata: File | None) -> Embedding:
    tag, step = (named[1], int(named[2])) if (named := re.fullmatch(r"(.*):(\d{1,18})", name)) else (name, 0)
    rows, picked, vectors = _binary_sample(tensor, *shape) if tensor.name.endswith(".bytes") else _text_sample(tensor)
    finite = np.flatnonzero(np.isfinite(vectors).all(axis=1))
    labels = _labels(metadata, rows) if metadata else []
    kept = [mask_text(labels[picked[at]][:60]) for at in finite if labels]
    return Embedding(tag, step, rows, vectors.shape[1], tensor.path, *_components(vectors[finite]), kept)


def _picked(rows: int, dimensions: int) -> list[int]:
    """At random, since an even stride could meet only one of the classes that take turns."""
    size = min(rows, _MOST_ROWS, max(_MOST_NUMBERS // max(dimensions, 1), 2))
    return sorted(np.random.default_rng(0).choice(rows, size, replace=False).tolist())


def _text_sample(file: File) -> tuple[int, list[int], Floats]:
    with file.open() as stream:
        widths = [line.count(b"\t") + 1 for line in stream if line.strip()]
        picked = _picked(len(widths), max(widths))
        stream.seek(0)
        wanted, filled = set(picked), (line for line in stream if line.strip())
        return len(widths), picked, np.array([line.split() for at, line in enumerate(filled) if at in wanted], float)


def _binary_sample(file: File, rows: int, dimensions: int) -> tuple[int, list[int], Floats]:
    if file.size != 4 * rows * dimensions:
        raise ValueError
    picked, vectors = _picked(rows, dimensions), []
    with file.open() as stream:
        for row in picked:
            stream.seek(4 * row * dimensions)
            vectors.append(np.frombuffer(stream.read(4 * dimensions), "<f4"))
    return rows, picked, np.array(vectors, float)


def _labels(file: File, rows: int) -> list[str]:
    """Of several columns, which have a header, the one with the fewest values tells the classes."""
    lines = read_text(file).splitlines()
    filled = [line for line in lines if line.strip()]
    table = [(line or "(blank)").split("\t") for line in (filled if len(filled) >= rows else lines)]
    if len(table) not in (rows, rows + 1):
        return []
    columns = [list(column) for column in zip(*table[-rows:], strict=False)]
    return min(columns, key=lambda column: len(set(column)) if len(set(column)) > 1 else rows + 1)


def _components(vectors: Floats) -> tuple[Floats, Floats, list[float]]:
    """Each points to the side of its largest loading, so that the picture does not flip from step to step."""
    from scipy.linalg import eigh

    if len(vectors) < 2:
        return np.zeros(len(vectors)), np.zeros(len(vectors)), [0.0, 0.0]
    scale = np.abs(vectors).max() or 1.0
    centred = np.pad(vectors / scale - (vectors / scale).mean(axis=0), ((0, 0), (0, int(vectors.shape[1] < 2))))
    is_wide = centred.shape[1] > len(centred)
    square = centred @ centred.T if is_wide else centred.T @ centred
    variances, directions = eigh(square, subset_by_index=(len(square) - 2, len(square) - 1))
    loadings = centred.T @ directions if is_wide else directions
    loadings *= np.sign(loadings[np.abs(loadings).argmax(axis=0), (0, 1)]) / np.linalg.norm(loadings, axis=0).clip(
        1e-30
    )
    y, x = (centred @ loadings * scale).T
    return x.copy(), y.copy(), (variances[::-1].clip(0) / (np.trace(square) or 1)).tolist()
