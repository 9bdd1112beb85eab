"""A run that never learned."""

import math

import numpy as np

from trainreport.derive.checks.curve import Curve, median, noise, ratio_noise
from trainreport.derive.checks.subject import MOST_CURVES, Subject, check
from trainreport.derive.ranking import is_sideline
from trainreport.tables.findings import Finding
from trainreport.tables.names import is_reward, words
from trainreport.tables.numbers import number
from trainreport.tables.scalars import Floats

FEWEST_POINTS = 8
FEWEST_EVALUATIONS = 5
FEWEST_STEPS = 50  # Unless the points are epochs.
CLASS_COUNTS = (2, 3, 4, 5, 10, 100, 1000)  # Common ones only: the logarithms of all counts would match any loss.
_CROSS_ENTROPY = {"cls", "ce", "bce", "xent", "nll", "logloss", "crossentropy", "classification"}


@check
def no_progress(subject: Subject, threshold: float) -> list[Finding]:
    return _flat_loss(subject, threshold) or _stuck_score(subject) or _stuck_reward(subject)


def _stuck_reward(subject: Subject) -> list[Finding]:
    """Rewards are too noisy to call flat, except where an agent has settled on earning nothing, or a fixed penalty."""
    main = subject.run.main
    if not (main and is_reward(main.metric)) or len(curve := Curve(subject.run.series_of(main))) < FEWEST_STEPS:
        return []
    first, last = _ends(curve.values)
    settled = np.ptp(curve.values[len(curve) // 2 :]) <= 0.01 * abs(last)
    if not (settled and last <= min(first, curve.start, 0)) or curve.steps[0] > curve.steps[-1] / 4:
        return []
    message = (
        f"{curve.name} never learned: it began near {number(curve.start)} and has settled at {number(last)}. "
        "Check the reward, the exploration, and whether episodes end at once."
    )
    return [curve.finding(0, "no_progress", "warning", message)]


def _stuck_score(subject: Subject) -> list[Finding]:
    """A classifier that always answers with the commonest class lowers its loss a little, and its scores never move."""
    scores = [one for one in subject.scores if one.series.held_out and not is_sideline(one.series)]
    flat = [one for one in scores if len(one.series) >= FEWEST_EVALUATIONS and not np.ptp(one.series.value)]
    if not flat or any(_score_gain(one) > 0.03 for one in scores) or not subject.loss_should_fall:
        return []
    main = subject.run.main
    curve = min(flat, key=lambda one: (not main or one.series.key != main.key, one.values[0]))
    # A lone flat score may be of a kind of example that the data lacks, such as small objects.
    is_telling = len(flat) == len(scores) or (main and curve.series.key == main.key)
    if not (is_telling and 0 <= curve.values[0] < 0.9 * curve.full_marks):
        return []
    message = (
        f"{curve.name} never moved: it was {number(curve.values[0])} at all {len(curve)} evaluations, as when a model "
        "gives every input the same class. Check the class balance, the learning rate and the labels."
    )
    return [curve.finding(0, "no_progress", "warning", message)]


def _flat_loss(subject: Subject, threshold: float) -> list[Finding]:
    curves = subject.losses
    if not curves or not all(_had_time(subject, curve) and _is_flat(subject, curve, threshold) for curve in curves):
        return []
    curve = curves[0]
    classes = _chance_classes(curve)
    if _already_good(subject) or _slight_gain(subject, classes, threshold):
        return []
    first, last = _ends(curve.values)
    chance = f", which is the loss of guessing among {classes} classes" if classes else ""
    message = (
        f"{curve.name} never learned: it went from {number(first)} to {number(last)} by {curve.at(-1)}{chance}. "
        "Check the learning rate, that the optimiser holds the parameters, and that the labels match the inputs."
    )
    return [curve.finding(0, "no_progress", "warning", message)]


def _slight_gain(subject: Subject, classes: int | None, threshold: float) -> bool:
    """Fine-tuning gains little, which shows best in the held-out metrics. At the level of guessing they only drift."""
    if any(_score_gain(score) > (0.2 if classes else 0.03) for score in subject.scores):
        return True
    if classes and any(_ends(score.values)[1] < (1 / classes + 0.15) * score.full_marks for score in subject.scores):
        return False
    if subject.held_out_losses:
        return any(_improves(one.values, _allowance(one, threshold, threshold / 2)) for one in subject.held_out_losses)
    return not classes and _drifts_down(subject.losses[0].values, threshold / 3)


def learned(subject: Subject, share: float = 0.25) -> bool:
    """Whether a training loss clearly fell by this share."""
    return any(_improves(curve.values, share) for curve in subject.losses)


def stuck(subject: Subject) -> bool:
    """Whether the loss stays high: it may fall at first, while the output bias finds the mean, but then no further."""
    if not subject.losses or _already_good(subject):
        return False
    return not any(_improves(one.values, 0.5) or _improves(one.values[len(one) // 4 :], 0.03) for one in subject.losses)


def _had_time(subject: Subject, curve: Curve) -> bool:
    """False for a very short run, for one still warming up, and for a log that misses the start of the training."""
    first, last = int(curve.steps[0]), int(curve.steps[-1])
    if len(curve) < FEWEST_POINTS or first > last / 4:
        return False
    planned = subject.run.fact("total_epochs")
    if planned and planned.value >= 5 and curve.series.epoch[-1] < 1:
        return False  # A launch that was stopped in its first epoch.
    rate = subject.rate
    if rate and len(rate) > 2 and rate.values[-1] > rate.values[:-1].max() and rate.values[-1] > 2 * rate.values[0]:
        return False
    by_epoch = curve.series.step_unit == "epoch" or "epoch" in curve.series.tag.lower() or curve.series.epoch[-1] >= 5
    validations = max(map(len, subject.held_out_losses + subject.scores), default=0)
    if last - first >= FEWEST_STEPS or by_epoch or validations >= FEWEST_POINTS:
        return True
    # Nothing says what the steps count. Means over epochs are far smoother than single batches.
    return noise(curve.values) < 0.002 * abs(curve.start) and not _improves(curve.values, 0.005)


def _is_flat(subject: Subject, curve: Curve, threshold: float) -> bool:
    """Whether it did not fall, and either it or a held-out loss is steady enough that a fall would have shown."""
    if not curve.values.any() or _improves(curve.values, _allowance(curve, threshold, threshold)):
        return False
    if ratio_noise(curve.values) > 0.45:
        return False  # Batches differ this much when most examples are already right and a few are hard.
    witnesses = [curve, *(one for one in subject.held_out_losses if len(one) >= 5)]
    return bool(_chance_classes(curve)) or any(_steady(one.values, 5 * threshold) for one in witnesses)


def _steady(values: Floats, share: float) -> bool:
    scatter = noise(values)
    first, last = _ends(values)
    first = min(first, _ceiling(values, scatter))
    return abs(first - last) + 2 * scatter * math.sqrt(2 / _fifth(values)) < share * abs(first)


def _allowance(curve: Curve, threshold: float, usual: float) -> float:
    """The share by which it may fall without having learned. Settling at the level of guessing is not learning."""
    later = curve.values[len(curve) // 2 :]
    if not _chance_classes(curve) or _improves(later, threshold / 6):
        return usual
    # A model that guesses gives every batch the same loss. Without that sign, the level may be a coincidence.
    early = not _improves(curve.values[len(curve) // 4 :], 2 * threshold)
    return 0.6 if early and ratio_noise(later) < 0.05 else 5 * threshold


def _improves(values: Floats, share: float) -> bool:
    """Whether its best stretch is below its opening points, however few: a run may converge in its first steps."""
    width = _fifth(values)
    stretches = values[len(values) % width :].reshape(-1, width)
    low = float(stretches.mean(axis=1).min())
    scatter = noise(values)
    for opening in (1, 4, 16, width):
        points = min(opening, width)
        start = min(float(values[:points].mean()), _ceiling(values, scatter))
        if start - low > max(share * abs(start), 3.5 * scatter * math.sqrt(1 / points + 1 / width)):
            return True
    return False


def _ceiling(values: Floats, scatter: float) -> float:
    """The highest that the level can have been at the start. Coming down from an early blow-up is not learning."""
    return float(values[0]) + 3 * scatter


def _drifts_down(values: Floats, share: float) -> bool:
    """A weaker sign than `_improves`: the second half is likely to be lower than the first."""
    half = len(values) // 2
    first, second = float(values[:half].mean()), float(values[half:].mean())
    return first - second > max(share * abs(first), 1.5 * noise(values) * math.sqrt(2 / half))


def _score_gain(score: Curve) -> float:
    """As a share of full marks; 0 if it is within the noise."""
    first, last = _ends(score.values)
    clear = last - first > 3 * noise(score.values) / math.sqrt(_fifth(score.values))
    return (last - first) / score.full_marks if clear else 0


def _already_good(subject: Subject) -> bool:
    """Fine-tuning can start so near its floor that there is nothing left to learn.

    That shows in a high score, or in a cross-entropy far below that of guessing between two classes.
    """
    entropies = [one for one in subject.live("loss")[:MOST_CURVES] if _CROSS_ENTROPY.intersection(words(one.tag))]
    high_score = any(_ends(score.values)[1] >= 0.75 * score.full_marks for score in subject.scores)
    return high_score or any(0 < one.value[-1] < math.log(2) / 3 for one in entropies)


def _chance_classes(curve: Curve) -> int | None:
    final = _ends(curve.values)[1]
    return next((count for count in CLASS_COUNTS if 0.99 < final / math.log(count) < 1.02), None)


def _fifth(values: Floats) -> int:
    return max(len(values) // 5, 1)


def _ends(values: Floats) -> tuple[float, float]:
    width = _fifth(values)
    return median(values[:width]), median(values[-width:])
