"""The node-link JSON that Apache SINGA 0.x writes: the net, and the norms of one pass, which are text in its labels."""

import json
import re
from dataclasses import dataclass
from typing import Any

from trainreport.limits import MAX_GRAPH_NODES
from trainreport.tables.graphs import Graph, Node, Norm, linked_graph, shape_text

# Fixed-point norms have nine decimals, so anything smaller than this prints as zero.
PRINTED_ZERO = 5e-10

_COLOURS = {"singa": ("black", "red", "yellow", "blue"), "singa_log": ("red", "blue", "black", "green")}
_CONNECTOR = re.compile(r"(split|slice|concate|bridge_src|bridge_dst)\(")
_PARTITION = re.compile(r"@(\d{1,9})$")
_BRIDGE_ENDS = {"bridge_src": re.compile(r"@(\d{1,9})->"), "bridge_dst": re.compile(r"@(\d{1,9})\)$")}
_NUMBER = re.compile(r" *([-+]?(?:nan|inf|\d+(?:\.\d*)?(?:e[-+]?\d+)?))(?: |$)", re.IGNORECASE)
_LINK = re.compile(r'\{"source":(\d{1,9}), ?"target":(\d{1,9})')
_COLOUR_KEY = '", "color":"'


@dataclass
class Dump:
    ids: list[str]
    texts: list[str]  # What each label says after the id.
    colours: list[str]
    links: list[tuple[str, str]]

    def graph(self, source: str, *, backward: bool = False, encoding: str = "singa") -> Graph:
        nodes = [_node(*row, _COLOURS[encoding]) for row in zip(self.ids, self.texts, self.colours, strict=True)]
        links = [(head, tail) for tail, head in self.links] if backward else self.links
        return linked_graph(source, encoding, nodes, links)

    def norms(self, step: int, direction: str) -> list[Norm]:
        return [
            Norm(step, node, direction, name, float(number), "mean_abs", PRINTED_ZERO if _lost(number) else None)
            for node, text in zip(self.ids, self.texts, strict=True)
            for name, number in _items(text)
        ]


def parse_dump(text: str) -> Dump:
    """Raises ValueError, with the cause, for text that is not a whole dump."""
    if not text.strip():
        raise ValueError("it is empty")
    document = _document(text)
    nodes, links = document.get("nodes"), document.get("links") or []
    if not isinstance(nodes, list) or not isinstance(links, list):
        raise ValueError('it has no lists of "nodes" and "links"')
    if len(nodes) > MAX_GRAPH_NODES:
        raise ValueError(f"it has more than {MAX_GRAPH_NODES:,} nodes")
    if not all(isinstance(node, dict) and "id" in node for node in nodes):
        raise ValueError('a node has no "id"')
    ids = [str(node["id"]).encode(errors="replace").decode() for node in nodes]
    texts = [_after_id(str(node.get("label") or ""), name) for node, name in zip(nodes, ids, strict=True)]
    by_index = {key: name for at, name in enumerate(ids) for key in (str(at), f"{at}.0")}
    ends = [(str(link.get("source")), str(link.get("target"))) for link in links if isinstance(link, dict)]
    named = [(by_index.get(tail, tail), by_index.get(head, head)) for tail, head in ends]
    return Dump(ids, texts, [str(node.get("color")) for node in nodes], named)


def graph_from_log(json_text: str, source: str) -> Graph | None:
    """The graph that early versions print in the INFO log, where ids end in a shape: "fc1@00(24, 24, )"."""
    try:
        dump = parse_dump(json_text)
    except ValueError:
        return None
    bare = {}
    for at, glued in enumerate(dump.ids):
        name, _, sizes = glued.rpartition("(")
        if name and re.fullmatch(r"[\d, ]*\)", sizes):
            bare[glued] = dump.ids[at] = name
            dump.texts[at] = f"shape: {sizes}"
    dump.links = [(bare.get(tail, tail), bare.get(head, head)) for tail, head in dump.links]
    return dump.graph(source, encoding="singa_log") if dump.ids else None


def _document(text: str) -> dict[str, Any]:
    """SINGA escapes nothing, so a quote or backslash in a name breaks the JSON. Its fixed layout still tells all."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        if unescaped := _read_layout(text):
            return unescaped
        raise ValueError(f"it is cut short or is not JSON ({error})") from None
    if re.search(r"(?<!\\)\\[bfnrt]", text) and (unescaped := _read_layout(text)):
        return unescaped  # "a\b" is valid JSON, but no layer has a backspace in its name.
    return document if isinstance(document, dict) else {}


def _read_layout(text: str) -> dict[str, Any] | None:
    nodes, links = [], []
    for line in text.split("\n"):
        item = line.strip(" ,\r")
        if item.startswith('{"id":"') and _COLOUR_KEY in item:
            names, _, rest = item.removeprefix('{"id":"').rpartition(_COLOUR_KEY)
            name, _, label = names.partition('", "label":"')
            nodes.append({"id": name, "label": label, "color": rest.partition('"')[0]})
        elif link := _LINK.match(item):
            links.append({"source": int(link[1]), "target": int(link[2])})
    whole = '"links"' in text and "".join(text[-20:].split()).endswith("]}")
    return {"nodes": nodes, "links": links} if nodes and whole else None


def _after_id(label: str, name: str) -> str:
    return (label[len(name) :] if label.startswith(name) else label).partition(" -- ")[2]


def _node(name: str, text: str, colour: str, colours: tuple[str, ...]) -> Node:
    op = connector[1] if (connector := _CONNECTOR.match(name)) else None
    sizes = re.findall(r"\d{1,18}", text) if text.startswith("shape:") else []
    # The colour gives the partition only modulo 4, so the name comes first.
    named = _BRIDGE_ENDS.get(op or "", _PARTITION).search(name)
    partition = int(named[1]) if named else colours.index(colour) if colour in colours else None
    return Node(name, op, shape_text(map(int, sizes)) if sizes else None, partition, label=op or "")


def _items(text: str) -> list[tuple[str, str]]:
    """The names and numbers of a label. Names may hold spaces and colons.

    >>> _items("data-0 :5.5e-01 w:1:  0.25 b1:-nan ")
    [('data-0', '5.5e-01'), ('w:1', '0.25'), ('b1', '-nan')]
    """
    items, start = [], 0
    for colon in re.finditer(":", "" if text.startswith("shape:") else text):
        if number := _NUMBER.match(text, colon.end()):
            items.append((text[start : colon.start()].strip(), number[1]))
            start = number.end()
    return items


def _lost(number: str) -> bool:
    return "e" not in number.lower() and float(number) == 0
