"""Masks tokens, keys and passwords in all the text that a log hands to tables and pages."""

import re
import string
from functools import lru_cache

from trainreport.tables.names import words
from trainreport.tables.run import Log

MASK = "***"

_SECRET_WORDS = re.compile(r"(?:secret|passw(?:or)?d|passphrase|pwd|credential|authorization|webhook|cookie)s?$")
_QUALIFIERS = re.compile(r"prod|production|dev|staging|test|old|new|backup|value|str|\d+")  # As in `api_key_prod`.
# A "key" is a secret only after one of these words, since most are not: `sort_key`, `label_key`.
_KEY_OWNERS = re.compile(
    r"(?:api|enc|encryption|encode|secret|access|account|private|licen[sc]e|auth|app|client|master|signing|subscription"
    r"|wandb|comet|neptune|ngc|hf|openai|anthropic|aws|tao|tlt"
    r"|azure|gemini|google|kaggle|roboflow|cohere|groq)$"
)
# A "token" is a secret except after one of these, which belong to language models.
_TOKEN_KINDS = re.compile(
    r"pad|padding|[be]o[sdt]|sos|unk|unknown|oov|cls|class|sep|mask|blank|start|end|stop|special|per|next|first|last|new"
    r"|image|img|video|audio|delimiter|placeholder|initializer|prefix|suffix|lang|unexpected|invalid|max|min|num|n"
)
_NO_SECRET = re.compile(r"|none|null|true|false|\*+|<[^<>]*>|\[[A-Za-z_ ]*\]|\{\}|\$\{?\w+\}?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+.\de]{1,12}")
# A value like this is a secret under any name that so much as hints at one.
_RANDOM = re.compile(r"(?<![A-Za-z\d])(?=[A-Za-z]{0,64}\d)(?=\d{0,64}[A-Za-z])[A-Za-z\d]{16}")
_HINT = re.compile(r"(?:keys?|tokens?|secrets?|pass(?:word)?|auth)$")
_PLACE = re.compile(r"file|path|dir|folder|name")  # Where a secret is kept is no secret.

_VALUE = r"""(?P<quote>\\?["'])?(?P<value>(?(quote)[^"'\\\n]{0,4096}|[^\s,;"')}\]]{1,4096}))"""
_WRAPPER = r"""(?:Bearer |Basic |[Tt]oken |(?:[bfru]|\w{1,20}\(|\[)(?=\\?["']))?"""  # b"X", SecretStr('X'), ["X"].
_CUE = r"(?i:token|key|secret|pass(?:w(?:or)?d|phrase)?|pwd|credential|auth(?:orization)?|webhook|cookie)"
_SIGN = (
    r"""\\?["'], {0,8}(?:\\?["']value\\?["']: {0,8})?(?=\\?["'])"""  # The next item of a list, or a `value` beside it.
    r"""|: [\w\[\] |]{1,40} = """  # A type comes between.
    r"""|\\?["']?\]? {0,80}(?:\.{3,80}|[:=]) {0,8}| {1,8}"""
)
# Found by a word of the name, which is quick. The whole name is then read backwards from there.
_ASSIGNMENT = re.compile(rf"(?P<cue>{_CUE}s?(?:_[A-Za-z\d]{{1,10}})?)(?P<sign>{_SIGN})(?={_WRAPPER}{_VALUE})")
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_TABLE_ROW = re.compile(r"(?P<left>^\|? ?(?P<name>[\w.-]{3,80}) {0,80}\| {0,80})(?P<value>[^\s|]+)", re.MULTILINE)
_HIDDEN_IN_PLACE = re.compile(
    r"(?P<before>://[^\s/:@]{0,256}:)(?!\d{1,5}/)[^\s\"']{1,512}(?=@)"  # user:password@host, but no host:port/
    r"|(?P<user>(?<![\w-])(?:-u|--user)[ =][\"']?[\w.@-]{1,256}:)(?![/\\])[^\s\"']{1,512}"
    r"|(?P<login>\blogin\((?:key=)?[\"'])[^\s\"']{1,512}"
    r"|(?P<host>://)[\w-]{20,512}(?=@)"
    r"|(?P<query>[?&](?i:sig|signature|x-amz-signature|x-goog-signature|key)=)[^\s&\"']{1,4096}"
    r"|(?P<flag>(?<![\w-])-k[\"',]{0,2}[ =][\"']?)(?![\d.]{1,6}\b|[-$])[^\s\"']{1,4096}"  # Not the k of k-fold.
    r"|(?P<word>\bBearer |\bwandb login (?:--relogin )?)[\w.~+/=-]{16,4096}"
    r"|(?P<hook>hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]{1,512}"
)
_SHAPES = re.compile(
    r"(?<![A-Za-z0-9_-])(?:hf_[A-Za-z0-9]{30,}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|(?:sk|glpat|nvapi|xox[abeprs])-[\w-]{20,}|AIza[\w-]{35}|wandb_v1_\w{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
    # An e-mail address, but not git@host:repository, nor a file such as model@best.pt.
    r"|(?<![\w.+/:-])(?!git@)[\w.+-]{1,64}@(?:[A-Za-z\d-]{1,63}\.){1,4}(?:com|org|net|edu|gov|io|ai|dev|(?!p[tby]|gz)[a-z]{2})\b(?![:/]|\.\w)"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=\\]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?"
)


def mask_log(log: Log) -> None:
    # Kubernetes lists its variables as {name: WANDB_API_KEY, value: X}.
    called = {row.name[: -len("name")] + "value": row.value for row in log.hparams if row.name.endswith(".name")}
    for hparam in log.hparams:
        hidden = is_secret(called.get(hparam.name, hparam.name), hparam.value)
        hparam.value = MASK if hidden else mask_text(hparam.value)
    for text in log.texts:
        text.text = MASK if is_secret(text.tag.removesuffix("/text_summary"), text.text) else mask_text(text.text)
    for clip in log.audio:
        clip.caption = mask_text(clip.caption)
    if log.tracked:
        log.tracked.group, log.tracked.notes = mask_text(log.tracked.group), mask_text(log.tracked.notes)
    for ending in log.endings:
        ending.text = mask_text(ending.text)
    for save in log.saves:
        save.name, save.text = mask_text(save.name), mask_text(save.text)
    for problem in log.problems:
        problem.message = mask_text(problem.message)
    for decision in log.decisions:
        decision.reason = mask_text(decision.reason)
    log.passed_over, log.display_name = mask_text(log.passed_over), mask_text(log.display_name)
    log.notes = [mask_text(note) for note in log.notes]


def mask_text(text: str) -> str:
    """Text with its secrets replaced, whether they are known by name, by place or by shape.

    >>> mask_text("tao train -k abc123 --max_tokens=512 --hub_token s3cr3t s3://me:pw@bucket")
    'tao train -k *** --max_tokens=512 --hub_token *** s3://me:***@bucket'
    """
    if len(text) < 6:
        return text
    text = _SHAPES.sub(MASK, text)
    text = _HIDDEN_IN_PLACE.sub(lambda match: match[match.lastindex or 0] + MASK, text)
    text = _TABLE_ROW.sub(lambda row: row["left"] + MASK if _is_secret_row(row) else row[0], text)
    kept, done = [], 0
    for match in _ASSIGNMENT.finditer(text):
        if match.start() >= done and _assigns_secret(match):
            kept += [text[done : match.start("value")], MASK]
            done = match.end("value")
            if text[max(match.start() - 64, 0) : match.start()].rstrip(_NAME_CHARACTERS).endswith(("?", "&")):
                done = match.start("value") + len(match["value"].partition("&")[0])  # The URL's query goes on.
    return "".join(kept) + text[done:]


def is_secret(name: str, value: str) -> bool:
    """Whether a setting must be hidden, by any part of its path.

    >>> [is_secret(name, "abcdef") for name in ("enc_key", "HF_TOKEN", "secrets.wandb", "pad_token", "key_dim")]
    [True, True, True, False, False]
    """
    kind = _kind_of_secret(name)
    if kind is None or _NO_SECRET.fullmatch(value):
        return False
    if kind == "hint":
        return bool(_RANDOM.search(value[:4096]))
    return kind != "token" or not _NUMBER.fullmatch(value)


@lru_cache(maxsize=4096)
def _kind_of_secret(name: str) -> str | None:
    """A "password" is hidden whatever its value, a "token" unless it is a number, and a "hint" if it looks random."""
    *sections, leaf = [words(part) for part in name.split(".")]
    if name == "PWD" or not leaf or _PLACE.fullmatch(leaf[-1]):
        return None
    if kind := _kind_of_name(words(name)):
        return kind
    if any(_kind_of_name(section) for section in sections if section != ("key",)):
        return None if _TOKEN_KINDS.fullmatch(leaf[0]) else "token"
    return "hint" if any(map(_HINT.search, words(name))) else None


def _kind_of_name(named: tuple[str, ...]) -> str | None:
    while len(named) > 1 and (_QUALIFIERS.fullmatch(named[-1]) or named[-2:] in (("key", "id"), ("webhook", "url"))):
        named = named[:-1]
    joined = "".join(named)
    if joined.endswith("token") and named[-1].endswith("token"):
        kind = named[-1].removesuffix("token") or "".join(named[-2:-1])
        return None if _TOKEN_KINDS.fullmatch(kind) else "token"
    if owner := re.fullmatch("(.*)(?:keys?|tokens)", joined):
        return "password" if joined == "key" or _KEY_OWNERS.search(owner[1]) else None
    if named[-1:] == ("pass",):  # Also a pass over the data, which is counted.
        return "token"
    return "password" if _SECRET_WORDS.search(joined) else None


def _assigns_secret(match: re.Match[str]) -> bool:
    before = match.string[max(match.start() - 64, 0) : match.start()]
    name, value = before[len(before.rstrip(_NAME_CHARACTERS)) :] + match["cue"], match["value"]
    if match["sign"].isspace() and (not name.startswith("--") or value.startswith("-")):
        return False  # Prose, or a flag that takes no value.
    if "," in match["sign"] and (value.startswith("-") or not (name.startswith("--") or name.isupper())):
        return False  # A list of words.
    if name in ("key", "pass"):  # As in a spec's `key: "car"`, unless it follows the likes of "API".
        return bool(_RANDOM.search(value)) or (name == "key" and bool(_KEY_OWNERS.search("".join(words(before[-16:])))))
    return is_secret(name, value)


def _is_secret_row(row: re.Match[str]) -> bool:
    """Settings are often logged as a Markdown table, whose header may well be "key | value"."""
    return row["name"].lower() not in ("key", "token") and is_secret(row["name"], row["value"])
