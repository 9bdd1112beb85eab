"""Logistic regression on made-up points: a training that takes a moment, and prints a log like any other."""

import argparse

import numpy as np

EPOCHS, BATCH, FEATURES = 20, 32, 10


def loss_and_accuracy(weights: np.ndarray, points: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    logits = points @ weights
    return np.mean(np.logaddexp(0, logits) - labels * logits), np.mean((logits > 0) == labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lr", type=float, required=True)
    parser.add_argument("--seed", type=int, required=True)
    settings = parser.parse_args()
    print(settings)

    data, chance = np.random.default_rng(0), np.random.default_rng(settings.seed)
    points = data.normal(size=(1000, FEATURES))
    labels = points @ data.normal(size=FEATURES) + data.normal(size=len(points)) > 0
    train, val = slice(640), slice(640, None)
    weights = chance.normal(size=FEATURES) / 10
    for epoch in range(1, EPOCHS + 1):
        for batch in chance.permutation(train.stop).reshape(-1, BATCH):
            errors = 1 / (1 + np.exp(-points[batch] @ weights)) - labels[batch]
            weights -= settings.lr * points[batch].T @ errors / BATCH
        loss, _ = loss_and_accuracy(weights, points[train], labels[train])
        val_loss, val_accuracy = loss_and_accuracy(weights, points[val], labels[val])
        print(f"Epoch {epoch}/{EPOCHS} loss {loss:.4f} val_loss {val_loss:.4f} val_accuracy {val_accuracy:.4f}")
    print("Training completed")


if __name__ == "__main__":
    main()
