"""Lets a trigger, a built-in source or a built-in adapter add to the warnings of `riel validate`."""

from collections.abc import Iterable
from typing import Any


class Warns:
    """Has settings that can be valid and still not do what their writer meant, as when an extra is not installed."""

    @classmethod
    def warnings(cls, settings: Any) -> Iterable[tuple[str, str]]:
        """Returns the key and the text of each warning that `riel validate` gives."""
        return ()
