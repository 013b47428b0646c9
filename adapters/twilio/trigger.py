"""The `twilio` trigger, which takes incoming SMS and WhatsApp messages, and the check of Twilio's signature."""

import base64
import hashlib
import hmac
from collections.abc import Iterator, Sequence
from typing import Self
from urllib.parse import parse_qs

import msgspec
from pydantic import Field

from riel.adapters.common.body import read_form, read_json
from riel.adapters.common.window import conversation_ids
from riel.adapters.triggers.http import (
    RespondingSettings,
    Secret,
    is_form,
    matches,
    required_header,
    wire_bytes,
)
from riel.adapters.twilio.backfill import Backfill
from riel.adapters.twilio.periodic_backfill import BackfillSource
from riel.ports.errors import BadInput
from riel.ports.outbound import AdapterSettings
from riel.ports.triggers import (
    Acknowledgement,
    BackgroundTrigger,
    HttpTrigger,
    PortReference,
    Request,
    TriggerContext,
    TriggerDuty,
    Unverified,
    text_field,
)
from riel.ports.values import Duration, Json

_DIGESTS = {"HMAC_SHA1": "sha1", "HMAC_SHA256": "sha256"}
_INCOMING = ("received", "receiving")
_BACKFILL_EVERY = 60.0


class SigningSecrets(msgspec.Struct, frozen=True):
    """What Twilio may sign a request with."""

    auth_token: str
    shared_key: str | None = None


def verified_fields(request: Request, secrets: SigningSecrets) -> dict[str, Json]:
    """Returns the fields of a request that Twilio signed. Raises `Unverified` or `BadInput`."""
    signature = required_header(request, "X-Twilio-Signature")
    signing = request.headers.get("x-twilio-webhooks-signature-settings")
    secret = ((secrets.shared_key or secrets.auth_token) if signing else secrets.auth_token).encode()
    digest = _hash_name(signing) if signing else "sha1"

    address, _, query = request.url.partition("?")
    body_hash = parse_qs(query).get("bodySHA256") if query else None
    if body_hash is None and request.body and not is_form(request):
        raise Unverified("the body is not a form, and the URL has no bodySHA256 to vouch for it")
    form = {} if body_hash else read_form(request.body)
    signed = _signed_text(form)
    if not any(
        matches(base64.b64encode(hmac.digest(secret, wire_bytes(url) + signed, digest)), signature)
        for url in _url_variants(request.url)
    ):
        raise Unverified(f"the signature does not match for {address}; check the auth token and `public_url`")
    if not body_hash:
        return form
    if not matches(hashlib.sha256(request.body).hexdigest().encode(), body_hash[0]):
        raise Unverified("the body does not match the bodySHA256 in the URL")
    fields = read_form(request.body) if is_form(request) else read_json(request.body)
    if not isinstance(fields, dict):
        raise BadInput("the JSON is not an object")
    return fields


def _signed_text(form: dict[str, str | list[str]]) -> bytes:
    """Returns what Twilio signs after the URL: each name and value of the form, sorted and joined."""
    return "".join(
        name + value
        for name, values in sorted(form.items())
        for value in ([values] if isinstance(values, str) else sorted(set(values)))
    ).encode()


def _hash_name(signing: str) -> str:
    options = dict(option.strip().partition("=")[::2] for option in signing.split(","))
    digest = _DIGESTS.get((options.get("algorithm") or "HMAC_SHA1").upper())
    if digest is None:
        raise Unverified("the signing algorithm is neither HMAC_SHA1 nor HMAC_SHA256")
    return digest


def _url_variants(url: str) -> Iterator[str]:
    """Twilio signs the address with its port on some products and without it on others."""
    yield url
    scheme, _, rest = url.partition("://")
    authority, _, path = rest.partition("/")
    host, _, port = authority.rpartition(":")
    if host and port.isdigit():
        yield f"{scheme}://{host}/{path}"
    else:
        yield f"{scheme}://{authority}:{443 if scheme == 'https' else 80}/{path}"


class BackfillSettings(AdapterSettings):
    port: str = Field(description="A `twilio` port through which to fetch missed messages.")
    every: Duration = Field(_BACKFILL_EVERY, gt=0, description="How often to look for them.")


class TwilioSettings(RespondingSettings):
    auth_token: Secret
    shared_key: Secret | None = Field(None, description="The secret, if webhooks are signed with a shared key.")
    backfill: str | BackfillSettings | None = Field(
        None, description="Fetches missed messages: a port, or `{port, every}`."
    )


class TwilioTrigger(HttpTrigger, BackgroundTrigger):
    Settings = TwilioSettings
    acknowledgement = Acknowledgement("text/xml", b'<?xml version="1.0" encoding="UTF-8"?><Response/>')
    refusal_status = 403
    key_source = "the MessageSid field"
    key_field = "MessageSid"
    settings: TwilioSettings

    def __init__(self, settings: TwilioSettings) -> None:
        super().__init__(settings)
        self.respond_within = settings.respond_within
        shared_key = settings.shared_key.get_secret_value() if settings.shared_key else None
        self.secrets = SigningSecrets(settings.auth_token.get_secret_value(), shared_key)

    @classmethod
    def duty(cls, context: TriggerContext[Self]) -> TriggerDuty:
        def sources() -> dict[str, BackfillSource]:
            return {flow: each.trigger._source(has_key=each.has_key) for flow, each in context.flows().items()}

        return Backfill(context, sources)

    @classmethod
    def port_references(cls, settings: TwilioSettings) -> Iterator[PortReference]:
        if isinstance(settings.backfill, BackfillSettings):
            yield PortReference(("backfill", "port"), settings.backfill.port, "twilio")
        elif settings.backfill:
            yield PortReference(("backfill",), settings.backfill, "twilio")

    def messages(self, request: Request) -> Sequence[Json]:
        fields = verified_fields(request, self.secrets)
        if choice := text_field(fields, "ListId") or text_field(fields, "ButtonPayload"):
            fields["choice"] = choice
        return [fields] if self.is_work(fields) else []

    def conversations(self, message: Json) -> Sequence[str]:
        sender = text_field(message, "From")
        if sender is None or not sender.startswith("whatsapp:"):
            return ()
        numbers = (text_field(message, "To"), text_field(message, "MessagingServiceSid"))
        return conversation_ids(numbers, (sender, text_field(message, "ExternalUserId")))

    def is_work(self, message: Json) -> bool:
        # A receipt for a message that Riel sent also has a MessageSid, From and To.
        status = text_field(message, "MessageStatus") or text_field(message, "SmsStatus")
        return status is None or status.lower() in _INCOMING

    def _source(self, *, has_key: bool) -> BackfillSource:
        backfill, key_field = self.settings.backfill, None if has_key else self.key_field
        if isinstance(backfill, BackfillSettings):
            return BackfillSource(backfill.port, backfill.every, key_field)
        return BackfillSource(backfill, _BACKFILL_EVERY, key_field)
