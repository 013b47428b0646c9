"""What the brokers share: reading a body, and the shape of `publish`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import ClassVar, Literal
from urllib.parse import urlsplit

import msgspec
from pydantic import AfterValidator, Field, SecretStr

from riel.adapters.common.body import read_json
from riel.adapters.common.extras import extra_warnings
from riel.ports.blobs import FileRefused
from riel.ports.errors import BadInput, CallError, Kind
from riel.ports.outbound import AdapterSettings, Call, Operation
from riel.ports.sources import BuiltInSource
from riel.ports.values import Json
from riel.ports.warnings import Warns

KEY = "riel_key"
"""The field in which a publish carries its effect key, so that a consumer can drop a repeat."""
TRACE_HEADERS = ("traceparent", "tracestate")
CONNECT_TIMEOUT = 5.0
WAIT_FOR_MESSAGES = 2
"""A poll waits this many seconds for a message."""
PUBLISH = Operation(required=("message",), optional=("queue",), in_doubt="park")
"""No broker can be asked whether it has a message, since a consumer may have taken the message already."""
_SHOWN_BYTES = 65_536


class Consuming(AdapterSettings):
    format: Literal["json", "text"] = Field("json", description="With `text`, a body becomes `message.text`.")


class NeedsClient(Warns):
    extra: ClassVar[tuple[str, str]]
    """The client's module, and the extra that installs it."""

    @classmethod
    def warnings(cls, settings: AdapterSettings) -> Iterator[tuple[str, str]]:
        return extra_warnings(*cls.extra)


class BrokerSource(NeedsClient, BuiltInSource):
    is_broker = True

    async def read_body(self, body: bytes) -> tuple[Json, str | None]:
        """Returns the message and None, or what a person should see of an unreadable body and the reason."""
        try:
            if len(body) > self.context.max_body:
                raise BadInput(f"the body is larger than the limit of {self.context.max_body} bytes (`max_body`)")
            return (read_json(body) if self.settings.format == "json" else {"text": body.decode()}), None
        except UnicodeDecodeError:
            return await self.keep(body), "the body is not UTF-8 text"
        except BadInput as error:
            return await self.keep(body), str(error)

    async def keep(self, body: bytes) -> Json:
        """Returns a body as text, and also as a file if the text is not the whole of it."""
        kept: dict[str, Json] = {"text": body[:_SHOWN_BYTES].decode(errors="backslashreplace")}
        if kept["text"].encode() != body and self.context.files is not None:
            with suppress(FileRefused):
                kept["file"] = await self.context.files.save(body, name="body.bin")
        return kept


def url_with(*schemes: str) -> AfterValidator:
    def check(url: SecretStr) -> SecretStr:
        address = url.get_secret_value().strip()
        with suppress(ValueError):
            parts = urlsplit(address)
            if parts.scheme in schemes and parts.hostname and parts.port != 0:
                return SecretStr(address)
        raise ValueError(f"must be a URL that starts with {' or '.join(f'{each}://' for each in schemes)}")

    return AfterValidator(check)


def queue_of(call: Call, default: str | None) -> str:
    queue = call.args.get("queue", default)
    if not isinstance(queue, str) or not queue:
        kind = Kind.DATA if "queue" in call.args else Kind.CONFIG
        raise CallError(kind, "`publish` needs the name of a `queue`, in the port's settings or in the call")
    return queue


def body_of(call: Call) -> bytes:
    return msgspec.json.encode(call.args["message"])


def trace_of(call: Call) -> dict[str, str]:
    return {name: value for name in TRACE_HEADERS if (value := getattr(call, name))}


def trace_in(fields: Mapping[str, Json], text: Callable[[Json], str] = str) -> dict[str, str]:
    return {name: text(fields[name]) for name in TRACE_HEADERS if name in fields}


def as_text(value: object) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes | bytearray) else str(value)
