"""The `webhook` trigger, for any sender that posts JSON, a form, text or files."""

import base64
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, Self

import msgspec
from pydantic import Field, model_validator

from riel.adapters.common.body import read_json
from riel.adapters.triggers import signatures
from riel.adapters.triggers.http import RespondingSettings, Secret, is_form, read_content
from riel.ports.triggers import HttpTrigger, Request, text_field
from riel.ports.values import Json


class _Scheme(msgspec.Struct, frozen=True):
    """What a value of `verify` means: how a request is checked, and where the sender puts its id."""

    check: Callable[[Request, bytes], None] | None
    key_headers: tuple[str, ...]
    key_source: str | None = None
    key_field: str | None = None
    largest_body: int = 0


_SCHEMES = {
    "none": _Scheme(None, ("idempotency-key",)),
    "bearer": _Scheme(signatures.check_bearer, ("idempotency-key",)),
    "standard": _Scheme(signatures.check_standard, ("webhook-id", "svix-id"), "the webhook-id header"),
    "github": _Scheme(
        signatures.check_hub, ("x-github-delivery",), "the X-GitHub-Delivery header", largest_body=25 * 2**20
    ),
    "shopify": _Scheme(signatures.check_shopify, ("x-shopify-webhook-id",), "the X-Shopify-Webhook-Id header"),
    "stripe": _Scheme(signatures.check_stripe, (), "the event's id", "id"),
}


class WebhookSettings(RespondingSettings):
    verify: Literal["none", "standard", "github", "stripe", "shopify", "bearer"] = Field(
        description="How the sender proves itself. With `none`, anyone who knows the address can start a run."
    )
    secret: Secret | None = None
    methods: list[Literal["GET", "POST", "PUT", "PATCH", "DELETE"]] = Field(
        ["POST"], min_length=1, description="The HTTP methods that start a run, if the sender does not sign."
    )

    @property
    def signs_body(self) -> bool:
        return self.verify not in ("none", "bearer")

    @model_validator(mode="after")
    def _check_secret(self) -> Self:
        if self.verify == "none" and self.secret is not None:
            raise ValueError("`verify: none` would ignore `secret`; choose how to verify, or remove the secret")
        if self.verify != "none" and not self.signing_key():
            raise ValueError(f"`verify: {self.verify}` needs a `secret`")
        if self.signs_body and self.methods != ["POST"]:
            raise ValueError(f"`methods` needs `verify: none` or `bearer`, since `{self.verify}` signs only a POST")
        return self

    def signing_key(self) -> bytes:
        secret = self.secret.get_secret_value() if self.secret else ""
        if self.verify != "standard":
            return secret.encode()
        encoded = secret.strip().removeprefix("whsec_").rstrip("=")
        try:
            return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        except ValueError:
            raise ValueError("a Standard Webhooks `secret` is `whsec_` followed by base64") from None


class WebhookTrigger(HttpTrigger):
    Settings = WebhookSettings
    takes_uploads = True

    def __init__(self, settings: WebhookSettings) -> None:
        super().__init__(settings)
        self._verify = settings.verify
        self._scheme = _SCHEMES[settings.verify]
        self._secret = settings.signing_key()
        self.key_source = self._scheme.key_source
        self.key_field = self._scheme.key_field
        self.respond_within = settings.respond_within
        self.is_signed = settings.verify != "none"
        self.largest_body = self._scheme.largest_body
        self.methods = settings.methods
        self.signs_body = settings.signs_body

    def verify(self, request: Request) -> None:
        if self._scheme.check:
            self._scheme.check(request, self._secret)

    def messages(self, request: Request) -> Sequence[Json]:
        self.verify(request)
        if self._verify == "github" and request.headers.get("x-github-event") == "ping":
            return []  # GitHub greets each new hook, and the greeting is no work.
        message = read_content(request)
        # Unless told otherwise, GitHub wraps its JSON in a form.
        if self._verify == "github" and is_form(request) and (payload := text_field(message, "payload")):
            message = read_json(payload.encode())
        return [message]

    def sender_key(self, message: Json, headers: Mapping[str, str]) -> str | None:
        for name in self._scheme.key_headers:
            if key := headers.get(name):
                return key
        return super().sender_key(message, headers)
