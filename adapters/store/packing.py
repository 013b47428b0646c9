"""Compresses journal entries, which are mostly the same field names again and again.

A packed entry has a plain start, a line break, the deflated rest in Base64, the whole entry's length in four digits,
and `~`. An entry that does not end in `~` is plain JSON. A message stays in the plain start, where SQL can find it.
"""

import binascii
import zlib
from collections.abc import Iterable

from riel.adapters.store.sql import Row
from riel.ports.blobs import ID_PREFIX

ENTRY_LENGTH = (
    "CASE WHEN entry LIKE '%~' THEN CAST(substr(entry, LENGTH(entry) - 4, 4) AS INTEGER) ELSE LENGTH(entry) END"
)
"""The length of the column `entry` once it is unpacked."""
MESSAGE_STARTS = ('{"input":', '{"replies')
"""An entry that holds a message begins with one of these."""
_SHORTEST, _LONGEST = 200, 4096
"""A longer entry is mostly a user's data, and would hold up the event loop."""
_WINDOW_BITS = -12
# This text is part of the stored format. Any change to it makes the stored entries unreadable.
_DICTIONARY = (
    b'"timers":{"letters":{"failure":{"kind":"transient","reason":"error":"waits":{"is":"skipped","why":"when"},'
    b'"entered":true,"state":"sleeping","wake_at":"text":"to":"query":{'
    b'{"head":{"started":true,"outcome":"succeeded"},"nodes":{"":{"is":"ok","value":{"status":200,"headers":{"date":"",'
    b'"server":"","content-type":"application/json","content-length":""},"body":{"id":"},"order":1},'
    b'"":{"is":"running"}},"intents":{"":null,"":{"id":"","step":"","port":"","operation":"post","args":{"path":"/",'
    b'"json":{"}},"key":""}},"progress":{"":null,"":{"state":"sending","attempts":1,"sent_at":1}},"attempts":{"":1},'
    b'"notes":[{"at":1,"kind":"attempt","step":"","data":{"began":1'
)
_PRIMED = zlib.compressobj(3, zlib.DEFLATED, _WINDOW_BITS, 3, zdict=_DICTIONARY)


def pack(entry: str) -> str:
    """Returns what to store. An entry that holds a file stays plain, so that `hold_files` finds the file's id."""
    if not _SHORTEST <= len(entry) <= _LONGEST or entry.endswith("~") or ID_PREFIX in entry:
        return entry
    plain = entry.rfind(',"head":') if entry.startswith(MESSAGE_STARTS) else 0
    if plain < 0:
        return entry
    compressor = _PRIMED.copy()
    rest = binascii.b2a_base64(compressor.compress(entry[plain:].encode()) + compressor.flush(), newline=False)
    packed = f"{entry[:plain]}\n{rest.decode()}{len(entry):04}~"
    return packed if len(packed) < len(entry) else entry


def unpack(stored: str) -> str:
    if not stored.endswith("~"):
        return stored
    plain, _, rest = stored[:-5].rpartition("\n")
    return plain + zlib.decompressobj(_WINDOW_BITS, _DICTIONARY).decompress(binascii.a2b_base64(rest)).decode()


def entries_of(rows: Iterable[Row]) -> list[str]:
    """Returns the entries of rows whose only column is `entry`."""
    return [unpack(stored) for (stored,) in rows]
