"""What the names of files and folders say about the training that they belong to."""

import posixpath
import re

from trainreport.derive.assembly.digests import Digest
from trainreport.discovery.logdirs import file_stem
from trainreport.tables.names import words
from trainreport.tables.vocabulary import SPLIT_WORDS

STORAGE_FOLDER = re.compile(
    r"(?:(?:tb|tf|tensorboard|csv|lightning|train|training|run)[_-]?)?(?:logs?|events?|summar(?:y|ies)|logdir)"
    r"|tb|tbx|tensorboard|tfboard|runs|vis_data|visuali[sz]ation|metrics|scalars|hparams|images|samples|plots|files"
    r"|checkpoints?|ckpts?|weights|models?|saved_models?|snapshots?|specs?|\.hydra",
    re.IGNORECASE,
)
"""Folder names that say what kind of file is inside, and nothing of which experiment it is."""
# These say as little, but are too common as the name of a whole experiment to be folded into their parent.
_OUTPUT_FOLDER = re.compile(
    r"(?:(?:tb|tensorboard|trained|saved?|best|final|model)[_-])?"
    r"(?:saved?|saves|out|outputs?|results?|experiments?|csv|runs|logger|models?|weights|checkpoints?)(?:[_-]dir)?",
    re.IGNORECASE,
)
_PLAIN_WORD = re.compile(
    r"logs?|logger|out|output|stdout|stderr|err|errors?|console|nohup|main|run|debug|info|metrics?|results?|history"
    r"|summary|progress|scalars|status|stats|loss(?:es)?|acc|accuracy|trainer|state|monitor|epochs?|steps?|batch"
    r"|evaluations|curves?"
)
_EVALUATION_WORD = re.compile(
    r"test(?:ing)?|eval\w*|infer\w*|predict\w*|sampl(?:e|es|ing)|generat(?:e|ion)|preprocess\w*|demo"
)


def experiment_of(folder: str) -> str:
    """What "checkpoints/exp1" and "logs/exp1" have in common."""
    names = folder.split("/")
    return "/".join(name for name in names if not (STORAGE_FOLDER.fullmatch(name) or _OUTPUT_FOLDER.fullmatch(name)))


def folders_above(folder: str) -> list[str]:
    """Nearest first."""
    names = folder.split("/") if folder else []
    return ["/".join(names[:depth]) for depth in reversed(range(len(names)))]


def lies_in(folder: str, above: str) -> bool:
    return not above or f"{folder}/".startswith(f"{above}/")


def telling_words(name: str) -> list[str]:
    """Those that may say which experiment a file is of.

    >>> telling_words("training_log_resnet_v2")
    ['resnet', 'v', '2']
    """
    return [word for word in words(name) if not (word in SPLIT_WORDS or _PLAIN_WORD.fullmatch(word))]


def has_plain_name(log: Digest) -> bool:
    return not telling_words(file_stem(log.path))


def split_in_name(log: Digest) -> str | None:
    named = {SPLIT_WORDS[word] for word in words(file_stem(log.path)) if word in SPLIT_WORDS}
    return named.pop() if log.kind == "text" and named in ({"val"}, {"test"}) and not log.splits else None


def is_named_as_evaluation(log: Digest) -> bool:
    said = words(file_stem(log.path)) if log.kind == "text" else []
    said = (
        said
        if telling_words(" ".join(said)) or set(said) & SPLIT_WORDS.keys()
        else words(posixpath.basename(log.folder))
    )
    return any(map(_EVALUATION_WORD.fullmatch, said)) and not {"train", "training"}.intersection(said)
