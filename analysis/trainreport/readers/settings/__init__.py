"""The specs and settings files that lie beside a run, as hparams and facts."""

import re
from typing import Any

from trainreport.config import Config
from trainreport.discovery.files import File, Source
from trainreport.readers import stated_settings
from trainreport.readers.console.dumps import printed_settings
from trainreport.readers.documents import Unreadable, read_document, read_text, scalar, with_numbered_blocks
from trainreport.readers.lines import head
from trainreport.readers.secrets import MASK, is_secret
from trainreport.readers.settings.prototext import parse_prototext
from trainreport.tables.findings import Problem
from trainreport.tables.media import flat_hparams
from trainreport.tables.run import Fact, Log

_DOCUMENT_NAME = re.compile(
    r"(?i)(?:(?:train|training|run|exp|experiment|commandline|cmd|used|resolved)[_-])?"
    r"(?:hparams|hyper_?param(?:eter)?s|hyp|param(?:eter)?s|args|arguments|opts?|options|flags|configs?|configuration"
    r"|cfg|settings|experiment)\.(?:ya?ml|json|txt)"
)
_TOOL_FOLDER = re.compile(r"(?:^|/)\.(?!hydra/)\w[^/]*/[^/]+$")  # Such as .vscode/settings.json.
_SPEC_EXTENSIONS = (".txt", ".cfg", ".conf", ".config", ".prototxt")
_SPEC_PATH = re.compile(r"(?:^|/)specs?/[^/]+$|spec\.txt$|\.(?:cfg|conf|config|prototxt)$")
_FIELD = re.compile(r"[a-z_][a-z0-9_]* *[:{]")
_PAIR = re.compile(r"\s*+-{0,2}([A-Za-z_][\w.-]{0,80})\s*+[:=](.*)")
_MAX_UNNAMED_SPEC_BYTES = 1 << 20  # A larger .txt file is taken for a log, unless its path says "spec".


def read(source: Source, config: Config) -> list[Log]:
    file = source.files[0]
    try:
        if file.name.lower().endswith(_SPEC_EXTENSIONS) and (logs := _read_spec(file)):
            return logs
        if file.path.endswith(".hydra/overrides.yaml"):
            return _overrides(file)
        if not _DOCUMENT_NAME.fullmatch(file.name) or _TOOL_FOLDER.search(file.path):
            return []
        settings = _listed_pairs(file) if file.name.endswith(".txt") else _named(read_document(file))
        return [_log("settings", file, settings, stated_settings.document_framework(settings))] if settings else []
    except Unreadable as error:
        return [Log(reader="settings", medium="other", problems=[Problem(file.path, f"settings not read: {error}")])]


def _overrides(file: File) -> list[Log]:
    """Hydra numbers its runs. What was typed for one says more."""
    document = read_document(file)
    pairs = [str(item).partition("=") for item in document] if isinstance(document, list) else []
    shown = [name + sign + (MASK if is_secret(name.lstrip("+~"), value) else value) for name, sign, value in pairs]
    return [Log(reader="Hydra's overrides", medium="other", display_name=", ".join(shown))] if shown else []


def _named(document: Any) -> dict[str, Any]:
    """The settings of a document, out of whatever their writer wrapped them in."""
    if isinstance(document, list) and len(document) == 1 and isinstance(pairs := document[0], list):
        # YAML writes an OrderedDict as a list of pairs.
        return {str(pair[0]): pair[1] for pair in pairs if isinstance(pair, list) and len(pair) == 2}
    if not isinstance(document, dict):
        if document:
            raise Unreadable("it holds no named settings")
        return {}
    # Weights & Biases writes each as {value: X}, beside some records of its own.
    own = {name: item for name, item in document.items() if name not in ("_wandb", "wandb_version")}
    if all(isinstance(item, dict) and item.keys() - {"desc"} == {"value"} for item in own.values()):
        return {name: item["value"] for name, item in own.items()}
    return document


def _listed_pairs(file: File) -> dict[str, Any]:
    """A text file of `key: value` lines, or of one printed dict. In a log, the same keys would come again and again."""
    if file.size > _MAX_UNNAMED_SPEC_BYTES:
        return {}
    text = read_text(file).strip()
    if text.startswith(("{", "Namespace(")):
        return printed_settings(text) or {}
    rows = [row for row in text.split("\n") if row.strip() and not row.startswith(("---", "===", "#"))]
    pairs = (pair for row in rows if (pair := _PAIR.fullmatch(row.partition("[default: ")[0])))
    settings = {pair[1]: scalar(pair[2].strip()) for pair in pairs}
    return settings if len(settings) >= 0.8 * len(rows) else {}


def _read_spec(file: File) -> list[Log]:
    named_as_spec = bool(_SPEC_PATH.search(file.path))
    if not named_as_spec and file.size > _MAX_UNNAMED_SPEC_BYTES:
        return []
    lines = map(str.strip, (head(file) or "").splitlines())
    first = next((line for line in lines if line and not line.startswith("#")), "")
    if first == "[net]":
        return [_log("Darknet cfg", file, {"net": _darknet_net(read_text(file))}, "darknet")]
    if not _FIELD.match(first):
        return []
    try:
        text = read_text(file)
        if not stated_settings.may_be_spec(text):
            return []
        settings = parse_prototext(text)
    except Unreadable:
        if named_as_spec:
            raise
        return []  # A log may well begin by printing its spec.
    framework = stated_settings.spec_framework(settings)
    return [_log("spec", file, settings, framework)] if framework else []


def _darknet_net(text: str) -> dict[str, Any]:
    section = text.partition("[net]")[2].partition("\n[")[0]
    pairs = (line.partition("#")[0].partition("=") for line in section.splitlines())
    return {name.strip(): scalar(value.strip()) for name, sign, value in pairs if sign}


def _log(reader: str, file: File, settings: dict[str, Any], framework: str | None) -> Log:
    hparams = flat_hparams(with_numbered_blocks(settings), file.path)
    facts = stated_settings.facts_in({hparam.name: hparam.value for hparam in hparams}, framework)
    stated = [Fact(name, value, file.path) for name, value in facts.items()]
    return Log(reader=reader, medium="other", framework=framework, hparams=hparams, facts=stated)
