import json
import math

import pytest

from support.graphs import dump, links_of, run_in, write_passes
from trainreport.derive.graphs.order import first_non_finite
from trainreport.frameworks.singa import graphs as singa

MLPS = ["mlp_healthy", "mlp_partitioned", "mlp_vanishing", "mlp_nan", "mlp_with_test", "mlp_first_format"]
PASSES = {"fp": "forward", "bp": "backward"}


def answer(corpus, name):
    return json.loads((corpus / "singa/expected.json").read_text())["runs"][name]


@pytest.mark.parametrize("name", MLPS)
def test_corpus_dumps_match_the_key(corpus, name):
    key, run = answer(corpus, name), run_in(corpus / "singa" / name)
    assert (len(run.nodes), len(run.edges)) == (key["nodes"], key["links"])
    assert len({node.partition for node in run.nodes}) == key["partitions"]
    assert sorted({norm.step for norm in run.norms}) == key["dump_steps"]
    last = [norm for norm in run.norms if norm.step == key["dump_steps"][-1]]
    for node, passes in key["norms_at_last_dump"].items():
        for side, values in passes.items():
            found = {norm.name: norm.value for norm in last if (norm.node, norm.direction) == (node, PASSES[side])}
            assert found.keys() == values.keys()
            for item, value in values.items():
                fixed_point = item not in ("data", "grad") or name == "mlp_first_format"
                assert found[item] == pytest.approx(float(value), rel=1e-6, abs=1e-9 * fixed_point, nan_ok=True)
    bad, expected = first_non_finite(run.norms), key["first_non_finite"]
    assert (bad and (bad.step, bad.direction, bad.node)) == (
        expected and (expected["step"], PASSES[expected["pass"]], expected["node"])
    )


def test_the_finding_names_the_first_broken_layer(corpus):
    (finding,) = [one for one in run_in(corpus / "singa/mlp_nan").findings if one.kind == "non_finite"]
    assert finding.step == 2 and "softplus1@0" in finding.message


def test_corpus_graph_in_the_info_log(corpus):
    key, run = answer(corpus, "graph_in_info_log"), run_in(corpus / "singa/graph_in_info_log")
    assert {node.node: [int(size) for size in node.shape.split("×")] for node in run.nodes} == key["shapes"]
    assert len(run.edges) == key["links"]


def test_a_backward_dump_alone_has_its_links_turned_round(tmp_path):
    labels = {"in@0": "", "fc@0": "grad:2.5e-03 w:  0.000000000 big:123.000000000 b:0.000000e+00 "}
    (tmp_path / "bp-step7-loc0.json").write_text(dump(labels, [(1, 0), (1, 0), (1, 9)]))
    run = run_in(tmp_path)
    assert [(edge.tail, edge.head) for edge in run.edges] == [("in@0", "fc@0")]
    assert [(norm.step, norm.node, norm.name, norm.value, norm.below) for norm in run.norms] == [
        (7, "fc@0", "grad", 0.0025, None),
        (7, "fc@0", "w", 0, 5e-10),
        (7, "fc@0", "big", 123, None),
        (7, "fc@0", "b", 0, None),
    ]


def test_workers_are_merged_and_bridges_get_their_partition(tmp_path):
    names = ["a@4", "bridge_src(a@4->b@5)", "bridge_dst(a@4->b@5)", "b@5"]
    for worker, own in ((4, names[:2]), (5, names[2:])):
        labels = {name: f"data:{worker} " if name in own else "" for name in names}
        (tmp_path / f"fp-step0-loc{worker}.json").write_text(dump(labels, [(0, 1), (1, 2), (2, 3)]))
    run = run_in(tmp_path)
    assert [node.partition for node in run.nodes] == [norm.value for norm in run.norms] == [4, 4, 5, 5]


@pytest.mark.parametrize("net", ["train_net.json", "train-net.json"])
def test_the_training_net_is_preferred_and_may_have_cycles(tmp_path, net):
    (tmp_path / net).write_text(dump({"vis@0": "shape: 24 12 ", "hid@0": "shape: 24 5 "}, [(0, 1), (1, 0)]))
    (tmp_path / "test_net.json").write_text(dump({"other@0": "shape: 1 "}, []))
    run = run_in(tmp_path)
    assert [(node.node, node.shape) for node in run.nodes] == [("vis@0", "24×12"), ("hid@0", "24×5")]
    assert links_of(run) == {("vis@0", "hid@0"), ("hid@0", "vis@0")}


@pytest.mark.parametrize("name", ['say "hi"@0', "a\\b@0", "a\\q@0", "<b> -- x:1 @0"])
def test_names_stay_text_whether_or_not_they_were_escaped(name):
    escaped = json.dumps({"nodes": [{"id": name, "label": f"{name} -- data:2 "}], "links": []})
    for text in (dump({name: "data:2 "}, []), escaped):
        assert [(norm.node, norm.name, norm.value) for norm in singa.parse_dump(text).norms(0, "forward")] == [
            (name, "data", 2)
        ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_dump_saved_on_windows(tmp_path, encoding):
    text = dump({"entrée@0": "", "fc@0": ""}, [("0.0", '"1"')]).replace("\n", "\r\n")
    (tmp_path / "train_net.json").write_bytes(text.encode(encoding))
    assert links_of(run_in(tmp_path)) == {("entrée@0", "fc@0")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (dump({"a@0": "data:1 ", "b@0": "data:1 "}, [(0, 1)])[:-12], "cut short"),
        ("[1]", "no lists"),
        ('{"nodes": [3]}', 'no "id"'),
        ("[" * 100_000, "not JSON"),
    ],
    ids=["empty", "cut", "list", "node", "deep"],
)
def test_a_bad_dump_costs_only_itself(tmp_path, text, cause):
    write_passes(tmp_path, 0, {"a@0": "data:1 "}, {"a@0": "grad:1 "})
    (tmp_path / "fp-step1-loc0.json").write_text(text)
    run = run_in(tmp_path)
    (problem,) = run.problems
    assert problem.source == "fp-step1-loc0.json" and cause in problem.message
    assert len(run.norms) == 2


def test_too_many_nodes_are_refused(monkeypatch):
    monkeypatch.setattr(singa, "MAX_GRAPH_NODES", 1)
    with pytest.raises(ValueError, match="more than 1 nodes"):
        singa.parse_dump(dump({"a": "", "b": ""}, []))


def test_a_graph_from_a_log():
    text = '{"nodes":[{"id":"in@00(2, 3, )"},{"id":"fc@01(2, 4, )"}],"links":[{"source":0, "target":1}]}'
    graph = singa.graph_from_log(text, "log")
    assert [(node.node, node.shape, node.partition) for node in graph.nodes] == [
        ("in@00", "2×3", 0),
        ("fc@01", "2×4", 1),
    ]
    assert links_of(graph) == {("in@00", "fc@01")}
    assert singa.graph_from_log(text[:30], "log") is None


def test_a_bad_gradient_is_traced_from_the_output(tmp_path):
    fine = dict.fromkeys("abc", "data:1 ")
    write_passes(tmp_path, 10, dict.fromkeys("abc", "data:nan "), dict.fromkeys("abc", "grad:nan "))
    write_passes(tmp_path, 9, fine, {"a": "grad:-nan ", "b": "grad:1 w:inf ", "c": "grad:1 "})
    bad = first_non_finite(run_in(tmp_path).norms)
    assert (bad.step, bad.node, bad.name, bad.value) == (9, "b", "w", math.inf)


def test_a_late_test_pass_does_not_move_the_first_nan_to_step_0(tmp_path):
    (tmp_path / "job.conf").write_text('name: "x"\ntrain_steps: 9\ntest_steps: 2\ntrain_one_batch {\n alg: kBP\n}\n')
    write_passes(tmp_path / "visualization", 0, {"a": "data:nan ", "b": "data:nan "}, {"a": "grad:1 ", "b": "grad:1 "})
    write_passes(
        tmp_path / "visualization", 5, {"a": "data:1 ", "b": "data:inf "}, {"a": "grad:nan ", "b": "grad:nan "}
    )
    bad = first_non_finite(run_in(tmp_path).norms)
    assert (bad.step, bad.node) == (5, "b")
