"""A small sweep whose every result is known."""

from support.events import curve, hparams, write_events

STEPS = [0, 10, 20, 30, 40]
GAINS = {(0.01, 8): 0.0, (0.01, 16): 0.02, (0.002, 8): 0.1, (0.002, 16): 0.12}


def write_sweep(root, seeds=2):
    """Validation is best at step 30, at 0.7 + the gain + a hundredth for each seed. The test curve peaks later."""
    for (lr, width), gain in GAINS.items():
        for seed in range(seeds):
            lift = gain + seed / 100
            write_events(
                root / f"lr{lr}_w{width}_seed{seed}",
                hparams(lr=lr, width=width, optimizer="adam" if width == 8 else "sgd", seed=seed),
                curve("val/acc", [value + lift for value in (0.2, 0.5, 0.65, 0.7, 0.68)], STEPS, pace=5),
                curve("test/acc", [value + lift for value in (0.2, 0.4, 0.5, 0.6, 0.65)], STEPS, pace=5),
                curve("train/loss", [2, 1, 0.6, 0.5, 0.4 - lift], STEPS, pace=5),
                curve("tokens_seen", [step * width * 100 for step in STEPS], STEPS, pace=5),
            )
    return root
