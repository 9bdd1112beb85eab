from itertools import combinations, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.graphs import run_in
from trainreport.derive.graphs.blocks import MOST_PARTS
from trainreport.figures.graphs import layout as graph_layout
from trainreport.figures.graphs.norm_grid import NOT_FINITE, PALETTE, norm_grid
from trainreport.figures.graphs.norm_map import heat_maps
from trainreport.figures.graphs.sheets import FEWEST_PARTS, draw_graph
from trainreport.tables.graphs import Node, Norm, linked_graph


def drawn(nodes, links, grid=None, **options):
    graph = linked_graph("file", "keras", nodes, links)
    return draw_graph(graph.nodes, graph.edges, grid, **options)


def chain(names):
    return [Node(name) for name in names], list(pairwise(names))


def labels(sheet):
    return [box.label for box in sheet.view.boxes]


@st.composite
def graphs(draw):
    paths = draw(st.lists(st.lists(st.sampled_from("ab"), max_size=3), min_size=1, max_size=50))
    partitions = draw(st.integers(1, 3))
    nodes = [Node(f"n{at}", "Op", None, at % partitions, "", path, [""] * len(path)) for at, path in enumerate(paths)]
    name = st.sampled_from([node.node for node in nodes] + ["missing"])
    return nodes, draw(st.lists(st.tuples(name, name), max_size=50))


@given(graphs())
def test_every_layer_can_be_reached_and_no_boxes_overlap(graph):
    drawing = drawn(*graph)
    sheet_of = {sheet.anchor: sheet for sheet in drawing.sheets}

    def count(sheet):
        return sum(count(sheet_of[drawing.anchors[box]]) if box.parts else 1 for box in sheet.view.boxes)

    assert count(drawing.sheets[0]) == len(graph[0]) and not drawing.collapsed
    for sheet in drawing.sheets:
        for (x, y, w, h), (x2, y2, w2, h2) in combinations(sheet.layout.boxes, 2):
            assert x + w <= x2 or x2 + w2 <= x or y + h <= y2 or y2 + h2 <= y


def test_a_flat_network_is_cut_between_its_residual_blocks():
    nodes, links = chain(
        [f"stage{block}_{part}" for block in range(12) for part in ("a", "b", "c", "d", "e", "f", "add")]
    )
    skips = [(f"stage{block}_add", f"stage{block + 1}_add") for block in range(11)]
    assert labels(drawn(nodes, links + skips).sheets[0]) == [f"stage{block}" for block in range(12)]


def test_a_huge_graph_is_bounded_but_keeps_the_way_to_the_first_nan():
    names = [f"n{at}" for at in range(5000)]
    grid = norm_grid([Norm(0, "n4321", "forward", "data", float("nan"), "mean_abs")])
    drawing = drawn(*chain(names), grid, most_boxes=100)
    assert max(len(sheet.cards) for sheet in drawing.sheets) <= MOST_PARTS and drawing.unopened
    assert any("n4321" in labels(sheet) for sheet in drawing.sheets)


def test_partitions_are_frames_side_by_side():
    nodes = [Node(f"{name}@{partition}", partition=partition) for name in "ab" for partition in (0, 1)]
    sheet = drawn(nodes, [("a@0", "b@0"), ("a@1", "b@1"), ("a@0", "b@1")]).sheets[0]
    assert [frame.label for frame in sheet.frames] == ["partition 0", "partition 1"]
    assert sheet.layout.frames[0][1] == sheet.layout.frames[1][1]


@pytest.mark.parametrize(("seconds", "collapsed"), [(120, False), (0, True)])
def test_a_dense_graph_is_laid_out_in_a_child_and_collapsed_if_that_runs_out_of_time(monkeypatch, seconds, collapsed):
    monkeypatch.setattr(graph_layout, "TIME_LIMIT_SECONDS", seconds)
    graph_layout._layout.cache_clear()
    names = [f"n{at}" for at in range(14)]
    drawing = drawn([Node(name) for name in names], combinations(names, 2))
    assert drawing.collapsed == collapsed
    assert (len(drawing.sheets[0].cards) <= FEWEST_PARTS) == collapsed


def test_runs_that_share_a_graph_share_its_layout():
    drawn(*chain(list("abc")))
    before = graph_layout._layout.cache_info().misses
    drawn(*chain(list("abc")))
    assert graph_layout._layout.cache_info().misses == before


def test_corpus_estimator_and_vit_fit_a_glance(corpus):
    estimator, vit = (run_in(corpus / "tfevents" / name) for name in ("tf1-estimator", "lightning-graph"))
    assert labels(draw_graph(estimator.nodes, estimator.edges, None).sheets[0])[1:4] == [
        "Bucketize ×11",
        "input_layer",
        "dense",
    ]
    overview, block = draw_graph(vit.nodes, vit.edges, None).sheets
    assert len(overview.cards) < 20 and len(block.names) == 6 and "attn" in labels(block)


def test_a_vanishing_gradient_darkens_towards_the_input():
    norms = [
        Norm(0, f"fc{at}", "backward", "grad", 10.0 ** (at - 9), "mean_abs", depth=at) for at in reversed(range(9))
    ]
    grid = norm_grid(norms)
    shades = grid.shades(grid.values[1, :, 0], grid.bounds[1, :, 0]).tolist()
    assert shades == sorted(set(shades)) and (shades[0], shades[-1]) == (0, 31)
    assert [label.text for label in heat_maps(grid)[0].labels] == [f"fc{at}" for at in range(9)]


def test_one_nan_survives_in_a_heat_map_of_many_layers_and_steps():
    norms = [Norm(step, f"n{at}", "backward", "w", 1.0, "rms", depth=at) for at in range(300) for step in range(120)]
    norms[151 * 120 + 61].value = float("nan")
    (heat_map,) = heat_maps(norm_grid(norms))
    column, row = heat_map.origin
    assert (heat_map.rows, heat_map.columns) == (240, 100) and "largest" in heat_map.note
    assert dict(heat_map.paths)[PALETTE[NOT_FINITE][0]] == f"M{column} {row}h1v1H{column}z"
    assert [label.text for label in heat_map.labels if label.is_origin] == ["n151"]
