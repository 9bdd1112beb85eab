"""Logs that make a busy night."""

import time

import numpy as np

from support.events import curve, write_events


def write_ruined(logs, steps=120, name="zz-nan", start=None):
    """Still running, with a good score from before its loss turned NaN."""
    loss = np.where(np.arange(steps) < 100, 0.2 + 2 * np.exp(-np.arange(steps) / 20), np.nan)
    times = {"start": start or time.time() - steps * 10, "pace": 10}
    write_events(
        logs / name, curve("loss", loss, **times), curve("val_accuracy", np.linspace(0.1, 0.8992, 100), **times)
    )


def write_crowded_night(logs):
    """Sixteen runs with a spike, and one ruined run whose name sorts after theirs."""
    for number in range(16):
        loss = 0.2 + 2 * np.exp(-np.arange(200) / 30) + np.random.default_rng(number).normal(0, 0.005, 200)
        loss[150] = 9
        write_events(logs / f"spiky-{number:02}", curve("loss", loss))
    write_ruined(logs)
