"""The settings that a script prints before it trains: an argparse Namespace, a dict, or a block of `key: value`."""

import ast
import re
import warnings
from collections.abc import Iterator

import numpy as np

from trainreport.parsing.block import Block
from trainreport.parsing.cues import Cued
from trainreport.parsing.curve import Curve
from trainreport.parsing.dialect import LEVEL_PREFIX, NUMBER
from trainreport.tables.media import Hparam, flat_hparams
from trainreport.tables.names import role_of
from trainreport.tables.run import Fact

_MAX_ROWS = 5000
_MAX_ROW_CHARS = 50_000
_SHORTEST_DUMP = 4  # Settings. Fewer `key: value` rows in a row are just messages.

_PREFIX = re.compile(LEVEL_PREFIX + r" ?|\[rank\d+\]: ?|\[?\d[\d/:.,T -]{16,28}\]?[:|-]? ")
_PAIR = re.compile(
    r"""( {0,40})\{?['"]?([A-Za-z][\w.-]{0,60}(?: [A-Za-z]\w{0,20}){0,2})['"]?(?: {0,60}[:=]| \.{3,80})(?:\s|$)"""
)
# A comment after a number, a flag or a list, and the anchors that PyYAML gives to a list that comes twice.
_YAML_MARK = re.compile(r"(?:(?<=[\d\])])|(?<=[Tt]rue)|(?<=[Ff]alse)) {1,40}# .*|^[&*]id\d{3}$")
_SEED = Cued("seed", r"(?i)\bseed(?: (?:is )?set to| to| is)?[ :=]{1,3}(\d{1,19})\b")
_PLAN = Cued(
    "epochs|steps|iterations",
    r"(?i)\b(?:train(?:ing)?|run(?:ning)?) for (?P<count>\d[\d,]{0,14}) (?P<units>epochs|steps|iterations)\b"
    r"|(?:\b(?:number of|num|total|max|training) |(?:^|[|,:-] ))(?P<unit>epochs|(?<=total )steps)"
    r"(?: ?[:=] {0,20}| )(?P<number>\d{1,15})(?![\d./])",
)
_FACTS = {
    "total_epochs": re.compile(r"(?:(?:num|n|max|total|scheduled)[_ ]?)?(?:train_)?epochs"),
    "total_steps": re.compile(
        r"(?:max|total|num_train|train)[_ ](?:optimization )?(?:iters?|steps|iterations)|max_update"
    ),
    "batch_size": re.compile(r"(?:per_device_)?(?:train_)?batch[_ ]?size|instantaneous batch size"),
}


def read_dumps(block: Block, curves: list[Curve], source: str) -> tuple[list[Hparam], list[Fact]]:
    """The settings in the rows before the first point, and the facts among them."""
    end_row = min(int(curve.rows[0]) for curve in curves)
    losses = {curve.series.tag for curve in curves if role_of(curve.series.tag) == "loss"}
    filled = (block.ends > block.starts)[: min(end_row, _MAX_ROWS)]
    # A listing leaves many empty rows, and the first says as much as all.
    places = np.flatnonzero(filled | np.append(True, filled)[:-1])
    rows, lines = [text[:_MAX_ROW_CHARS] for text in block.row_texts(places)], block.line_numbers[places].tolist()
    hparams: dict[str, tuple[int, Hparam]] = {}
    for row, settings in (*_literals(rows), *_pairs(rows), *_seeds(rows)):
        # A dict with a number for the loss is a line of metrics, though it may have given no point.
        if len(settings) == 1 or not any(
            re.fullmatch(NUMBER, str(settings[name])) for name in losses & settings.keys()
        ):
            for hparam in flat_hparams(settings, source):
                hparams.setdefault(hparam.name, (row, hparam))
    facts: dict[str, Fact] = {}
    for row, hparam in hparams.values():
        name = next((name for name, keys in _FACTS.items() if keys.fullmatch(hparam.name.lower())), None)
        if name and re.fullmatch(r"[1-9][0-9]{0,14}", value := hparam.value.replace(",", "")):
            facts.setdefault(name, Fact(name, float(value), source, lines[row]))
    for row, text in enumerate(rows):
        if plan := _PLAN.search(text[:300]):
            name = "total_epochs" if (plan["units"] or plan["unit"]).lower() == "epochs" else "total_steps"
            if total := float((plan["count"] or plan["number"]).replace(",", "")):
                facts.setdefault(name, Fact(name, total, source, lines[row]))
    return [hparam for _, hparam in hparams.values()], list(facts.values())


def _literals(rows: list[str]) -> Iterator[tuple[int, dict]]:
    for row, text in enumerate(rows):
        settings = printed_settings(text)
        if settings and (len(settings) >= _SHORTEST_DUMP or "Namespace(" in text):
            yield row, settings


def printed_settings(text: str) -> dict | None:
    """The dict or Namespace that a text ends with."""
    start = text.find("Namespace(") if "Namespace(" in text else text.find("{")
    if start < 0 or "," not in text or not text.rstrip().endswith((")", "}")):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of odd escapes in the text that it parses.
            settings = _value(ast.parse(re.sub(r"<[^<>]{1,200}>", "None", text[start:]), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return settings if isinstance(settings, dict) else None


def _value(node: ast.expr) -> object:
    """What a piece of syntax says. Nothing is evaluated."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Call) and node.keywords and not node.args:
        return {keyword.arg: _value(keyword.value) for keyword in node.keywords}
    if isinstance(node, ast.Dict):
        return {str(_value(key)): _value(value) for key, value in zip(node.keys, node.values, strict=True) if key}
    return ast.unparse(node)


def _pairs(rows: list[str]) -> Iterator[tuple[int, dict]]:
    run: list[tuple[int, dict]] = []
    parents: list[tuple[int, str]] = []  # The indent and name of each enclosing heading, as in YAML.
    for row, text in enumerate([*rows, ""]):
        text = text[prefix.end() :] if (prefix := _PREFIX.match(text)) else text
        pair = _PAIR.match(text)
        if pair and not text.rstrip().endswith(("(", "[", "{")):
            indent, value = len(pair[1]), _YAML_MARK.sub("", text[pair.end() :]).strip().rstrip(",}").strip("'\"")
            parents = [parent for parent in parents if parent[0] < indent]
            if not value:
                parents.append((indent, pair[2]))
            elif len(value) <= 200:
                run.append((row, {".".join([*(name for _, name in parents), pair[2]]): _plain(value)}))
        elif not (parents and text.startswith(" ")):
            yield from run if len({name for _, one in run for name in one}) >= _SHORTEST_DUMP else ()
            run, parents = [], []


def _plain(value: str) -> object:
    return (
        float(value)
        if re.fullmatch(r"-?[0-9]{1,9}\.[0-9]+|[0-9.]{1,9}e-[0-9]+", value) and value.count(".") < 2
        else value
    )


def _seeds(rows: list[str]) -> Iterator[tuple[int, dict]]:
    return ((row, {"seed": seed[1]}) for row, text in enumerate(rows) if (seed := _SEED.search(text[:300])))
