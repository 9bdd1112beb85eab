"""A run's graph, and the norms of its layers in the order that training computes them."""

from dataclasses import replace

from trainreport.config import Config
from trainreport.derive.graphs.measures import event_norms
from trainreport.derive.graphs.order import execution_key, layer_depths
from trainreport.tables.graphs import FORWARD, Graph
from trainreport.tables.names import split_and_metric
from trainreport.tables.run import Run
from trainreport.tables.vocabulary import HELD_OUT


def derive_graph(run: Run, config: Config) -> None:
    """Fills `nodes`, `edges` and `norms`, and leaves in `graphs` only the one that was chosen."""
    if run.graphs:
        graph = _chosen(run.graphs)
        rivals = {tuple(node.node for node in one.nodes) for one in run.graphs if _merit(one) == _merit(graph)}
        if len(rivals) > 1:
            run.notes.append(
                f"The logs hold {len(rivals)} different model graphs. The last is used, from {graph.source}."
            )
        run.nodes, run.edges, run.graphs = graph.nodes, graph.edges, [graph]
    dumped = [norm for norm in run.norms if norm.tag is None]
    run.norms = dumped or event_norms(run)
    depths = layer_depths([norm.node for norm in run.norms], run.nodes)
    tested = _test_steps(run) if dumped else 0
    for norm in run.norms:
        norm.depth = depths[norm.node]
        norm.doubtful = norm.direction == FORWARD and norm.step < tested
    run.norms.sort(key=execution_key)


def _chosen(graphs: list[Graph]) -> Graph:
    """The last one written, as in TensorBoard, among those that describe the training best."""
    best = max(reversed(graphs), key=_merit)
    # Keras 2 leaves shapes out of its model, but writes a graph of operations that has them.
    shapes = {node.node: node.shape for graph in graphs if graph.encoding != best.encoding for node in graph.nodes}
    return replace(best, nodes=[replace(node, shape=node.shape or shapes.get(node.node)) for node in best.nodes])


def _merit(graph: Graph) -> tuple[bool, ...]:
    folder, _, name = graph.source.rpartition("/")
    evaluates = name.startswith("test_net") or split_and_metric(folder.rpartition("/")[2])[0] in HELD_OUT
    return len(graph.nodes) > 1, not evaluates, graph.declares_layers, any(node.shape for node in graph.nodes)


def _test_steps(run: Run) -> int:
    """SINGA's test passes count their own steps from 0, and write over the forward dumps of those steps."""
    stated = [one.value for one in run.hparams if one.name in ("test_steps", "validate_steps")]
    counts = [int(value) for value in stated if value.isdecimal() and len(value) < 10]
    return max(counts, default=int(any(series.split in HELD_OUT for series in run.series)))
