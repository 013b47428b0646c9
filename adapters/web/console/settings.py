"""The settings that the console reads anew for each request, since a reload can change them."""

import msgspec


class ConsoleSettings(msgspec.Struct, frozen=True, kw_only=True):
    timezone: str
    max_body: int
    has_prefix: bool = False
    """Whether `public_url` has a path, under which a proxy serves the console."""
