"""Amazon SQS, through boto3 in threads."""

import hashlib
import threading
from collections.abc import Sequence
from functools import partial
from typing import Any, Self
from urllib.parse import urlsplit

import anyio
from pydantic import Field, SecretStr, model_validator

from riel.adapters.brokers import common
from riel.adapters.brokers.common import KEY, BrokerSource, Consuming, NeedsClient
from riel.adapters.common.arguments import Url, as_text
from riel.adapters.common.extras import import_extra
from riel.ports.errors import CallError, Kind
from riel.ports.outbound import Adapter, AdapterSettings, Call, Context, Operation
from riel.ports.sources import Batch, Incoming
from riel.ports.values import Json

_LONG_POLL = 10
"""Amazon charges for each request, so a poll waits longer here than at other brokers."""
_READ_TIMEOUT = 25
_THREADS = 64
_MESSAGE_FAULTS = ("InvalidMessageContents", "InvalidParameterValue", "MissingParameter")


class SqsSettings(AdapterSettings):
    url: Url = Field(description="The endpoint, such as https://sqs.us-east-1.amazonaws.com.")
    queue: str | None = Field(None, description="The queue's name.")
    region: str | None = Field(None, description="By default, the region in `url`, or else us-east-1.")
    access_key_id: str | None = Field(None, description="By default, boto3 looks for credentials in its usual places.")
    secret_access_key: SecretStr | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.access_key_id is None) != (self.secret_access_key is None):
            raise ValueError("`access_key_id` and `secret_access_key` go together")
        return self


class SqsSourceSettings(SqsSettings, Consuming):
    queue: str = Field(min_length=1, description="The queue's name.")


class _Client:
    def __init__(self, settings: SqsSettings) -> None:
        self._settings = settings
        self._client: Any = None
        self._connecting = threading.Lock()
        self._threads = anyio.CapacityLimiter(_THREADS)
        self._urls: dict[str, str] = {}

    async def ask(self, method: str, queue: str, *, unanswered: Kind = Kind.TRANSIENT, **args: Json) -> Json:
        """Makes one request about a queue."""
        if queue not in self._urls:
            # A queue's whole URL also names the account that owns the queue.
            account = urlsplit(self._settings.url).path.strip("/").partition("/")[0]
            owner = {"QueueOwnerAWSAccountId": account} if account.isdigit() else {}
            found = await self._in_thread("get_queue_url", Kind.TRANSIENT, {"QueueName": queue, **owner})
            self._urls[queue] = found["QueueUrl"]
        return await self._in_thread(method, unanswered, {"QueueUrl": self._urls[queue], **args})

    async def check(self) -> str | None:
        if (queue := self._settings.queue) is None:
            return None
        found = await self.ask("get_queue_attributes", queue, AttributeNames=["ApproximateNumberOfMessages"])
        return f"the queue {queue} has about {found['Attributes']['ApproximateNumberOfMessages']} messages"

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    async def _in_thread(self, method: str, unanswered: Kind, args: Json) -> Json:
        request = partial(self._request, method, unanswered, args)
        return await anyio.to_thread.run_sync(request, abandon_on_cancel=True, limiter=self._threads)

    def _request(self, method: str, unanswered: Kind, args: Json) -> Json:
        errors = import_extra("botocore.exceptions", "sqs")
        try:
            with self._connecting:
                self._client = self._client or self._connect()
            return getattr(self._client, method)(**args)
        except errors.ClientError as error:
            raise _refusal(error.response, unanswered) from None
        except (errors.EndpointConnectionError, errors.ConnectTimeoutError) as error:
            raise CallError(Kind.TRANSIENT, f"SQS cannot be reached: {error}") from None
        except (errors.HTTPClientError, errors.ConnectionError) as error:
            raise CallError(unanswered, f"SQS did not answer: {error}") from None
        except errors.ParamValidationError as error:
            raise CallError(Kind.DATA, str(error)) from None
        except errors.BotoCoreError as error:
            raise CallError(Kind.CONFIG, f"SQS cannot be used: {error}") from None

    def _connect(self) -> Any:
        settings, parts = self._settings, urlsplit(self._settings.url)
        labels = (parts.hostname or "").split(".")
        config = import_extra("botocore.config", "sqs").Config(
            connect_timeout=common.CONNECT_TIMEOUT,
            read_timeout=_READ_TIMEOUT,
            retries={"total_max_attempts": 1},
            max_pool_connections=_THREADS,
        )
        session = import_extra("boto3", "sqs").Session(
            aws_access_key_id=settings.access_key_id,
            aws_secret_access_key=settings.secret_access_key and settings.secret_access_key.get_secret_value(),
            region_name=settings.region or (labels[1] if labels[0] == "sqs" and len(labels) > 3 else "us-east-1"),
        )
        return session.client("sqs", endpoint_url=f"{parts.scheme}://{parts.netloc}", config=config)


def _refusal(response: Json, unanswered: Kind) -> CallError:
    code, status = response["Error"].get("Code", ""), response["ResponseMetadata"].get("HTTPStatusCode", 400)
    if "Throttl" in code or code == "OverLimit" or status == 429:
        return CallError(Kind.THROTTLED, f"SQS answered {code}", status=status)
    if code in _MESSAGE_FAULTS or status == 413:
        return CallError(Kind.DATA, f"SQS answered {code}: {response['Error'].get('Message')}", status=status)
    return CallError(unanswered if status >= 500 else Kind.CONFIG, f"SQS answered {code}", status=status)


class Sqs(NeedsClient, Adapter):
    Settings = SqsSettings
    extra = ("boto3", "sqs")
    operations = {"publish": Operation(required=("message",), optional=("queue", "group"), in_doubt="park")}

    def __init__(self, settings: SqsSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._client = _Client(settings)

    async def call(self, call: Call) -> Json:
        queue, fields = common.queue_of(call, self.settings.queue), {KEY: call.key, **common.trace_of(call)}
        args: dict[str, Json] = {
            "MessageBody": common.body_of(call).decode(),
            "MessageAttributes": {name: {"DataType": "String", "StringValue": text} for name, text in fields.items()},
        }
        if queue.endswith(".fifo"):
            args["MessageGroupId"] = as_text(call.args.get("group")) or "riel"
            args["MessageDeduplicationId"] = hashlib.sha256(call.key.encode()).hexdigest()
        return {"id": (await self._client.ask("send_message", queue, unanswered=Kind.IN_DOUBT, **args))["MessageId"]}

    async def diagnose(self, uses: Sequence[Call]) -> str | None:
        return await self._client.check()

    async def close(self) -> None:
        self._client.close()


class SqsSource(BrokerSource):
    Settings = SqsSourceSettings
    extra = Sqs.extra

    def __init__(self, settings: SqsSourceSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._client = _Client(settings)
        self._receipts: list[str] = []
        self._wait = 1
        """The first poll is short, so that the end of an outage shows soon."""

    async def poll(self, cursor: Json) -> Batch:
        reply = await self._client.ask(
            "receive_message",
            self.settings.queue,
            MaxNumberOfMessages=10,
            WaitTimeSeconds=self._wait,
            MessageAttributeNames=["All"],
        )
        received, self._wait = reply.get("Messages", []), _LONG_POLL
        self._receipts = [each["ReceiptHandle"] for each in received]
        return Batch([await self._incoming(each) for each in received])

    async def acknowledge(self, batch: Batch) -> None:
        entries = [{"Id": str(number), "ReceiptHandle": receipt} for number, receipt in enumerate(self._receipts)]
        if failed := (await self._client.ask("delete_message_batch", self.settings.queue, Entries=entries)).get(
            "Failed"
        ):
            raise CallError(Kind.TRANSIENT, f"SQS did not delete a stored message: {failed[0].get('Code')}")

    async def diagnose(self) -> str | None:
        return await self._client.check()

    async def close(self) -> None:
        self._client.close()

    async def _incoming(self, received: Json) -> Incoming:
        fields = {name: each.get("StringValue", "") for name, each in received.get("MessageAttributes", {}).items()}
        message, error = await self.read_body(received["Body"].encode())
        key = fields.get(KEY, "").strip() or received["MessageId"]
        return Incoming(key, message, headers=common.trace_in(fields), error=error)
