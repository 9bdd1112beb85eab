"""`gs://` logdirs, against an emulator on loopback and with anonymous access."""

import json
import os
import socket
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas as pd
import pytest
from gcp_storage_emulator.server import create_server

from support.builds import COMMAND, falling_loss, pages, run_process, write_run


def build(endpoint, url="gs://logs/runs"):
    """In a process of its own, as gcsfs and fsspec read their variables once."""
    variables = {
        "STORAGE_EMULATOR_HOST": endpoint,
        "FSSPEC_GCS": '{"token": "anon"}',
        "NO_GCE_CHECK": "true",
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1",
    }
    return run_process(*COMMAND, "build", "--logdir", url, "--cores", "1", env=os.environ | variables)


def test_a_bucket_is_read_and_a_grown_object_is_read_again():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    endpoint = f"http://127.0.0.1:{port}"

    def put(name, data):
        url = f"{endpoint}/upload/storage/v1/b/logs/o?uploadType=media&name=runs/a%20b/{name}"
        request = urllib.request.Request(url, data, {"Content-Type": "application/octet-stream"})
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()

    with create_server("127.0.0.1", port, in_memory=True, default_bucket="logs"):
        put("step_10.pt", b"weights")
        for points in (30, 40):
            put("events.out.tfevents.1.host", write_run("scratch", falling_loss(points)).read_bytes())
            ended = build(endpoint)
            assert ended.returncode == 0, ended.stdout
            assert (list(pages()), len(pd.read_parquet("reports/tables/scalars"))) == (["a b"], points)
        assert pd.read_parquet("reports/tables/checkpoints").step.tolist() == [10]
        assert "Up to date" in build(endpoint).stdout
        assert "no such bucket" in build(endpoint, "gs://misspelt/runs").stdout


@pytest.mark.parametrize("status", [401, 403])
def test_a_refusal_points_at_the_credentials(status):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            error = {"code": status, "message": "Anonymous caller does not have storage.objects.list access"}
            self.wfile.write(json.dumps({"error": error}).encode())

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        ended = build(f"http://127.0.0.1:{server.server_port}")
        server.shutdown()
    (said,) = ended.stdout.splitlines()
    assert (ended.returncode, Path("reports").exists()) == (2, False)
    assert "gs://logs/runs" in said
    assert said.endswith("Check the credentials and their rights")
