"""How often a review would call two equal settings different, by simulation."""

import numpy as np

from trainreport.compare.statistics import difference_interval

TRIALS = 20_000
SEEDS = ((2, 2), (3, 3), (5, 5), (10, 10), (3, 6), (2, 10))
NOISES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "heavy tails (t, 3)": lambda rng, size: rng.standard_t(3, size),
    "skewed (log-normal, 0.5)": lambda rng, size: rng.lognormal(0, 0.5, size),
}

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    print("| Noise | " + " | ".join(f"{before} v {after}" for before, after in SEEDS) + " |")
    print("|---" + "|--:" * len(SEEDS) + "|")
    for name, draw in NOISES.items():
        rates = []
        for sizes in SEEDS:
            intervals = [difference_interval(*(draw(rng, size) for size in sizes)) for _ in range(TRIALS)]
            rates.append(np.mean([not low <= 0 <= high for low, high in intervals]))
        print(f"| {name} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |")
