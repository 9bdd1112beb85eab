"""Specs and settings files: their syntax, their facts, their secrets and their limits."""

import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.checkpoints import run_of
from trainreport import limits
from trainreport.readers.documents import Unreadable
from trainreport.readers.settings.prototext import parse_prototext

SPEC = """# A comment with { and "
enc_key: 'c2VjcmV0'
model_config{ anchor_box_config { scale: 64.0 scale: 128 } arch: "resnet:18#a", }
dataset_config: { mapping { key: "car" value: "auto" } mapping { key: "van" value: "auto" } }
training_config {
  batch_size_per_gpu : 8,
  num_epochs: 12
  regularizer { type: L2 weight: 3e-5 }
  visualizer { enabled: True }
}
evaluation_config { batch_size: 1 }
"""


def hparams_of(run):
    return {row.name: row.value for row in run.hparams}


def facts_of(run):
    return {fact.name: fact.value for fact in run.facts}


@pytest.mark.parametrize(
    "content",
    [SPEC, SPEC.replace("\n", "\r\n"), SPEC.replace("\n", "\r"), "\ufeff" + SPEC, SPEC.encode("utf-16"), SPEC.rstrip()],
)
def test_a_spec_however_it_was_saved(tmp_path, content):
    run = run_of(tmp_path, {"train.txt": content})
    assert (run.framework, facts_of(run)) == ("tao/faster_rcnn", {"batch_size": 8, "total_epochs": 12})
    assert hparams_of(run) == {
        "enc_key": "***",
        "model_config.anchor_box_config.scale": "[64.0, 128]",
        "model_config.arch": "resnet:18#a",
        "dataset_config.mapping.0.key": "car",
        "dataset_config.mapping.0.value": "auto",
        "dataset_config.mapping.1.key": "van",
        "dataset_config.mapping.1.value": "auto",
        "training_config.batch_size_per_gpu": "8",
        "training_config.num_epochs": "12",
        "training_config.regularizer.type": "L2",
        "training_config.regularizer.weight": "3e-05",
        "training_config.visualizer.enabled": "True",
        "evaluation_config.batch_size": "1",
    }


def test_a_singa_job(tmp_path):
    run = run_of(tmp_path, {"job.conf": 'name: "mlp"\ntrain_steps: 41 disp_freq: 5\ncluster { workspace: "w" }'})
    assert (run.framework, facts_of(run), hparams_of(run)["cluster.workspace"]) == ("singa", {"total_steps": 41}, "w")


def test_a_log_that_begins_with_its_spec_is_left_to_the_text_readers(tmp_path):
    run = run_of(tmp_path, {"console.txt": SPEC + "Epoch 1/12\n"})
    assert run.hparams == [] and not any("settings not read" in problem.message for problem in run.problems)


def test_an_editors_settings_are_not_the_runs(tmp_path):
    assert run_of(tmp_path, {".vscode/settings.json": '{"tabSize": 4}'}).hparams == []


def test_yaml_tags_are_never_acted_on(tmp_path):
    text = f"""base: &base {{lr: 1e-3, epochs: 2}}
trainer: {{<<: *base, epochs: 5}}
betas: !!python/tuple [0.9, 0.999]
hook: !!python/object/apply:os.mkdir ["{tmp_path}/made"]
loggers: [{{api_key: abcdef123456}}]
"""
    run = run_of(tmp_path, {".hydra/config.yaml": text})
    wanted = {"trainer.lr": "0.001", "trainer.epochs": "5", "betas": "[0.9, 0.999]", "loggers.0.api_key": "***"}
    assert wanted.items() <= hparams_of(run).items()
    assert facts_of(run) == {"total_epochs": 5} and not (tmp_path / "made").exists()


DEEP = limits.MAX_NESTING + 2
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("experiment_spec.txt", "training_config {\n num_epochs: 3\n", "line 2: expected a field name or '}'"),
        ("experiment_spec.txt", "training_config {}\nenc_key 'c2VjcmV0'", "line 2: expected ':' or '{'"),
        ("experiment_spec.txt", "training_config {" + "a {" * DEEP, "nested more than"),
        ("hparams.yaml", "a: [1\nb: 2", "line 2: not valid YAML"),
        ("hparams.yaml", "a: " + "[" * 50_000, "nest"),
        ("hparams.yaml", "a: &a [*a]", "not valid YAML"),
        ("hparams.yaml", LAUGHS, "more than 100,000 values"),
        ("hparams.yaml", "- 1\n- 2", "no named settings"),
        ("args.json", '{"a": ', "not valid JSON"),
        ("args.json", '{"a":' * DEEP + "1" + "}" * DEEP, "nested more than"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_a_problem_with_its_cause(tmp_path, name, content, cause):
    (problem,) = run_of(tmp_path, {name: content}).problems
    assert problem.source == name and cause in problem.message and "c2VjcmV0" not in problem.message


def test_a_file_over_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 100)
    (problem,) = run_of(tmp_path, {"experiment_spec.txt": SPEC}).problems
    assert "larger than 100 bytes" in problem.message


names = st.sampled_from(["a", "num_epochs", "x_1"])
leaves = st.integers(-(10**9), 10**9) | st.booleans() | st.floats(allow_nan=False, allow_infinity=False)
messages = st.recursive(
    st.dictionaries(names, leaves | st.text("ab #{}:'\"\\", max_size=8)), lambda inner: st.dictionaries(names, inner)
)


def written(message):
    return "\n".join(
        f"{name} {{ {written(value)} }}" if isinstance(value, dict) else f"{name}: {json.dumps(value)}"
        for name, value in message.items()
    )


@given(messages)
def test_what_is_written_is_read_back(message):
    assert parse_prototext(written(message)) == message


@given(st.integers(0, len(SPEC)), st.integers(0, 20), st.text("{}<>[]:,;#'\"\\\n a1.-é\0", max_size=6))
def test_a_damaged_spec_is_read_or_refused(at, removed, inserted):
    with contextlib.suppress(Unreadable):
        assert isinstance(parse_prototext(SPEC[:at] + inserted + SPEC[at + removed :]), dict)
