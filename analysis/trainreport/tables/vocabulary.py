"""The words that logs use for splits, counters and the roles of metrics. Every format goes by these lists."""

import re

# These name a split wherever they stand, also in the name of a folder.
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trn", "tr"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "eval", "evaluation", "dev", "vld"), "val"),
    **dict.fromkeys(("test", "testing", "tst"), "test"),
}
# In a tag or a line, so do these.
LOGGED_SPLIT_WORDS = {
    **SPLIT_WORDS,
    **dict.fromkeys(("validating", "evaluating", "evaluate", "validated", "vali", "va", "tel"), "val"),
    **dict.fromkeys(("learn", "trl"), "train"),
}
# These do only beside a loss or a score: "v_loss", "acc_te".
SPLIT_INITIALS = {"v": "val", "vl": "val", "cv": "val", "te": "test", "ts": "test"}
HELD_OUT = ("val", "test")

FOREIGN_WORDS = {
    "训练次数": "step", "迭代次数": "step", "迭代": "step", "批次": "batch", "轮次": "epoch", "轮": "epoch",
    "步": "step", "训练": "train", "验证": "val", "测试": "test", "损失": "loss", "准确率": "accuracy",
    "正确率": "accuracy", "精度": "accuracy", "学习率": "lr",
    "エポック": "epoch", "損失": "loss", "検証": "val", "에폭": "epoch", "에포크": "epoch", "손실": "loss",
    "정확도": "accuracy", "검증": "val", "эпоха": "epoch", "эпизод": "episode", "итерация": "step", "потери": "loss",
    "точность": "accuracy", "награда": "reward", "época": "epoch", "époque": "epoch", "pérdida": "loss",
    "precisión": "accuracy", "acurácia": "accuracy", "validación": "val", "validação": "val",
}  # fmt: skip

# Counters that hold others, by the unit that they count.
EPOCH_WORDS = {
    **dict.fromkeys(("epoch", "epochs", "ep", "epo", "epc", "eph", "epoche", "epoca", "e", "pass"), "epoch"),
    **dict.fromkeys(("episode", "episodes", "epi"), "episode"),
    **dict.fromkeys(("round", "rounds"), "round"),
    "generation": "generation",
}
# Counters of steps. Where a row has several, the highest is the one least likely to start again with each epoch.
STEP_WORDS = {
    **dict.fromkeys(("s", "i", "b", "idx", "ite"), 1),
    **dict.fromkeys(("batch", "batches", "minibatch", "batchid"), 2),
    **dict.fromkeys(("steps", "iters", "iterations", "frames", "timesteps"), 3),
    **dict.fromkeys(("step", "iter", "iteration", "it", "itr", "timestep", "update"), 4),
    **dict.fromkeys(("updates", "gstep", "globalstep"), 5),
}
TRAINING_WORDS = ("fold", "trial", "run", "seed")  # Counters of whole trainings.
ITEM_WORDS = ("class", "client", "task", "layer", "head", "label", "agent", "category")
FIGURE = "figure"  # The `step_unit` of a picture that is in no series.
QUALITIES = ("loss", "error", "score")  # The roles that say how good a model is.


def any_word(choices: str) -> re.Pattern[str]:
    return re.compile(rf"^(?:.* )?(?:{choices})(?: |$)")  # Anchored, so it is tried only where a word begins.


# The first role that matches the metric's words wins, so exceptions come first: "loss scale" is no loss.
ROLES = {
    "counter": re.compile(
        r"^(?:(?:trainer|global|num|cur|current|total) )*"
        r"(?:epoch|(?:time)?step|iter(?:ation)?|update)s?$"
    ),
    "lr": any_word("lrs?|learning ?rate"),
    "norm": any_word(r"\w*norms?|grads?|gradients?|rms|(?:w|weights?|params?) l [12]$"),
    "speed": any_word(
        "per (?:sec|second|s)|(?:steps?|it|samples|tokens|tok|imgs?|images) (?:sec|s)"
        "|[ftswui]ps|throughput|speed|mfu|tflops"
    ),
    "resource": any_word("(?:run|wall|epoch)?time|timings?|timers?|eta|elapsed|duration|seconds|mem|memory|flos"),
    "other": any_word(
        "scale|(?:loss|cost) (?:weight|percentage|autoweight|coef)|std|count|thr(?:esh(?:old)?)?|hp metric|run mean"
        "|(?:lambda|alpha) l [12]$|l [12] (?:ratio|weight|lambda|coef)$"
    ),
    "loss": any_word(
        r"\w*loss(?:es)?|cost|nll|b?ce|xent|cross ?entropy|criterion|trl|tel|^l (?:g |d )?(?:pix|total|percep)"
    ),
    "error": any_word(
        "errs?|m?errors?|r?mse|mae|s?mape|rmsle|[wce]er|ppl|perplexity|bp[cbd]|bits per (?:dim|byte|char)|l [12]|regret"
        "|[fk]id|fad|lpips|epe|[af]de|abs rel|sq rel|hausdorff|hd 95|chamfer|brier|ece|mpjpe|nme"
    ),
    "score": any_word(
        r"[am]?acc|accu|\w*accurac(?:y|ies)|top [15]|fb? 1|f ?measure|fscore|fbeta|au(?:ro|pr)?c|aucpr|precision|prec"
        "|recall|sensitivity|specificity|mcc|kappa|qwk|r 2|corr|correlation|pearsonr?|spearmanr?"
        "|corrcoef|nmi|ari|m?ap[sml]?|ar(?:[sml]|max)?(?! xiv)|m?iou|io u|(?:mean|fw) iu|jaccard|m?dice|dsc|pq"
        "|[mh]ota|nds|pck|psnr|ssim"
        r"|(?:sacre)?bleu|rouge(?:l|lsum)?|cider|meteor|chrf|exact match|^em|ndcg|mrr|hits|^h?r \d+"
        "|pesq|stoi|si ?s[dn]r|sdr|rewards?|rew|returns?|success|win rate|scores?|fitness"
    ),
}
# These words name a role of their own, except where they only say what kind of loss, error or score it is.
QUALIFIER = re.compile(r"^(?:grad|gradient|norm|rms|scale|count|speed|lr) (?=(?:loss|error|mae|r?mse|psnr)$)")
INCIDENTAL = any_word(
    "(?:out|output|log|logging|save|work|ckpt|checkpoint|results?|run|exp|cache|tensorboard|root)"
    " ?(?:dir|path|folder|file)"
    "|(?:run|exp|experiment|job|trial|wandb) (?:name|id)|^name|^output|resume|timestamp|date|host|hostname|port|pid"
    "|start(?:ed)? (?:time|at)|slurm|^wandb|dirpath|hub model id"
    "|(?:local|global|node) rank|(?<!per )device|gpu ids?"
)
# What a training may count as it goes. Only a series that rises is taken for such a count.
AMOUNT_SEEN = any_word(
    "tokens?|samples|examples|images|kimg|sequences|words|frames|episodes|timesteps|flops|flos"
    "|(?:env|environment|agent) steps?"
)
