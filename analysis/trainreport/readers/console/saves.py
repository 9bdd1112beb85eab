"""Lines that say a checkpoint was written, or where the job writes, in any framework's words."""

import re

import numpy as np

from trainreport.parsing.block import Block
from trainreport.parsing.cues import Cued
from trainreport.parsing.curve import Curve
from trainreport.tables.checkpoints import Save
from trainreport.tables.scalars import Ints

MAX_SAVES = 100_000
_MAX_CURVES = 20  # Those that are asked how far training had got.
_ROW_CHARS = 1000

_VERB = Cued(
    "sav|snapshotting|writ|wrote|stor|dump",
    r"(?i)\b(?:sav(?:e|ed|ing)|snapshotting|writing|wrote|written|stored|storing|dump(?:ed|ing))\b",
)
_OBJECT = re.compile(r"(?i)checkpoint|ckpt|\bmodels?\b|weights|snapshot|\bbest\b|\.(?:pth?|h5|keras)\b|^\W*saving\W*$")
_NOT_A_SAVE = re.compile(
    r"(?i)\b(?:will|not|no|load\w*|fail\w*|error|skip\w*|restor\w+|every|should|tokenizer|solver state)\b|--save"
    r"""|File "|\.save\(|Namespace\(|\bsave\w*['"]? ?[:=] ?(?:True|False|None)|\.(?:png|jpe?g|csv|json|txt|yaml)\b"""
    r"|\btook \d|model (?:summary|graph|config|prediction|output|architecture)"
)
_PATH = re.compile(
    r"""(?<![^\s'"=(])[^\s'"=(][^\s'"(]{0,400}?\.(?:pth\.tar|pth?|ckpt|h5|hdf5|keras|pkl|bin|safetensors|weights"""
    r"|caffemodel|pdparams|params|npz|t7|tar|model)(?:-\d+)?(?![\w.]\w)"
    r"""|(?i:(?<=\bto )|(?<=\bat )|(?<=\bin )|(?<=\bas )|(?<=: )|(?<=\bto ['"]))"""
    r"""[\w.~=-]{0,200}[/\\][\w.~=/\\+-]{1,400}"""
)
_STEP = re.compile(
    r"(?i)(?<![\w/.=-])(?:(?:global[_ ])?step|iter(?:ation)?)[ :=#-]{1,9}(\d{1,15})(?![\d/])"
    r"|\b(\d{1,15}) (?:iterations|steps|updates)\b"
)
# Keras and MMEngine count from 1. Elsewhere a stated epoch may count from either, so the last one logged is safer.
_EPOCH = re.compile(r"Epoch (\d{1,9}): .{0,200}saving model|Saving checkpoint at (\d{1,9}) epochs")
_OUTPUT_FOLDER = re.compile(
    r"(?i)\b(?:(?:logging|(?:logg|writ|sav)ing (?:logs|results|outputs?|events|summaries)|(?:logs|results) saved) to:?"
    r"|(?:output|log|save|work|run|experiment) (?:dir|directory|folder):|--logdir|data is saved locally in)"
    r"[ =]{1,9}['\"]?([\w.~=+-]{0,200}/[\w.~=/+-]{1,400})"
)
_OUTPUT_CUES = (b" to ", b" to:", b" to=", b"dir", b"folder:", b"locally in")  # Each of its matches holds one.
_OPENING_CHARS = 50_000


def output_folders(opening: Block) -> list[str]:
    """Those that a job announces as it starts."""
    rows = opening.rows_with(_OUTPUT_CUES, _OPENING_CHARS)
    bounds = zip(opening.starts[rows].tolist(), np.minimum(opening.ends[rows], _OPENING_CHARS).tolist(), strict=True)
    return [path.rstrip(".") for start, end in bounds for path in _OUTPUT_FOLDER.findall(opening.text, start, end)]


class SaveScanner:
    def __init__(self, source: str) -> None:
        self.source = source
        self._found: list[tuple[int, Save]] = []

    def feed(self, block: Block) -> None:
        if len(self._found) >= MAX_SAVES or not _VERB.cue(block.sample.lower()):
            return
        for row in block.rows_like(_says_saved).tolist():
            if not block.claimed[row]:
                save = self._save(block.row_text(row).strip()[-_ROW_CHARS:], int(block.line_numbers[row]))
                self._found.append((block.first_row + row, save))

    def saves(self, curves: list[Curve], start: float, end: float) -> list[Save]:
        """Those between two rows. One that does not say how far training had got takes the last point before it."""
        saves: list[Save] = []
        distinct = list({id(curve.rows): curve for curve in curves}.values())[:_MAX_CURVES]
        stepping = [curve for curve in distinct if curve.series.step_unit == "step"]
        for row, save in self._found:
            if not start <= row < end:
                continue
            if not save.stated:
                save.epoch = _latest([(curve.rows, curve.series.epoch) for curve in distinct], row)
                step = _latest([(curve.rows, curve.series.step) for curve in stepping], row)
                save.step = None if step is None else int(step)
            if not saves or (save.name, save.step, save.epoch) != (saves[-1].name, saves[-1].step, saves[-1].epoch):
                saves.append(save)
        return saves

    def _save(self, text: str, line: int) -> Save:
        path = _PATH.search(text)
        save = Save(path[0].rstrip(".") if path else "", self.source, line, text=text)
        if (epoch := _EPOCH.search(text)) and ".pt" not in save.name:
            save.epoch, save.stated = float(epoch[1] or epoch[2]), True
        elif step := _STEP.search(text.replace(save.name, "") if save.name else text):
            save.step, save.stated = int(step[1] or step[2]), True
        return save


def _says_saved(row: str) -> bool:
    row = row[-_ROW_CHARS:]
    return bool(_VERB.search(row) and _OBJECT.search(row) and not _NOT_A_SAVE.search(row))


def _latest(columns: list[tuple[Ints, np.ndarray]], row: int) -> float | None:
    """The number logged last at or before a row, given the rows and numbers of several curves."""
    places = [(rows, column, int(rows.searchsorted(row, "right")) - 1) for rows, column in columns]
    known = [(rows[at], float(column[at])) for rows, column, at in places if at >= 0 and not np.isnan(column[at])]
    return max(known)[1] if known else None
