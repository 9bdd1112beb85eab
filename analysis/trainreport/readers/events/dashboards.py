"""The values of TensorBoard's dashboards for PR curves, audio and custom scalars."""

import re
from typing import Any

import numpy as np

from trainreport.readers.events.tensors import numbers
from trainreport.tables.media import CustomChart
from trainreport.tables.scalars import Floats

_SOUND_FORMATS = re.compile(
    rb"(?P<wav>RIFF....WAVE)|(?P<mp3>ID3|\xff[\xf2\xf3\xfa\xfb])|(?P<ogg>OggS)|(?P<flac>fLaC)", re.DOTALL
)


def pr_curve(tensor: Any) -> tuple[Floats, Floats, Floats, float]:
    """Thresholds, precision, recall and the area. The tensor's rows are TP, FP, TN, FN, precision and recall."""
    true, false, _, _, precision, recall = numbers(tensor).reshape(6, -1)
    with np.errstate(all="ignore"):
        precision = np.where(true + false > 0, precision, np.nan)  # With nothing predicted, it logs a 0.
        area = float(np.nansum((recall - np.append(recall[1:], 0)) * precision))
    return np.linspace(0, 1, len(recall)), precision, recall.copy(), area


def sound_format(data: bytes) -> str:
    known = _SOUND_FORMATS.match(data)
    return known.lastgroup if known and known.lastgroup else "unknown"


def custom_charts(tensor: Any) -> list[CustomChart]:
    from tensorboard.plugins.custom_scalar.layout_pb2 import Layout

    return [
        CustomChart(
            category.title,
            chart.title,
            list(chart.multiline.tag),
            [[series.value, series.lower, series.upper] for series in chart.margin.series],
        )
        for category in Layout.FromString(b"".join(tensor.string_val)).category
        for chart in category.chart
    ]
