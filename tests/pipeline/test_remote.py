"""Logdirs that are URLs. The S3 tests talk to moto's server on loopback, with a dummy key."""

import os
import socket
import sys
import threading
import uuid
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support import events
from support.builds import falling_loss, pages, published, write_run
from trainreport import InputError
from trainreport.config import load_config
from trainreport.discovery import remote


@pytest.fixture(scope="module")
def server():
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import WSGIRequestHandler, make_server

    class Quiet(WSGIRequestHandler):
        def log(self, *_):
            pass

    moto = DomainDispatcherApplication(create_backend_app)

    def recorded(request, respond):
        if request["REQUEST_METHOD"] == "GET" and request["PATH_INFO"].count("/") > 1:
            server.downloads.append(request["PATH_INFO"].split("/", 2)[2])
        if server.faults:
            respond(server.faults.pop(), [("Content-Type", "application/xml")])
            return [b"<Error><Code>InternalError</Code><Message>Please try again</Message></Error>"]
        if server.refuses(request):
            respond("403 Forbidden", [("Content-Type", "application/xml")])
            return [b"<Error><Code>InvalidAccessKeyId</Code><Message>The key does not exist</Message></Error>"]
        return moto(request, respond)

    server = make_server("127.0.0.1", 0, recorded, threaded=True, request_handler=Quiet)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()


def point_at(monkeypatch, port):
    import s3fs

    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()


class Bucket:
    def __init__(self):
        from moto.core import DEFAULT_ACCOUNT_ID
        from moto.s3.models import s3_backends

        self.name, self._store = uuid.uuid4().hex, s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        self._store.create_bucket(self.name, "us-east-1")
        self.url = f"s3://{self.name}"

    def put(self, key, data):
        self._store.put_object(self.name, key, data)


@pytest.fixture
def bucket(server, monkeypatch):
    server.downloads, server.faults, server.refuses = [], [], lambda request: False
    point_at(monkeypatch, server.server_port)
    return Bucket()


def event_file(*records):
    return write_run("scratch", None, *records).read_bytes()


def test_only_changed_objects_are_downloaded_and_checkpoints_never(trainreport, bucket, server):
    first, second = "runs/a b/events.out.tfevents.1.host", "runs/a b/events.out.tfevents.2.host"
    bucket.put(first, event_file(events.image("sample", 0, np.eye(8) * 255)))
    bucket.put("runs/a b/", b"")
    bucket.put("runs/a b/checkpoints/step_10.pt", b"weights")
    bucket.put("runs/a b/checkpoints/last.ckpt", b"weights")
    bucket.put("runs-of-others/events.out.tfevents.1.host", event_file())
    assert trainreport("build", logdir=f"{bucket.url}/runs").status == 0
    assert (list(pages()), server.downloads) == (["a b"], [first])
    assert len(pd.read_parquet("reports/tables/checkpoints")) == 2
    bucket.put(second, events.curve("loss", falling_loss(40)[30:], range(30, 40), start=events.START + 30))
    assert trainreport("build", "--set", "title=Again", logdir=f"{bucket.url}/runs").status == 0
    assert (len(pd.read_parquet("reports/tables/scalars")), server.downloads) == (40, [first, second])
    assert "data:image/png" in pages()["a b"].read_text()


def test_a_listing_goes_past_a_thousand_keys(bucket):
    for number in range(1010):
        bucket.put(f"runs/{number:04}/x", b"12")
    files = remote.list_remote(f"{bucket.url}/runs")
    assert (len(files), files[-1].path, files[-1].size) == (1010, "1009/x", 2)
    assert [(file.path, file.location) for file in remote.list_remote(files[0].location)] == [("x", files[0].location)]


def test_an_object_may_be_replaced_while_it_is_read(bucket):
    bucket.put("log", b"0123456789")
    with remote.open_remote(f"{bucket.url}/log") as grown, remote.open_remote(f"{bucket.url}/log") as rotated:
        bucket.put("log", b"0123456789 and more")
        grown.seek(-4, os.SEEK_END)
        assert grown.read() == b"6789"
        bucket.put("log", b"0")
        rotated.seek(5)
        assert rotated.read() == b""


def test_a_peek_fetches_little_and_a_long_read_takes_few_requests(bucket, server):
    content = np.random.default_rng(0).bytes(1_000_000)
    bucket.put("big", content)
    with remote.open_remote(f"{bucket.url}/big") as stream:
        assert stream.read(20) == content[:20]
        assert stream.raw.tell() < 200_000
        assert b"".join(iter(lambda: stream.read(5000), b"")) == content[20:]
    assert len(server.downloads) < 10


def test_refusals_and_outages_leave_the_last_report_alone(trainreport, bucket, server, monkeypatch):
    write_run("logs/local")
    bucket.put("a/events.out.tfevents.1.host", event_file())
    trainreport("build", "--logdir", bucket.url)
    before = published()
    assert list(pages()) == ["a", "local"]

    def error_of(url):
        ended = trainreport("build", "--logdir", url)
        assert (ended.status, published()) == (2, before)
        assert url in ended.err
        return ended.err

    assert "no such bucket" in error_of(f"{bucket.url}-misspelt")
    server.refuses = lambda request: True
    assert "credentials" in error_of(bucket.url)
    bucket.put("b/events.out.tfevents.1.host", event_file())
    server.refuses = lambda request: "tfevents" in request["PATH_INFO"]  # May list, but not read.
    assert "cannot read" in error_of(bucket.url)
    with socket.socket() as deaf:  # Ours, and not listening.
        deaf.bind(("127.0.0.1", 0))
        point_at(monkeypatch, deaf.getsockname()[1])
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        assert "endpoint" in error_of(bucket.url)


def test_passing_faults_of_the_store_are_tried_again(bucket, server):
    bucket.put("runs/log", b"12")
    server.faults = ["500 Internal Server Error", "503 Service Unavailable"]
    assert ([file.path for file in remote.list_remote(f"{bucket.url}/runs")], server.faults) == (["log"], [])


def test_any_fsspec_url_is_a_logdir(trainreport, monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Path("served/runs/a").mkdir(parents=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        for points in (30, 40):
            lines = (f"step {step} loss {loss:.4f}\n" for step, loss in enumerate(falling_loss(points)))
            Path("served/runs/a/train.log").write_text("".join(lines))
            ended = trainreport("tables", logdir=f"http://127.0.0.1:{web.server_port}/runs")
            assert ended.status == 0, ended.err
            assert pd.read_parquet("reports/tables/scalars").run.tolist() == ["a"] * points
        web.shutdown()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec.core", None)
    with pytest.raises(InputError, match=r'pip install "trainreport\[gcs\]"'):
        remote.list_remote("gs://bucket/runs")


def test_a_password_in_a_url_is_not_repeated():
    with pytest.raises(InputError, match="unheard://host/runs") as refusal:
        remote.list_remote("unheard://me:hunter2@host/runs")
    assert "hunter2" not in str(refusal.value)


def test_a_claim_resolves_through_its_mount(trainreport, tmp_path):
    write_run("volume/logs/a")
    unmounted = trainreport("build", logdir="pvc://training/logs")
    assert unmounted.status == 2
    assert "mounts: {training: /mnt/training}" in unmounted.err
    Path("settings.yaml").write_text(f"mounts: {{training: {tmp_path}/volume}}")
    assert trainreport("build", "--config", "settings.yaml", logdir="pvc://training/logs").status == 0
    assert list(pages()) == ["a"]


def test_a_file_url_is_a_path():
    assert remote.resolve("file:///my%20runs", load_config()) == "/my runs"
