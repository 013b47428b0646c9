"""Runs an imported blueprint on the real service, with every port pointed at a local server that records."""

import asyncio
import email
import email.policy
import json
import os
import re
import socket
import sqlite3
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from unittest.mock import patch

import anyio
from aiosmtpd.smtp import SMTP, AuthResult

from riel.adapters.testing import HttpEmulator, SheetsEmulator, TwilioEmulator
from riel.adapters.testing.virtual_time import virtual_clock
from riel.ports.intake import Delivery
from riel.service.importers.make.importer import import_blueprint
from riel.service.wiring import inbound, sources
from riel.service.wiring.service import Service
from tests.support.blueprints import connections
from tests.support.virtual import at_work, without_threads

NOW = "2027-01-15T08:00:00Z"
"""The virtual clock starts here, on a Friday. A scheduled scenario runs one minute later."""


def completion(text):
    return {"choices": [{"message": {"content": text}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 3}}


def parts(request):
    """Returns the parts of a multipart body."""
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    return list(email.message_from_bytes(head + request.body, policy=email.policy.HTTP).iter_parts())


def uploaded(request):
    """Returns the description, the type and the bytes of an upload to Google."""
    about, content = parts(request)
    return json.loads(about.get_payload(decode=True)), content.get_content_type(), content.get_payload(decode=True)


class Services(HttpEmulator):
    """Answers for every HTTP service. Each port's address is `/PORT`, and a request that has no reply gets 404."""

    def __init__(self):
        super().__init__(clock=virtual_clock)
        self.reply(None, {"error": "the test has no reply for this request"}, status=404)

    def on(self, line, *bodies, type=None):
        """Answers `METHOD /path` with each body in turn, and then goes on with the last."""
        method, path = line.split(" ", 1)
        for body in bodies:
            times = None if body is bodies[-1] else 1
            self.reply(path, body, method=method, times=times, headers=type and {"Content-Type": type})

    def sent(self, line):
        return [each for each in self.requests if f"{each.method} {each.path}" == line]

    def one(self, line):
        (found,) = self.sent(line)
        return found


@dataclass
class Scene:
    service: Service
    flow: str
    database: str
    web: Services
    sheet: SheetsEmulator
    twilio: TwilioEmulator
    mail: list
    _seen: int = 0

    async def post(self, message, ending="succeeded"):
        """Delivers a message to the webhook, sees its run through, and returns the webhook's response."""
        receipt = await self.service.intake.accept(self.flow, Delivery(message))
        response = await self.service.intake.response(receipt.run, 3600)
        await self.runs(ending=ending)
        return response

    async def runs(self, count=1, ending="succeeded"):
        """Waits for this many more runs to end well, and checks that no others started and no request was refused."""
        for pause in [1] * 100 + [30] * 100:
            await anyio.sleep(pause)
            with closing(sqlite3.connect(self.database)) as database:
                found = database.execute("SELECT id, status FROM runs ORDER BY id").fetchall()[self._seen :]
                letters = database.execute("SELECT letter FROM dead_letters").fetchall()
            if len(found) >= count and not {"queued", "running", "waiting"} & {status for _, status in found}:
                break
        assert [status for _, status in found] == [ending] * count, (
            re.findall('"reason":(.{300})', str(letters)),
            self.refused,
        )
        assert not self.refused
        self._seen += count

    async def stays_quiet(self, seconds=130):
        await anyio.sleep(seconds)
        await self.runs(0)

    @property
    def refused(self):
        return [f"{each.method} {each.path}" for each in self.web.requests if each.status == 404]


def write_import(folder, blueprint):
    project = import_blueprint(blueprint)
    for name, content in project.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    return project.report


@asynccontextmanager
async def scene(folder, blueprint, replies=None, *, tabs=(), env=None):
    """`replies` maps `METHOD /PORT/path` to a body. The import must leave no placeholder."""
    report = write_import(folder, blueprint)
    assert report["placeholders"] == []
    mail = []
    async with (
        Services() as web,
        SheetsEmulator(tabs, quota=None, clock=virtual_clock) as sheet,
        TwilioEmulator(clock=virtual_clock) as twilio,
        await asyncio.get_running_loop().create_server(lambda: _mail_session(mail), "127.0.0.1", 0) as smtp,
    ):
        for line, body in (replies or {}).items():
            web.on(line, body)
        values = connections(report, folder, web, sheet, twilio)
        for name, value in list(values.items()):
            if value == web.url:
                values[name] = f"{web.url}/{re.sub('(_BASE)?_URL$', '', name).lower()}"
            elif name.endswith("_SENDER"):
                values[name] = "shop@example.com"
        smtp_port = str(smtp.sockets[0].getsockname()[1])
        values |= {each["name"]: smtp_port for each in report["variables"] if each["name"].endswith("_PORT")}
        values |= {"SCHEDULE": "1 8 * * *", "POLL_EVERY": "1m"} | (env or {})
        with (
            patch.dict(os.environ, values),
            patch("socket.getaddrinfo", _only_loopback(socket.getaddrinfo)),
            without_threads(),
        ):
            async with at_work(folder / "riel.yaml", inbound.install, sources.install) as service:
                await anyio.sleep(5)  # A poll's first look passes over what is there.
                yield Scene(service, report["flow"], folder / "riel.db", web, sheet, twilio, mail)


def _only_loopback(resolve):
    def resolve_loopback(host, *rest, **options):
        assert host == "127.0.0.1", f"a port still points at {host}"
        return resolve(host, *rest, **options)

    return resolve_loopback


def _mail_session(received):
    class Inbox:
        async def handle_DATA(self, server, session, envelope):
            received.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    return SMTP(Inbox(), hostname="test", auth_require_tls=False, authenticator=lambda *_: AuthResult(success=True))
