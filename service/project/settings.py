"""Defines the top-level keys of `riel.yaml`. `config` checks each port and each flow on its own."""

import re
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import (
    BaseModel,
    ByteSize,
    ConfigDict,
    Field,
    PositiveInt,
    SecretStr,
    ValidationInfo,
    field_validator,
)

from riel.ports.values import Duration
from riel.service.languages.states.settings import FunctionMapping, Substitutions
from riel.service.project.values import BlankIsUnset, PositiveDuration, SecretUrl, Size, check_url

_LISTEN = re.compile(r"(?:(\[[0-9a-fA-F:.]+\]|[\w.-]*):)?(\d{1,5})")
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)")
_BUCKET = re.compile(r"s3://[\w.-]+(/.*)?")
_POSTGRES = ("postgresql://", "postgres://")


class Section(BaseModel):
    """The base of every mapping in `riel.yaml`. It refuses unknown keys and keeps values out of error messages."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True, hide_input_in_errors=True
    )


class Alerts(Section):
    notify: Annotated[str | None, BlankIsUnset] = Field(None, description="The port that alerts go to.")
    to: Annotated[str | None, BlankIsUnset] = Field(None, description="The recipient, if the port needs one.")
    fallback: Annotated[str | None, BlankIsUnset] = Field(None, description="The port used if `notify` fails.")
    fallback_to: Annotated[str | None, BlankIsUnset] = None
    consecutive_failures: PositiveInt = Field(3, description="Alert when this many runs in a row hit an error.")
    digest_at: Annotated[str | None, BlankIsUnset] = Field(
        "09:00", description="When the daily digest is sent, in `timezone`. null turns it off."
    )
    remind_after: PositiveDuration = 3600.0
    heartbeat_url: Annotated[SecretUrl | None, BlankIsUnset] = None
    heartbeat_every: PositiveDuration = 60.0
    min_free_disk: Size = ByteSize(500_000_000)

    @field_validator("digest_at")
    @classmethod
    def _as_hours_and_minutes(cls, text: str | None) -> str | None:
        if text is None:
            return None
        match = _TIME_OF_DAY.fullmatch(text.strip())
        if match is None:
            raise ValueError(f"{text!r} is not a time of day; write it as 09:00 or 17:30")
        return f"{int(match[1]):02}:{match[2]}"

    @property
    def digest_time(self) -> time | None:
        return time.fromisoformat(self.digest_at) if self.digest_at else None


class Settings(Section):
    """Validate with `context={"folder": Path}` to say where a relative `database` starts."""

    listen: str = Field("127.0.0.1:8080", description="HOST:PORT. A port alone listens on 127.0.0.1.")
    public_url: str = Field(
        "", validate_default=True, description="The address that senders call and sign. Default: http://<listen>."
    )
    database: SecretStr = Field(
        SecretStr("riel.db"), validate_default=True, description="A SQLite file, or a postgresql:// URL."
    )
    files: str = Field(
        "",
        validate_default=True,
        description="Where the bytes of files are kept: a folder, or s3://BUCKET/PREFIX. Default: beside the database.",
    )
    admin_token: Annotated[SecretStr | None, BlankIsUnset] = Field(
        None, description="Opens the API and the console. With no token and no user, they are off."
    )
    read_token: Annotated[SecretStr | None, BlankIsUnset] = Field(None, description="A token that only reads.")
    timezone: str = Field("UTC", description="An IANA name, such as America/Mexico_City.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark, which settles text such as 1.500.")
    flows: list[Any] = Field([], repr=False, description="Flow files, state machine files or inline flows.")
    ports: dict[str, Any] = Field({}, repr=False, description="The outside services, by name.")
    max_body: Size = Field(ByteSize(1024 * 1024), gt=0, description="The largest message accepted.")
    max_file: Size = Field(ByteSize(100 * 2**20), gt=0, description="The largest file that is stored.")
    max_run_size: Size = Field(ByteSize(100 * 2**20), gt=0, description="The memory at which a run parks.")
    max_backlog: PositiveInt = Field(1_000_000, description="Unfinished runs at which intake answers 503.")
    retention: Duration = Field(30 * 86400.0, description="How long a finished run's content is kept.")
    trace_url: Annotated[str | None, BlankIsUnset] = Field(None, description="A link with {trace_id} in it.")
    functions: dict[str, FunctionMapping] = Field({}, description="What each Task resource calls.")
    substitutions: Substitutions | None = Field(None, description="The value of each ${Name}, for every machine.")
    alerts: Alerts = Field(default_factory=Alerts)

    @field_validator("listen")
    @classmethod
    def _as_host_and_port(cls, text: str) -> str:
        match = _LISTEN.fullmatch(text.strip())
        if match is None or int(match[2]) > 65535:
            raise ValueError(f"{text!r} is not an address to listen on; write HOST:PORT, as in 127.0.0.1:8080")
        host = "127.0.0.1" if match[1] is None else match[1] or "0.0.0.0"
        return f"{host}:{int(match[2])}"

    @field_validator("public_url")
    @classmethod
    def _default_to_listen(cls, url: str, info: ValidationInfo) -> str:
        if not url.strip():
            return f"http://{info.data.get('listen')}"
        return check_url(url.strip()).rstrip("/")

    @field_validator("database")
    @classmethod
    def _make_absolute(cls, database: SecretStr, info: ValidationInfo) -> SecretStr:
        text = database.get_secret_value().strip()
        if text.startswith(_POSTGRES):
            return SecretStr(text)
        if not text or text == ":memory:" or "://" in text:
            raise ValueError("must be the path of a SQLite file, or a postgresql:// URL")
        folder: Path = (info.context or {}).get("folder", Path())
        return SecretStr(str((folder / Path(text).expanduser()).absolute()))

    @field_validator("files")
    @classmethod
    def _as_bucket_or_absolute_path(cls, text: str, info: ValidationInfo) -> str:
        text = text.strip()
        if _BUCKET.fullmatch(text):
            return text
        if "://" in text:
            raise ValueError("must be the path of a folder, or s3://BUCKET/PREFIX")
        database = info.data["database"].get_secret_value() if "database" in info.data else ""
        beside_database = "riel-files" if database.startswith(_POSTGRES) else f"{database}-files"
        folder: Path = (info.context or {}).get("folder", Path())
        return str((folder / Path(text or beside_database).expanduser()).absolute())

    @field_validator("read_token")
    @classmethod
    def _differs_from_admin_token(cls, token: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if token is not None and token == info.data.get("admin_token"):
            raise ValueError("is the same as `admin_token`, so it could do everything")
        return token

    @field_validator("timezone")
    @classmethod
    def _is_known_timezone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone; use an IANA name, such as America/Mexico_City") from None
        return name

    @field_validator("trace_url")
    @classmethod
    def _has_trace_id_slot(cls, url: str | None) -> str | None:
        if url is not None and "{trace_id}" not in check_url(url):
            raise ValueError("must hold {trace_id}, which Riel replaces with each run's trace id")
        return url

    @property
    def host(self) -> str:
        return self.listen.rpartition(":")[0].strip("[]")

    @property
    def port(self) -> int:
        return int(self.listen.rpartition(":")[2])

    @property
    def sqlite_path(self) -> Path | None:
        """The path is None when the database is PostgreSQL."""
        text = self.database.get_secret_value()
        return None if text.startswith(_POSTGRES) else Path(text)
