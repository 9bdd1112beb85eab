"""Sizes past which one item is refused with a problem, while the rest is built. Listed in docs/limits.md."""

MAX_RECORD_BYTES = 256 << 20
MAX_LINE_BYTES = 1 << 20
MAX_DECOMPRESSED_BYTES = 4 << 30
MAX_UNPACKING_RATIO = 200  # Past the first 64 MB. Even a log of progress bars packs far less well.
MAX_DOCUMENT_BYTES = 64 << 20  # A file that must be parsed whole: JSON, YAML or a spec.
MAX_SEARCHED_CHARS = 2 << 20  # Of a text that is not named like a log, for a sign of training.
MAX_TRAININGS = 2000  # In one table.
MAX_NESTING = 100
MAX_IMAGE_PIXELS = 64_000_000
MAX_GRAPH_NODES = 200_000
MAX_FOLDER_DEPTH = 64
