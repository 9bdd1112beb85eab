"""Writes real event files for tests."""

import io
import struct

import google_crc32c
import numpy as np
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary

START = 1_600_000_000.0


def masked_crc(data):
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def record(payload):
    length = struct.pack("<Q", len(payload))
    return length + masked_crc(length) + payload + masked_crc(payload)


def event(step, *values, time=None):
    wall_time = START + step if time is None else time
    return record(Event(wall_time=wall_time, step=step, summary=Summary(value=values)).SerializeToString())


def tensor_value(tag, plugin, dtype, shape=(), **fields):
    value = Summary.Value(
        tag=tag, tensor={"dtype": dtype, "tensor_shape": {"dim": [{"size": n} for n in shape]}, **fields}
    )
    if plugin:
        value.metadata.plugin_data.plugin_name = plugin
    return value


def scalar(tag, step, value, time=None):
    return event(step, Summary.Value(tag=tag, simple_value=value), time=time)


def curve(tag, values, steps=None, start=START, pace=1.0):
    """One record a value, `pace` seconds apart."""
    points = zip(range(len(values)) if steps is None else steps, values, strict=True)
    return b"".join(scalar(tag, int(step), value, start + at * pace) for at, (step, value) in enumerate(points))


def histogram(tag, step, samples, bins=30):
    samples = np.asarray(samples, float)
    counts, edges = np.histogram(samples, bins)
    sums = {"num": samples.size, "sum": samples.sum(), "sum_squares": (samples**2).sum()}
    histo = {"min": samples.min(), "max": samples.max(), "bucket_limit": edges[1:], "bucket": counts, **sums}
    return event(step, Summary.Value(tag=tag, histo=histo))


def png(pixels):
    from PIL import Image

    out = io.BytesIO()
    Image.fromarray(np.asarray(pixels, np.uint8)).save(out, "PNG")
    return out.getvalue()


def image(tag, step, pixels):
    height, width = np.shape(pixels)[:2]
    return event(
        step, Summary.Value(tag=tag, image={"width": width, "height": height, "encoded_image_string": png(pixels)})
    )


def text(tag, step, content):
    return event(step, tensor_value(tag, "text", 7, string_val=[content.encode()]))


def hparams(**settings):
    from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

    data = HParamsPluginData()
    for name, setting in settings.items():
        slot = data.session_start_info.hparams[name]
        setattr(slot, {str: "string_value", bool: "bool_value"}.get(type(setting), "number_value"), setting)
    metadata = {"plugin_data": {"plugin_name": "hparams", "content": data.SerializeToString()}}
    return event(0, Summary.Value(tag="_hparams_/session_start_info", metadata=metadata))


def write_events(folder, *records, name="events.out.tfevents.1600000000.host"):
    folder.mkdir(parents=True, exist_ok=True)
    version = record(Event(wall_time=START, file_version="brain.Event:2").SerializeToString())
    (folder / name).write_bytes(version + b"".join(records))
    return folder / name
