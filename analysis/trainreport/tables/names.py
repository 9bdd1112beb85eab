"""What a tag's name says: its split, the metric that it measures, and which way is better."""

import re
from functools import lru_cache

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trn", "tr"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "eval", "evaluation", "dev", "vld"), "val"),
    **dict.fromkeys(("test", "testing", "tst"), "test"),
}

_WORD = re.compile(
    r"(?<![A-Za-z])(?:[Tt]rain|[Vv]al(?:id)?|[Tt]est)(?=loss|acc)"  # "valloss" is two words.
    r"|m?A[PR](?:max|[sml](?![a-z]))?(?![A-Z](?![a-z]))|m?IoU|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+"
)
_SEPARATORS = " _-/.:"


def _any_word(choices: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^| )(?:{choices})(?: |$)")


# The first role that matches the metric's words wins, so exceptions come first: "loss scale" is no loss.
_ROLES = {
    "counter": re.compile(
        r"^(?:(?:trainer|global|num|cur|current|total) )*"
        r"(?:epoch|(?:time)?step|iter(?:ation)?|update)s?$"
    ),
    "lr": _any_word("lrs?|learning ?rate"),
    "norm": _any_word(r"\w*norms?|grads?|gradients?|rms"),
    "speed": _any_word(
        "per (?:sec|second|s)|(?:steps?|it|samples|tokens|tok|imgs?|images) (?:sec|s)"
        "|[ftswui]ps|throughput|speed|mfu|tflops"
    ),
    "resource": _any_word("(?:run|wall|epoch)?time|eta|elapsed|duration|seconds|mem|memory|flos"),
    "other": _any_word("scale|(?:loss|cost) (?:weight|percentage|autoweight|coef)|std|count|hp metric|run mean"),
    "loss": _any_word(r"\w*loss(?:es)?|cost|nll|b?ce|xent|cross ?entropy|criterion|trl|tel"),
    "error": _any_word(
        "errs?|m?errors?|r?mse|mae|s?mape|rmsle|[wce]er|ppl|perplexity|bp[cbd]|bits per (?:dim|byte|char)|l [12]|regret"
        "|[fk]id|fad|lpips|epe|[af]de|abs rel|sq rel|hausdorff|hd 95|chamfer|brier|ece|mpjpe|nme"
    ),
    "score": _any_word(
        r"[am]?acc|accu|\w*accuracy|top [15]|fb? 1|f ?measure|fscore|fbeta|au(?:ro|pr)?c|aucpr|precision|prec|recall"
        "|sensitivity|specificity|mcc|kappa|qwk|r 2|corr|correlation|pearsonr?|spearmanr?"
        "|corrcoef|nmi|ari|m?ap[sml]?|ar(?:[sml]|max)?|m?iou|io u|(?:mean|fw) iu|jaccard|m?dice|dsc|pq"
        "|[mh]ota|nds|pck|psnr|ssim"
        r"|(?:sacre)?bleu|rouge(?:l|lsum)?|cider|meteor|chrf|exact match|^em|ndcg|mrr|hits|^h?r \d+"
        "|pesq|stoi|si ?s[dn]r|sdr|rewards?|rew|returns?|success|win rate|score|fitness"
    ),
}
# These words name a role of their own, except where they only say what kind of loss, error or score it is.
_QUALIFIER = re.compile(r"^(?:grad|gradient|norm|rms|scale|count|speed|lr) (?=(?:loss|error|mae|r?mse|psnr)$)")
_INCIDENTAL = _any_word(
    "(?:out|output|log|logging|save|work|ckpt|checkpoint|results?|run|exp|cache|tensorboard|root)"
    " ?(?:dir|path|folder|file)"
    "|(?:run|exp|experiment|job|trial|wandb) (?:name|id)|^name|^output|resume|timestamp|date|host|hostname|port|pid"
    "|start(?:ed)? (?:time|at)|slurm|^wandb|dirpath|hub model id"
    "|(?:local|global|node) rank|device|gpu ids?"
)
LAUNCH_MARK = re.compile(
    r"version_\d+|[A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d"
    r"|(?<!\d)(?:\d{4}-\d\d-\d\d[-_T /]\d\d[-_:]?\d\d(?:[-_:]?\d\d)?|\d{8}[-_T]\d\d(?:[-_:]?\d\d){1,2}"
    r"|\d{4}(?:\d\d)?[-_]\d{6}|1\d{9}(?:\.\d+)?)(?!\d)"
)
"""What programs put in a path to tell one launch from the next: Lightning's version, a date and time, a Unix time."""

_DIRECTIONS = {"loss": "lower", "error": "lower", "score": "higher"}


def words(name: str) -> list[str]:
    """The lower-case words and numbers of a name.

    >>> words("metrics/mAP50(B)"), words("ValLoss")
    (['metrics', 'map', '50', 'b'], ['val', 'loss'])
    """
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=65536)
def split_and_metric(tag: str) -> tuple[str | None, str]:
    """The split that a tag names, and the tag without it.

    >>> [split_and_metric(tag) for tag in ("val_loss", "Loss/train", "Valid Loss", "lr")]
    [('val', 'loss'), ('train', 'Loss'), ('val', 'Loss'), (None, 'lr')]
    """
    for word in _WORD.finditer(tag):
        split = SPLIT_WORDS.get(word[0].lower())
        if split:
            before, after = tag[: word.start()], tag[word.end() :]
            if before.endswith(("(", "[")) and after.startswith((")", "]")):
                before, after = before[:-1], after[1:]
            after = re.sub(r"^(?:'s|_\d+)(?![^\W_])", "", after)  # "valid's rmse", "validation_0-logloss"
            return split, (before + after.lstrip(_SEPARATORS)).strip(_SEPARATORS) or tag
    return None, tag


@lru_cache(maxsize=65536)
def metric_key(metric: str) -> str:
    """One spelling for the names of a metric, for matching it across splits, files and runs.

    >>> metric_key("Accuracy") == metric_key("acc") == metric_key("epoch_accuracy")
    True
    """
    spelt = " ".join(words(metric)).replace("accuracy", "acc").replace("learning rate", "lr").split()
    kept = [word for word in spelt if word not in ("epoch", "step", "batch")]
    return " ".join(kept or spelt) or metric


@lru_cache(maxsize=65536)
def role_of(metric: str) -> str:
    """One of counter, lr, norm, speed, resource, loss, error, score and other.

    >>> [role_of(name) for name in ("box_loss", "loss scale", "mAP50", "grad_norm", "lr-Adam", "epoch")]
    ['loss', 'other', 'score', 'norm', 'lr', 'counter']
    """
    text = _QUALIFIER.sub("", " ".join(words(metric)))
    if text.startswith("neg ") and text.endswith(("error", "log loss")):
        return "score"  # scikit-learn negates errors, so that higher is better.
    return next((role for role, pattern in _ROLES.items() if pattern.search(text)), "other")


def direction_of(metric: str) -> str | None:
    """Whether "lower" or "higher" is better; None where the name does not say."""
    return _DIRECTIONS.get(role_of(metric))


@lru_cache(maxsize=65536)
def is_incidental(setting: str) -> bool:
    """Whether an hparam only says where or when a job ran, so that it differs between launches of one experiment.

    >>> [is_incidental(name) for name in ("output_dir", "run_name", "model_name", "data_dir", "lr")]
    [True, True, False, False, False]
    """
    return bool(_INCIDENTAL.search(" ".join(words(setting))))


def natural_key(name: str) -> tuple[tuple[int, str], ...]:
    """Sorts "layer2" before "layer10"."""
    parts = re.split(r"([0-9]+)", name)
    return tuple((len(part.lstrip("0")), part.lstrip("0")) if at % 2 else (0, part) for at, part in enumerate(parts))
