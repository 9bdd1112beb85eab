"""Places boxes and links with Graphviz. It is given only numbers, so no logged name can upset it.

Run as a module, it lays out the DOT on standard input: that is how a dense graph gets a time limit.
"""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

MOST_LINKS_IN_PROCESS = 80
TIME_LIMIT_SECONDS = 5
_WIDEST = 1100  # Past this, a layout from left to right is tried too.
_POINTS_PER_INCH = 72

Point = tuple[float, float]
Bounds = tuple[float, float, float, float]  # Left, top, width and height.


class LayoutFailed(Exception):
    """Graphviz ran out of time or gave up."""


@dataclass
class Frame:
    """A border around some boxes, given by their indexes, and other frames."""

    title_width: float
    members: list["Frame | int"]
    abreast: bool = False  # It starts level with the others of which this is true.


@dataclass(frozen=True)
class Route:
    curve: list[Point]  # A start, then three points for each cubic Bézier piece.
    tip: Point


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    boxes: list[Bounds]
    frames: list[Bounds]  # Each before those inside it.
    routes: list[Route]


def lay_out(sizes: Sequence[Point], links: Sequence[tuple[int, int]], members: list[Frame | int]) -> Layout:
    """From top to bottom, unless that is very wide and the other way is narrower."""
    lines = [f"n{at} [width={_inches(w)}, height={_inches(h)}]" for at, (w, h) in enumerate(sizes)]
    lines += _frame_lines(members, [])
    fed = {head for _, head in links}
    starts = [frame.members[0] for frame in members if isinstance(frame, Frame) and frame.abreast]
    lines += ["{ rank=same", *(f"n{at}" for at in starts if isinstance(at, int) and at not in fed), "}"]
    # Links between neighbours weigh more, which keeps the main line straight and bends the skips.
    lines += [f"n{tail} -> n{head} [weight={8 if head == tail + 1 else 1}]" for tail, head in links]
    isolated = len(links) > MOST_LINKS_IN_PROCESS
    layout = _layout(_dot(lines, "TB"), isolated)
    if layout and layout.width > _WIDEST:
        layout = min(layout, _layout(_dot(lines, "LR"), isolated) or layout, key=lambda one: one.width)
    if layout is None:
        raise LayoutFailed
    return layout


def _inches(points: float) -> str:
    return f"{points / _POINTS_PER_INCH:.4f}"


def _dot(lines: list[str], direction: str) -> str:
    gaps = "ranksep=0.22, nodesep=0.25" if direction == "TB" else "ranksep=0.7, nodesep=0.1"
    return "\n".join(
        [
            f"digraph {{ graph [rankdir={direction}, {gaps}, nslimit=20, newrank=true]",
            'node [shape=box, fixedsize=true, label=""] edge [arrowsize=0.55]',
            *lines,
            "}",
        ]
    )


def _frame_lines(members: list[Frame | int], seen: list[Frame]) -> list[str]:
    lines = []
    for member in members:
        if isinstance(member, int):
            lines.append(f"n{member}")
            continue
        # An empty table of a fixed size keeps room for the title, whatever fonts this machine has.
        size = f'fixedsize="true" width="{member.title_width:.0f}" height="8"'
        room = f'<table border="0" cellpadding="0" cellspacing="0" {size}><tr><td></td></tr></table>'
        lines.append(f"subgraph cluster_{len(seen)} {{ label=<{room}>; margin=8")
        seen.append(member)
        lines += [*_frame_lines(member.members, seen), "}"]
    return lines


@lru_cache(maxsize=512)  # Repeated blocks, and the runs of a sweep, share layouts. Failures are remembered too.
def _layout(dot: str, isolated: bool) -> Layout | None:
    try:
        return _parsed(json.loads(_run_in_child(dot) if isolated else _run(dot)))
    except (subprocess.SubprocessError, OSError, ValueError, KeyError, RuntimeError):
        return None


def _run(dot: str) -> bytes:
    import pygraphviz

    return pygraphviz.AGraph(string=dot).draw(format="json0", prog="dot")


def _run_in_child(dot: str) -> bytes:
    command = [sys.executable, "-P", __file__]
    return subprocess.run(
        command, input=dot.encode(), capture_output=True, check=True, timeout=TIME_LIMIT_SECONDS
    ).stdout


def _parsed(drawn: dict) -> Layout:
    """Graphviz measures upwards, and SVG downwards."""
    left, bottom, right, top = map(float, drawn["bb"].split(","))

    def point(text: str) -> Point:
        x, y = text.split(",")[-2:]
        return float(x) - left, top - float(y)

    boxes, frames, routes = {}, {}, []
    for item in drawn["objects"]:
        if item["name"].startswith("cluster_"):
            x0, y0, x1, y1 = map(float, item["bb"].split(","))
            frames[int(item["name"].removeprefix("cluster_"))] = (x0 - left, top - y1, x1 - x0, y1 - y0)
        elif "pos" in item:
            (x, y), (w, h) = point(item["pos"]), (float(item[key]) * _POINTS_PER_INCH for key in ("width", "height"))
            boxes[int(item["name"][1:])] = (x - w / 2, y - h / 2, w, h)
    for edge in drawn.get("edges", ()):
        tip, *curve = map(point, edge["pos"].split())
        routes.append(Route(curve, tip))
    return Layout(
        right - left, top - bottom, [boxes[at] for at in sorted(boxes)], [frames[at] for at in sorted(frames)], routes
    )


if __name__ == "__main__":
    sys.stdout.buffer.write(_run(sys.stdin.read()))
