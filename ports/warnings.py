"""Lets a built-in adapter add to the warnings of `riel validate`."""

from collections.abc import Iterable
from typing import Any


class Warns:
    """An adapter whose settings can be valid and still not work here, as when its extra is not installed."""

    @classmethod
    def warnings(cls, settings: Any) -> Iterable[tuple[str, str]]:
        """Returns the key and the text of each warning that `riel validate` gives."""
        raise NotImplementedError
