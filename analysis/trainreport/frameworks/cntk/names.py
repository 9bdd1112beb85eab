"""One set of names for what CNTK's Python API logs to its console and event files."""

import numpy as np

from trainreport.tables.run import Log
from trainreport.tables.scalars import PLACEHOLDER, Series

_CLEARLY_OPPOSED = -0.5  # A correlation.


def name_metric(all_series: list[Series], log: Log) -> None:
    """CNTK never says what its "metric" measures. It is taken for an error, unless it rises as the loss falls."""
    metrics = [series for series in all_series if series.metric == "metric"]
    if not any(series.value.any() for series in metrics):
        for series in metrics:
            series.state[:] = PLACEHOLDER  # A trainer with no metric prints zeros.
        return
    losses = {(series.step_unit, len(series)): series for series in all_series if series.metric == "loss"}
    pairs = [
        (losses[key], one) for one in metrics if one.split == "train" and (key := (one.step_unit, len(one))) in losses
    ]
    rises = bool(pairs) and _correlation(*max(pairs, key=lambda pair: len(pair[0]))) < _CLEARLY_OPPOSED
    for series in metrics:
        series.metric = "metric (score)" if rises else "metric (error)"
    guess = "a score, as it rises while the loss falls" if rises else "an error rate, so lower is better"
    log.notes.append(f"CNTK does not name its metric. It is taken to be {guess}.")


def _correlation(loss: Series, metric: Series) -> float:
    finite = np.isfinite(loss.value) & np.isfinite(metric.value)
    if finite.sum() < 3:
        return 0.0
    with np.errstate(all="ignore"):
        return float(np.corrcoef(loss.value[finite], metric.value[finite])[0, 1])
