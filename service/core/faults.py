"""What a check finds wrong with a definition."""

import msgspec


class Fault(msgspec.Struct, frozen=True):
    path: tuple[str | int, ...]
    """The keys and indexes from the top of the definition, which the loader turns into a file and line."""
    message: str
    warning: bool = False
