"""How often a review of equal settings would call any candidate better or worse, by simulation."""

from collections.abc import Callable

import numpy as np

from trainreport.compare.statistics import corrected, difference_interval

TRIALS = 20_000
CASES = ((2, 2, 1), (3, 3, 1), (5, 5, 1), (10, 10, 1), (3, 6, 1), (2, 10, 1), (3, 3, 4), (10, 10, 4), (5, 5, 12))
NOISES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "normal": lambda rng, size: rng.normal(size=size),
    "heavy tails (t, 3)": lambda rng, size: rng.standard_t(3, size),
    "skewed (log-normal, 0.5)": lambda rng, size: rng.lognormal(0, 0.5, size),
}


def any_false_verdict(noise: str, rng: np.random.Generator, before: int, after: int, candidates: int) -> bool:
    baseline, confidence = NOISES[noise](rng, before), corrected(candidates)
    intervals = (difference_interval(baseline, NOISES[noise](rng, after), confidence) for _ in range(candidates))
    return any(not low <= 0 <= high for low, high in intervals)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    names = [f"{before} v {f'{count} × ' * (count > 1)}{after}" for before, after, count in CASES]
    print(f"| Noise | {' | '.join(names)} |")
    print("|---" + "|--:" * len(CASES) + "|")
    for noise in NOISES:
        rates = (np.mean([any_false_verdict(noise, rng, *case) for _ in range(TRIALS)]) for case in CASES)
        print(f"| {noise} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |")
