"""The general path: one record at a time, through protobuf, to rows of every kind."""

import re
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError
from tensorboard.compat.proto.event_pb2 import Event, SessionLog

from trainreport.discovery.files import File
from trainreport.limits import MAX_IMAGE_PIXELS
from trainreport.readers.events import dashboards, histograms
from trainreport.readers.events.points import SCALAR_PLUGINS, Points
from trainreport.readers.events.tensors import is_one_number, numbers, shape_of
from trainreport.tables.checkpoints import Save
from trainreport.tables.findings import Ending
from trainreport.tables.media import Audio, Histogram, Image, PrCurve, Text, flat_hparams
from trainreport.tables.run import Log
from trainreport.tables.scalars import Restart

_GRAPH_PLUGINS = {
    "graph_keras_model": "keras",
    "graph_run_metadata": "run_metadata",
    "graph_run_metadata_graph": "run_metadata",
}
_PICTURE_FORMATS = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<bmp>BM)|(?P<webp>RIFF....WEBP)|(?P<svg><(?:\?xml|svg))",
    re.DOTALL,
)


class Place(NamedTuple):
    """A record's payload, and where it lies."""

    payload: bytes
    file: File
    offset: int
    position: int

    def of(self, data: bytes, event: Any) -> tuple[int, int, float, str, str]:
        """The offset, length, time, source and location of some bytes within it."""
        at = self.payload.find(data[:64])  # A short needle is much quicker, and nearly always enough.
        if not self.payload.startswith(data, at):
            at = self.payload.find(data)
        return self.offset + at, len(data), event.wall_time, self.file.path, self.file.location


class EventDecoder:
    """Adds the content of one folder's records to a log."""

    def __init__(self, log: Log, points: Points) -> None:
        self._log, self._points = log, points
        self.graphs: dict[tuple[str, bytes], str] = {}  # Encoding and payload -> source, the latest last.
        self.faults: dict[tuple[str, str], list[int]] = {}  # Source and what is wrong -> the offsets.
        self.passed_over: dict[str, set[str]] = {}  # Kind of value -> its tags.

    def decode(self, place: Place) -> None:
        try:
            event = Event.FromString(place.payload)
        except DecodeError:
            self._fault(place, "a record is not an event")
            return
        kind = event.WhichOneof("what")
        if kind == "summary":
            for value in event.summary.value:
                try:
                    self._value(value.tag or value.node_name, value, event, place)
                except (ValueError, DecodeError) as error:
                    self._fault(place, f"a value of '{value.tag}' cannot be read ({error})")
        elif kind in ("graph_def", "meta_graph_def"):
            self._graph(kind, getattr(event, kind), place)
        elif kind == "session_log" and event.session_log.status == SessionLog.CHECKPOINT:
            name = f"{event.session_log.checkpoint_path}-{event.step}"  # Only the prefix is logged.
            self._log.saves.append(Save(name, place.file.path, step=event.step, stated=True))
        elif kind == "session_log" and event.session_log.status == SessionLog.START and event.step > 0:
            self._log.restarts.append(Restart(event.step, "step", place.file.path, declared_at=event.wall_time))
        elif kind == "session_log" and event.session_log.status == SessionLog.STOP:
            self._log.endings.append(Ending("finished", place.file.path, text="The session logged STOP."))

    def _value(self, tag: str, value: Any, event: Any, place: Place) -> None:
        kind = value.WhichOneof("value")
        if kind == "simple_value":
            slot = self._points.slot(tag, False)
            self._points.add_one(place.position, slot, event.step, event.wall_time, value.simple_value)
        elif kind == "histo":
            self._histogram(tag, histograms.from_legacy(value.histo), event, place)
        elif kind == "image":
            self._images(tag, value.image.width, value.image.height, [value.image.encoded_image_string], event, place)
        elif kind == "audio":
            self._clips(tag, [value.audio.encoded_audio_string, b""], event, place)
        elif value.metadata.plugin_data.plugin_name == "hparams":
            self._log.hparams += flat_hparams(_hparams(value.metadata.plugin_data.content), place.file.path)
        elif kind == "tensor":
            self._tensor(tag, value, event, place)
        elif kind:
            self.passed_over.setdefault(kind, set()).add(tag)

    def _tensor(self, tag: str, value: Any, event: Any, place: Place) -> None:
        tensor, named = value.tensor, value.metadata.plugin_data.plugin_name
        self._points.name_plugin(tag, named, place.position)
        plugin = self._points.plugin(tag, place.position)
        if (named in SCALAR_PLUGINS or plugin == "scalars") and is_one_number(tensor):
            slot = self._points.slot(tag, True)
            self._points.add_one(place.position, slot, event.step, event.wall_time, numbers(tensor)[0])
        elif plugin == "scalars":
            raise ValueError("it is not one number")
        elif plugin == "histograms":
            self._histogram(tag, histograms.from_tensor(tensor), event, place)
        elif plugin == "images":
            width, height, *pictures = tensor.string_val
            self._images(tag, int(width), int(height), pictures, event, place)
        elif plugin == "text":
            is_table = len(shape_of(tensor)) > 1 and len(tensor.string_val) > 1
            self._log.texts.append(Text(tag, event.step, _text(tensor), event.wall_time, place.file.path, is_table))
        elif plugin == "pr_curves":
            curve = dashboards.pr_curve(tensor)
            self._log.pr_curves.append(PrCurve(tag, event.step, *curve, event.wall_time, place.file.path))
        elif plugin == "audio":
            self._clips(tag, list(tensor.string_val), event, place)
        elif plugin == "custom_scalars":
            self._log.custom_charts = dashboards.custom_charts(tensor)  # As in TensorBoard, the latest layout holds.
        elif plugin in _GRAPH_PLUGINS:
            self._graph(_GRAPH_PLUGINS[plugin], b"".join(tensor.string_val), place)
        else:
            self.passed_over.setdefault(plugin or "tensor", set()).add(tag)

    def _histogram(self, tag: str, bins: histograms.Bins, event: Any, place: Place) -> None:
        self._log.histograms.append(Histogram(tag, event.step, *bins, event.wall_time, place.file.path))

    def _images(self, tag: str, width: int, height: int, pictures: list[bytes], event: Any, place: Place) -> None:
        if not (abs(width) < 2**31 and abs(height) < 2**31):
            raise ValueError("its size is impossible")
        for index, picture in enumerate(pictures):
            known = _PICTURE_FORMATS.match(picture)
            if max(width * height, _png_pixels(picture)) > MAX_IMAGE_PIXELS:
                self._fault(place, f"a picture of '{tag}' is over the limit of {MAX_IMAGE_PIXELS:,} pixels")
            kind = known.lastgroup if known and known.lastgroup else "unknown"
            self._log.images.append(Image(tag, event.step, index, width, height, kind, *place.of(picture, event)))

    def _clips(self, tag: str, cells: list[bytes], event: Any, place: Place) -> None:
        """Each clip is followed by its caption."""
        for index, (clip, caption) in enumerate(zip(cells[::2], cells[1::2], strict=True)):
            kind, text = dashboards.sound_format(clip), caption.decode(errors="replace")
            self._log.audio.append(Audio(tag, event.step, index, kind, *place.of(clip, event), text))

    def _graph(self, encoding: str, payload: bytes, place: Place) -> None:
        self.graphs.pop((encoding, payload), None)
        self.graphs[encoding, payload] = place.file.path

    def _fault(self, place: Place, message: str) -> None:
        self.faults.setdefault((place.file.path, message), []).append(place.offset)


def _png_pixels(picture: bytes) -> int:
    """By its own header, which the logged size need not agree with. Zero for another format."""
    is_png = picture[12:16] == b"IHDR"
    return int.from_bytes(picture[16:20]) * int.from_bytes(picture[20:24]) if is_png else 0


def _hparams(content: bytes) -> dict[str, Any]:
    from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

    settings = HParamsPluginData.FromString(content).session_start_info.hparams
    return {name: _plain(settings[name]) for name in sorted(settings)}


def _plain(value: Any) -> Any:
    """A protobuf Value as Python. Its own JSON converter refuses NaN."""
    kind = value.WhichOneof("kind")
    if kind == "struct_value":
        return {name: _plain(item) for name, item in sorted(value.struct_value.fields.items())}
    if kind == "list_value":
        return [_plain(item) for item in value.list_value.values]
    return None if kind in (None, "null_value") else getattr(value, kind)


def _text(tensor: Any) -> str:
    cells = [cell.decode(errors="replace") for cell in tensor.string_val]
    shape = shape_of(tensor)
    width = max(shape[-1], 1) if len(shape) > 1 else 1
    return "\n".join(" | ".join(cells[at : at + width]) for at in range(0, len(cells), width))
