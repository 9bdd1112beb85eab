"""Sends the digest through Apprise. An address may hold a password, so no message ever quotes one."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from trainreport.config import Config
from trainreport.pages.nightly import digest
from trainreport.pages.nightly.curves import NightCurves
from trainreport.pages.nightly.news import tone
from trainreport.tables.nights import Night

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_TYPES = {"error": "failure", "warning": "warning", "good": "success", "neutral": "info"}  # They pick the colour.
_SHOW_TEXT_AS_MARKDOWN = ("Discord", "Mattermost", "Zulip")  # Apprise takes their messages for plain text.
_LEAST_MAIL_LIMIT = 30_000  # Telegram takes HTML too, but only a few tags and 4,096 characters.
_ROOM_BEFORE_CONVERSION = 0.85  # A service's own dialect may need more escapes.


@dataclass
class Notice:
    nights: list[Night]  # Tonight is the last.
    curves: NightCurves
    page: Path
    config: Config

    @cached_property
    def pictures(self) -> dict[str, tuple[str, bytes]]:
        return {f"curves-{number}.png": picture for number, picture in enumerate(self.curves.pictures(), 1)}


def send(notice: Notice) -> list[str]:
    """Tries every address. Returns a message for each that failed."""
    faults = [(number, _deliver(address, notice)) for number, address in enumerate(notice.config.notify, 1)]
    return [
        f"notify: address {number} got nothing: {fault}. The reports are written" for number, fault in faults if fault
    ]


def _deliver(address: str, notice: Notice) -> str | None:
    try:
        import apprise
    except ImportError:
        return "Apprise is not installed; install trainreport with its 'notify' extra"
    if unset := [name for name in _VARIABLE.findall(address) if not os.environ.get(name)]:
        return f"the environment variable {unset[0]} is not set"
    services = apprise.Apprise()
    if not services.add(filled_in(address)):
        return "Apprise does not accept the address"
    failed = [
        service.service_name
        for service in services
        if not all(apprise.Apprise(service).notify(**message) for message in messages_for(service, notice))
    ]
    return f"{failed[0]} could not be reached, or refused the message" if failed else None


def messages_for(service: Any, notice: Notice) -> list[dict[str, Any]]:
    """The arguments of each call of Apprise's `notify`, which itself neither splits nor cuts."""
    from apprise.attachment.memory import AttachMemory

    night, wants = notice.nights[-1], service.resolve_format().value
    limit, title_limit = service.body_maxlen, service.title_maxlen
    title = digest.subject(night, notice.config, min(title_limit or limit // 3, 250))
    if not title_limit or service.overflow_amalgamate_title:
        limit -= len(title) + 4
    files: list[Any] = [str(notice.page)]
    if wants == "html" and service.body_maxlen >= _LEAST_MAIL_LIMIT:
        files += [AttachMemory(png, name, "image/png") for name, (_, png) in notice.pictures.items()]
        service.inline = hasattr(service, "inline")  # Only plain SMTP can; the others attach the pictures.
        shown = [(name, caption) for name, (caption, _) in notice.pictures.items() if service.inline]
        markup = digest.mail(notice.config, shown)
    elif wants == "text":
        markup = digest.chat if str(service.service_name) in _SHOW_TEXT_AS_MARKDOWN else digest.plain
    else:
        markup, wants, limit = digest.chat, "markdown", int(limit * _ROOM_BEFORE_CONVERSION)
    return [
        {
            "title": title,
            "body": body,
            "body_format": wants,
            "notify_type": _TYPES[tone(night)],
            "attach": files if service.attachment_support and not part else None,
        }
        for part, body in enumerate(digest.messages(notice.nights, markup, limit))
    ]


def filled_in(address: str) -> str:
    """With each ${NAME} taken from the environment. A user name or password is escaped, as it may hold any sign."""
    login_end = address.partition("?")[0].rfind("@")
    return _VARIABLE.sub(
        lambda match: quote(os.environ[match[1]], safe="") if match.end() <= login_end else os.environ[match[1]],
        address,
    )
