"""What the tag of a histogram or a logged norm says: which layer, which parameter, and whether it is a gradient."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from trainreport.tables.names import words
from trainreport.tables.vocabulary import SPLIT_WORDS

OUTPUT = "output"  # Stands for the parameter where a tag is about the layer's activations.
WEIGHTS = "weights"  # Likewise where it is about all of the layer's parameters.

_MAX_TAG_LENGTH = 500
_GRADIENT = {"grad", "grads", "gradient", "gradients"}
_NORM = {"norm", "norms", "rms", "gnorm", "gradnorm"}
may_name_a_norm = re.compile("|".join(sorted(_GRADIENT | _NORM)), re.IGNORECASE).search
_OUTPUT = {"activation", "activations", "act", "acts"}
_WEIGHTS = {"weight", "weights", "param", "params", "parameter", "parameters", "variables", "vars"}
_FILLER = {"histogram", "histograms", "hist", "summary", "summaries", "values", "data", "l", "per", *SPLIT_WORDS}
_MARKERS = _GRADIENT | _NORM | _OUTPUT | _WEIGHTS | _FILLER
# What follows "grad_norm" in tags about the whole model.
_WHOLE_MODEL = {"total", "global", "all", "overall", "model", "mean", "avg", "average", "max", "min", "std", "median",
                "clip", "clipped", "clipping", "unclipped", "before", "after", "pre", "post", "raw",
                "step", "epoch"}  # fmt: skip

_PARAMETER = re.compile(
    r"(?:\w*_)?(?:weights?|bias(?:es)?|kernel)(?:_(?:[ih]h|hr)_l\d+(?:_reverse)?|_[gv]|_orig|_?\d+)?"
    r"|gamma|beta|scale|embeddings?|(?:moving|running)_(?:mean|var|variance)|[wb]\d*",
    re.IGNORECASE,
)
_STATISTIC = re.compile(r"(?:moving|running)_(?:mean|var|variance)")
_BIAS = re.compile(r"(?:\w*_)?bias\w*|beta|b\d*", re.IGNORECASE)
_PREFIX = re.compile(
    r"(?:grad(?:ient)?s?(?:_(?:[\d.]+|inf|l\d))?(?:_?norms?)?|(?:weight|param)s?_norms?)[_. :-]", re.IGNORECASE
)
_SUFFIX = re.compile(
    r"[_. -](?:grad(?:ient)?s?(?:[_. -]?norm)?|hist(?:ogram)?|data|activations?|l2[_.]?norm|rms)$"
    r"|(?:(?<=weight)|(?<=bias)|(?<=kernel)|(?<=param))[_. -]norm$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class LayerTag:
    layer: str  # As the tag spells it. A tag that names only a parameter, such as "w1", is its own layer.
    parameter: str  # Its name, or OUTPUT or WEIGHTS.
    gradient: bool
    norm: bool = False  # The tag says that it is a norm.


@lru_cache(maxsize=65536)
def parse_tag(tag: str) -> LayerTag | None:
    """None for a tag that does not say that it is about one layer.

    >>> parse_tag("features.0.weight/grad")
    LayerTag(layer='features.0', parameter='weight', gradient=True, norm=False)
    >>> parse_tag("train/grad_norm") is None
    True
    """
    if len(tag) > _MAX_TAG_LENGTH:
        return None
    path, marks = _without_markers(tag)
    said = {word for mark in marks for word in words(mark)}
    gradient, norm = bool(said & (_GRADIENT | {"gnorm", "gradnorm"})), bool(said & _NORM)
    if set(words(path)) <= _WHOLE_MODEL:
        return None
    if named := _split_parameter(path):
        return LayerTag(*named, gradient, norm)
    if said & _OUTPUT:
        return LayerTag(path, OUTPUT, gradient, norm)
    if path.endswith("_out") and not said:  # Keras 2 logs a layer's output so.
        return LayerTag(path.removesuffix("_out"), OUTPUT, gradient, norm)
    if gradient or said & _WEIGHTS:
        return LayerTag(path, "weight" if "weight" in marks else WEIGHTS, gradient, norm)
    return None


def parse_tags(tags: Iterable[str]) -> dict[str, LayerTag]:
    """The tags that are about a layer. A bare name such as "cls_token" counts if its gradient is among them."""
    parsed = {tag: parse_tag(tag) for tag in tags}
    twins = {one.layer: replace(one, gradient=False) for one in parsed.values() if one and one.gradient}
    return {tag: found for tag, one in parsed.items() if (found := one or twins.get(tag))}


def parameter_role(name: str) -> str:
    """One of "weight", "bias" and "statistic", which is not trained.

    >>> [parameter_role(name) for name in ("kernel", "b1", "moving_mean")]
    ['weight', 'bias', 'statistic']
    """
    return "statistic" if _STATISTIC.fullmatch(name) else "bias" if _BIAS.fullmatch(name) else "weight"


def _without_markers(tag: str) -> tuple[str, list[str]]:
    """The name in a tag, and the pieces around it that say what was measured."""
    parts = [part for part in tag.split("/") if part]
    marks = []
    for end in (0, -1):
        while parts and _is_marker(parts[end]) and not _is_norm_layer(parts):
            marks.append(parts.pop(end))
    path = "/".join(parts)
    if prefix := _PREFIX.match(path):
        marks.append(prefix[0])
        path = path[prefix.end() :]
    if any("norm" in mark for mark in marks):
        path = re.sub(r"_(?:step|epoch)$", "", path)  # Lightning adds these.
    while suffix := _SUFFIX.search(path):
        marks.append(suffix[0])
        path = path[: suffix.start()]
    return path, marks


def _is_marker(part: str) -> bool:
    if re.search(r"\D\.", part):  # A module's path, such as "norm.weight".
        return False
    found = words(part)
    if len(found) > 1 and set(found) & _NORM and found[0] not in _NORM:  # "grad_2.0_norm", but not the layer "norm1".
        found = tuple(word for word in found if not word.isdigit() and word not in ("inf", "layer", "step", "epoch"))
        return len(found) > 1 and set(found) <= _MARKERS
    return bool(found) and set(found) <= _MARKERS


def _is_norm_layer(parts: list[str]) -> bool:
    return len(parts) == 2 and parts[0] == "norm" and bool(_PARAMETER.fullmatch(parts[1]))


def _split_parameter(path: str) -> tuple[str, str] | None:
    path = re.sub(r"[:_]0$", "", path) if "/" in path else path  # TensorFlow's "kernel:0", which tags spell "kernel_0".
    cut = max(path.rfind("/"), path.rfind("."))
    layer, last = path[: max(cut, 0)], path[cut + 1 :]
    if _PARAMETER.fullmatch(last):
        if not layer and (joined := re.fullmatch(r"(.+)_(weights?|bias(?:es)?|kernel)", last)):
            return joined[1], joined[2]
        return layer or last, last
    first, _, rest = path.partition("/")
    return (rest, first) if rest and _PARAMETER.fullmatch(first) else None  # TAO's "gamma/bn_conv1".
