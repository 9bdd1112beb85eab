"""What places checkpoints in the training, where the files do not say."""

import re
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt

from trainreport.config.section import Section, Strings

PLACEHOLDER = re.compile(r"\{(\w*)(?::[^{}]*)?\}")
"""A field of a `checkpoint_pattern`, with or without a format such as `:03d`."""

_MAX_WILDCARDS = 3  # Each one multiplies the time that a match can take.


def as_percent(share: Any) -> float:
    """A validation split in percent, however it was written. A bare number below 1 is a fraction.

    >>> [as_percent(share) for share in (0.2, "20", "20%", 0.29, "0.5%")]
    [20.0, 20.0, 20.0, 29.0, 0.5]
    """
    text = str(share).strip().replace(",", ".")
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        raise ValueError(f"'{share}' is not a share; write 0.2, 20 or 20%") from None
    percent = round(number * 100, 9) if number < 1 and not text.endswith("%") else number
    if not 0 <= percent < 100:
        raise ValueError(f"'{share}' must be at least 0% and below 100%")
    return percent


@lru_cache
def name_pattern(template: str) -> re.Pattern[str]:
    """A `checkpoint_pattern` as a regular expression, with the groups of a framework's naming scheme."""
    pieces = [
        rf"(?P<{'done' if piece == 'epoch' else piece}>[0-9]{{1,15}}(?![0-9]))"
        if at % 2
        else ".*?".join(re.escape(text).replace(r"\#", r"\x23") for text in piece.split("*"))
        for at, piece in enumerate(PLACEHOLDER.split(template))
    ]
    return re.compile(f"^{''.join(pieces)}$")


def matches_pattern(name: str, templates: list[str]) -> bool:
    return any(name_pattern(template).search(name) for template in templates)


def _checked_patterns(patterns: list[str]) -> list[str]:
    for pattern in patterns:
        fields = PLACEHOLDER.findall(pattern)
        if sorted(fields) not in (["epoch"], ["epoch0"], ["step"], ["epoch", "step"], ["epoch0", "step"]):
            raise ValueError(f"'{pattern}' needs {{epoch}}, {{epoch0}} or {{step}}, once each; use * for other text")
        if "/" in pattern or pattern.count("*") > _MAX_WILDCARDS:
            raise ValueError(f"'{pattern}' must be one file or folder name, with at most {_MAX_WILDCARDS} of *")
    return patterns


class CheckpointSettings(Section):
    # Optimizer steps in one epoch. It outranks what the files say, for every run.
    steps_per_epoch: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    # Or let it be worked out. Any of these four that is left out is taken from the run's logs and specs.
    dataset_images: PositiveInt | None = None  # Before the validation split.
    val_split: Annotated[float, BeforeValidator(as_percent)] | None = None  # 0.2, 20 or "20%".
    batch_size: PositiveInt | None = None  # Per GPU.
    gpus: PositiveInt | None = None
    # Your own checkpoint names, such as "net_{epoch}_*.bin". {epoch} is epochs completed, {epoch0} counts from 0,
    # {step} is steps completed, and * is any text.
    checkpoint_pattern: Annotated[Strings, AfterValidator(_checked_patterns)] = []
    # A local folder of checkpoints kept apart from the logs, laid out like the logdir: DIR/a holds those of run a.
    checkpoint_dir: str | None = None
