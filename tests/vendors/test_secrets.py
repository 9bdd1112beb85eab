"""Masking of tokens, keys and passwords."""

import pytest

from trainreport.readers.secrets import MASK, mask_log, mask_text
from trainreport.tables.checkpoints import Save
from trainreport.tables.findings import Ending, Problem
from trainreport.tables.media import Hparam, Text
from trainreport.tables.run import Log

SECRET = "Zq8xV2mN7pL4tR9wK3sD"


@pytest.mark.parametrize(
    "form",
    [
        "tao ssd train -k {} --gpus 1",
        "['tao', '-k', '{}']",
        "--key {} -r out",
        "--api-key={}",
        "enc_key: '{}'",
        "export KEY={}",
        "WANDB_API_KEY={} python train.py",
        "Namespace(hub_token='{}', lr=0.1)",
        '{{"password": "{}"}}',
        '"{{\\"accessToken\\": \\"{}\\"}}"',
        "  aws_secret_access_key ........... {}",
        "Your API key: {}",
        "|hf_token|{}|",
        "Authorization: Bearer {}",
        "postgres://me:{}@db/runs",
        "https://{}@example.invalid/repo.git",
        "https://example.invalid/a?sv=1&sig={}&se=2",
        "wandb login {}",
        'wandb.login(key="{}")',
        'os.environ["WANDB_API_KEY"] = "{}"',
        'os.environ.setdefault("WANDB_API_KEY", "{}")',
        "Command '['python', 'up.py', '--api_key', '{}']' returned 1",
        'api_key: str = "{}"',
        'connect(password=b"{}")',
        "hub_token=SecretStr('{}')",
        "curl -u me:{} https://example.invalid",
        "https://example.invalid/a?access_token={}&page=2",
        '[{{"name": "HF_TOKEN", "value": "{}"}}]',
        "DB_PASS={}",
        "some_service_key={}",
    ],
)
def test_a_secret_is_masked_and_nothing_else(form):
    assert mask_text(form.format(SECRET)) == form.format(MASK)


@pytest.mark.parametrize("start", ["hf_", "ghp_", "sk-", "nvapi-", "xoxb-", "eyJhbGciOiJI.eyJzdWIiOiIx."])
def test_well_known_tokens_need_no_name(start):
    assert mask_text(f"got {start}{SECRET * 2} here") == f"got {MASK} here"


@pytest.mark.parametrize(
    "text",
    [
        "max_tokens=4096 tokenizer=gpt2 pad_token='<pad>' eos_token: </s> key_dim=64 tokens_per_sec=9",
        "use_auth_token=True, hub_token=<HUB_TOKEN>, token=None, time_per_token=0.5, pad_token_id=0",
        'target_class_mapping { key: "car" value: "car" }',
        "KeyError: 'loss'; the key of the batch; sort_key=length; monkey=banana",
        "cv.py -k 5 --top-k 50 --use-token --lr 1",
        "git@example.invalid:me/repo http://localhost:6006/a@b",
        "| key | value |\n|---|---|\n| lr | 0.1 |",
        "['--use_auth_token', '--lr', '1'], ['token', 'label'], max_new_tokens=256, forward pass: done, num_pass=3",
        "checkpoints/task-classification-resnet50-large.pt",
    ],
)
def test_harmless_text_is_untouched(text):
    assert mask_text(text) == text


def test_every_text_of_a_log_is_masked():
    line = f"train --token {SECRET}"
    settings = {"enc_key": "tlt", "db.password": "1234", "command": line, "mapping.key": "car", "max_tokens": "9"}
    log = Log(
        reader="test",
        medium="console",
        hparams=[Hparam(name, value, "f") for name, value in settings.items()],
        texts=[Text("args", 0, line, 0, "f"), Text("api_key/text_summary", 0, SECRET, 0, "f")],
        endings=[Ending("exception", "f", 1, line)],
        saves=[Save(f"s3://me:{SECRET}@bucket/a.pt", "f", text=line)],
        problems=[Problem("f", line)],
        notes=[line],
    )
    mask_log(log)
    assert SECRET not in repr(log)
    assert [hparam.value for hparam in log.hparams] == [MASK, MASK, f"train --token {MASK}", "car", "9"]
