"""The port for stored files. A run holds only a file value, and the bytes stay on disk.

A file value is a mapping with `name`, `type`, `size`, `sha256` and `id`. Only the `id` opens the bytes. It is random,
so JSON that looks like a file value opens nothing, and a real value stays real wherever it is copied or stored.
"""

import re
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import IO, Protocol

import msgspec

from riel.ports.errors import BadInput, CallError, Kind, Unavailable
from riel.ports.values import Json

ID_PREFIX = "riel-file-"
"""Stored text is searched for this prefix to learn which files it holds, so the prefix can never change."""
_decode = msgspec.json.Decoder().decode
_ID_BYTES = ID_PREFIX.encode()
FILE_ID = re.compile(ID_PREFIX + "[0-9a-f]{32}")
CHUNK_SIZE = 256 * 2**10


class FileRefused(CallError, BadInput):
    """A file is too large, or a value opens no file. A call sees a `data` error, and a trigger sees bad input."""

    def __init__(self, reason: str) -> None:
        super().__init__(Kind.DATA, reason)


class FileTooLarge(FileRefused):
    """A file is larger than `max_file`."""


class FilesUnavailable(CallError, Unavailable):
    """Files cannot be stored or read now. A call sees a `transient` error, and a trigger acknowledges nothing."""

    def __init__(self, reason: str) -> None:
        super().__init__(Kind.TRANSIENT, reason)


@dataclass(frozen=True, slots=True)
class OpenFile:
    name: str
    type: str
    size: int
    stream: IO[bytes]
    """A seekable file on this machine, for libraries that read in a thread."""

    async def chunks(self) -> AsyncIterator[bytes]:
        """Yields the whole file in pieces, from its start."""
        self.stream.seek(0)
        while chunk := await self._read(CHUNK_SIZE):
            yield chunk

    async def read(self) -> bytes:
        """Returns the whole file. Check `size` first, since the bytes are then in memory."""
        self.stream.seek(0)
        return await self._read(-1)

    async def _read(self, size: int) -> bytes:
        """This suits a stream in memory. A file on disk overrides it, to read in a thread."""
        return self.stream.read(size)


class Files(Protocol):
    """Stores and opens files. Both methods raise `CallError`, which an adapter can let through."""

    async def save(self, content: bytes | AsyncIterable[bytes], *, name: str = "", type: str = "") -> dict[str, Json]:
        """Returns a file value once the bytes are on disk. Without `type`, the ending of `name` decides.

        Put the value in a result or a message. A file that nothing holds is removed after an hour.
        """

    def open(self, value: Json) -> AbstractAsyncContextManager[OpenFile]:
        """Opens the file that a file value stands for."""


class TriggerFiles(Files, Protocol):
    """What built-in triggers can also do with files."""

    @property
    def max_size(self) -> int:
        """The project's `max_file`, in bytes."""

    async def release(self, values: Iterable[Json]) -> None:
        """Says that saved files have been handed to the intake or refused, so that those not held go at once."""


def is_file(value: Json) -> bool:
    """Returns whether a value has the shape of a file value. Only `Files.open` can tell whether the file exists.

    The size must be a number, which a form, a query, XML or a table's row cannot give, even if its `id` has leaked.
    """
    return _has_file_id(value) and isinstance(value.get("size"), int | float)


def _has_file_id(value: Json) -> bool:
    return isinstance(value, dict) and isinstance(id_ := value.get("id"), str) and bool(FILE_ID.fullmatch(id_))


def looks_like_file(value: Json) -> bool:
    """Returns whether a value is meant as a file, so that a false one is refused and not sent on as text."""
    return _has_file_id(value) or (isinstance(value, dict) and value.keys() >= {"name", "type", "size", "sha256"})


def files_in(value: Json) -> list[dict[str, Json]]:
    """Returns the file values anywhere in a value."""
    if is_file(value):
        return [value]
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [file for child in children for file in files_in(child)]


def map_files(value: Json, change: Callable[[dict[str, Json]], Json]) -> Json:
    """Returns a copy of a value, with `change` applied to whatever looks like a file."""
    if isinstance(value, dict):
        value = {name: map_files(child, change) for name, child in value.items()}
        return change(value) if looks_like_file(value) else value
    return [map_files(child, change) for child in value] if isinstance(value, list) else value


def without_ids(value: Json) -> Json:
    """Returns a value from outside with no file's id in it, so that even an id that has leaked opens nothing."""
    return map_files(value, lambda file: {k: v for k, v in file.items() if k != "id"} if _has_file_id(file) else file)


def decode_without_ids(text: str | bytes) -> Json:
    """Decodes JSON that may have come from outside. Raises what `msgspec.json.decode` raises."""
    data = text.encode() if isinstance(text, str) else text
    value = _decode(data)
    # Escapes can spell an id too, and encoding the value again undoes them.
    spelled = msgspec.json.encode(value) if data.find(b"\\u00") >= 0 else data
    return without_ids(value) if spelled.find(_ID_BYTES) >= 0 else value


def keeping_files(original: Json, corrected: Json) -> Json:
    """Returns a corrected message in which each file of the original, known by its `sha256`, has its id again."""
    ids = {str(file.get("sha256")): {"id": file["id"]} for file in files_in(original)}
    return map_files(corrected, lambda file: file | ids.get(str(file.get("sha256")), {})) if ids else corrected
