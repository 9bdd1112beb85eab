"""Rows for model graphs and the numbers on their nodes."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from trainreport.tables.record import INTERNAL, Record

FORWARD = "forward"  # Outputs and parameter values.
BACKWARD = "backward"  # Their gradients.
OUTPUT_NAMES = {FORWARD: "data", BACKWARD: "grad"}


@dataclass
class Node(Record):
    """A layer, or a few operations that stand between layers."""

    node: str
    op: str | None = None
    shape: str | None = None  # Of its output: its sizes, with "?" for any that is unknown, or "scalar".
    partition: int | None = None
    label: str = field(default="", metadata=INTERNAL)  # Its name within its block; empty if that is `node`.
    blocks: list[str] = field(default_factory=list, metadata=INTERNAL)  # The blocks around it, outermost first,
    block_kinds: list[str] = field(default_factory=list, metadata=INTERNAL)  # and their classes, or empty text.
    parameters: list[str] = field(default_factory=list, metadata=INTERNAL)  # Full names, where the file has them.


@dataclass
class Edge(Record):
    tail: str
    head: str


@dataclass
class Graph(Record):
    """A graph as one file gives it, with nodes in network order. A run may have several; `derive` picks one."""

    source: str
    encoding: str  # "singa", "singa_log", "keras", "graph_def", "meta_graph_def" or "run_metadata".
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    operations: int = 0  # How many the file holds, if it lists operations rather than layers.

    @property
    def declares_layers(self) -> bool:
        """Whether its writer lists the layers itself, so that none had to be pieced together."""
        return self.encoding in ("singa", "keras")


@dataclass
class Norm(Record):
    """The size of a layer's output, of one of its parameters, or of the gradient of either."""

    step: int
    node: str
    direction: str  # FORWARD or BACKWARD.
    name: str  # "data" or "grad" for the layer's output ("data-0" for one of several), else the parameter's name.
    value: float
    kind: str  # "mean_abs", "rms" or "logged".
    below: float | None = None  # Where the file prints too few decimals to tell the value from 0: its upper bound.
    tag: str | None = None  # The histogram or scalar that it was taken from.
    step_unit: str = "step"
    depth: int = field(default=0, metadata=INTERNAL)  # The layer's place in network order.
    doubtful: bool = field(default=False, metadata=INTERNAL)  # A later test pass may have overwritten it.

    @property
    def of_output(self) -> bool:
        stem, _, index = self.name.partition("-")
        return stem == OUTPUT_NAMES[self.direction] and (not index or index.isdigit())


def shape_text(sizes: Iterable[object]) -> str:
    return "×".join(str(size) if isinstance(size, int) and size >= 0 else "?" for size in sizes) or "scalar"


def network_order(names: Sequence[str], links: Iterable[tuple[str, str]]) -> list[str]:
    """Each name after those that feed it, and otherwise in the order given. A cycle is entered at its first name.

    >>> network_order(["out", "in", "hidden"], [("in", "hidden"), ("hidden", "out")])
    ['in', 'hidden', 'out']
    """
    place = {name: at for at, name in enumerate(names)}
    heads: list[list[int]] = [[] for _ in names]
    waiting = [0] * len(names)
    for tail, head in links:
        if tail != head:
            heads[place[tail]].append(place[head])
            waiting[place[head]] += 1
    ready = [at for at, count in enumerate(waiting) if not count]
    done: dict[int, None] = {}
    unvisited = (at for at in range(len(names)) if at not in done)
    while len(done) < len(names):
        at = heapq.heappop(ready) if ready else next(unvisited)
        done[at] = None
        for after in heads[at]:
            waiting[after] -= 1
            if not waiting[after] and after not in done:
                heapq.heappush(ready, after)
    return [names[at] for at in done]


def linked_graph(source: str, encoding: str, nodes: Iterable[Node], links: Iterable[tuple[str, str]]) -> Graph:
    """A graph in network order, less repeated nodes, repeated links and links to nodes that do not exist."""
    named: dict[str, Node] = {}
    for node in nodes:
        named.setdefault(node.node, node)
    known = [(tail, head) for tail, head in dict.fromkeys(links) if tail in named and head in named]
    ordered = [named[name] for name in network_order(list(named), known)]
    return Graph(source, encoding, ordered, [Edge(*link) for link in known])
