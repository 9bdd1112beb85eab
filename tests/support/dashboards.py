"""A run with a value for each of TensorBoard's other dashboards."""

import io
import wave

import numpy as np
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.custom_scalar import layout_pb2

from support.events import curve, event, tensor_value, text, write_events

# TP, FP, TN, FN, precision and recall at the thresholds 0, 0.5 and 1.
COUNTS = [4, 2, 0, 4, 0, 0, 0, 4, 4, 0, 2, 4, 0.5, 1, 0, 1, 0.5, 0]


def wav(seconds=0.5):
    with wave.open(out := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(range(100)) * int(80 * seconds))
    return out.getvalue()


def write_dashboards(folder, seconds=0.5):
    charts = [
        {"title": "all", "multiline": {"tag": ["acc/(lo|hi)", "(a+)+$", "["]}},
        {"title": "margin", "margin": {"series": [{"value": "acc/mid", "lower": "acc/lo", "upper": "acc/hi"}]}},
    ]
    layout = layout_pb2.Layout(category=[{"title": "Scores", "chart": charts}]).SerializeToString()
    write_events(
        folder,
        *(curve(f"acc/{name}", [0.3 + gap, 0.5 + gap]) for name, gap in (("lo", -0.1), ("mid", 0), ("hi", 0.1))),
        event(0, tensor_value("custom_scalars__config__", "custom_scalars", 7, string_val=[layout])),
        *(event(step, tensor_value("pr", "pr_curves", 1, (6, 3), float_val=COUNTS)) for step in (1, 2)),
        event(1, Summary.Value(tag="speech", audio={"encoded_audio_string": wav(seconds)})),
        event(2, tensor_value("speech", "audio", 7, (1, 2), string_val=[wav(seconds), b"<b>hello"])),
        event(2, tensor_value("cloud_VERTEX", "mesh", 1, (1, 1, 3), float_val=[0, 0, 0])),
        text("notes", 0, "| lr | 0.1 |\n|-|-|\n| **a** | <script>alert(1)</script> ![x](//example.org/x.png) |"),
        text("args", 0, '{"__name__": "a_b_c"}'),
    )
    along = np.linspace(-1, 1, 20)
    (place := folder / "00002/hidden").mkdir(parents=True)
    np.savetxt(place / "tensors.tsv", np.outer(along, [3, 0, 4]), delimiter="\t")
    (place / "metadata.tsv").write_text("id\tclass\n" + "".join(f"{n}\tc{n % 10}\n" for n in range(20)))
    paths = 'tensor_path: "00002/hidden/tensors.tsv" metadata_path: "00002/hidden/metadata.tsv"'
    listing = f'embeddings {{ tensor_name: "hidden:00002" {paths} }} embeddings {{ tensor_name: "words/.ATTRIBUTES" }}'
    (folder / "projector_config.pbtxt").write_text(listing)
    return folder
