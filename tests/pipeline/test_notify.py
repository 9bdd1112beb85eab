"""A night's delivery, to servers on loopback."""

import base64
import email
import email.policy
import io
import json
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.pushover import NotifyPushover
from apprise.plugins.slack import NotifySlack
from PIL import Image

from support.builds import write_run
from support.nights import write_crowded_night, write_ruined

PASSWORD = "s3cret/@:word"


@pytest.fixture
def mail(monkeypatch):
    """An SMTP server on loopback that wants a password. Yields its Apprise address and its inbox."""
    inbox = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            inbox.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(Handler(), "127.0.0.1", port, authenticator=check, auth_require_tls=False)
    server.start()
    monkeypatch.setenv("MAIL_PASSWORD", PASSWORD)
    yield f"mailto://bot:${{MAIL_PASSWORD}}@127.0.0.1:{port}?from=bot@example.invalid&to=team@example.invalid", inbox
    server.stop()


def config_with(tmp_path, *addresses):
    (tmp_path / "settings.yaml").write_text(json.dumps({"notify": addresses}))
    return "--config", tmp_path / "settings.yaml"


def test_the_digest_is_mailed_with_the_page_and_the_password_is_stored_nowhere(trainreport, mail, tmp_path):
    address, inbox = mail
    write_run("logs/first")
    trainreport("nightly", "--date", "2026-01-01", *config_with(tmp_path, address))
    (message,) = inbox
    assert "2026-01-01: 1 new run" in message["Subject"]
    parts = {part.get_filename(): part.get_payload(decode=True) for part in message.walk() if not part.is_multipart()}
    assert parts["2026-01-01.html"] == (tmp_path / "reports/nightly/2026-01-01.html").read_bytes()
    assert b"first" in parts[None]
    stored = b"".join(file.read_bytes() for file in (tmp_path / "reports").rglob("*") if file.is_file())
    assert b"s3cret" not in stored
    assert base64.b64encode(PASSWORD.encode()) not in stored


def test_a_failed_delivery_loses_nothing_and_sets_the_exit_status(trainreport, mail, tmp_path, monkeypatch):
    write_run("logs/first")
    address, inbox = mail
    monkeypatch.setenv("WRONG", "wr0ng-password")
    addresses = [address.replace("MAIL_PASSWORD", name) for name in ("WRONG", "UNSET_PASSWORD")]
    ended = trainreport("nightly", "--date", "2026-01-01", *config_with(tmp_path, *addresses, "nosuch://x", address))
    assert (ended.status, len(inbox), ended.err.count("got nothing")) == (1, 1, 3)
    assert "UNSET_PASSWORD is not set" in ended.err
    assert "wr0ng" not in ended.out + ended.err
    assert len(list((tmp_path / "reports/nightly").iterdir())) == 4


def test_a_mail_names_the_error_and_shows_its_curve_in_the_body(trainreport, mail, tmp_path):
    address, inbox = mail
    write_crowded_night(tmp_path / "logs")
    write_ruined(tmp_path / "logs", name="<i>&x")
    assert trainreport("nightly", *config_with(tmp_path, address)).status == 0
    (message,) = inbox
    assert "2 runs went wrong: <i>&x (NaN or Inf), zz-nan (NaN or Inf)" in message["Subject"]
    parts = list(message.walk())
    body = next(part for part in parts if part.get_content_type() == "text/html").get_content()
    assert "&lt;i&gt;&amp;x" in body
    assert not re.search("<i>|<svg|data:", body)
    pictures = {part["Content-ID"]: part.get_content() for part in parts if part.get_content_type() == "image/png"}
    assert [f"<{name}>" for name in re.findall('src="cid:([^"]+)"', body)] == list(pictures)
    assert len(pictures) >= 3
    assert all("Matplotlib" in Image.open(io.BytesIO(png)).info["Software"] for png in pictures.values())


@pytest.fixture
def services(monkeypatch):
    """Stands in for three services. Yields their addresses, and the fields of what each is sent."""
    posts = {"discord": [], "pushover": [], "slack": []}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            data, kind = self.rfile.read(int(self.headers["Content-Length"])), self.headers["Content-Type"]
            if "json" in kind:
                fields = json.loads(data)
            elif "multipart" in kind:
                form = email.message_from_bytes(f"Content-Type: {kind}\n\n".encode() + data)
                fields = {one.get_param("name", header="content-disposition"): one for one in form.get_payload()}
            else:
                fields = dict(parse_qsl(data.decode()))
            posts[self.path.split("/")[1]].append(fields)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"ok")

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        here = f"http://127.0.0.1:{server.server_port}"
        for plugin, name, place in (
            (NotifyDiscord, "notify_url", "discord"),
            (NotifyPushover, "notify_url", "pushover"),
            (NotifySlack, "webhook_url", "slack"),
        ):
            monkeypatch.setattr(plugin, name, f"{here}/{place}")
            monkeypatch.setattr(plugin, "request_rate_per_sec", 0)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield [f"discord://1234567890/{'d' * 30}", f"pover://{'u' * 30}@{'t' * 30}", "slack://T000/B000/dummy"], posts
        server.shutdown()


@pytest.mark.parametrize("ruined", [1, 70])
def test_each_service_gets_every_error_within_its_limit_and_markup(trainreport, services, tmp_path, ruined):
    addresses, posts = services
    write_crowded_night(tmp_path / "logs")
    names = ["zz-nan", *(f"sweep/a-long-name-of-a-ruined-run-{number:02}" for number in range(ruined - 1))]
    for name in [*names, "@everyone"]:
        write_ruined(tmp_path / "logs", name=name)
    ended = trainreport("nightly", *config_with(tmp_path, *addresses))
    assert ended.status == 0, ended.err
    texts = {
        2000: [post["content"] for post in posts["discord"] if "content" in post],
        1024: [post["message"] for post in posts["pushover"]],
        35_000: [post["attachments"][0]["text"] for post in posts["slack"]],
    }
    for limit, sent in texts.items():
        whole = "\n".join(sent)
        assert max(map(len, sent)) <= limit
        assert len(sent) == 1 or ruined > 1
        assert all(re.search(f"{name}`?: NaN or Inf", whole) for name in names)
        assert not re.search(r"@everyone|\| ---|^##", whole, re.MULTILINE)
    assert not re.search(r"[*`\\]", texts[1024][0])
    assert "**" not in texts[35_000][0]
